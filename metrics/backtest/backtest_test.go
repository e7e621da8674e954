package backtest_test

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/leaky"
)

var free = backtest.Strategy{Costs: backtest.Free()}

func run(t *testing.T, s backtest.Strategy, quotes []quote) *backtest.Result {
	t.Helper()
	result, err := s.Run(t.Context(), outcome(quotes))
	require.NoError(t, err)
	return result
}

func TestCommissionIsChargedOnBothSides(t *testing.T) {
	tenBasisPoints := backtest.Strategy{Costs: &backtest.Costs{Commission: 0.001}}
	flat := slices.Repeat([]float64{100}, 5)
	// An account of 1,001 buys exactly 10 shares.
	roundTrip := run(t, tenBasisPoints, series("X", nil, flat, []float64{1, 1, 0}))
	assert.InDeltaSlice(t, []float64{1000.0 / 1001, 1000.0 / 1001, 999.0 / 1001}, roundTrip.Net.Equity(), 1e-15)
	require.Len(t, roundTrip.Trades, 1)
	assert.InDelta(t, -2, 1001*roundTrip.Trades[0].Profit, 1e-12)

	reversal := fixture.Must(tenBasisPoints.RunWeights(t.Context(), outcome(series("X", nil, flat, make([]float64, 3))), []float64{1, -1000.0 / 998, 0}))
	assert.InDeltaSlice(t, []float64{1000.0 / 1001, 998.0 / 1001, 997.0 / 1001}, reversal.Net.Equity(), 1e-15)
	assert.Len(t, reversal.Trades, 2)

	byDefault := run(t, backtest.Strategy{}, series("X", nil, flat, []float64{1, 1, 0}))
	assert.InDelta(t, -0.001, float64(byDefault.Net.Total), 1e-6)
	assert.Zero(t, byDefault.Gross.Total)
	assert.Zero(t, byDefault.BreakEven)
}

func TestASignalIsFilledInTheNextBar(t *testing.T) {
	result := run(t, free, series("X", []float64{100, 110}, []float64{100, 110}, []float64{1, -1}))
	assert.Equal(t, []float64{0}, result.Gross.Returns)
	assert.Equal(t, []backtest.Trade{{Asset: "X", Opened: fixture.Day(0), Closed: fixture.Day(0), Entry: 110, Exit: 110, Bars: 1}}, result.Trades,
		"the last bar's signal never trades")

	withOpens := run(t, free, series("X", []float64{0, 110, 132}, []float64{100, 121, 50}, []float64{1, 0}))
	assert.InDeltaSlice(t, []float64{0.1, 1.0 / 11}, withOpens.Gross.Returns, 1e-15)
	noOpens := run(t, free, series("X", slices.Repeat([]float64{math.NaN()}, 3), []float64{100, 121, 60.5}, []float64{1, 0}))
	assert.InDeltaSlice(t, []float64{0, -0.5}, noOpens.Gross.Returns, 1e-15)
}

func TestBuyAndHoldStartsAtTheFirstPossibleFill(t *testing.T) {
	quotes := series("X", nil, []float64{50, 80, 100, 110}, []float64{1, 1, 1})[1:]
	assert.InDelta(t, 0.1, float64(run(t, free, quotes).BuyAndHold.Total), 1e-15)
	alwaysLong := run(t, backtest.Strategy{}, quotes)
	assert.InDeltaSlice(t, alwaysLong.BuyAndHold.Returns, alwaysLong.Net.Returns, 1e-15)
}

func TestBuyAndHoldRebalancesOnlyWhenAssetsComeOrGo(t *testing.T) {
	a := series("A", nil, []float64{1, 1, 2, 4, 4, 8}, make([]float64, 5))
	b := series("B", nil, []float64{1, 1, 1, 1, 1, 1}, make([]float64, 5))
	assert.InDelta(t, 3.5, float64(run(t, free, slices.Concat(a, b)).BuyAndHold.Total), 1e-14)
	assert.InDelta(t, 4, float64(run(t, free, slices.Concat(a, b[:3])).BuyAndHold.Total), 1e-14)
	assert.InDelta(t, 5, float64(run(t, free, slices.Concat(a, b[3:])).BuyAndHold.Total), 1e-14)
}

func TestNothingIsHeldAcrossAGap(t *testing.T) {
	quotes := series("X", nil, []float64{10, 10, 11, 30, 40, 40, 44}, slices.Repeat([]float64{1}, 6))
	result := run(t, free, slices.Delete(quotes, 2, 4))
	assert.InDelta(t, 0.21, float64(result.Net.Total), 1e-15)
	assert.Len(t, result.Trades, 2)

	long := series("X", nil, slices.Repeat([]float64{1}, 400), make([]float64, 399))
	assert.InDelta(t, 365.25, run(t, free, slices.Delete(long, 100, 300)).PeriodsPerYear, 1e-9)
}

func TestAHolidayDoesNotChangeTheOthersWeights(t *testing.T) {
	flat, long := slices.Repeat([]float64{1}, 5), slices.Repeat([]float64{1}, 4)
	b := series("B", nil, flat, long)
	b[1].nextDay = 3
	result := run(t, free, slices.Concat(series("A", nil, flat, long), slices.Delete(b, 2, 3)))
	assert.Len(t, result.Trades, 2)
	assert.Equal(t, 1.0, result.Exposure)
	assert.InDelta(t, 2, result.Turnover/result.PeriodsPerYear*4, 1e-12)
}

func TestDecisionsAreHeldForTheLabelsHorizon(t *testing.T) {
	doubling := []float64{1, 2, 4, 8, 16, 32, 64, 128, 256}
	opens := append([]float64{1}, doubling...)
	quotes := series("X", opens, doubling, []float64{1, 1, -1, 0, 0, 0, 0, 0})
	result := fixture.Must(free.Run(t.Context(), evaluate(dataset(quotes, 3, nil), fromDayZero)))
	assert.Equal(t, 3, result.Hold)
	assert.InDeltaSlice(t, []float64{1.0 / 3, 2.0 / 3, 1.0 / 3, 0, -1.0 / 3, 0, 0, 0}, result.Net.Returns, 1e-15)
	require.Len(t, result.Trades, 2)
	assert.Equal(t, 3, result.Trades[0].Bars)
	assert.True(t, result.Trades[1].Short)
	assert.InDelta(t, float64(1+result.Net.Total), (1+result.Trades[0].Profit)*(1+result.Trades[1].Profit), 1e-14)
}

func TestOfSeveralTargetsTheFirstSetsTheHold(t *testing.T) {
	closes := fixture.Must(bars.Market{Bars: 130}.Series()).Closes()
	for _, c := range []struct{ first, delay, want int }{{3, 0, 3}, {10, 0, 10}, {3, 1, 10}} {
		table := fixture.Table(fixture.Normal(1, 100, 2), make([]float64, 100), make([]float64, 100))
		table.Market = &split.Market{Close: closes[:100], Next: closes[1:101], Return: table.Targets[0]}
		for i := range 100 {
			table.Targets[0][i], table.Until[i] = closes[i+c.delay+c.first]/closes[i+c.delay]-1, fixture.Day(i+10)
		}
		o := evaluate(fixture.Must(split.New(table)), split.Holdout{Test: 0.5})
		assert.Equal(t, c.want, fixture.Must(free.Run(t.Context(), o)).Hold)
	}
}

func TestClassesTradeTheMostLikelyOne(t *testing.T) {
	quotes := series("X", []float64{1, 1, 1, 1, 1}, []float64{1.5, 1.5, 1.5, 1.5, 1.5}, make([]float64, 4))
	for i, p := range [][]float64{{0.2, 0.3, 0.5}, {0.1, 0.5, 0.4}, {0.5, 0.1, 0.4}, {0.4, 0.2, 0.4}} {
		quotes[i].outputs = p
	}
	var sides []float64
	watch := backtest.Select(func(f backtest.Forecast) bool { sides = append(sides, f.Side); return false })
	result := fixture.Must(backtest.Strategy{Rule: watch}.Run(t.Context(), evaluate(dataset(quotes, 1, []float64{-1, 0, 1}), fromDayZero)))
	assert.Equal(t, []float64{1, 0, -1, 0}, sides)
	assert.Empty(t, result.Trades)
	assert.Contains(t, result.String(), "break-even n/a")
	assert.Contains(t, string(fixture.Must(json.Marshal(result))), `"break_even":null`)
}

func TestRules(t *testing.T) {
	weigh := func(rule backtest.Rule, signals ...float64) []float64 {
		forecasts, weights := make([]backtest.Forecast, len(signals)), make([]float64, len(signals))
		for i, s := range signals {
			forecasts[i] = backtest.Forecast{Signal: s, Side: math.Copysign(1, s)}
		}
		require.NoError(t, rule(weights, forecasts))
		return weights
	}
	assert.Equal(t, []float64{0.5, -0.5}, weigh(backtest.Direction, 3, -1))
	assert.Equal(t, []float64{0.5, 0}, weigh(backtest.LongOnly, 3, -1))
	assert.Equal(t, []float64{0.5, 0, 0.5}, weigh(backtest.Select(func(f backtest.Forecast) bool { return f.Signal > 1 }), 3, 1, 2))
	assert.Equal(t, []float64{0.25, -0.25, 0, 0.25, -0.25}, weigh(backtest.Quantiles(0.4), 5, 1, 3, 4, 2))
	assert.Equal(t, []float64{0.25, -0.5, 0, 0.25}, weigh(backtest.Quantiles(0.1), 5, 1, 3, 5))
	assert.Equal(t, []float64{0, 0, 0}, weigh(backtest.Quantiles(0.5), 2, 2, 2))
	assert.Equal(t, []float64{0}, weigh(backtest.Quantiles(0.5), 2))
}

func TestLaterRowsChangeNoEarlierReturn(t *testing.T) {
	quotes := panel(3, 6, 60)
	strategy := backtest.Strategy{Rule: backtest.Quantiles(0.3), Hold: 3, PeriodsPerYear: 252}
	before := run(t, strategy, quotes)
	for i, q := range quotes {
		if q.day > 40 {
			quotes[i].outputs = []float64{-q.outputs[0]}
		}
		if q.nextDay > 41 {
			quotes[i].fill *= 1.1
		}
	}
	after := run(t, strategy, quotes)
	// A bar that ends a run is booked in the period of its forecast, up to 3 days early.
	cut := slices.Index(before.Times, fixture.Day(39))
	assert.Equal(t, before.Net.Returns[:cut], after.Net.Returns[:cut])
	assert.NotEqual(t, before.Net.Returns, after.Net.Returns)
}

func TestRuinStopsTheAccount(t *testing.T) {
	result := run(t, free, series("X", nil, []float64{1, 1, 3, 1, 1}, []float64{-1, -1, -1, -1}))
	assert.True(t, result.Ruined)
	assert.Equal(t, []float64{0, -1, 0, 0}, result.Net.Returns)
	assert.Equal(t, -1.0, result.Net.Risk.CAGR)
	assert.Equal(t, -2.0, result.Trades[0].Profit)
}

func TestEndlessGainsDoNotOverflow(t *testing.T) {
	const n = 3000
	quotes := series("X", slices.Repeat([]float64{1}, n+1), slices.Repeat([]float64{2, 0.5}, n), slices.Repeat([]float64{-1, 1}, n/2))
	for i := range quotes {
		quotes[i].fill = quotes[i].close
	}
	result := run(t, backtest.Strategy{}, quotes)
	assert.InDelta(t, 3, result.Gross.Returns[n-1], 1e-12)
	_, err := json.Marshal(result)
	assert.NoError(t, err)
}

func TestTheLeakMarkIsCarried(t *testing.T) {
	cheat := evaluate(dataset(panel(1, 2, 40), 1, nil), leaky.Everything{})
	result := fixture.Must(free.Run(t.Context(), cheat))
	require.NotEmpty(t, result.Cheats)
	assert.Contains(t, result.String(), "LEAKY: "+cheat.Cheats()[0])
}

func TestBadInputIsRefused(t *testing.T) {
	quotes := series("X", nil, []float64{1, 2, 3}, []float64{1, 1})
	for _, s := range []backtest.Strategy{
		{Hold: -1}, {PeriodsPerYear: math.NaN()}, {Rule: backtest.Quantiles(20)}, {Rule: backtest.Select(nil)},
		{Costs: &backtest.Costs{Commission: 10}}, {Costs: &backtest.Costs{Slippage: -0.001}}, {Costs: &backtest.Costs{Borrow: math.NaN()}},
	} {
		_, err := s.Run(t.Context(), outcome(quotes))
		assert.ErrorIs(t, err, split.ErrSetting)
	}
	for _, weights := range [][]float64{{1}, {1, math.NaN()}, {100, 0}} {
		_, err := free.RunWeights(t.Context(), outcome(quotes), weights)
		assert.ErrorIs(t, err, split.ErrData)
	}
	_, err := free.Run(t.Context(), split.Outcome{})
	assert.ErrorIs(t, err, split.ErrTooFew)
	unpriced := fixture.Must(split.New(fixture.Table(fixture.Normal(1, 20, 1), make([]float64, 20))))
	_, err = free.Run(t.Context(), evaluate(unpriced, split.Holdout{}))
	assert.ErrorIs(t, err, split.ErrData)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = free.Run(ctx, outcome(quotes))
	assert.ErrorIs(t, err, context.Canceled)

	quotes[1].fill = 0
	_, err = free.Run(t.Context(), outcome(quotes))
	assert.ErrorContains(t, err, "row 1")
}

func BenchmarkPanel(b *testing.B) {
	o := outcome(panel(1, 200, 2500))
	for name, rule := range map[string]backtest.Rule{"direction": nil, "quintiles": backtest.Quantiles(0.2)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				fixture.Must(backtest.Strategy{Rule: rule, Hold: 5}.Run(b.Context(), o))
			}
		})
	}
}
