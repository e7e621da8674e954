package montecarlo

import "math"

const (
	// The half-lives, in years, of the two averages that forecast the variance.
	recentHalfLife  = 0.25
	longRunHalfLife = 5
	// fewestSpans is how many separate spans of its lag a variance ratio needs.
	fewestSpans = 24
)

// forecastVariance is the mean of a short and a long exponentially weighted average
// of the squared deviations: volatility persists for months, and then reverts.
func forecastVariance(deviations []float64, periodsPerYear float64) float64 {
	recent := weightedSquare(deviations, recentHalfLife*periodsPerYear)
	longRun := weightedSquare(deviations, longRunHalfLife*periodsPerYear)
	return (recent + longRun) / 2
}

// weightedSquare is the exponentially weighted mean of x², with a half-life in bars.
func weightedSquare(x []float64, halfLife float64) float64 {
	// However long the bars, the average rests on a dozen or more.
	decay := math.Exp2(-1 / max(halfLife, 6))
	var squares, weights float64
	for _, value := range x {
		squares = decay*squares + value*value
		weights = decay*weights + 1
	}
	return squares / weights
}

// serialFactor scales the variance of a bar to what it adds over long spans. It is
// the variance ratio at a day or at a month, whichever is larger: so stale prices
// widen the bands, the bounce of intraday prices does not, and no reversal beyond a
// day is counted on.
func serialFactor(deviations []float64, periodsPerYear float64) float64 {
	longest := max(len(deviations)/fewestSpans, 1)
	day := min(stepsIn(1.0/tradingDays, periodsPerYear), longest)
	month := min(stepsIn(1.0/12, periodsPerYear), longest)
	return max(spanVariance(deviations, day), spanVariance(deviations, month)) / spanVariance(deviations, 1)
}

// spanVariance is the variance of the overlapping sums of q deviations from the mean,
// for each bar: Σ sum² / (q (n-q+1) (1-q/n)), as in Lo and MacKinlay's variance ratio.
func spanVariance(deviations []float64, q int) float64 {
	var sum, squares float64
	for i, x := range deviations {
		sum += x
		if i >= q-1 {
			squares += sum * sum
			sum -= deviations[i-q+1]
		}
	}
	n, lag := float64(len(deviations)), float64(q)
	return squares / (lag * (n - lag + 1) * (1 - lag/n))
}
