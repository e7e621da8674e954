package backtest_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/split"
)

// A walk is one asset's prices on consecutive days, and a forecast for each.
type walk struct{ opens, closes, forecasts []float64 }

func newWalk(seed uint64, days int) (w walk) {
	random, price := rand.New(rand.NewPCG(seed, 2)), 100.0
	for range days {
		open := price * (1 + 0.005*random.NormFloat64())
		price = open * (1.001 + 0.01*random.NormFloat64())
		w.opens = append(w.opens, open)
		w.closes = append(w.closes, price)
		w.forecasts = append(w.forecasts, random.NormFloat64())
	}
	return w
}

// labelledEvery has a row for each day, with a label where horizon gives more than 0.
func labelledEvery(horizon func(asset, day int) int, walks ...walk) split.Table {
	table := split.Table{Targets: make([][]float64, 1), Market: &split.Market{}}
	var forecasts []float64
	add := func(asset string, day, until int, forecast, label float64, prices ...float64) {
		forecasts = append(forecasts, forecast)
		table.Assets = append(table.Assets, asset)
		table.At = append(table.At, fixture.Day(day))
		table.Until = append(table.Until, fixture.Day(until))
		table.Targets[0] = append(table.Targets[0], label)
		m := table.Market
		m.Close = append(m.Close, prices[0])
		m.Fill = append(m.Fill, prices[1])
		m.Next = append(m.Next, prices[2])
	}
	add("training", -100, -99, 0, 0, 1, 1, 1)
	for a, w := range walks {
		for day := range len(w.closes) - 1 {
			h, label := horizon(a, day), math.NaN()
			if h > 0 && day+h < len(w.closes) {
				label = w.closes[day+h]/w.closes[day] - 1
			}
			add(fmt.Sprint(a), day, day+h, w.forecasts[day], label, w.closes[day], w.opens[day+1], w.closes[day+1])
		}
	}
	table.Features, table.Market.Return = split.FromColumns(forecasts), table.Targets[0]
	return table
}

func outcomeOf(table split.Table) split.Outcome {
	return evaluate(fixture.Must(split.New(table)), fromDayZero)
}

func every(spacing, horizon int) func(asset, day int) int {
	return func(_, day int) int {
		if day%spacing != 0 {
			return 0
		}
		return horizon
	}
}

// standing is the sum of the sides of an asset's decisions whose labels last beyond a day, and their number.
func standing(w walk, horizon func(day int) int, day int) (sum, count float64) {
	for made := range day + 1 {
		if end := made + horizon(made); end > day && end < len(w.closes) {
			sum += math.Copysign(1, w.forecasts[made])
			count++
		}
	}
	return sum, count
}

func TestADecisionStandsUntilItsLabelEnds(t *testing.T) {
	const days = 421
	monthEnds := func(_, day int) int { return map[int]int{0: 20, 20: 23, 43: 21, 64: 20}[day%84] }
	for name, c := range map[string]struct {
		horizon  func(asset, day int) int
		accounts float64
		assets   int
	}{
		"monthly":                   {every(21, 21), 1, 1},
		"weekly":                    {every(5, 5), 1, 1},
		"weekly, a month ahead":     {every(5, 21), 4, 1},
		"monthly, a week ahead":     {every(21, 5), 1, 1},
		"daily, a week ahead":       {every(1, 5), 5, 1},
		"months of unequal length":  {monthEnds, 1, 1},
		"a monthly panel":           {every(21, 21), 1, 3},
		"a panel, in cash at times": {every(21, 5), 1, 3},
	} {
		var walks []walk
		for a := range c.assets {
			walks = append(walks, newWalk(uint64(a), days))
		}
		horizon := func(day int) int { return c.horizon(0, day) }
		end := days - 1
		for _, count := standing(walks[0], horizon, end-1); count == 0; _, count = standing(walks[0], horizon, end-1) {
			end--
		}
		var quotes []quote
		var weights []float64
		passive := 0.0
		for day := range end {
			for a, w := range walks {
				sum, count := standing(w, horizon, day)
				quotes = append(quotes, quote{fmt.Sprint(a), day, day + 1, w.closes[day], w.opens[day+1], w.closes[day+1], nil})
				weights = append(weights, sum/max(count, c.accounts)/float64(c.assets))
			}
		}
		for _, w := range walks {
			passive += w.closes[end] / w.opens[1] / float64(c.assets)
		}
		want, trades := ledger(quotes, weights, 0.001, 0.1/365.25)

		strategy := backtest.Strategy{Costs: &backtest.Costs{Commission: 0.001, Borrow: 0.1}}
		result := fixture.Must(strategy.Run(t.Context(), outcomeOf(labelledEvery(c.horizon, walks...))))
		require.Len(t, result.Times, end, name)
		assert.InDeltaSlice(t, want, result.Net.Equity(), 1e-10, name)
		assert.Len(t, result.Trades, trades, name)
		assert.InDelta(t, passive*0.999/1.001-1, float64(result.BuyAndHold.Total), 1e-10, name)
		assert.InDelta(t, math.Pow(want[end-1], 365.25/float64(end))-1, result.Net.Risk.CAGR, 1e-9, name)
	}
}

func TestBuyAndHoldEndsWithTheLastDecision(t *testing.T) {
	w := newWalk(1, 101)
	short := backtest.Strategy{Hold: 5, Costs: backtest.Free()}
	for spacing, last := range map[int]int{1: 80, 20: 80, 7: 77} {
		result := fixture.Must(short.Run(t.Context(), outcomeOf(labelledEvery(every(spacing, 20), w))))
		assert.InDelta(t, w.closes[last+5]/w.opens[1]-1, float64(result.BuyAndHold.Total), 1e-12)
	}
}

func TestOwnWeightsStandUntilTheNext(t *testing.T) {
	w := newWalk(1, 41)
	o := outcomeOf(labelledEvery(every(10, 20), w))
	result := fixture.Must(free.RunWeights(t.Context(), o, []float64{1, 0, 1}))
	assert.InDelta(t, w.opens[11]/w.opens[1]*w.closes[40]/w.opens[21]-1, float64(result.Net.Total), 1e-12)
	assert.Equal(t, 10, result.Hold)
}

func TestAnAssetOutsideTheUniverseIsSoldWhenItsLabelEnds(t *testing.T) {
	horizon := func(asset, day int) int {
		if day%10 != 0 || asset == 1 && day >= 20 && day < 50 {
			return 0
		}
		return 10
	}
	walks := []walk{newWalk(1, 81), newWalk(2, 81)}
	long := backtest.Strategy{Rule: backtest.Select(func(backtest.Forecast) bool { return true }), Costs: backtest.Free()}
	before := fixture.Must(long.Run(t.Context(), outcomeOf(labelledEvery(horizon, walks...))))
	require.Len(t, before.Trades, 3)
	assert.Equal(t, walks[1].closes[20], before.Trades[1].Exit)
	assert.InDelta(t, 1, before.Exposure, 1e-12)

	for day := 21; day < 50; day++ {
		walks[1].closes[day] *= 3
	}
	after := fixture.Must(long.Run(t.Context(), outcomeOf(labelledEvery(horizon, walks...))))
	assert.Equal(t, before.Net, after.Net)
	assert.Equal(t, before.BuyAndHold, after.BuyAndHold)
}

func TestAssetsThatTakeTurnsAreNotBoughtOnCredit(t *testing.T) {
	var walks []walk
	for a := range 10 {
		w := newWalk(uint64(a), 31)
		w.forecasts = slices.Repeat([]float64{1}, 31)
		walks = append(walks, w)
	}
	o := outcomeOf(labelledEvery(func(asset, day int) int { return every(10, 10)(0, day+asset) }, walks...))
	assert.InDelta(t, 0.9, fixture.Must(free.Run(t.Context(), o)).Exposure, 0.1)
}

func TestATableOfOnlyTheLabelledRowsIsHeldFromOneToTheNext(t *testing.T) {
	w := newWalk(1, 401)
	table := split.Table{Targets: make([][]float64, 1), Market: &split.Market{}, Features: split.FromColumns(slices.Repeat([]float64{1}, 20))}
	for day := 0; day < 400; day += 20 {
		table.At = append(table.At, fixture.Day(day))
		table.Until = append(table.Until, fixture.Day(day+20))
		table.Targets[0] = append(table.Targets[0], w.closes[day+20]/w.closes[day]-1)
		table.Market.Close = append(table.Market.Close, w.closes[day])
		table.Market.Next = append(table.Market.Next, w.closes[day+1])
	}
	table.Market.Return = table.Targets[0]
	result := fixture.Must(free.Run(t.Context(), evaluate(fixture.Must(split.New(table)), split.Holdout{TestFrom: fixture.Day(40)})))
	assert.InDelta(t, w.closes[381]/w.closes[41]-1, float64(result.BuyAndHold.Total), 1e-12)
	assert.InDelta(t, 365.25/20, result.PeriodsPerYear, 1e-9)
}

func TestAWeekOfSessionsHasItsShareOfNights(t *testing.T) {
	table := labelledEvery(every(1, 1), newWalk(1, 5*26+1))
	monday := time.Date(2030, 1, 7, 9, 45, 0, 0, time.UTC)
	end := func(bar int) time.Time {
		return monday.AddDate(0, 0, bar/26).Add(time.Duration(bar%26) * 15 * time.Minute)
	}
	for bar := range 5 * 26 {
		table.At[bar+1], table.Until[bar+1] = end(bar), end(bar+1)
	}
	assert.InDelta(t, 26*252, fixture.Must(free.Run(t.Context(), outcomeOf(table))).PeriodsPerYear, 1)
}
