package metrics

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/num"
)

// MSE is the mean of (actual - predicted)².
func MSE(actual, predicted []float64) float64 {
	if !paired(actual, predicted) {
		return nan
	}
	n := float64(len(actual))
	var s0, s1, s2, s3 float64
	for len(actual) >= 4 && len(predicted) >= 4 {
		d0, d1 := actual[0]-predicted[0], actual[1]-predicted[1]
		d2, d3 := actual[2]-predicted[2], actual[3]-predicted[3]
		s0 += d0 * d0
		s1 += d1 * d1
		s2 += d2 * d2
		s3 += d3 * d3
		actual, predicted = actual[4:], predicted[4:]
	}
	for i, a := range actual {
		s0 += (a - predicted[i]) * (a - predicted[i])
	}
	return defined((s0 + s1 + s2 + s3) / n)
}

// RMSE is the square root of [MSE].
func RMSE(actual, predicted []float64) float64 { return math.Sqrt(MSE(actual, predicted)) }

// MAE is the mean of |actual - predicted|.
func MAE(actual, predicted []float64) float64 {
	if !paired(actual, predicted) {
		return nan
	}
	return defined(floats.Distance(actual, predicted, 1) / float64(len(actual)))
}

// MAPE is the mean of |actual - predicted| / |actual|, as a fraction. It is
// undefined if any actual value is zero.
func MAPE(actual, predicted []float64) float64 {
	if !paired(actual, predicted) {
		return nan
	}
	var sum float64
	for i, a := range actual {
		sum += math.Abs((a - predicted[i]) / a)
	}
	return defined(sum / float64(len(actual)))
}

// MASE is [MAE] over the MAE that repeating the value from season steps earlier
// has on the training series. A season of 1 is the last value.
func MASE(actual, predicted, training []float64, season int) float64 {
	if season < 1 || season >= len(training) {
		return nan
	}
	return defined(MAE(actual, predicted) / MAE(training[season:], training[:len(training)-season]))
}

// R2 is 1 - MSE / the variance of actual, with denominator n. It is undefined
// when actual is constant. Its yardstick, the mean of the scored rows, was not
// known in advance: [OutOfSampleR2] takes one that was.
func R2(actual, predicted []float64) float64 {
	_, variance := meanVariance(actual)
	return defined(1 - MSE(actual, predicted)/variance)
}

// OutOfSampleR2 is 1 - the MSE of predicted / the MSE of a baseline's forecasts.
func OutOfSampleR2(actual, predicted, baseline []float64) float64 {
	return defined(1 - MSE(actual, predicted)/MSE(actual, baseline))
}

// Pinball is the loss of forecasts of a quantile in [0, 1]: the mean of
// quantile * e where e = actual - predicted is positive, and of (quantile - 1) * e elsewhere.
func Pinball(actual, predicted []float64, quantile float64) float64 {
	if !paired(actual, predicted) || !(quantile >= 0 && quantile <= 1) {
		return nan
	}
	var sum float64
	for i, a := range actual {
		e := a - predicted[i]
		sum += (quantile-0.5)*e + 0.5*math.Abs(e)
	}
	return defined(sum / float64(len(actual)))
}

// Coverage is the share of actual values in their closed interval [lower, upper].
// A bound may be infinite. It is undefined if an interval is upside down.
func Coverage(actual, lower, upper []float64) float64 {
	if !paired(actual, lower) || !paired(actual, upper) {
		return nan
	}
	inside := 0
	for i, a := range actual {
		if !num.Finite(a) || !(lower[i] <= upper[i]) {
			return nan
		}
		inside += num.Bit(lower[i] <= a) & num.Bit(a <= upper[i])
	}
	return float64(inside) / float64(len(actual))
}

// SquaredErrors gives (actual - predicted)² row by row, as losses for
// [DieboldMariano]. It is nil if the lengths differ.
func SquaredErrors(actual, predicted []float64) []float64 {
	if !paired(actual, predicted) {
		return nil
	}
	losses := difference(actual, predicted)
	floats.Mul(losses, losses)
	return losses
}
