// Package verdict holds the statistical tests behind nopeek.Compare. They take plain
// slices, so they also judge forecasts that were made elsewhere.
//
// Describe the test rows with [NewSample]. Then [Direction] tests forecasts of returns,
// [Loss] forecasts of anything else, and [Mean] any value by row. [Family] adjusts the
// tests of several models for their number, and says what they could have missed.
//
// Nothing here can check that the forecasts were made without the future.
package verdict

import (
	"math"

	"github.com/nopeek-go/nopeek/metrics"
)

// The method's numbers. Those with no source are this library's own, and are checked by
// the false-positive rates that examples/calibrate measures.
const (
	// FewestLabels is the number of labels that do not overlap, below which no test is made.
	FewestLabels = 30
	// neweyWestHorizons is the reach of Newey and West's (1987) weights, in horizons.
	neweyWestHorizons = 5
	// labelsPerDegree is how many labels that do not overlap give Student's t a degree
	// of freedom: the standard error averages over about five of them.
	labelsPerDegree = 5
	// crossValidationInflation multiplies standard errors when training follows testing.
	// Each of two blocks then trains the model that the other tests, so that a chance
	// likeness counts twice. That doubles the variance (√2), and skews it upward.
	crossValidationInflation = 1.6
	// intervalQuantile gives a two-sided interval of 95%.
	intervalQuantile = 0.975

	// signalMeanRows is the span of the trailing mean that a signal is measured from.
	signalMeanRows = 60
	// volatilityFloor is the least volatility, as a share of its asset's median.
	volatilityFloor = 0.25
	// Returns are winsorised at winsorMultiple times the winsorQuantile of their sizes,
	// which is about ten standard deviations.
	winsorMultiple, winsorQuantile = 4, 0.99

	// power is the chance of finding the smallest detectable skill, as is conventional.
	power = 0.8
	// largestMissed is the largest skill that a sample may be unable to detect, and
	// still show that there is none.
	largestMissed = 0.1

	// rounding is the relative size below which a difference is not told from zero.
	rounding = 1e-9
)

// A Test is the evidence that a quantity is above zero. Its numbers are undefined
// when there was nothing to test, as with a constant forecast or too few labels.
type Test struct {
	// Estimate, Low and High are the quantity and its 95% interval.
	metrics.Interval
	// StdErr allows for overlapping labels, and counts a panel's dates, not its rows.
	StdErr metrics.Value `json:"std_err"`
	// P is one-sided. [Family] adjusts it for the number of tests.
	P metrics.Value `json:"p_value"`
	// Passed is set by [Family], and says that P is within the level.
	Passed bool `json:"passed"`
}

var undefined = metrics.Value(math.NaN())

var untested = Test{Interval: metrics.Interval{Estimate: undefined, Low: undefined, High: undefined}, StdErr: undefined, P: undefined}

// A Skill is the test of one model's forecasts, from [Direction] or [Loss].
type Skill struct {
	Test
	gains []float64 // by row; their mean is the estimate
}
