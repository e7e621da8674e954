package metrics_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/nopeek-go/nopeek/metrics"
)

var nan = math.NaN()

func noise(seed uint64, n int, deviation float64) []float64 {
	random := rand.New(rand.NewPCG(seed, 1))
	x := make([]float64, n)
	for i := range x {
		x[i] = deviation * random.NormFloat64()
	}
	return x
}

func day(d int) time.Time { return time.Date(2024, 1, d, 0, 0, 0, 0, time.UTC) }

var pairScores = map[string]func(a, p []float64) float64{
	"MSE": metrics.MSE, "RMSE": metrics.RMSE, "MAE": metrics.MAE, "MAPE": metrics.MAPE, "R2": metrics.R2,
	"HitRate": metrics.HitRate, "Accuracy": metrics.Accuracy, "MCC": metrics.MCC, "RankCorrelation": metrics.RankCorrelation,
	"MacroPrecision": metrics.MacroPrecision, "MacroRecall": metrics.MacroRecall,
	"Precision":     func(a, p []float64) float64 { return metrics.Precision(a, p, 1) },
	"Recall":        func(a, p []float64) float64 { return metrics.Recall(a, p, 1) },
	"AUC":           func(a, p []float64) float64 { return metrics.AUC(a, p, 1) },
	"Pinball":       func(a, p []float64) float64 { return metrics.Pinball(a, p, 0.5) },
	"MASE":          func(a, p []float64) float64 { return metrics.MASE(a, p, a, 1) },
	"Coverage":      func(a, p []float64) float64 { return metrics.Coverage(p, a, a) * metrics.Coverage(a, p, p) },
	"OutOfSampleR2": func(a, p []float64) float64 { return metrics.OutOfSampleR2(a, a, p) },
}

func TestBadInputIsUndefinedAndGoodInputIsUnchanged(t *testing.T) {
	for name, score := range pairScores {
		actual, predicted := []float64{1, -1, 1, 2, -1}, []float64{1, 1, -1, 2, -1}
		assert.False(t, math.IsNaN(score(actual, predicted)), name)
		assert.Equal(t, []float64{1, -1, 1, 2, -1}, actual, name)
		assert.Equal(t, []float64{1, 1, -1, 2, -1}, predicted, name)
		for _, bad := range [][]float64{nil, {1}, {1, 1, 1, 1, 1, 1}, {1, nan, 1, 1, 2}, {1, 2, 1, 1, math.Inf(1)}, {math.Inf(-1), 2, 1, 1, 1}} {
			assert.True(t, math.IsNaN(score(actual, bad)), "%s predicted %v", name, bad)
			assert.True(t, math.IsNaN(score(bad, predicted)), "%s actual %v", name, bad)
		}
		assert.True(t, math.IsNaN(score(nil, nil)), name)
	}
}

func TestMAPEOfAZeroActualIsUndefined(t *testing.T) {
	assert.True(t, math.IsNaN(metrics.MAPE([]float64{0, 10}, []float64{1, 11})))
	assert.True(t, math.IsNaN(metrics.MAPE([]float64{0, 10}, []float64{0, 11})))
}

func TestR2OfAConstantIsUndefined(t *testing.T) {
	assert.True(t, math.IsNaN(metrics.R2([]float64{0.1, 0.1, 0.1}, []float64{0.1, 0.2, 0.1})))
	assert.InDelta(t, 0.5, metrics.R2([]float64{1e-12, 2e-12, 3e-12}, []float64{1e-12, 2e-12, 2e-12}), 1e-12)
}

func TestCoverageIsOfClosedIntervals(t *testing.T) {
	assert.Equal(t, 0.75, metrics.Coverage([]float64{1, 2, 3, 4}, []float64{1, 0, 3.5, math.Inf(-1)}, []float64{2, 2, 4, 9}))
	assert.True(t, math.IsNaN(metrics.Coverage([]float64{1}, []float64{2}, []float64{0})))
}

func TestHitRateCountsTiesApart(t *testing.T) {
	hits := must(metrics.CountHits([]float64{1, 0, -1}, []float64{1, 1, -1}))
	assert.Equal(t, metrics.Hits{Right: 2, Ties: 1}, hits)
	assert.Equal(t, 1.0, hits.Rate())
	assert.Equal(t, 2.0/3, hits.RateWithTies())
	assert.Equal(t, 0.5, metrics.HitRate([]float64{1e-200, 1}, []float64{1e-200, 0}))
}

func TestMCCSurvivesLargeCountsAndConstantPredictors(t *testing.T) {
	large := metrics.Confusion{Classes: []float64{0, 1}, Counts: [][]int{{90000, 30000}, {30000, 90000}}}
	assert.InDelta(t, 0.5, large.MCC(), 1e-15)
	assert.Zero(t, metrics.MCC([]float64{1, 0, -1}, []float64{1, 1, 1}))
	assert.Zero(t, metrics.MCC([]float64{1, 1}, []float64{1, 1}))
}

func TestConfusionIsTheSameForAnyClassValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 40).Draw(t, "n")
		var small, odd [2][]float64
		for side := range small {
			for _, class := range rapid.SliceOfN(rapid.IntRange(-9, 24), n, n).Draw(t, "classes") {
				small[side], odd[side] = append(small[side], float64(class/2)), append(odd[side], float64(class/2)*1000+0.5)
			}
		}
		require.Equal(t, must(metrics.NewConfusion(odd[0], odd[1])).Counts, must(metrics.NewConfusion(small[0], small[1])).Counts)
	})
	_, err := metrics.NewConfusion(noise(1, 2000, 1), noise(2, 2000, 1))
	assert.ErrorIs(t, err, metrics.ErrData)
}

func TestProbabilitiesMustBeDistributions(t *testing.T) {
	classes := []float64{0, 1}
	for _, score := range []func(a, p, c []float64) float64{metrics.LogLoss, metrics.Brier} {
		assert.Zero(t, score([]float64{1}, []float64{0, 1}, classes))
		for _, row := range [][]float64{{0.5, 0.6}, {-0.5, 1.5}, {nan, 1}, {1}, nil} {
			assert.True(t, math.IsNaN(score([]float64{1}, row, classes)), row)
		}
		assert.True(t, math.IsNaN(score([]float64{2}, []float64{0.5, 0.5}, classes)))
		assert.True(t, math.IsNaN(score([]float64{2}, nil, nil)))
	}
	certainAndWrong := metrics.LogLoss(make([]float64, 100), slices.Repeat([]float64{0, 1}, 100), classes)
	assert.InEpsilon(t, 52*math.Ln2, certainAndWrong, 1e-14)
}

func TestOrderStatisticsAgreeWithBruteForce(t *testing.T) {
	for seed := range uint64(60) {
		n := 2 + int(seed*seed/4)
		x, class := noise(seed, n, 1), noise(seed+100, n, 1)
		for i := range x {
			class[i] = math.Copysign(1, class[i])
			x[i] = []float64{x[i], math.Round(x[i] * 2), math.Sinh(x[i] * 100), 1 + x[i]*1e-15}[seed%4]
		}
		class[0], class[1] = 1, -1
		var wins, pairs float64
		ranks := make([]float64, n)
		for i := range x {
			for j := range x {
				win := 0.0
				if x[i] > x[j] {
					win = 1
				} else if x[i] == x[j] {
					win = 0.5
				}
				ranks[i] += win
				if class[i] > class[j] {
					wins, pairs = wins+win, pairs+1
				}
			}
		}
		assert.Equal(t, wins/pairs, metrics.AUC(class, x, 1))
		if want := stat.Correlation(ranks, class, nil); !math.IsNaN(want) {
			assert.InDelta(t, want, metrics.RankCorrelation(x, class), 1e-12)
		}
		sorted, at := slices.Sorted(slices.Values(x)), 0.25*float64(n-1)
		low, high := sorted[int(at)], sorted[int(at)+1]
		assert.InDelta(t, -(low + (at-math.Floor(at))*(high-low)), metrics.ValueAtRisk(x, 0.75), 1e-12*math.Abs(low))
	}
}

func TestPanelsReduceToOneValueADate(t *testing.T) {
	jakarta := day(2).In(time.FixedZone("WIB", 7*3600))
	dates := []time.Time{day(2), day(1), jakarta, day(1), day(2), day(3), day(3).Add(1)}
	actual, predicted := []float64{1, 4, 2, 8, 6, 5, 7}, []float64{3, 1, 2, 2, 1, 0, 0}
	assert.Equal(t, metrics.Series{
		Dates: []time.Time{day(1), day(2), day(3), day(3).Add(1)}, Values: []float64{6, 3, 5, 7},
	}, must(metrics.MeanByDate(dates, actual)))
	correlations := must(metrics.RankCorrelationByDate(dates, actual, predicted))
	assert.Equal(t, []time.Time{day(1), day(2)}, correlations.Dates)
	assert.InDeltaSlice(t, []float64{1, -1}, correlations.Values, 1e-15)
	_, err := metrics.MeanByDate(dates[1:], actual)
	assert.ErrorIs(t, err, metrics.ErrData)
}

func TestUndefinedIsNullInJSONAndNAInText(t *testing.T) {
	assert.Equal(t, "  n/a|n/a  | 0.50", fmt.Sprintf("%5.2f|%-5v|%5.2f", metrics.Value(nan), metrics.Value(math.Inf(1)), metrics.Value(0.5)))
	assert.JSONEq(t, "[null, 2]", string(must(json.Marshal([]metrics.Value{metrics.Value(nan), 2}))))
	var values []metrics.Value
	require.NoError(t, json.Unmarshal([]byte("[null, 2]"), &values))
	assert.Equal(t, "[n/a 2]", fmt.Sprint(values))

	risk := metrics.RiskOf([]float64{0.1, 0.1}, 0, 1)
	var back metrics.Risk
	require.NoError(t, json.Unmarshal(must(json.Marshal(risk)), &back))
	assert.Equal(t, fmt.Sprint(risk), fmt.Sprint(back))
}

func TestLagCheckTellsACopyFromAForecast(t *testing.T) {
	const n = 400
	prices, copied, smoothed, skilled := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	foreseen, surprise, jitter := noise(1, n, 0.5), noise(2, n, 1), noise(3, n, 0.1)
	for i := 1; i < n; i++ {
		prices[i] = prices[i-1] + foreseen[i] + surprise[i]
		copied[i] = prices[i-1] + jitter[i]
		smoothed[i] = 0.7*smoothed[i-1] + 0.3*(0.8*prices[i-1]+5)
		skilled[i] = prices[i-1] + foreseen[i]
	}
	lag := must(metrics.LagCheck(prices, copied, 1))
	assert.True(t, lag.Copies)
	assert.Equal(t, 1, lag.Steps)
	assert.InDelta(t, 0, float64(lag.Skill), 0.05)
	assert.True(t, must(metrics.LagCheck(prices, smoothed, 1)).Copies)
	for name, forecast := range map[string][]float64{"skilled": skilled, "perfect": prices, "constant": make([]float64, n), "noise": jitter} {
		assert.False(t, must(metrics.LagCheck(prices, forecast, 1)).Copies, name)
	}
	assert.Equal(t, 3, must(metrics.LagCheck(prices[3:], prices[:n-3], 3)).Steps)
	_, err := metrics.LagCheck(prices[:16], copied[:16], 1)
	assert.ErrorIs(t, err, metrics.ErrUndefined)
}

func TestScoresDoNotDependOnWhereASliceLies(t *testing.T) {
	for seed := range uint64(20) {
		a, b := noise(seed, 101, 0.1)[1:], noise(seed+50, 101, 0.1)[1:]
		movedA, movedB := slices.Clone(a), slices.Clone(b)
		assert.Equal(t, metrics.RiskOf(a, 0, 1), metrics.RiskOf(movedA, 0, 1))
		assert.Equal(t, metrics.MAE(a, b), metrics.MAE(movedA, movedB))
		assert.Equal(t, must(metrics.NeweyWest(a, 3)), must(metrics.NeweyWest(movedA, 3)))
	}
}
