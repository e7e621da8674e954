package scale

import (
	"cmp"
	"context"
	"math"

	"github.com/nopeek-go/nopeek/internal/rowmap"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/split"
)

// Winsor clips each column to two of its training quantiles.
type Winsor struct {
	// Tail is the share of values beyond each quantile. The default is 0.01.
	Tail float64
}

// Fit learns each column's quantiles.
func (w Winsor) Fit(ctx context.Context, train split.Train) (*Clip, error) {
	table, err := tableOf(train, 1)
	if err := cmp.Or(err, setting.Below("Winsor.Tail", w.Tail, 0.5)); err != nil {
		return nil, err
	}
	tail := cmp.Or(w.Tail, 0.01)
	q, err := table.Quantiles(ctx, tail, 1-tail)
	if err != nil {
		return nil, err
	}
	return &Clip{columnwise{train.Stamp("scale.Winsor", q...)}, q[0], q[1]}, nil
}

// A Clip holds each column within bounds. NaN and Inf pass through, so that a
// model still refuses them.
type Clip struct {
	columnwise
	low, high []float64
}

// Bounds returns the limits of column j.
func (c *Clip) Bounds(j int) (low, high float64) { return c.low[j], c.high[j] }

// Map writes the clipped row to dst.
func (c *Clip) Map(dst, row []float64) {
	dst, high := dst[:len(c.low)], c.high[:len(c.low)]
	for j, x := range row[:len(c.low)] {
		if x < c.low[j] && x >= -math.MaxFloat64 {
			x = c.low[j]
		} else if x > high[j] && x <= math.MaxFloat64 {
			x = high[j]
		}
		dst[j] = x
	}
}

// MapBlock implements [split.BlockMapper].
func (c *Clip) MapBlock(r rowmap.Request) bool { return r.Serve(c, c.mapRows) }

func (c *Clip) mapRows(dst, rows []float64, count int) {
	for i := range count {
		c.Map(dst[i*len(c.low):], rows[i*len(c.low):])
	}
}

// Inverse copies clipped to dst: what was cut off cannot be restored.
func (c *Clip) Inverse(dst, clipped []float64) { copy(dst, clipped[:len(c.low)]) }

// Backward is as [Affine.Backward]. A clipped value has no gradient.
func (c *Clip) Backward(dst, row, grad []float64) {
	for j := range c.low {
		dst[j] = grad[j]
		if row[j] < c.low[j] || row[j] > c.high[j] {
			dst[j] = 0
		}
	}
}

func init() {
	split.Register("scale.Clip", func(c *split.Codec, clip *Clip) {
		c.Stamp(&clip.Stamp)
		if n := inputs(clip); codeVector(c, &clip.low, n) && codeVector(c, &clip.high, n) {
			for j := range n {
				c.Require(clip.low[j] <= clip.high[j], "the bounds of column %d are out of order", j)
			}
		}
	})
}
