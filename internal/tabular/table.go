// Package tabular makes passes over training rows, a block at a time, for the
// scalers and the linear models. Sums do not depend on the number of workers.
package tabular

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/sample"
	"github.com/nopeek-go/nopeek/internal/scratch"
	"github.com/nopeek-go/nopeek/split"
)

// MaxBlock is the most rows in a block.
const MaxBlock = 192

// Ones is MaxBlock ones, to read.
var Ones = slices.Repeat([]float64{1}, MaxBlock)

// A Table is the rows of positive weight; the others are as good as absent.
type Table struct {
	sample.Rows
	Width, Workers int
	Layout         split.Layout
	// AllowEmpty gives NaN statistics for a column without a value, instead of an error.
	AllowEmpty bool

	rows   split.Rows // nil when values holds the table
	values []float64
}

// Of views rows with these weights, which may be nil, and which it takes over.
func Of(rows split.Rows, weights []float64) Table {
	return Table{Rows: sample.Positive(rows.Len(), weights), Width: rows.Layout().Width(), Workers: rows.Workers(), Layout: rows.Layout(), rows: rows}
}

// OfValues views finite values, one row after another, with the weights of another table.
func OfValues(layout split.Layout, values, weights []float64, workers int) Table {
	rows := sample.Rows{Len: len(values) / layout.Width(), Weights: weights, Unit: 1}
	return Table{Rows: rows, Width: layout.Width(), Workers: workers, Layout: layout, values: values}
}

// BlockWeights returns the weights of at most MaxBlock rows, to read.
func (t Table) BlockWeights(from, rows int) []float64 {
	if t.Weights == nil {
		return Ones[:rows]
	}
	return t.Weights[from:][:rows]
}

// TotalWeight is the sum of the weights.
func (t Table) TotalWeight() float64 {
	if t.Weights == nil {
		return float64(t.Len)
	}
	return num.Sum(t.Weights)
}

// A Check says which values a pass refuses.
type Check int

// The checks.
const (
	Nothing Check = iota
	Infinite
	NotFinite
)

// Read copies rows from to to-1 into dst.
func (t Table) Read(dst []float64, from, to int, refuse Check) error {
	if t.rows == nil {
		copy(dst, t.values[from*t.Width:to*t.Width])
		return nil
	}
	for from < to {
		first, run := t.Source(from), t.Run(from, to)
		values := dst[:run*t.Width]
		t.rows.Read(values, first, first+run)
		from += run
		dst = dst[len(values):]
		// A finite sum of squares settles it at the speed of the kernel.
		if refuse == Nothing || num.Finite(linear.Dot(values, values)) || num.AllFinite(values) {
			continue
		}
		if refuse == NotFinite {
			return split.ReadFinite(values, t.rows, first, first+run)
		}
		if k := slices.IndexFunc(values, func(x float64) bool { return math.IsInf(x, 0) }); k >= 0 {
			return fmt.Errorf("%w: row %d has %v in column %q", split.ErrData, first+k/t.Width, values[k], t.Layout.Column(k%t.Width))
		}
	}
	return nil
}

// BlockRows is the number of rows of this width that make a block.
func BlockRows(width int) int { return min(MaxBlock, max(8, 1<<16/width)) }

// Shards is the number of parts worth summing apart. It depends on the shape alone.
func (t Table) Shards() int { return int(min(16, 1+int64(t.Len)*int64(t.Width)>>16, int64(t.Len))) }

// Scan cuts the rows into shards, and visits each shard's blocks in order. The
// visitor may change the block.
func (t Table) Scan(ctx context.Context, shards int, refuse Check, visit func(shard, from int, block linear.Matrix)) error {
	size, share := BlockRows(t.Width), (t.Len+shards-1)/max(shards, 1)
	return parallel.For(ctx, t.Workers, shards, func(_, shard int) error {
		values, buffer := scratch.Borrow(size * t.Width)
		defer buffer.Release()
		for from, end := shard*share, min(t.Len, (shard+1)*share); from < end; from += size {
			to := min(end, from+size)
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := t.Read(values, from, to, refuse); err != nil {
				return err
			}
			visit(shard, from, linear.View(values, to-from, t.Width))
		}
		return nil
	})
}
