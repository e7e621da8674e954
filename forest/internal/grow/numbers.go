package grow

import (
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
)

// RoundUp returns the least multiple of step that is at least n.
func RoundUp(n, step int) int { return (n + step - 1) / step * step }

// Normalise divides values by their sum, if that is positive, and returns them.
func Normalise(values []float64) []float64 {
	if total := num.Sum(values); total > 0 {
		for i := range values {
			values[i] /= total
		}
	}
	return values
}

// CapAtOne undoes rounding: many equal shares can sum to just over 1.
func CapAtOne(probabilities []float64) {
	for k, p := range probabilities {
		probabilities[k] = min(p, 1)
	}
}

// Rescale divides values by the power of two that brings the largest of the first n
// to about 1, and returns its exponent. That is exact, and keeps squares in range.
func Rescale(values []float64, n int) (exponent int) {
	_, exponent = math.Frexp(max(slices.Max(values[:n]), -slices.Min(values[:n])))
	for i, v := range values {
		values[i] = math.Ldexp(v, -exponent)
	}
	return exponent
}

// Moments returns the weighted mean and variance. The mean of equal values is exact.
func Moments(values, weights []float64) (mean, variance float64) {
	total := 0.0
	for i, v := range values {
		mean += float64(weights[i] * (v - values[0]))
		total += weights[i]
	}
	mean = values[0] + mean/total
	for i, v := range values {
		variance += float64(weights[i] * (v - mean) * (v - mean))
	}
	return mean, variance / total
}

// FixedPointScale is 2^(29 - floor(log2(total))). It brings total to between 2^29
// and 2^30, so that the terms of total can be added as 32-bit integers.
func FixedPointScale(total float64) float64 {
	const bias, mantissaBits = 1023, 52
	const minExponent = -823 // keeps the scale finite for a total of 0
	exponent := max(int64(math.Float64bits(total)>>mantissaBits)-bias, minExponent)
	return math.Float64frombits(uint64(29-exponent+bias) << mantissaBits)
}

// ToFixedPoint rounds x*scale to the nearest integer, by the magic number method:
// floats near 1.5 * 2^52 are 1 apart, so adding that rounds, and leaves the integer
// in the low bits.
func ToFixedPoint(x, scale float64) int32 {
	const magic = 0x1.8p52
	return int32(math.Float64bits(float64(x*scale) + magic))
}
