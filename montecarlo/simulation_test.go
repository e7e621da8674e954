package montecarlo_test

import (
	"context"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/split"
)

func series(prices ...float64) *bars.Series {
	list := make([]bars.Bar, len(prices))
	for i, price := range prices {
		list[i] = bars.Bar{End: fixture.Day(i), Close: price}
	}
	return fixture.Must(bars.New("X", list))
}

func market(seed uint64, length int) *bars.Series {
	return fixture.Must(bars.Market{Seed: seed, Bars: length}.Series())
}

func run(t testing.TB, s montecarlo.Simulation, past *bars.Series) *montecarlo.Result {
	t.Helper()
	result, err := s.Run(t.Context(), past)
	require.NoError(t, err)
	return result
}

// near allows four standard errors, which must themselves be small.
func near(t *testing.T, want float64, got montecarlo.Estimate) {
	t.Helper()
	assert.InDelta(t, want, got.Value, 4*got.StdErr)
	assert.Less(t, got.StdErr, 0.05*math.Abs(want))
}

func logReturns(prices []float64) []float64 {
	returns := metrics.Returns(prices)
	for i, r := range returns {
		returns[i] = math.Log1p(r)
	}
	return returns
}

var estimators = map[string]montecarlo.Estimator{
	"normal":    montecarlo.Normal{},
	"simple":    montecarlo.Normal{Simple: true},
	"student":   montecarlo.StudentT{},
	"bootstrap": montecarlo.Bootstrap{},
	"garch":     montecarlo.GARCH{},
	"garch-t":   montecarlo.GARCH{FatTails: true},
}

func TestPathStartsAtThePriceAndTakesExactlyItsSteps(t *testing.T) {
	result := run(t, montecarlo.Simulation{Returns: montecarlo.Process{Mean: 0.01}, Steps: 3, Paths: 2, Keep: true}, series(50))
	want := []float64{50, 50.502508, 51.010067, 51.522727}
	assert.InDeltaSlice(t, want, result.Path(1), 1e-6)
	assert.InDeltaSlice(t, want, result.Fan.Prices[0], 1e-6)
	assert.Equal(t, []int{0, 1, 2, 3}, result.Fan.Steps)
	assert.Zero(t, result.Volatility.Mean().Value)
	assert.Equal(t, 2, result.Sharpe.Undefined())
	assert.True(t, math.IsNaN(result.Sharpe.Quantile(0.5).Value))
	assert.Nil(t, result.Path(2))
}

func TestLognormalOutcomesMatchClosedForms(t *testing.T) {
	const steps = 100
	for _, meanError := range []float64{0, 0.002} {
		process := montecarlo.Process{Mean: 0.001, Volatility: 0.02, MeanError: meanError}
		result := run(t, montecarlo.Simulation{Returns: process, Steps: steps, Paths: 40_000, PeriodsPerYear: 50}, nil)
		mu, sigma := 0.001*steps, math.Hypot(0.02*math.Sqrt(steps), meanError*steps)
		end := distuv.LogNormal{Mu: mu, Sigma: sigma}
		near(t, end.Mean()-1, result.Return.Mean())
		assert.InEpsilon(t, end.Variance(), stat.Variance(result.Return.Values(), nil), 0.04)
		near(t, end.CDF(1), result.LossProbability())
		near(t, math.Sqrt(end.Quantile(0.05))-1, result.CAGR.Quantile(0.05))
		near(t, 1-end.Mean()*distuv.UnitNormal.CDF(distuv.UnitNormal.Quantile(0.05)-sigma)/0.05, result.ExpectedShortfall(0.95))
		for i, share := range result.Fan.Quantiles {
			halfway := distuv.LogNormal{Mu: mu / 2, Sigma: math.Hypot(0.02*math.Sqrt(steps/2), meanError*steps/2)}
			assert.InEpsilon(t, halfway.Quantile(share), result.Fan.Prices[i][10], 0.008)
		}
	}
}

func TestSimpleReturnsCompoundTheirMean(t *testing.T) {
	process := montecarlo.Process{Mean: 0.002, Volatility: 0.03, Simple: true}
	result := run(t, montecarlo.Simulation{Returns: process, Steps: 200, Paths: 20_000}, nil)
	near(t, math.Pow(1.002, 200)-1, result.Return.Mean())
	assert.InEpsilon(t, 0.03*math.Sqrt(252), result.Volatility.Mean().Value, 0.003)
}

func TestStandardErrorsMatchTheSpreadBetweenSeeds(t *testing.T) {
	var values, errors [4][]float64
	for seed := range uint64(200) {
		r := run(t, montecarlo.Simulation{Returns: montecarlo.Process{Volatility: 0.05}, Steps: 4, Points: 1, Paths: 1000, Seed: seed}, nil)
		for i, e := range []montecarlo.Estimate{r.Return.Mean(), r.Return.Quantile(0.1), r.LossProbability(), r.ExpectedShortfall(0.9)} {
			values[i], errors[i] = append(values[i], e.Value), append(errors[i], e.StdErr)
		}
	}
	for i := range values {
		assert.InEpsilon(t, stat.StdDev(values[i], nil), stat.Mean(errors[i], nil), 0.15, "figure %d", i)
	}
}

func TestFiguresAgreeWithMetricsOnKeptPaths(t *testing.T) {
	past := market(1, 600)
	for name, returns := range estimators {
		result := run(t, montecarlo.Simulation{Returns: returns, Paths: 37, Steps: 201, RiskFree: 0.05, Keep: true}, past)
		for i := range result.Paths {
			want := metrics.RiskOf(metrics.Returns(result.Path(i)), 0.05, past.PeriodsPerYear())
			assert.InDeltaSlice(t,
				[]float64{want.CAGR, want.Volatility, want.Sharpe, want.Sortino, want.MaxDrawdown},
				[]float64{result.CAGR.Values()[i], result.Volatility.Values()[i], result.Sharpe.Values()[i], result.Sortino.Values()[i], result.MaxDrawdown.Values()[i]},
				1e-10, name)
		}
		for _, confidence := range []float64{0.5, 0.9, 0.99} {
			assert.InDelta(t, metrics.ExpectedShortfall(result.Return.Values(), confidence), result.ExpectedShortfall(confidence).Value, 1e-12)
			assert.InDelta(t, -metrics.ValueAtRisk(result.Return.Values(), confidence), result.Return.Quantile(1-confidence).Value, 1e-12)
		}
		for j, step := range result.Fan.Steps {
			prices := make([]float64, result.Paths)
			for i := range prices {
				prices[i] = result.Path(i)[step]
			}
			slices.Sort(prices)
			assert.Equal(t, prices[9], result.Fan.Prices[1][j], name)
		}
	}
}

func TestPathsDependOnTheSeedAlone(t *testing.T) {
	past := market(2, 400)
	for name, returns := range estimators {
		base := montecarlo.Simulation{Returns: fixture.Must(returns.Estimate(logReturns(past.Closes()))), Paths: 100, Steps: 151, Seed: 7, Workers: 1}
		want := run(t, base, past).Sortino.Values()
		other := base
		other.Workers, other.Paths, other.Points, other.Keep = 3, 130, 47, true
		kernel.Each(func(level kernel.Level) {
			assert.Equal(t, want, run(t, other, past).Sortino.Values()[:100], "%s at %v", name, level)
		})
		other.Seed++
		assert.NotEqual(t, want[0], run(t, other, past).Sortino.Values()[0], name)
	}
}

func TestTrailingRuleExpectsAnAssetThatHalvedToLose(t *testing.T) {
	for seed := range uint64(6) {
		// A long rise, then a year that halves: steadily for even seeds, else in one crash.
		prices := fixture.Must(bars.Market{Seed: seed, Bars: 1000, Drift: 0.1, Volatility: 0.005 * float64(seed+1)}.Series()).Closes()
		start := len(prices) - 253
		bend := 0.5 * prices[start] / prices[len(prices)-1]
		for i := 1; i <= 252; i++ {
			if seed%2 == 0 {
				prices[start+i] *= math.Pow(bend, float64(i)/252)
			} else if i > 100 {
				prices[start+i] *= bend
			}
		}
		result := run(t, montecarlo.Simulation{Returns: montecarlo.Normal{LookBack: 252}, PeriodsPerYear: 252}, series(prices...))
		near(t, -0.5, result.CAGR.Quantile(0.5))
		assert.Greater(t, result.LossProbability().Value, 0.6)
	}
}

func TestDefaultBandsHoldAsOftenAsTheyClaim(t *testing.T) {
	const trials, lookBack, ahead = 400, 60, 180
	futures := run(t, montecarlo.Simulation{Returns: montecarlo.Process{Volatility: 0.01}, Paths: trials, Steps: lookBack + ahead, Keep: true}, nil)
	held := func(returns montecarlo.Estimator) (share float64) {
		for i := range trials {
			path := futures.Path(i)
			fan := run(t, montecarlo.Simulation{Returns: returns, Paths: 256, Steps: ahead, Points: 1, Seed: uint64(i + 1)}, series(path[:lookBack+1]...)).Fan
			if end := path[lookBack+ahead]; end > fan.Prices[0][1] && end < fan.Prices[4][1] {
				share += 1.0 / trials
			}
		}
		return share
	}
	assert.InDelta(t, 0.9, held(nil), 0.05)
	assert.InDelta(t, 0.9, held(montecarlo.Normal{LookBack: 252}), 0.05)
	assert.Less(t, held(montecarlo.Normal{KnownMean: true}), 0.7)
}

func TestPricesNeverGoNegative(t *testing.T) {
	for _, simple := range []bool{false, true} {
		process := montecarlo.Process{Volatility: 0.6, Freedom: 3, Simple: simple}
		result := run(t, montecarlo.Simulation{Returns: process, Paths: 200, Steps: 50, Keep: true}, nil)
		ruined := 0
		for i := range result.Paths {
			path := result.Path(i)
			require.GreaterOrEqual(t, slices.Min(path), 0.0)
			if at := slices.Index(path, 0); at >= 0 {
				ruined++
				assert.Zero(t, slices.Max(path[at:]))
				assert.Equal(t, -1.0, result.CAGR.Values()[i])
				assert.Equal(t, 1.0, result.MaxDrawdown.Values()[i])
			}
		}
		assert.Equal(t, simple, ruined > 0)
	}
}

func TestMemoryDoesNotGrowWithSteps(t *testing.T) {
	past := market(1, 300)
	for _, tilt := range []montecarlo.Tilt{{}, {Model: rule{5, slices.Max[[]float64]}, Every: 1000}} {
		allocated := func(steps int) uint64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			run(t, montecarlo.Simulation{Paths: 256, Steps: steps, Workers: 1, Tilt: tilt}, past)
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		assert.Less(t, allocated(10_000), 3*allocated(100)/2)
	}
}

func TestCancellingStopsALongRun(t *testing.T) {
	for _, tilt := range []montecarlo.Tilt{{}, {Model: rule{5, slices.Max[[]float64]}}} {
		ctx, cancel := context.WithCancel(t.Context())
		reports := 0
		_, err := montecarlo.Simulation{Paths: 20_000, Steps: 10_000, Workers: 1, Tilt: tilt, Progress: func(p split.Progress) {
			reports++
			assert.Greater(t, p.Total, p.Done)
			cancel()
		}}.Run(ctx, market(1, 300))
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, 1, reports)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	type process = montecarlo.Process
	nan := math.NaN()
	for i, s := range []montecarlo.Simulation{
		{Paths: -1}, {Paths: math.MaxInt}, {Steps: -1}, {Steps: math.MaxInt}, {Points: -1}, {RiskFree: nan},
		{PeriodsPerYear: nan}, {PeriodsPerYear: -1}, {PeriodsPerYear: 1e300}, {Quantiles: []float64{5}},
		{Paths: 1e6, Steps: 1e6, Keep: true}, {Paths: 1e6, Steps: 1e6, Points: 1e6},
		{Tilt: montecarlo.Tilt{Strength: -1}}, {Tilt: montecarlo.Tilt{Clip: nan}}, {Tilt: montecarlo.Tilt{Every: -1}},
		{Tilt: montecarlo.Tilt{Model: rule{}}},
		{Returns: montecarlo.Normal{LookBack: 1}}, {Returns: montecarlo.StudentT{Freedom: 2}}, {Returns: montecarlo.Bootstrap{Block: 0.5}},
		{Returns: montecarlo.Normal{Prior: montecarlo.Prior{Mean: 7}}}, {Returns: montecarlo.GARCH{Prior: montecarlo.Prior{Spread: nan}}},
		{Returns: montecarlo.StudentT{Prior: montecarlo.Prior{PeriodsPerYear: -1}}}, {Returns: montecarlo.Bootstrap{Prior: montecarlo.Prior{Mean: 0.1}, LookBack: 100}},
		{Returns: process{Mean: nan}}, {Returns: process{Volatility: -1}}, {Returns: process{Alpha: 0.5, Beta: 0.5}},
		{Returns: process{Shocks: []float64{1}, Block: 1, Freedom: 4}},
		{Returns: process{Mean: 5}, Paths: 1}, {Returns: process{Mean: -5}, Paths: 1},
	} {
		_, err := s.Run(t.Context(), market(1, 300))
		assert.ErrorIs(t, err, split.ErrSetting, "case %d", i)
	}
	for _, past := range []*bars.Series{nil, {}, market(1, 20)} {
		_, err := montecarlo.Simulation{}.Run(t.Context(), past)
		assert.ErrorIs(t, err, split.ErrTooFew)
	}
}

func BenchmarkRun(b *testing.B) {
	past := market(1, 2000)
	for name, returns := range estimators {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run(b, montecarlo.Simulation{Returns: returns, Paths: 20_000, Steps: 1260}, past)
			}
		})
	}
}
