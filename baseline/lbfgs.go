package baseline

import (
	"context"
	"fmt"
	"slices"

	"github.com/nopeek-go/nopeek/baseline/internal/points"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/linalg"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// An lbfgs minimises Σ loss(scores) + penalty·|w|²/2 over linear scores, by L-BFGS
// (Nocedal, 1980).
//
// Near the start, the Hessian of score k is close to curvature[k]·XᵀX + penalty·I.
// With that as the first guess, weak signals converge like Newton's method, at the
// cost of one Gram matrix in all and however the columns are correlated.
type lbfgs struct {
	table     tabular.Table
	columns   tabular.Summary
	scale     scaling
	penalty   float64
	curvature []float64 // for each score
	sumToZero bool      // the scores are logits, which a common shift does not change
	// loss returns the weighted loss of the rows that start at from, and replaces their
	// scores by its derivatives. It may use two spare rows.
	loss func(scores, spare linear.Matrix, from int) float64

	rows    points.Blocks
	total   float64
	shards  []shard
	factors []linalg.Cholesky // for each score; nil while only the diagonal is used
}

// A shard sums a fixed run of groups, so that the bits do not depend on the workers.
type shard struct {
	loss              float64
	gradient, scratch []float64
}

// A correction is one step s, the change y in the gradient over it, and s·y.
type correction struct {
	step, change []float64
	product      float64
}

// minimise returns a row for each score: its weights, then its bias, which starts at
// the given value.
func (d *lbfgs) minimise(ctx context.Context, bias []float64) (linear.Matrix, error) {
	const maxSteps, memory, tolerance = 5000, 12, 1e-10
	n := d.table.Width
	w := linear.New(len(bias), n+1)
	for k, b := range bias {
		w.Row(k)[n] = b
	}
	if err := d.prepare(ctx); err != nil {
		return w, err
	}
	loss, gradient, err := d.evaluate(ctx, w.Data)
	var corrections []correction
	for steps := 0; err == nil; steps++ {
		// With many columns the Gram matrix is dear, so it waits until as much has been
		// spent without it.
		if steps == n/128 && n <= tabular.MaxGramWidth/2 {
			if err := d.factorise(ctx); err != nil {
				return w, err
			}
		}
		step := d.direction(gradient, corrections)
		slope := linear.Dot(step, gradient)
		if -slope <= tolerance*loss {
			break
		}
		if steps == maxSteps || !num.Finite(slope) {
			return w, fmt.Errorf("%w: the fit does not converge in %d steps with a penalty of %g; use a stronger one", split.ErrSetting, maxSteps, d.penalty)
		}
		var next []float64
		loss, next, err = d.backtrack(ctx, w.Data, step, loss, slope)
		if next == nil {
			break
		}
		floats.SubTo(gradient, next, gradient)
		if product := linear.Dot(step, gradient); product > 0 {
			corrections = append(corrections[max(0, len(corrections)+1-memory):], correction{step, gradient, product})
		}
		gradient = next
	}
	return w, err
}

func (d *lbfgs) prepare(ctx context.Context) (err error) {
	d.total, d.shards = d.table.TotalWeight(), make([]shard, d.table.Shards())
	scores := len(d.curvature)
	for s := range d.shards {
		d.shards[s] = shard{gradient: make([]float64, scores*(d.table.Width+1)), scratch: make([]float64, (scores+2)*points.BlockSize)}
	}
	d.rows, err = points.Scaled(ctx, d.table, d.scale.centre, d.scale.factor)
	return err
}

func (d *lbfgs) factorise(ctx context.Context) error {
	gram, err := d.table.Gram(ctx, d.scale.centre, d.scale.factor, linear.Matrix{})
	if err != nil {
		return err
	}
	workers := d.table.Workers
	if len(d.shards) == 1 {
		workers = 1
	}
	d.factors = make([]linalg.Cholesky, len(d.curvature))
	return parallel.For(ctx, workers, len(d.factors), func(_, k int) (err error) {
		d.factors[k], err = linalg.Factor(ctx, gram, d.curvature[k], d.penalty)
		return err
	})
}

// backtrack shortens step until it meets Armijo's condition, and takes it. It returns no
// gradient if only rounding is left to gain.
func (d *lbfgs) backtrack(ctx context.Context, w, step []float64, before, slope float64) (float64, []float64, error) {
	trial := make([]float64, len(w))
	for -slope > num.Epsilon*before {
		loss, gradient, err := d.evaluate(ctx, floats.AddTo(trial, w, step))
		if err != nil {
			return 0, nil, err
		}
		if loss <= before+1e-4*slope {
			copy(w, trial)
			return loss, gradient, nil
		}
		shrink := 0.1
		if lowest := -slope / (2 * (loss - before - slope)); lowest > shrink { // of a parabola
			shrink = min(lowest, 0.5)
		}
		floats.Scale(shrink, step)
		slope *= shrink
	}
	return before, nil, nil
}

// evaluate reads each group of rows once, for its scores and for its part of the gradient.
func (d *lbfgs) evaluate(ctx context.Context, at []float64) (loss float64, gradient []float64, err error) {
	n, groups := d.table.Width, d.rows.Groups
	w, share := linear.View(at, len(d.curvature), n+1), (len(groups)+len(d.shards)-1)/len(d.shards)
	err = parallel.For(ctx, d.table.Workers, len(d.shards), func(_, s int) error {
		part, sum := &d.shards[s], 0.0
		clear(part.gradient)
		for g := s * share; g < min(len(groups), (s+1)*share) && ctx.Err() == nil; g++ {
			x := groups[g].Top(n + 1)
			scores := linear.View(part.scratch, w.Rows, x.Cols)
			clear(scores.Data)
			linear.AddProduct(scores, w, x)
			sum += d.loss(scores, linear.View(part.scratch[w.Rows*points.BlockSize:], 2, x.Cols), g*points.BlockSize)
			for k := range w.Rows {
				linear.AddDots(part.gradient[k*w.Cols:][:w.Cols], x, scores.Row(k))
			}
		}
		part.loss = sum
		return ctx.Err()
	})
	gradient = make([]float64, len(at))
	for _, part := range d.shards {
		loss += part.loss
		linear.AddScaled(gradient, 1, part.gradient)
	}
	for k := range w.Rows {
		weights := w.Row(k)[:n]
		loss += d.penalty / 2 * linear.Dot(weights, weights)
		linear.AddScaled(gradient[k*w.Cols:][:n], d.penalty, weights)
	}
	return loss, gradient, err
}

// direction is the two-loop recursion of L-BFGS.
func (d *lbfgs) direction(gradient []float64, corrections []correction) []float64 {
	step, alpha := slices.Clone(gradient), make([]float64, len(corrections))
	for i, l := range slices.Backward(corrections) {
		alpha[i] = linear.Dot(l.step, step) / l.product
		linear.AddScaled(step, -alpha[i], l.change)
	}
	d.precondition(step)
	if len(corrections) > 0 {
		last := corrections[len(corrections)-1]
		floats.Scale(last.product/linear.Dot(last.change, d.precondition(slices.Clone(last.change))), step)
	}
	for i, l := range corrections {
		linear.AddScaled(step, alpha[i]-linear.Dot(l.change, step)/l.product, l.step)
	}
	floats.Scale(-1, step)
	return step
}

// precondition divides x by the first guess at the Hessian. The columns are centred,
// so the bias stands apart.
func (d *lbfgs) precondition(x []float64) []float64 {
	n := d.table.Width
	rows := linear.View(x, len(d.curvature), n+1)
	for k, curvature := range d.curvature {
		row := rows.Row(k)
		row[n] /= curvature * d.total
		if d.factors != nil {
			d.factors[k].Solve(row[:n])
			continue
		}
		for j, deviation := range d.columns.Deviation {
			spread := deviation * d.scale.factor[j]
			row[j] /= curvature*d.total*spread*spread + d.penalty
		}
	}
	if d.sumToZero {
		sum := make([]float64, n+1)
		for k := range rows.Rows {
			linear.AddScaled(sum, 1, rows.Row(k))
		}
		for k := range rows.Rows {
			linear.AddScaled(rows.Row(k), -1/float64(rows.Rows), sum)
		}
	}
	return x
}
