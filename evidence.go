package nopeek

import (
	"math"
	"slices"
	"sort"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/split"
)

// A Test is the evidence that a quantity is above zero. Its numbers are undefined
// when there was nothing to test, as with a constant forecast.
type Test struct {
	// Estimate, Low and High are the quantity and its 95% interval.
	metrics.Interval
	// StdErr allows for overlapping labels, and counts a panel's dates, not its rows.
	StdErr metrics.Value `json:"std_err"`
	// P is one-sided, and adjusted by Holm's method for the number of models. It is
	// undefined for a baseline.
	P metrics.Value `json:"p_value"`
	// Passed says that P is within the study's level, and that nothing cheated.
	Passed bool `json:"passed"`
}

var undefined = metrics.Value(math.NaN())

var untested = Test{Interval: metrics.Interval{Estimate: undefined, Low: undefined, High: undefined}, StdErr: undefined, P: undefined}

// A tester tests the mean of values that come from the test rows of one study.
type tester struct {
	dates []time.Time // by row
	// stride is how many dates make a step, and horizon how many steps a label
	// overlaps. A step has several dates when assets close at different instants.
	stride, horizon int
	// inflation multiplies standard errors. See crossInflation.
	inflation float64
	// handicap is taken from t-statistics. See hindsight.
	handicap float64
}

func newTester(rows split.Outcome, assets [][]int32) tester {
	t := tester{dates: rows.At(), inflation: 1}
	dates := slices.CompactFunc(rows.At(), time.Time.Equal)
	reach := overlap(dates, t.dates, rows.Until())
	longest := slices.MaxFunc(assets, func(a, b []int32) int { return len(a) - len(b) })
	t.stride = min(len(dates)/len(longest), reach)
	t.horizon = (reach+t.stride-2)/t.stride + 1
	if rows.Task().Priced {
		t.handicap = hindsight(len(dates)/t.stride, t.horizon)
	}
	return t
}

// overlap is how many of the dates a typical label spans: at least 1. It is the median
// weighted by length, since a label shares its outcome with as many as it spans.
func overlap(dates, at, until []time.Time) int {
	mass, total, first := make([]int64, len(dates)), int64(0), 0
	for i := range at {
		for dates[first].Before(at[i]) {
			first++
		}
		later := dates[first+1:]
		length := sort.Search(len(later), func(k int) bool { return later[k].After(until[i]) })
		mass[length] += int64(length)
		total += int64(length)
	}
	length := 1
	for rest := total; length < len(mass); length++ {
		if rest -= mass[length]; 2*rest <= total {
			break
		}
	}
	return length
}

// hindsight is the most that a t-statistic gains on average, on so many dates, when a
// signal is made of the same returns that judge it. As in a Dickey-Fuller test, such a
// sum is skewed: a bet on reversal usually wins a little and rarely loses much.
func hindsight(dates, horizon int) float64 {
	return math.Sqrt(float64(memory+horizon) / float64(dates))
}

// crossInflation applies when training follows testing. Each pair of blocks then
// enters the score twice, with either one as the teacher, which doubles the variance
// of a skill that is due to luck and skews it upward.
const crossInflation = 1.6

// fewestLabels is the number of labels that do not overlap, below which no test is made.
const fewestLabels = 30

// rows tests the mean over dates of values that are given by row.
func (t tester) rows(values []float64) Test {
	byDate, err := metrics.MeanByDate(t.dates, values)
	if err != nil {
		return untested
	}
	return t.series(byDate.Values)
}

// series tests the mean of one value for each date.
//
// It takes the larger of two standard errors. Equal weights up to the horizon are
// unbiased for overlapping labels, where Newey and West's fall short; theirs reach
// five times as far, for labels of uneven length and slowly changing errors.
func (t tester) series(values []float64) Test {
	if t.stride > 1 {
		var steps []float64
		for step := range slices.Chunk(values, t.stride) {
			steps = append(steps, floats.SumCompensated(step)/float64(len(step)))
		}
		values = steps
	}
	labels := len(values) / t.horizon
	if labels < fewestLabels {
		return untested
	}
	near, errNear := metrics.DieboldMariano(values, make([]float64, len(values)), t.horizon)
	far, errFar := metrics.NeweyWest(values, 5*t.horizon)
	if errNear != nil || errFar != nil {
		return untested
	}
	mean, stdErr := far.Mean, t.inflation*max(near.StdErr, far.StdErr)
	student := distuv.StudentsT{Sigma: 1, Nu: float64(labels) / 5}
	reach := student.Quantile(0.975) * stdErr
	return Test{
		Interval: metrics.Interval{Estimate: metrics.Value(mean), Low: metrics.Value(mean - reach), High: metrics.Value(mean + reach)},
		StdErr:   metrics.Value(stdErr),
		P:        metrics.Value(student.Survival(mean/stdErr - t.handicap)),
	}
}

// alpha tests whether a strategy's returns beat the share of buy-and-hold that they
// carry, so that riding the drift earns nothing. The estimate is annual.
func (t tester) alpha(account backtest.Curve, run *backtest.Result) Test {
	excess := slices.Clone(account.Returns)
	if _, beta := stat.LinearRegression(run.BuyAndHold.Returns, excess, nil, false); !math.IsNaN(beta) {
		floats.AddScaled(excess, -beta, run.BuyAndHold.Returns)
	}
	// The overlap is counted in dates with a forecast, so each gets the bars until the next.
	var byDate []float64
	row := 0
	for period, start := range run.Times {
		if row < len(t.dates) && !t.dates[row].After(start) {
			byDate = append(byDate, 0)
		}
		for row < len(t.dates) && !t.dates[row].After(start) {
			row++
		}
		byDate[len(byDate)-1] += excess[period]
	}
	floats.Scale(run.PeriodsPerYear*float64(len(byDate))/float64(len(excess)), byDate)
	return t.series(byDate)
}
