package scale

import (
	"context"
	"fmt"
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/rowmap"
	"github.com/nopeek-go/nopeek/internal/scratch"
	"github.com/nopeek-go/nopeek/split"
)

// Chain returns a scaler that fits first, and then second on its output. Nest it for
// more steps.
func Chain[A, B split.Transform](first Scaler[A], second Scaler[B]) Scaler[*Chained] {
	return chain[A, B]{first, second}
}

type chain[A, B split.Transform] struct {
	first  Scaler[A]
	second Scaler[B]
}

func (c chain[A, B]) ValidShare(task split.Task) float64 {
	return max(validShare(c.first, task), validShare(c.second, task))
}

func (c chain[A, B]) Fit(ctx context.Context, train split.Train) (*Chained, error) {
	if c.first == nil || c.second == nil {
		return nil, fmt.Errorf("%w: scale.Chain needs two scalers", split.ErrSetting)
	}
	first, scaled, err := fitBefore(ctx, c.first, train, validShare(c.second, train.Task()))
	if err != nil {
		return nil, err
	}
	second, err := c.second.Fit(ctx, scaled)
	if err != nil {
		return nil, err
	}
	return join(first, second)
}

func join(first, second split.Transform) (*Chained, error) {
	between, err := split.Apply(split.NewFrame(split.Inspect(first).Inputs, 0, 1), first)
	if err != nil {
		return nil, err
	}
	if err := split.Accepts(second, between); err != nil {
		return nil, err
	}
	c := &Chained{Stamp: split.Join(first, second), first: first, second: second, in: inputs(first), between: inputs(second)}
	c.steps = []rowmap.Step{rowmap.NewStep(first, c.in, c.between), rowmap.NewStep(second, c.between, len(second.Columns()))}
	return c, nil
}

// Chained is one transform after another.
type Chained struct {
	split.Stamp
	first, second split.Transform
	in, between   int
	steps         []rowmap.Step
}

// Parts returns the two transforms.
func (c *Chained) Parts() (first, second split.Transform) { return c.first, c.second }

// Columns names the output of the second transform.
func (c *Chained) Columns() []string { return c.second.Columns() }

// Map writes the row to dst as both transforms map it.
func (c *Chained) Map(dst, row []float64) { c.mapRows(dst, row, 1) }

// MapBlock implements [split.BlockMapper].
func (c *Chained) MapBlock(r rowmap.Request) bool { return r.Serve(c, c.mapRows) }

func (c *Chained) mapRows(dst, rows []float64, count int) { rowmap.Run(c.steps, dst, rows, count) }

// Inverse undoes the second transform and then the first. If either has no Inverse
// method, dst is all NaN.
func (c *Chained) Inverse(dst, mapped []float64) {
	first, hasFirst := c.first.(split.Invertible)
	second, hasSecond := c.second.(split.Invertible)
	if !hasFirst || !hasSecond {
		linear.Fill(dst[:c.in], math.NaN())
		return
	}
	between, buffer := scratch.Borrow(c.between)
	defer buffer.Release()
	second.Inverse(between, mapped)
	first.Inverse(dst, between)
}

// Backward is as [Affine.Backward]. If either transform has no Backward method, dst
// is all NaN.
func (c *Chained) Backward(dst, row, grad []float64) {
	first, hasFirst := c.first.(split.Differentiable)
	second, hasSecond := c.second.(split.Differentiable)
	if !hasFirst || !hasSecond {
		linear.Fill(dst[:c.in], math.NaN())
		return
	}
	values, buffer := scratch.Borrow(2 * c.between)
	defer buffer.Release()
	between, inner := values[:c.between], values[c.between:]
	c.first.Map(between, row)
	second.Backward(inner, between, grad)
	first.Backward(dst, row, inner)
}

func init() {
	split.Register("scale.Chained", func(c *split.Codec, chained *Chained) {
		split.CodeValue(c, &chained.first)
		split.CodeValue(c, &chained.second)
		if !c.Loading() || c.Err() != nil {
			return
		}
		whole, err := join(chained.first, chained.second)
		if c.Require(err == nil, "a chain's parts do not fit: %v", err) {
			*chained = *whole
		}
	})
}
