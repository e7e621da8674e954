package nopeek

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/order"
	"github.com/nopeek-go/nopeek/split"
)

// A compass holds what the direction test needs of the test rows, which is the same
// for every model.
type compass struct {
	assets  [][]int32 // the rows of each
	calm    []float64 // 1/volatility, centred and of unit length
	returns []float64 // over volatility, with the drift taken out, of unit variance
}

// byAsset lists the rows of each asset, in the order of their first rows.
func byAsset(outcome split.Outcome) (assets [][]int32) {
	number := map[string]int{}
	for i, name := range outcome.Assets() {
		a, known := number[name]
		if !known {
			a, number[name], assets = len(assets), len(assets), append(assets, nil)
		}
		assets[a] = append(assets[a], int32(i))
	}
	return assets
}

func newCompass(market split.Market, assets [][]int32) compass {
	c := compass{assets, market.Volatility, market.Return}
	if c.calm == nil {
		c.calm = make([]float64, len(c.returns))
	}
	for _, rows := range assets {
		volatility := make([]float64, len(rows))
		for k, i := range rows {
			volatility[k] = c.calm[i]
		}
		steady(volatility)
		for k, i := range rows {
			c.returns[i] /= volatility[k]
			c.calm[i] = 1 / volatility[k]
		}
	}
	size := floats.Norm(c.calm, 2)
	floats.AddConst(-stat.Mean(c.calm, nil), c.calm)
	normalise(c.calm, size, 1)
	tame(c.returns)
	c.neutralise(c.returns)
	return c
}

// steady raises an asset's volatilities to a quarter of their median, so that a stretch
// of stale prices cannot give a few rows all the weight. Unknown ones get the median.
func steady(volatility []float64) {
	unknown := func(v float64) bool { return !(v > 0) || math.IsInf(v, 0) }
	median := 1.0
	if known := slices.DeleteFunc(slices.Clone(volatility), unknown); len(known) > 0 {
		median = order.Quantiles(known, 0.5)[0]
	}
	for i, v := range volatility {
		if volatility[i] = median; !unknown(v) {
			volatility[i] = max(v, median/4)
		}
	}
}

// tame limits moves to four times the size that one in a hundred exceeds, which is
// about ten standard deviations. Otherwise one bad price would drown all the evidence.
func tame(returns []float64) {
	var sizes []float64
	for _, r := range returns {
		if r != 0 {
			sizes = append(sizes, math.Abs(r))
		}
	}
	if sizes == nil {
		return
	}
	limit := 4 * order.Quantiles(sizes, 0.99)[0]
	for i, r := range returns {
		returns[i] = min(max(r, -limit), limit)
	}
}

// neutralise replaces x by its residuals on a constant and on 1/volatility, which are
// the two shapes that a drift takes in returns over volatility, scaled to unit variance.
func (c compass) neutralise(x []float64) {
	size := floats.Norm(x, 2)
	floats.AddConst(-stat.Mean(x, nil), x)
	floats.AddScaled(x, -floats.Dot(x, c.calm), c.calm)
	normalise(x, size, math.Sqrt(float64(len(x))))
}

// unwind takes out of a signal what one asset's own drift would pay it. Whatever it
// has bet so far on the two shapes of a drift is sold off evenly over the rows left.
//
// A regression for each asset would use later rows. Its small gain from hindsight
// would be the same in every asset, and so pass for skill in a wide panel.
func (c compass) unwind(signal []float64, rows []int32) {
	var bet, betOnCalm, mean, squares float64
	for k, i := range rows {
		calm, seen := c.calm[i], float64(k+1)
		step := calm - mean
		mean += step / seen
		squares += step * (calm - mean)
		held, leverage := bet, 1.0
		if squares > 1e-18*seen*mean*mean {
			slope := (calm - mean) * seen / squares
			held, leverage = held+slope*(betOnCalm-mean*bet), leverage+slope*(calm-mean)
		}
		signal[i] -= held / (float64(len(rows)-1-k) + leverage)
		bet, betOnCalm = bet+signal[i], betOnCalm+signal[i]*calm
	}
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
	surprise := make([]float64, len(signal))
	for _, rows := range c.assets {
		mean := 0.0
		for k, i := range rows {
			mean += (signal[i] - mean) / float64(min(k+1, memory))
			surprise[i] = signal[i] - mean
		}
	}
	if c.neutralise(surprise); len(c.assets) > 1 {
		for _, rows := range c.assets {
			c.unwind(surprise, rows)
		}
		normalise(surprise, 0, math.Sqrt(float64(len(surprise))))
	}
	floats.Mul(surprise, c.returns)
	return surprise
}
