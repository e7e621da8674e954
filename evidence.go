package nopeek

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/metrics"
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
	dates   []time.Time // by row
	horizon int
	// inflation multiplies standard errors. See crossInflation.
	inflation float64
	// handicap is taken from t-statistics. See hindsight.
	handicap float64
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

// A compass holds what the direction test needs of the test rows, which is the same
// for every model.
type compass struct {
	asset   []int
	assets  int
	calm    []float64 // 1/volatility, centred and of unit length
	returns []float64 // over volatility, with the drift taken out, of unit variance
}

func newCompass(outcome split.Outcome) compass {
	var c compass
	number := map[string]int{}
	for _, name := range outcome.Assets() {
		if _, known := number[name]; !known {
			number[name] = len(number)
		}
		c.asset = append(c.asset, number[name])
	}
	market := outcome.Market()
	c.assets, c.returns = len(number), market.Return
	c.calm = c.volatility(market)
	floats.Div(c.returns, c.calm)
	for i, volatility := range c.calm {
		c.calm[i] = 1 / volatility
	}
	size := floats.Norm(c.calm, 2)
	floats.AddConst(-stat.Mean(c.calm, nil), c.calm)
	normalise(c.calm, size, 1)
	c.neutralise(c.returns)
	return c
}

// volatility returns each row's, raised to a quarter of its asset's median, so that a
// stretch of stale prices cannot give a few rows all the weight.
func (c compass) volatility(market split.Market) []float64 {
	volatility := market.Volatility
	if volatility == nil {
		volatility = make([]float64, len(c.asset))
	}
	known := make([][]float64, c.assets)
	for i, v := range volatility {
		if v > 0 && !math.IsInf(v, 0) {
			known[c.asset[i]] = append(known[c.asset[i]], v)
		}
	}
	for _, list := range known {
		slices.Sort(list)
	}
	for i, v := range volatility {
		median := 1.0
		if list := known[c.asset[i]]; len(list) > 0 {
			median = list[len(list)/2]
		}
		if volatility[i] = median; v > 0 && !math.IsInf(v, 0) {
			volatility[i] = max(v, median/4)
		}
	}
	return volatility
}

// neutralise replaces x by its residuals on a constant and on 1/volatility, which are
// the two shapes that a drift takes in returns over volatility, scaled to unit variance.
func (c compass) neutralise(x []float64) {
	size := floats.Norm(x, 2)
	floats.AddConst(-stat.Mean(x, nil), x)
	floats.AddScaled(x, -floats.Dot(x, c.calm), c.calm)
	normalise(x, size, math.Sqrt(float64(len(x))))
}

// normalise scales x to a length, or clears it if it is only the rounding error left
// from a vector of the given size.
func normalise(x []float64, size, length float64) {
	if norm := floats.Norm(x, 2); norm > 1e-9*size {
		floats.Scale(length/norm, x)
	} else {
		clear(x)
	}
}

// memory is the number of rows in the trailing mean that a signal is measured from.
const memory = 60

// agreement returns, for each row, the product whose mean is the correlation of a
// signal's changes of mind with the returns that followed.
//
// A signal is measured from its own trailing mean. Measured from its overall mean,
// which depends on later returns, a slow signal would look skilled by hindsight.
func (c compass) agreement(signal []float64) []float64 {
	mean, count := make([]float64, c.assets), make([]float64, c.assets)
	surprise := make([]float64, len(signal))
	for i, s := range signal {
		a := c.asset[i]
		count[a] = min(count[a]+1, memory)
		mean[a] += (s - mean[a]) / count[a]
		surprise[i] = s - mean[a]
	}
	c.neutralise(surprise)
	floats.Mul(surprise, c.returns)
	return surprise
}

// alpha tests whether a strategy's returns beat the share of buy-and-hold that they
// carry, so that riding the drift earns nothing. The estimate is annual.
func (t tester) alpha(returns, buyAndHold []float64, periodsPerYear float64) Test {
	excess := slices.Clone(returns)
	if _, beta := stat.LinearRegression(buyAndHold, returns, nil, false); !math.IsNaN(beta) {
		floats.AddScaled(excess, -beta, buyAndHold)
	}
	floats.Scale(periodsPerYear, excess)
	return t.series(excess)
}
