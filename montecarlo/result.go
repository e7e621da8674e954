package montecarlo

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/order"
)

// A Result is what the paths of a simulation came to. Each risk figure is, path
// by path, that of the function of its name in package metrics.
type Result struct {
	// Process is the law that the returns followed, before any tilt.
	Process        Process
	Paths, Steps   int
	PeriodsPerYear float64
	// Leaky marks paths tilted by a model that was fitted through split/leaky.
	Leaky bool

	Fan Fan
	// Return is the last price over the first, less 1.
	Return                                         Distribution
	CAGR, Volatility, Sharpe, Sortino, MaxDrawdown Distribution

	kept []float64
}

// A Fan holds quantiles of the price along the way.
type Fan struct {
	// Steps counts bars from the start. It rises from 0 to the last step.
	Steps     []int     `json:"steps"`
	Quantiles []float64 `json:"quantiles"`
	// Prices[i][j] is quantile i of the price after Steps[j] bars.
	Prices [][]float64 `json:"prices"`
}

// An Estimate is a figure and its Monte Carlo standard error: how much it would
// vary between seeds. That says nothing of whether the Process is right.
type Estimate struct {
	Value, StdErr float64
}

var undefined = Estimate{math.NaN(), math.NaN()}

// Years is the length of the paths in years.
func (r *Result) Years() float64 { return float64(r.Steps) / r.PeriodsPerYear }

// Path returns a copy of the prices of path i, the starting price first. It is nil
// unless the Simulation set Keep and has such a path.
func (r *Result) Path(i int) []float64 {
	if r.kept == nil || i < 0 || i >= r.Paths {
		return nil
	}
	return slices.Clone(r.kept[i*(r.Steps+1):][:r.Steps+1])
}

// LossProbability is the share of paths that end below their start.
func (r *Result) LossProbability() Estimate { return r.Return.Below(0) }

// ExpectedShortfall is the mean loss over the whole horizon on the worst
// 1-confidence of the paths, as a fraction of the starting price. It is negative if
// even those gain, and NaN unless confidence is in [0, 1).
func (r *Result) ExpectedShortfall(confidence float64) Estimate {
	returns := r.Return.defined()
	tail := 1 - confidence
	if len(returns) == 0 || !(confidence >= 0 && confidence < 1) {
		return undefined
	}
	// The shortfall is the loss at the boundary plus the mean excess over it, whose
	// variance is the estimate's too (Manistre and Hancock).
	boundary := min(int(tail*float64(len(returns))), len(returns)-1)
	order.Select(returns, boundary)
	quantile := returns[boundary]
	excess := meanOf(mapped(returns, func(x float64) float64 { return max(quantile-x, 0) / tail }))
	return Estimate{excess.Value - quantile, excess.StdErr}
}

// A Distribution holds one figure for each path. Its summaries leave out the paths
// on which the figure is undefined, such as a Sortino ratio with no bad day, and
// are NaN if none is left.
type Distribution struct{ values []float64 }

// Values returns a copy of the figures, in path order, with NaN where undefined.
func (d Distribution) Values() []float64 { return slices.Clone(d.values) }

// Undefined counts the paths that the summaries leave out.
func (d Distribution) Undefined() int { return len(d.values) - len(d.defined()) }

func (d Distribution) defined() []float64 { return slices.DeleteFunc(d.Values(), math.IsNaN) }

// Mean is the mean over the paths.
func (d Distribution) Mean() Estimate { return meanOf(d.defined()) }

// Quantile is the figure that the given share of paths fall below, interpolated
// linearly. Its error is half the distance between the quantiles one binomial
// standard deviation to either side. It is NaN unless share is in [0, 1].
func (d Distribution) Quantile(share float64) Estimate {
	values := d.defined()
	if len(values) == 0 || !within(share, 0, 1) {
		return undefined
	}
	spread := binomialError(share, len(values))
	q := order.Quantiles(values, share, max(share-spread, 0), min(share+spread, 1))
	if len(values) == 1 || spread == 0 {
		return Estimate{q[0], math.NaN()}
	}
	return Estimate{q[0], (q[2] - q[1]) / 2}
}

// Below is the share of paths whose figure is less than limit.
func (d Distribution) Below(limit float64) Estimate {
	if math.IsNaN(limit) {
		return undefined
	}
	values := d.defined()
	var below float64
	for _, x := range values {
		if x < limit {
			below++
		}
	}
	share := below / float64(len(values))
	return Estimate{share, binomialError(share, len(values))}
}

func binomialError(share float64, n int) float64 { return math.Sqrt(share * (1 - share) / float64(n)) }

func meanOf(values []float64) Estimate {
	if len(values) == 0 {
		return undefined
	}
	mean, deviation := meanDeviation(values)
	return Estimate{mean, stat.StdErr(deviation, float64(len(values)))}
}
