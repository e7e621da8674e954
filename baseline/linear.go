package baseline

import (
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/scratch"
	"github.com/nopeek-go/nopeek/split"
)

// A plane gives each output as weights·(x - centre) + bias. For classes, those are
// logits, and it gives their softmax.
type plane struct {
	centre, bias []float64
	weights      linear.Matrix // outputs x inputs
	softmax      bool
}

func newPlane(centre []float64, outputs int) plane {
	return plane{centre: centre, bias: make([]float64, outputs), weights: linear.New(outputs, len(centre))}
}

// set gives an output weights that were fitted on scaled columns.
func (p *plane) set(output int, weights []float64, bias float64, s scaling) {
	copy(p.weights.Row(output), weights)
	linear.Mul(p.weights.Row(output), s.factor)
	p.bias[output] = bias
}

// then returns the plane that gives the outputs of p to next.
func (p *plane) then(next plane) plane {
	joined, gap := newPlane(p.centre, len(next.bias)), slices.Clone(p.bias)
	linear.AddProduct(joined.weights, next.weights, p.weights)
	linear.AddScaled(gap, -1, next.centre)
	copy(joined.bias, next.bias)
	linear.AddDots(joined.bias, next.weights, gap)
	joined.softmax = next.softmax
	return joined
}

// diagonalPlane gives each output as its factor times its input, plus its bias.
func diagonalPlane(factors, bias []float64) plane {
	p := newPlane(make([]float64, len(bias)), len(bias))
	for k, factor := range factors {
		p.weights.Row(k)[k], p.bias[k] = factor, bias[k]
	}
	return p
}

// apply fills out, which has no gaps, and changes x.
func (p *plane) apply(out, x linear.Matrix) {
	values, buffer := scratch.Borrow(x.Cols + x.Rows)
	defer buffer.Release()
	ones, sums := values[:x.Cols], values[x.Cols:]
	linear.Fill(ones, 1)
	linear.Affine(x, x, p.centre, ones)
	for k, bias := range p.bias {
		linear.Fill(sums, bias)
		linear.AddDots(sums, x, p.weights.Row(k))
		for i, sum := range sums {
			out.Data[i*out.Cols+k] = sum
		}
	}
	if !p.softmax || !num.AllFinite(out.Data) { // an overflow is left for the caller to report
		return
	}
	for i := range out.Rows {
		logits := out.Row(i)
		top := slices.Max(logits)
		for k := range logits {
			logits[k] -= top
		}
	}
	linear.Exp(out.Data)
	for i := range out.Rows {
		normalise(out.Row(i))
	}
}

func (p *plane) code(c *split.Codec, inputs int, task split.Task) {
	codeVector(c, &p.centre, inputs)
	codeVector(c, &p.bias, task.Outputs())
	codeMatrix(c, &p.weights, inputs)
	if c.Require(p.weights.Rows == len(p.bias), "a linear model lacks weights for its %d outputs", len(p.bias)) && c.Loading() {
		p.softmax = task.Classes != nil
	}
}

// absentLogit is for a class without training rows. The other logits sum to 0, so its
// probability is at most that of absentRows rows.
func absentLogit(rows int) float64 { return math.Log(absentRows / float64(rows)) }

// Linear is a fitted [Ridge] or [Logistic].
type Linear struct {
	split.Stamp
	plane
}

// Coefficients returns the weight of each column, in its own units, for a target or
// for the logit of a class. The logits of the classes in the training rows sum to 0.
func (l *Linear) Coefficients(output int) []float64 { return slices.Clone(l.weights.Row(output)) }

// Intercept is the target or logit at a row of zeros.
func (l *Linear) Intercept(output int) float64 {
	return l.bias[output] - linear.Dot(l.weights.Row(output), l.centre)
}

// linearBatch is the rows in a task of a model that costs little for each.
const linearBatch = 4096

// Predict forecasts the rows.
func (l *Linear) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	return predictBlocks(ctx, l, dst, rows, linearBatch)
}

func (l *Linear) forecast(_ context.Context, out, x linear.Matrix) error {
	l.apply(out, x)
	return nil
}

func init() {
	split.Register("baseline.Linear", func(c *split.Codec, l *Linear) {
		c.Stamp(&l.Stamp)
		record := split.Inspect(l)
		l.code(c, record.Inputs.Width(), record.Task)
	})
}
