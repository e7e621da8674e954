package verdict

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics"
)

func days(n int) (dates []time.Time) {
	for day := range n {
		dates = append(dates, fixture.Day(day))
	}
	return dates
}

func daily(n, horizon int, priced bool) *Sample {
	return fixture.Must(NewSample(Rows{At: days(n), Horizon: horizon, Priced: priced}))
}

func noise(seed uint64, n int) []float64 { return fixture.Normal(seed, 1, n)[0] }

// sums has the sum of each run of horizon values, as overlapping labels do.
func sums(values []float64, horizon int) (out []float64) {
	for i := range len(values) - horizon + 1 {
		out = append(out, floats.Sum(values[i:i+horizon]))
	}
	return out
}

func TestMeanFollowsItsFormula(t *testing.T) {
	const n, h = 400, 3
	x := sums(noise(1, n+h-1), h)
	mean := stat.Mean(x, nil)
	covariance := func(lag int) (sum float64) {
		for i := lag; i < n; i++ {
			sum += (x[i] - mean) * (x[i-lag] - mean) / n
		}
		return sum
	}
	near, far := covariance(0), covariance(0)
	for lag := 1; lag <= 5*h; lag++ {
		far += 2 * (1 - float64(lag)/(5*h+1)) * covariance(lag)
		if lag < h {
			near += 2 * covariance(lag)
		}
	}
	stdErr := math.Sqrt(max(near/(n+1-2*h+h*(h-1.0)/n), far/n))
	student := distuv.StudentsT{Sigma: 1, Nu: float64(n/h) / 5}

	test := fixture.Must(Mean(daily(n, h, false), x))
	assert.InDelta(t, stdErr, float64(test.StdErr), 1e-12)
	assert.InDelta(t, mean+student.Quantile(0.975)*stdErr, float64(test.High), 1e-12)
	assert.InDelta(t, student.Survival(mean/stdErr), float64(test.P), 1e-12)
	assert.InDelta(t, student.Survival(mean/stdErr-math.Sqrt(63.0/n)), float64(fixture.Must(Mean(daily(n, h, true), x)).P), 1e-12)
	crossed := fixture.Must(NewSample(Rows{At: days(n), Until: days(n + h)[h:], CrossValidated: true}))
	assert.InDelta(t, 1.6*stdErr, float64(fixture.Must(Mean(crossed, x)).StdErr), 1e-12)
}

func TestMeanHoldsItsLevelOnOverlappingLabelsAndHasPower(t *testing.T) {
	const n, h, seeds = 600, 10, 300
	sample := daily(n, h, false)
	passes := func(shift float64) (share float64) {
		for seed := range uint64(seeds) {
			x := sums(noise(seed, n+h-1), h)
			floats.AddConst(shift, x)
			if fixture.Must(Mean(sample, x)).P <= 0.05 {
				share += 1.0 / seeds
			}
		}
		return share
	}
	assert.Less(t, passes(0), 0.07)
	assert.Greater(t, passes(3.5*h/math.Sqrt(n)), 0.85)
}

func TestCopiesOfAnAssetAddNoEvidence(t *testing.T) {
	x := noise(1, 100)
	var rows Rows
	var copies []float64
	for day, value := range x {
		for asset := range 7 {
			rows.At = append(rows.At, fixture.Day(day))
			rows.Until = append(rows.Until, fixture.Day(day+1))
			rows.Assets = append(rows.Assets, fmt.Sprint(asset))
			copies = append(copies, value)
		}
	}
	alone, together := fixture.Must(Mean(daily(100, 1, false), x)), fixture.Must(Mean(fixture.Must(NewSample(rows)), copies))
	assert.InDelta(t, float64(alone.P), float64(together.P), 1e-12)
}

func TestOverlapIsTheMedianWeightedByLength(t *testing.T) {
	dates := days(400)
	spanning := func(length func(day int) int) int {
		var until []time.Time
		for day := range 300 {
			until = append(until, fixture.Day(day+length(day)))
		}
		return overlap(dates, dates[:300], until)
	}
	assert.Equal(t, 7, spanning(func(int) int { return 7 }))
	assert.Equal(t, 20, spanning(func(day int) int { return []int{1, 1, 1, 20}[day%4] }))
	assert.Equal(t, 1, spanning(func(day int) int { return map[bool]int{true: 20, false: 1}[day%100 == 0] }))
}

func TestTooFewLabelsAreNotTested(t *testing.T) {
	assert.Equal(t, 150, daily(149, 5, false).FewestDates())
	assert.True(t, math.IsNaN(float64(fixture.Must(Mean(daily(149, 5, false), noise(1, 149))).P)))
	assert.Positive(t, fixture.Must(Mean(daily(150, 5, false), noise(1, 150))).P)
}

func TestDirectionIsAPartialCorrelation(t *testing.T) {
	const n = 500
	signal, returns := noise(1, n), noise(2, n)
	volatility := make([]float64, n)
	design, xy := mat.NewDense(n, 2, nil), mat.NewDense(n, 2, nil)
	trailing := 0.0
	for i := range n {
		volatility[i] = 2 + math.Sin(float64(i)/20)
		returns[i] = 0.5 + volatility[i]*(returns[i]+0.3*signal[i])
		trailing += (signal[i] - trailing) / float64(min(i+1, 60))
		design.SetRow(i, []float64{1, 1 / volatility[i]})
		xy.SetRow(i, []float64{signal[i] - trailing, returns[i] / volatility[i]})
	}
	var coefficients, residuals mat.Dense
	require.NoError(t, coefficients.Solve(design, xy))
	residuals.Mul(design, &coefficients)
	residuals.Sub(xy, &residuals)

	before := slices.Concat(signal, returns, volatility)
	skill := fixture.Must(Direction(daily(n, 1, true), signal, returns, volatility))
	assert.InDelta(t, stat.Correlation(mat.Col(nil, 0, &residuals), mat.Col(nil, 1, &residuals), nil), float64(skill.Estimate), 1e-12)
	assert.Less(t, float64(skill.P), 0.001)
	assert.Equal(t, before, slices.Concat(signal, returns, volatility))
}

var reversalSeeds = flag.Int("reversal-seeds", 300, "how many random walks the bet on reversal is tried on")

// The hardest signal is minus the price itself, which is made of the returns that judge it.
func TestTheBiasCurbsABetOnReversal(t *testing.T) {
	passes := func(sample *Sample) (share float64) {
		for seed := range *reversalSeeds {
			returns, reversal := noise(uint64(1000+seed), len(sample.at)), make([]float64, len(sample.at))
			for i := 1; i < len(returns); i++ {
				reversal[i] = reversal[i-1] - returns[i-1]
			}
			if fixture.Must(Direction(sample, reversal, returns, nil)).P <= 0.05 {
				share++
			}
		}
		return share / float64(*reversalSeeds)
	}
	for _, dates := range []int{300, 2000} {
		uncorrected := daily(dates, 1, true)
		uncorrected.tBias = 0
		with, without := passes(daily(dates, 1, true)), passes(uncorrected)
		t.Logf("%d dates: %.4f, and %.4f without the bias", dates, with, without)
		assert.Less(t, with, 0.12)
		assert.Less(t, with, without)
	}
}

func TestAnAssetsDriftIsRemovedWithoutLaterRows(t *testing.T) {
	const n = 200
	var rows []int32
	for i := range int32(n) {
		rows = append(rows, i)
	}
	test := directionTest{invVol: noise(1, n)}
	x, changed := noise(2, n), noise(2, n)
	floats.AddConst(1, x)
	floats.AddConst(1, changed)
	floats.AddScaled(x, 1, test.invVol)
	floats.AddScaled(changed, 1, test.invVol)
	changed[150] = 99
	test.removeAssetDrift(x, rows)
	test.removeAssetDrift(changed, rows)
	assert.Equal(t, x[:150], changed[:150])
	assert.Less(t, math.Abs(floats.Sum(x)), 0.1*n, "it was about n")
	assert.Less(t, math.Abs(floats.Dot(x, test.invVol)), 0.1*n, "it was about n")
}

func TestLossMustBeatEveryBaseline(t *testing.T) {
	const n = 200
	sample, losses := daily(n, 1, false), slices.Repeat([]float64{3}, n)
	steady, erratic := noise(1, n), noise(2, n)
	floats.AddConst(4-stat.Mean(steady, nil), steady)
	floats.Scale(100, erratic)
	floats.AddConst(5-stat.Mean(erratic, nil), erratic)

	one, both := fixture.Must(Loss(sample, losses, steady)), fixture.Must(Loss(sample, losses, erratic, steady))
	assert.InDelta(t, 0.25, float64(both.Estimate), 1e-12)
	assert.Less(t, float64(one.P), 1e-6)
	assert.Equal(t, fixture.Must(Loss(sample, losses, erratic)).P, both.P)
	assert.Greater(t, float64(both.P), 0.2)
	assert.True(t, math.IsNaN(float64(fixture.Must(Difference(sample, one, both)).P)), "their gains are the same")
}

func TestAlphaIgnoresTheBenchmarkAndCountsEveryPeriod(t *testing.T) {
	const n = 1000
	benchmark, own := noise(1, n), noise(2, n)
	floats.AddConst(1, benchmark)
	returns := floats.AddScaledTo(make([]float64, n), own, 2, benchmark)
	intercept, _ := stat.LinearRegression(benchmark, returns, nil, false)
	var everyFifth []time.Time
	for week := range slices.Chunk(days(n), 5) {
		everyFifth = append(everyFifth, week[0])
	}
	for _, sample := range []*Sample{daily(n, 1, true), fixture.Must(NewSample(Rows{At: everyFifth, Horizon: 1}))} {
		assert.InDelta(t, 252*intercept, float64(fixture.Must(Alpha(sample, days(n), returns, benchmark, 252)).Estimate), 1e-9)
	}
}

func TestFamilyAdjustsAndSaysWhatItCouldMiss(t *testing.T) {
	test := func(p, stdErr metrics.Value) Test {
		return Test{Interval: metrics.Interval{High: 1}, StdErr: stdErr, P: p}
	}
	sample := daily(10_000, 1, false)
	d := fixture.Must(Family(sample, 0.05, test(0.01, 0.02), test(0.03, 0.03), untested))
	assert.InDelta(t, 0.03, float64(d.Tests[0].P), 1e-15)
	assert.InDelta(t, 0.06, float64(d.Tests[1].P), 1e-15)
	assert.EqualValues(t, 1, d.Tests[2].P)
	assert.True(t, d.Passed && d.Tests[0].Passed && !d.Tests[1].Passed && d.Conclusive)
	assert.InDelta(t, (2.128045+0.841621)*0.02, float64(d.Detectable), 1e-7)

	assert.False(t, fixture.Must(Family(sample, 0.05, test(0.4, 0.05))).Conclusive)
	assert.False(t, fixture.Must(Family(daily(100, 1, false), 0.05, test(0.4, 1e-9))).Conclusive, "a copy of a baseline shows no power")
	assert.False(t, fixture.Must(Family(sample, 0.05, untested)).Conclusive)
}

func TestBadInputIsRefused(t *testing.T) {
	at := days(3)
	for name, rows := range map[string]Rows{
		"empty": {Horizon: 1}, "no end": {At: at}, "two ends": {At: at, Until: days(4)[1:], Horizon: 1},
		"ends at once": {At: at, Until: at}, "short": {At: at, Until: at[1:]},
		"unsorted": {At: []time.Time{at[1], at[0]}, Horizon: 1}, "assets": {At: at, Horizon: 1, Assets: []string{"a"}},
	} {
		_, err := NewSample(rows)
		assert.Error(t, err, name)
	}
	sample, three := daily(3, 1, false), []float64{1, 2, 3}
	_, err := Mean(sample, three[1:])
	assert.ErrorIs(t, err, metrics.ErrData)
	_, err = Mean(nil, three)
	assert.ErrorIs(t, err, metrics.ErrSetting)
	_, err = Loss(sample, three)
	assert.ErrorIs(t, err, metrics.ErrSetting)
	_, err = Direction(sample, three, three, nil)
	assert.ErrorContains(t, err, "Priced")
	_, err = Family(sample, 5)
	assert.ErrorIs(t, err, metrics.ErrSetting)
}
