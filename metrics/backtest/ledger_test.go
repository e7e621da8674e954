package backtest_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics/backtest"
)

// ledger keeps shares and cash as a broker would, and returns the account's value
// at the end of each period and the number of trades.
func ledger(quotes []quote, weights []float64, fee, borrow float64) (values []float64, trades int) {
	var days []int
	for _, q := range quotes {
		days = append(days, q.day)
	}
	days = slices.Compact(days)
	cash, shares, marks := 1000.0, map[string]float64{}, map[string]float64{}
	worth := func() float64 {
		total := cash
		for asset, n := range shares {
			total += n * marks[asset]
		}
		return total
	}
	order := func(asset string, wanted float64) {
		if wanted != 0 && wanted*shares[asset] <= 0 {
			trades++
		}
		value := (wanted - shares[asset]) * marks[asset]
		cash, shares[asset] = cash-value-fee*math.Abs(value), wanted
	}
	goesOn := func(q quote) bool {
		return slices.ContainsFunc(quotes, func(o quote) bool { return o.asset == q.asset && o.day == q.nextDay })
	}
	for period, day := range days {
		var today []int
		for i, q := range quotes {
			if period+1 < len(days) && q.nextDay == days[period+1] && goesOn(q) || q.day == day && !goesOn(q) {
				today, marks[q.asset] = append(today, i), q.fill
			}
		}
		low, high := 0.0, worth()
		for range 60 {
			capital, fees := (low+high)/2, 0.0
			for _, i := range today {
				fees += fee * math.Abs(weights[i]*capital-shares[quotes[i].asset]*quotes[i].fill)
			}
			if capital+fees > worth() {
				high = capital
			} else {
				low = capital
			}
		}
		for _, i := range today {
			q := quotes[i]
			order(q.asset, weights[i]*low/q.fill)
			cash += min(shares[q.asset], 0) * q.fill * borrow * float64(period+1-slices.Index(days, q.day))
			marks[q.asset] = q.next
			if !goesOn(q) {
				order(q.asset, 0)
			}
		}
		values = append(values, worth()/1000)
	}
	return values, trades
}

func TestAgreesWithALedgerOfSharesAndCash(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		quotes := panel(seed, 1+int(seed%5), 40)
		weights := make([]float64, len(quotes))
		for i := range weights {
			weights[i] = float64(random.IntN(5)-2) / 4
		}
		strategy := backtest.Strategy{Costs: &backtest.Costs{Commission: 0.001, Slippage: 0.002, Borrow: 0.25}, PeriodsPerYear: 250}
		result := fixture.Must(strategy.RunWeights(t.Context(), outcome(quotes), weights))

		net, trades := ledger(quotes, weights, 0.003, 0.001)
		gross, _ := ledger(quotes, weights, 0, 0)
		require.Len(t, result.Times, len(net))
		require.InDeltaSlice(t, net, result.Net.Equity(), 1e-11, "seed %d", seed)
		require.InDeltaSlice(t, gross, result.Gross.Equity(), 1e-11, "seed %d", seed)
		require.InDelta(t, net[len(net)-1]-1, float64(result.Net.Total), 1e-11)
		require.Len(t, result.Trades, trades)
	}
}

func TestTheBreakEvenCostLeavesNothing(t *testing.T) {
	quotes := panel(1, 4, 120)
	weights := make([]float64, len(quotes))
	for i, q := range quotes {
		weights[i] = math.Copysign(0.25, q.outputs[0])
	}
	result := fixture.Must(backtest.Strategy{PeriodsPerYear: 250}.RunWeights(t.Context(), outcome(quotes), weights))
	require.Greater(t, float64(result.BreakEven), 0.001)
	values, _ := ledger(quotes, weights, float64(result.BreakEven), 0.01/250)
	require.InDelta(t, 1, values[len(values)-1], 1e-5)
}
