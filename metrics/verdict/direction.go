package verdict

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/order"
	"github.com/nopeek-go/nopeek/metrics"
)

// Direction tests whether a signal times the returns that follow it. Forecasting volatility
// or riding a drift earns nothing. With σ each row's trailing volatility,
//
//	x = signal - its trailing exponential mean in the asset, of weight 1/60
//	y = return / σ, winsorised
//	skill = the correlation of x and y, after both are regressed on 1 and 1/σ.
//
// That is a partial correlation, by the theorem of Frisch, Waugh and Lovell: a constant and
// 1/σ are the two shapes that a drift takes in y. The products of the residuals are tested
// by [Mean]. Volatility may be nil, or NaN where it is unknown. The rows must be Priced.
func Direction(s *Sample, signal, returns, volatility []float64) (Skill, error) {
	if volatility == nil {
		volatility = make([]float64, len(returns))
	}
	if err := s.checkLengths(signal, returns, volatility); err != nil {
		return Skill{Test: untested}, err
	}
	if !s.priced {
		return Skill{Test: untested}, fmt.Errorf("%w: Direction needs rows that are Priced", metrics.ErrSetting)
	}
	gains := newDirectionTest(s.assets, returns, volatility).residualProducts(signal)
	return Skill{s.meanOfRows(gains), gains}, nil
}

// A directionTest holds the side of the test that no signal changes.
type directionTest struct {
	assets  [][]int32 // the rows of each
	invVol  []float64 // 1/σ, centred and of unit length
	returns []float64 // the residuals of y, of unit variance
}

func newDirectionTest(assets [][]int32, returns, volatility []float64) directionTest {
	d := directionTest{assets, make([]float64, len(returns)), make([]float64, len(returns))}
	for _, rows := range assets {
		sigma := make([]float64, len(rows))
		for k, i := range rows {
			sigma[k] = volatility[i]
		}
		floorVolatility(sigma)
		for k, i := range rows {
			d.returns[i] = returns[i] / sigma[k]
			d.invVol[i] = 1 / sigma[k]
		}
	}
	size := floats.Norm(d.invVol, 2)
	floats.AddConst(-stat.Mean(d.invVol, nil), d.invVol)
	normalise(d.invVol, size, 1)
	winsorise(d.returns)
	d.residualise(d.returns)
	return d
}

// floorVolatility raises an asset's volatilities to a share of their median, so that a
// stretch of stale prices cannot give a few rows all the weight. Unknown ones get the median.
func floorVolatility(volatility []float64) {
	unknown := func(v float64) bool { return v <= 0 || !num.Finite(v) }
	median := 1.0
	if known := slices.DeleteFunc(slices.Clone(volatility), unknown); len(known) > 0 {
		median = order.Quantiles(known, 0.5)[0]
	}
	for i, v := range volatility {
		if unknown(v) {
			v = median
		}
		volatility[i] = max(v, volatilityFloor*median)
	}
}

// winsorise limits the returns, so that one bad price cannot drown all the evidence.
func winsorise(returns []float64) {
	sizes := make([]float64, 0, len(returns))
	for _, r := range returns {
		if r != 0 {
			sizes = append(sizes, math.Abs(r))
		}
	}
	if len(sizes) == 0 {
		return
	}
	limit := winsorMultiple * order.Quantiles(sizes, winsorQuantile)[0]
	for i, r := range returns {
		returns[i] = min(max(r, -limit), limit)
	}
}

// residualise replaces x by its residuals on a constant and 1/σ, scaled to unit variance.
func (d directionTest) residualise(x []float64) {
	size := floats.Norm(x, 2)
	floats.AddConst(-stat.Mean(x, nil), x)
	floats.AddScaled(x, -floats.Dot(x, d.invVol), d.invVol)
	normalise(x, size, math.Sqrt(float64(len(x))))
}

// removeAssetDrift makes one asset's signal x orthogonal to z = (1, 1/σ), a row at a time,
// so that the asset's own drift pays it nothing. At row k of n, counting from 1,
//
//	x[k] -= z[k]'M⁻¹b / (n - k + z[k]'M⁻¹z[k]),
//
// where M is the mean of z·z' up to row k, and b the sum of x·z over the earlier rows as
// adjusted. That is least squares over the rows left, taking them to be like those so far.
//
// A regression for each asset would use later rows. Its small bias would be the same in
// every asset, and so pass for skill in a wide panel.
func (d directionTest) removeAssetDrift(x []float64, rows []int32) {
	var sum, sumTimesInvVol float64 // b
	var mean, squares float64       // of 1/σ, by Welford's method
	for k, i := range rows {
		invVol, seen := d.invVol[i], float64(k+1)
		step := invVol - mean
		mean += step / seen
		squares += step * (invVol - mean)
		exposure, leverage := sum, 1.0
		if squares > rounding*rounding*seen*mean*mean {
			slope := (invVol - mean) * seen / squares
			exposure += slope * (sumTimesInvVol - mean*sum)
			leverage += slope * (invVol - mean)
		}
		x[i] -= exposure / (float64(len(rows)-1-k) + leverage)
		sum += x[i]
		sumTimesInvVol += x[i] * invVol
	}
}

// normalise scales x to a length, or clears it if it is only the rounding error left
// from a vector of the given size.
func normalise(x []float64, size, length float64) {
	if norm := floats.Norm(x, 2); norm > rounding*size {
		floats.Scale(length/norm, x)
	} else {
		clear(x)
	}
}

// residualProducts returns, for each row, the product whose mean is the skill.
//
// A signal is measured from its own trailing mean. Measured from its overall mean,
// which depends on later returns, a slow signal would look skilled.
func (d directionTest) residualProducts(signal []float64) []float64 {
	x := make([]float64, len(signal))
	for _, rows := range d.assets {
		mean := 0.0
		for k, i := range rows {
			mean += (signal[i] - mean) / float64(min(k+1, signalMeanRows))
			x[i] = signal[i] - mean
		}
	}
	d.residualise(x)
	if len(d.assets) > 1 {
		for _, rows := range d.assets {
			d.removeAssetDrift(x, rows)
		}
		normalise(x, 0, math.Sqrt(float64(len(x))))
	}
	floats.Mul(x, d.returns)
	return x
}
