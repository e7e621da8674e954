package baseline

import (
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/scratch"
	"github.com/nopeek-go/nopeek/internal/tabular"
)

// panelSize is the number of points in a full panel.
const panelSize = tabular.MaxBlock

// panels holds points in groups, each transposed, so that a vector instruction works
// on several points. After its coordinates a point has a 1 and -|x|²/2. Its product
// with (w, b) is then a linear score, and with (q, -|q|²/2, 1) it is -|q - x|²/2.
type panels struct {
	count, width int
	groups       []linear.Matrix
}

// newPanels holds the points that read writes to a block, starting with point from.
func newPanels(ctx context.Context, workers, count, width int, read func(block linear.Matrix, from int)) (panels, error) {
	p := panels{count, width, make([]linear.Matrix, (count+panelSize-1)/panelSize)}
	batch := max(1, 1<<17/(panelSize*(width+2)))
	return p, parallel.Blocks(ctx, workers, len(p.groups), batch, func(_, first, end int) error {
		size := min(count, panelSize)
		values, buffer := scratch.Borrow(size * width)
		defer buffer.Release()
		memory := make([]float64, (min(count, end*panelSize)-first*panelSize)*(width+2))
		for g := first; g < end; g++ {
			block := linear.View(values, min(panelSize, count-g*panelSize), width)
			read(block, g*panelSize)
			p.groups[g] = linear.View(memory[(g-first)*panelSize*(width+2):], width+2, block.Rows)
			linear.Transpose(p.groups[g], block)
			ones, halfNorms := p.groups[g].Row(width), p.groups[g].Row(width+1)
			for j := range width {
				copy(ones, p.groups[g].Row(j))
				linear.Mul(ones, ones)
				linear.AddScaled(halfNorms, -0.5, ones)
			}
			linear.Fill(ones, 1)
		}
		return nil
	})
}

// scaledPanels holds the rows of a table that is known to be finite.
func scaledPanels(ctx context.Context, t tabular.Table, s scaling) (panels, error) {
	return newPanels(ctx, t.Workers, t.Len, t.Width, func(block linear.Matrix, from int) {
		_ = t.Read(block.Data, from, from+block.Rows, tabular.Nothing) // without a check it cannot fail
		linear.Affine(block, block, s.centre, s.factor)
	})
}

// panelsOf holds the rows of x, in the given order or, if that is nil, their own.
func panelsOf(ctx context.Context, workers int, x linear.Matrix, order []int32) (panels, error) {
	return newPanels(ctx, workers, x.Rows, x.Cols, func(block linear.Matrix, from int) {
		for i := range block.Rows {
			if order == nil {
				copy(block.Row(i), x.Row(from+i))
			} else {
				copy(block.Row(i), x.Row(int(order[from+i])))
			}
		}
	})
}

// point copies the coordinates of point i to dst.
func (p *panels) point(dst []float64, i int) {
	group := p.groups[i/panelSize]
	for j := range p.width {
		dst[j] = group.Data[j*group.Stride+i%panelSize]
	}
}

// farthest is the greatest distance of a point from the origin.
func (p *panels) farthest() float64 {
	least := 0.0
	for _, group := range p.groups {
		least = min(least, slices.Min(group.Row(p.width+1)))
	}
	return math.Sqrt(-2 * least)
}

// pick holds the listed points.
func (p *panels) pick(ctx context.Context, workers int, list []int) (panels, error) {
	return newPanels(ctx, workers, len(list), p.width, func(block linear.Matrix, from int) {
		for i := range block.Rows {
			p.point(block.Row(i), list[from+i])
		}
	})
}

// matrix returns the points as rows: point i as row order[i], or as row i.
func (p *panels) matrix(order []int32) linear.Matrix {
	x := linear.New(p.count, p.width)
	for i := range p.count {
		if order == nil {
			p.point(x.Row(i), i)
		} else {
			p.point(x.Row(int(order[i])), i)
		}
	}
	return x
}

// completeQuery fills the two places that follow a query's coordinates.
func completeQuery(query []float64) {
	n := len(query) - 2
	query[n], query[n+1] = -linear.Dot(query[:n], query)/2, 1
}

// queries scales the rows of x into space, to be compared with panels.
func (s scaling) queries(space []float64, x linear.Matrix) linear.Matrix {
	q := linear.View(space, x.Rows, x.Cols+2)
	linear.Affine(q.Part(0, 0, x.Rows, x.Cols), x, s.centre, s.factor)
	for i := range q.Rows {
		completeQuery(q.Row(i))
	}
	return q
}

// compare visits -|q - x|²/2 for each query q and each point x of groups from to
// to-1. A visit's matrix has no gaps, may be changed, and starts at the given query
// and point.
func (p *panels) compare(ctx context.Context, queries linear.Matrix, from, to int, visit func(closeness linear.Matrix, query, point int)) error {
	// With few columns the results are what must stay in the first cache.
	strip := min(queries.Rows, max(8, p.width/16*8))
	values, buffer := scratch.Borrow(strip * panelSize)
	defer buffer.Release()
	for g := from; g < to; g++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i := 0; i < queries.Rows; i += strip {
			closeness := linear.View(values, min(strip, queries.Rows-i), p.groups[g].Cols)
			clear(closeness.Data)
			linear.AddProduct(closeness, queries.Part(i, 0, closeness.Rows, queries.Cols), p.groups[g])
			visit(closeness, i, g*panelSize)
		}
	}
	return nil
}
