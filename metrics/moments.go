package metrics

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/num"
)

func mean(x []float64) float64 { return num.SumInLanes(x) / float64(len(x)) }

// meanVariance returns the mean and the variance with denominator n. The
// variance is exactly 0 when the spread is only the rounding of the values,
// whatever their scale.
func meanVariance(x []float64) (centre, variance float64) {
	n := float64(len(x))
	centre = mean(x)
	var sum0, sum1, squares0, squares1 float64
	for ; len(x) >= 2; x = x[2:] {
		d0, d1 := x[0]-centre, x[1]-centre
		sum0 += d0
		sum1 += d1
		squares0 += d0 * d0
		squares1 += d1 * d1
	}
	for _, v := range x {
		sum0 += v - centre
		squares0 += (v - centre) * (v - centre)
	}
	// The deviations would sum to zero but for the rounding of the first pass.
	drift := (sum0 + sum1) / n
	centre += drift
	variance = max((squares0+squares1)/n-drift*drift, 0)
	if math.Sqrt(variance) <= 4*num.Epsilon*math.Abs(centre) {
		variance = 0
	}
	return centre, variance
}

// correlation is Pearson's, and NaN when either side is constant.
func correlation(a, b []float64) float64 {
	meanA, varianceA := meanVariance(a)
	meanB, varianceB := meanVariance(b)
	var sum float64
	for i, v := range a {
		sum += (v - meanA) * (b[i] - meanB)
	}
	return clamp(defined(sum/float64(len(a))/(math.Sqrt(varianceA)*math.Sqrt(varianceB))), -1, 1)
}

func clamp(x, low, high float64) float64 { return min(max(x, low), high) }

func difference(a, b []float64) []float64 {
	return floats.SubTo(make([]float64, len(a)), a, b)
}
