// Package points holds rows in the layout that the neighbour, kernel and linear solvers
// multiply by, and picks the highest of their scores.
package points

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/scratch"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// BlockSize is the number of points in a full group.
const BlockSize = tabular.MaxBlock

// Blocks holds points in groups, each transposed, so that a vector instruction works
// on several points. After its coordinates a point has a 1 and -|x|²/2. Its product
// with (w, b) is then a linear score, and with (q, -|q|²/2, 1) it is -|q - x|²/2.
type Blocks struct {
	Count, Width int
	Groups       []linear.Matrix
}

// New holds the points that read writes to a block, starting with point from.
func New(ctx context.Context, workers, count, width int, read func(block linear.Matrix, from int)) (Blocks, error) {
	p := Blocks{count, width, make([]linear.Matrix, (count+BlockSize-1)/BlockSize)}
	batch := max(1, 1<<17/(BlockSize*(width+2)))
	return p, parallel.Blocks(ctx, workers, len(p.Groups), batch, func(_, first, end int) error {
		size := min(count, BlockSize)
		values, buffer := scratch.Borrow(size * width)
		defer buffer.Release()
		memory := make([]float64, (min(count, end*BlockSize)-first*BlockSize)*(width+2))
		for g := first; g < end; g++ {
			block := linear.View(values, min(BlockSize, count-g*BlockSize), width)
			read(block, g*BlockSize)
			p.Groups[g] = linear.View(memory[(g-first)*BlockSize*(width+2):], width+2, block.Rows)
			linear.Transpose(p.Groups[g], block)
			ones, halfNorms := p.Groups[g].Row(width), p.Groups[g].Row(width+1)
			for j := range width {
				copy(ones, p.Groups[g].Row(j))
				linear.Mul(ones, ones)
				linear.AddScaled(halfNorms, -0.5, ones)
			}
			linear.Fill(ones, 1)
		}
		return nil
	})
}

// Scaled holds the rows of a finite table, as (x - centre) * factor.
func Scaled(ctx context.Context, t tabular.Table, centre, factor []float64) (Blocks, error) {
	return New(ctx, t.Workers, t.Len, t.Width, func(block linear.Matrix, from int) {
		_ = t.Read(block.Data, from, from+block.Rows, tabular.Nothing) // without a check it cannot fail
		linear.Affine(block, block, centre, factor)
	})
}

// Of holds the rows of x, in the given order or, if that is nil, their own.
func Of(ctx context.Context, workers int, x linear.Matrix, order []int32) (Blocks, error) {
	return New(ctx, workers, x.Rows, x.Cols, func(block linear.Matrix, from int) {
		for i := range block.Rows {
			if order == nil {
				copy(block.Row(i), x.Row(from+i))
			} else {
				copy(block.Row(i), x.Row(int(order[from+i])))
			}
		}
	})
}

// Point copies the coordinates of point i to dst.
func (p *Blocks) Point(dst []float64, i int) {
	group := p.Groups[i/BlockSize]
	for j := range p.Width {
		dst[j] = group.Data[j*group.Stride+i%BlockSize]
	}
}

// Farthest is the greatest distance of a point from the origin.
func (p *Blocks) Farthest() float64 {
	least := 0.0
	for _, group := range p.Groups {
		least = min(least, slices.Min(group.Row(p.Width+1)))
	}
	return math.Sqrt(-2 * least)
}

// Pick holds the listed points.
func (p *Blocks) Pick(ctx context.Context, workers int, list []int) (Blocks, error) {
	return New(ctx, workers, len(list), p.Width, func(block linear.Matrix, from int) {
		for i := range block.Rows {
			p.Point(block.Row(i), list[from+i])
		}
	})
}

// Matrix returns the points as rows: point i as row order[i], or as row i.
func (p *Blocks) Matrix(order []int32) linear.Matrix {
	x := linear.New(p.Count, p.Width)
	for i := range p.Count {
		if order == nil {
			p.Point(x.Row(i), i)
		} else {
			p.Point(x.Row(int(order[i])), i)
		}
	}
	return x
}

// CompleteQuery fills the two places that follow a query's coordinates.
func CompleteQuery(query []float64) {
	n := len(query) - 2
	query[n], query[n+1] = -linear.Dot(query[:n], query)/2, 1
}

// Compare visits -|q - x|²/2 for each query q and each point x of groups from to
// to-1. A visit's matrix has no gaps, may be changed, and starts at the given query
// and point.
func (p *Blocks) Compare(ctx context.Context, queries linear.Matrix, from, to int, visit func(closeness linear.Matrix, query, point int)) error {
	// With few columns the results are what must stay in the first cache.
	strip := min(queries.Rows, max(8, p.Width/16*8))
	values, buffer := scratch.Borrow(strip * BlockSize)
	defer buffer.Release()
	for g := from; g < to; g++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i := 0; i < queries.Rows; i += strip {
			closeness := linear.View(values, min(strip, queries.Rows-i), p.Groups[g].Cols)
			clear(closeness.Data)
			linear.AddProduct(closeness, queries.Part(i, 0, closeness.Rows, queries.Cols), p.Groups[g])
			visit(closeness, i, g*BlockSize)
		}
	}
	return nil
}

// CheckPairs refuses a prediction that would take more than about 10^14 operations.
func (p *Blocks) CheckPairs(rows split.Rows) error {
	limit := 1e14 / (float64(p.Count) * float64(p.Width+PairOverhead))
	if rows != nil && float64(rows.Len()) > limit {
		return fmt.Errorf("%w: %d rows are too many to compare with %d stored rows of %d columns in one call; the limit is %.0f",
			split.ErrSetting, rows.Len(), p.Count, p.Width, math.Floor(limit))
	}
	return nil
}

// PairOverhead is the cost of comparing two rows, beyond that of their columns, in columns.
const PairOverhead = 24
