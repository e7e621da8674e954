package metrics_test

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/metrics"
)

// overlapping returns sums of horizon consecutive shocks, like forward returns.
func overlapping(seed uint64, n, horizon int) []float64 {
	x := noise(seed, n+horizon-1, 1)
	for i := range n {
		x[i] = floats.Sum(x[i : i+horizon])
	}
	return x[:n]
}

func failure[T any](_ T, err error) error { return err }

func TestDieboldMarianoVarianceIsNeverNegative(t *testing.T) {
	gains := slices.Repeat([]float64{3, -1}, 4)
	assert.InDelta(t, 3.2403703, must(metrics.DieboldMariano(gains, make([]float64, 8), 2)).Statistic, 1e-7)
	assert.InDelta(t, 4, must(metrics.NeweyWest(gains, 1)).Statistic, 1e-12)
}

func TestDieboldMarianoIgnoresScale(t *testing.T) {
	for _, scale := range []float64{1, 1e-10, 1e-100, 1e100} {
		gains := []float64{scale, 2 * scale, 3 * scale, 6 * scale}
		assert.InDelta(t, 2.7774603, must(metrics.DieboldMariano(gains, make([]float64, 4), 1)).Statistic, 1e-7)
		assert.InDelta(t, 3.2071349, must(metrics.NeweyWest(gains, 0)).Statistic, 1e-7)
	}
}

func TestForecastsThatDifferOnlyByRoundingAreNeverSignificant(t *testing.T) {
	losses := metrics.SquaredErrors(noise(1, 500, 1), noise(2, 500, 1))
	rounded := slices.Clone(losses)
	floats.Scale(1+0x1p-52, rounded)
	assert.ErrorIs(t, failure(metrics.DieboldMariano(losses, losses, 1)), metrics.ErrUndefined)
	assert.ErrorIs(t, failure(metrics.DieboldMariano(rounded, losses, 1)), metrics.ErrUndefined)
	assert.ErrorIs(t, failure(metrics.NeweyWest([]float64{0.1, 0.1, 0.1}, 1)), metrics.ErrUndefined)
	actual, forecast := noise(3, 500, 1), noise(4, 500, 1)
	nudged := slices.Clone(forecast)
	floats.Scale(1-0x1p-52, nudged)
	assert.ErrorIs(t, failure(metrics.ClarkWest(actual, forecast, nudged, 1)), metrics.ErrUndefined)
}

func TestNeweyWestOnLongSeriesAgreesWithTheDoubleSum(t *testing.T) {
	x := overlapping(1, 4100, 5)
	centre := stat.Mean(x, nil)
	for _, lags := range []int{9, 512, 513} {
		var sum float64
		for i := range x {
			for j := max(i-lags, 0); j <= min(i+lags, len(x)-1); j++ {
				sum += (1 - math.Abs(float64(i-j))/float64(lags+1)) * (x[i] - centre) * (x[j] - centre)
			}
		}
		assert.InEpsilon(t, math.Sqrt(sum)/4100, must(metrics.NeweyWest(x, lags)).StdErr, 1e-11)
	}
}

func TestTestsHoldTheirSizeOnOverlappingLabels(t *testing.T) {
	const runs, n, horizon = 1000, 600, 8
	rejected := map[string]float64{}
	for seed := range uint64(runs) {
		actual, a, b := overlapping(3*seed, n, horizon), overlapping(3*seed+1, n, horizon), overlapping(3*seed+2, n, horizon)
		lossA, lossB := metrics.SquaredErrors(actual, a), metrics.SquaredErrors(actual, b)
		for name, test := range map[string]metrics.Test{
			"DieboldMariano":    must(metrics.DieboldMariano(lossA, lossB, horizon)),
			"ClarkWest":         must(metrics.ClarkWest(actual, make([]float64, n), a, horizon)),
			"PesaranTimmermann": must(metrics.PesaranTimmermann(actual, a, horizon)),
			"PairedT":           must(metrics.PairedT(lossA, lossB)),
		} {
			if test.PGreater < 0.05 {
				rejected[name] += 1.0 / runs
			}
		}
	}
	for _, name := range []string{"DieboldMariano", "ClarkWest", "PesaranTimmermann"} {
		assert.InDelta(t, 0.05, rejected[name], 0.02, name)
	}
	assert.Greater(t, rejected["PairedT"], 0.15, "a test that ignores the overlap")
}

func TestTestsSayWhatIsWrong(t *testing.T) {
	x := noise(1, 10, 1)
	assert.ErrorContains(t, failure(metrics.NeweyWest([]float64{1, nan, 2}, 0)), "row 1")
	assert.ErrorContains(t, failure(metrics.NeweyWest(x, 9)), "at least 11")
	assert.ErrorIs(t, failure(metrics.NeweyWest(x, math.MaxInt)), metrics.ErrUndefined)
	assert.ErrorIs(t, failure(metrics.NeweyWest(x, -1)), metrics.ErrSetting)
	assert.ErrorIs(t, failure(metrics.NeweyWest([]float64{1e300, -1e300, 3e300}, 0)), metrics.ErrData)
	assert.ErrorIs(t, failure(metrics.DieboldMariano(x, x[1:], 1)), metrics.ErrData)
	assert.ErrorIs(t, failure(metrics.DieboldMariano(x, x, 0)), metrics.ErrSetting)
	assert.ErrorIs(t, failure(metrics.ClarkWest(x, x, x, 10)), metrics.ErrUndefined)
	assert.ErrorIs(t, failure(metrics.PesaranTimmermann(x, slices.Repeat([]float64{1}, 10), 1)), metrics.ErrUndefined)
	assert.ErrorIs(t, failure(metrics.DeflatedSharpe([]float64{0.1, 0.1, 0.1}, nil, 252)), metrics.ErrUndefined)
	assert.ErrorIs(t, failure(metrics.DeflatedSharpe(x, nil, 0)), metrics.ErrSetting)
	assert.ErrorIs(t, failure(metrics.OverfitProbability(t.Context(), [][]float64{x, x}, 3)), metrics.ErrSetting)
	assert.ErrorIs(t, failure(metrics.OverfitProbability(t.Context(), [][]float64{x, x}, 6)), metrics.ErrUndefined)
	for _, b := range []metrics.Bootstrap{{Level: 95}, {Resamples: -1}, {Resamples: 1 << 30}, {Block: -1}} {
		assert.ErrorIs(t, failure(b.Mean(t.Context(), x)), metrics.ErrSetting)
	}
	assert.ErrorIs(t, failure(metrics.Bootstrap{Block: 6}.Mean(t.Context(), x)), metrics.ErrUndefined)
	assert.ErrorIs(t, failure(metrics.Bootstrap{}.Mean(t.Context(), nil)), metrics.ErrUndefined)
}

func TestHolmPassesUndefinedThrough(t *testing.T) {
	adjusted := metrics.Holm([]float64{0.03, nan, 0.01})
	assert.True(t, math.IsNaN(adjusted[1]))
	assert.Equal(t, []float64{0.03, 0.02}, []float64{adjusted[0], adjusted[2]})
}

func TestPickingTheBestOfManyIsSeenThrough(t *testing.T) {
	var strategies [][]float64
	var sharpes []float64
	for seed := range uint64(100) {
		strategies = append(strategies, noise(seed, 500, 0.01))
		sharpes = append(sharpes, metrics.Sharpe(strategies[seed], 0, 252))
	}
	best := strategies[floats.MaxIdx(sharpes)]
	assert.Greater(t, must(metrics.DeflatedSharpe(best, nil, 252)).Probability, 0.95)
	assert.Less(t, must(metrics.DeflatedSharpe(best, sharpes, 252)).Probability, 0.8)
	assert.InDelta(t, 0.5, must(metrics.OverfitProbability(t.Context(), strategies, 10)), 0.25)
	floats.AddConst(0.004, best)
	assert.Less(t, must(metrics.OverfitProbability(t.Context(), strategies, 10)), 0.01)
}

func TestBootstrapCoversTheMeanOfOverlappingLabels(t *testing.T) {
	const runs = 300
	covered := 0.0
	for seed := range uint64(runs) {
		interval := must(metrics.Bootstrap{Horizon: 5, Resamples: 300, Seed: seed}.Mean(t.Context(), overlapping(seed, 1000, 5)))
		if interval.Low < 0 && interval.High > 0 {
			covered += 1.0 / runs
		}
	}
	assert.InDelta(t, 0.94, covered, 0.035)
}

func TestBootstrapCountsAssetsOnOneDateOnce(t *testing.T) {
	x := noise(1, 200, 1)
	var dates []time.Time
	for i := range 5 * len(x) {
		dates = append(dates, day(i%len(x)))
	}
	alone := must(metrics.Bootstrap{}.Mean(t.Context(), x))
	panel := metrics.Bootstrap{Dates: dates}
	for _, copies := range []metrics.Interval{
		must(panel.Mean(t.Context(), slices.Repeat(x, 5))),
		must(panel.Statistic(t.Context(), func(x []float64) float64 { return stat.Mean(x, nil) }, slices.Repeat(x, 5))),
	} {
		assert.InDelta(t, float64(alone.Low), float64(copies.Low), 1e-12)
		assert.InDelta(t, float64(alone.High), float64(copies.High), 1e-12)
	}
}

func TestBootstrapIsTheSameWithAnyWorkers(t *testing.T) {
	actual, predicted := noise(1, 300, 1), noise(2, 300, 1)
	score := func(b metrics.Bootstrap) metrics.Interval {
		return must(b.Score(t.Context(), metrics.RankCorrelation, actual, predicted))
	}
	want := score(metrics.Bootstrap{Seed: 7, Resamples: 200, Workers: 1})
	assert.Equal(t, metrics.Value(metrics.RankCorrelation(actual, predicted)), want.Estimate)
	assert.InDelta(t, 2*1.96/math.Sqrt(300), float64(want.High-want.Low), 0.05)
	assert.Equal(t, want, score(metrics.Bootstrap{Seed: 7, Resamples: 200, Workers: 8}))
	assert.NotEqual(t, want, score(metrics.Bootstrap{Seed: 8, Resamples: 200}))
}

func TestLongCallsStopWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	x := noise(1, 100, 1)
	_, err := metrics.Bootstrap{Resamples: 1_000_000}.Statistic(ctx, func([]float64) float64 { cancel(); return 0 }, x)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorIs(t, failure(metrics.OverfitProbability(ctx, [][]float64{x, x}, 20)), context.Canceled)
}
