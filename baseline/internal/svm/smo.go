// Package svm solves the dual problem of a support vector machine with a Gaussian kernel.
package svm

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/baseline/internal/points"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/split"
)

// A dual is the problem of a kernel machine, for classes and for numbers alike:
//
//	minimise βᵀKβ/2 - yᵀβ + tube·Σ|β|, with Σβ = 0 and each β within its bounds,
//
// where K = exp(-|x - x'|²/2). Sequential minimal optimisation solves it on a small
// working set at a time, so that the kernel rows of the coefficients that moved are one
// matrix product.
type dual struct {
	tube            float64
	beta, low, high []float64
	residual        []float64 // y - Kβ
	// What a unit rise and a unit fall of each β would gain; -Inf at a bound.
	rise, fall []float64
}

const (
	workingSet = points.BlockSize
	entering   = workingSet / 3 // that would rise, and as many that would fall
	// gapTolerance is the largest gain left for any pair, as in libsvm.
	gapTolerance = 1e-3
)

func newDual(n int, tube float64) *dual {
	all := linear.New(6, n)
	return &dual{tube, all.Row(0), all.Row(1), all.Row(2), all.Row(3), all.Row(4), all.Row(5)}
}

// updateGains works out rise[i] and fall[i].
func (d *dual) updateGains(i int) {
	beta, r := d.beta[i], d.residual[i]
	d.rise[i], d.fall[i] = r-d.tube, -r-d.tube
	if beta < 0 {
		d.rise[i] = r + d.tube
	}
	if beta > 0 {
		d.fall[i] = -r + d.tube
	}
	if beta >= d.high[i] {
		d.rise[i] = math.Inf(-1)
	}
	if beta <= d.low[i] {
		d.fall[i] = math.Inf(-1)
	}
}

// Solve fits one score to goals, writes its coefficients to beta, and returns its bias. Bounds
// gives the range of each coefficient. Errors within tube cost nothing.
func Solve(ctx context.Context, kernel *Kernel, beta, goals []float64, tube float64, bounds func(i int) (low, high float64)) (bias float64, err error) {
	d := newDual(len(goals), tube)
	copy(d.residual, goals)
	for i := range goals {
		d.low[i], d.high[i] = bounds(i)
	}
	bias, err = d.solve(ctx, kernel)
	copy(beta, d.beta)
	return bias, err
}

func (d *dual) solve(ctx context.Context, kernel *Kernel) (bias float64, err error) {
	n := len(d.beta)
	var rising, falling points.TopK
	var set []int
	for range 20_000 + n {
		for i := range n {
			d.updateGains(i)
		}
		rises, rise := highest(d.rise, &rising)
		falls, fall := highest(d.fall, &falling)
		if rise+fall < gapTolerance {
			return d.bias(rise, fall), ctx.Err()
		}
		set = d.nextSet(set, rises, falls)
		if err := kernel.focus(ctx, set); err != nil {
			return 0, err
		}
		part := newDual(len(set), d.tube)
		for k, i := range set {
			part.beta[k], part.residual[k] = d.beta[i], d.residual[i]
			part.low[k], part.high[k] = d.low[i], d.high[i]
		}
		part.optimise(max(gapTolerance, (rise+fall)/4)/2, kernel.row)
		var moved []int
		var drops []float64
		for k, i := range set {
			if part.beta[k] != d.beta[i] {
				moved = append(moved, k)
				drops = append(drops, d.beta[i]-part.beta[k])
				d.beta[i] = part.beta[k]
			}
		}
		if len(moved) == 0 {
			break
		}
		if err := kernel.addRows(ctx, d.residual, moved, drops); err != nil {
			return 0, err
		}
	}
	return 0, fmt.Errorf("%w: the SVM does not converge with costs of up to %g; lower C",
		split.ErrSetting, max(slices.Max(d.high), -slices.Min(d.low)))
}

// highest returns the rows with the greatest gains, and the greatest of all.
func highest(gains []float64, best *points.TopK) (rows []int32, most float64) {
	best.Reset(entering)
	for from := 0; from < len(gains); from += points.BlockSize {
		best.Offer(gains[from:min(len(gains), from+points.BlockSize)], from, nil)
	}
	rows, most = best.Finish(), math.Inf(-1)
	for _, i := range rows {
		most = max(most, gains[i])
	}
	return rows, most
}

// nextSet takes the rows with most to gain. It fills up from the last set, rows off
// their bounds first, since without them successive sets undo each other's work.
func (d *dual) nextSet(last []int, rises, falls []int32) []int {
	set := make([]int, 0, workingSet)
	add := func(i int) {
		if len(set) < workingSet && !slices.Contains(set, i) {
			set = append(set, i)
		}
	}
	for _, i := range slices.Concat(rises, falls) {
		add(int(i))
	}
	for _, wanted := range []bool{true, false} {
		for _, i := range last {
			if d.free(i) == wanted {
				add(i)
			}
		}
	}
	return set
}

func (d *dual) free(i int) bool {
	return d.beta[i] != 0 && d.beta[i] > d.low[i] && d.beta[i] < d.high[i]
}

// optimise moves one pair at a time until none gains more than tolerance. It picks the
// second of a pair by the gain of the whole step (Fan, Chen and Lin's second-order rule).
func (d *dual) optimise(tolerance float64, kernelRow func(int) []float64) {
	const flat = 1e-12 // the curvature between twin rows
	for i := range d.beta {
		d.updateGains(i)
	}
	for range 20 * len(d.beta) {
		i, rise := 0, math.Inf(-1)
		for k, gain := range d.rise {
			if gain > rise {
				i, rise = k, gain
			}
		}
		first, j := kernelRow(i)[:len(d.fall)], -1
		var best, widest float64
		for k, fall := range d.fall {
			gap := rise + fall
			if gap > widest {
				widest = gap
			}
			if signed, curvature := gap*math.Abs(gap), 2+flat-2*first[k]; signed > best*curvature && gap > 0 {
				j, best = k, signed/max(curvature, flat)
			}
		}
		if j < 0 || widest < tolerance {
			return
		}
		ceiling, floor := d.high[i], d.low[j] // a step also stops where |β| bends
		if d.beta[i] < 0 {
			ceiling = 0
		}
		if d.beta[j] > 0 {
			floor = 0
		}
		step := min((rise+d.fall[j])/max(2-2*first[j], flat), ceiling-d.beta[i], d.beta[j]-floor)
		d.beta[i], d.beta[j] = moveTowards(d.beta[i], ceiling, step), moveTowards(d.beta[j], floor, -step)
		for _, change := range [2]struct {
			by  float64
			row []float64
		}{{step, first}, {-step, kernelRow(j)}} {
			linear.AddScaled(d.residual, -change.by, change.row)
			linear.AddScaled(d.rise, -change.by, change.row)
			linear.AddScaled(d.fall, change.by, change.row)
		}
		d.updateGains(i)
		d.updateGains(j)
	}
}

// moveTowards lands exactly on the bound when the step reaches it.
func moveTowards(from, bound, step float64) float64 {
	if math.Abs(step) >= math.Abs(bound-from)*(1-1e-12) {
		return bound
	}
	return from + step
}

// bias is the mean that the rows off their bounds ask for, or else lies midway between
// the best rise and the best fall.
func (d *dual) bias(rise, fall float64) float64 {
	sum, count := 0.0, 0.0
	for i, gain := range d.rise {
		if d.free(i) {
			sum += gain
			count++
		}
	}
	switch {
	case count > 0:
		return sum / count
	case math.IsInf(rise, -1): // every row is of one class
		return -fall
	case math.IsInf(fall, -1):
		return rise
	}
	return (rise - fall) / 2
}
