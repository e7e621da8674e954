package svm

import (
	"context"

	"github.com/nopeek-go/nopeek/baseline/internal/points"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// A Kernel gives rows of the matrix exp(-|x - x'|²/2), for one working set at a time.
// With few columns, working a row out again is as quick as fetching it, so the matrix is
// stored only for many columns and few rows.
type Kernel struct {
	all     *points.Blocks
	workers int
	stored  linear.Matrix // without rows when it is not stored

	set     []int
	chosen  points.Blocks // the points of the set
	queries linear.Matrix // and the same as queries
	within  linear.Matrix // the kernel within the set, filled as its rows are asked for
	ready   [workingSet]bool
}

// NewKernel returns the kernel of a set of points.
func NewKernel(ctx context.Context, workers int, all *points.Blocks) (*Kernel, error) {
	const fewestColumns, mostRows = 32, 5000 // 200 MB
	n := all.Count
	k := &Kernel{all: all, workers: workers, within: linear.New(min(n, workingSet), min(n, workingSet))}
	if all.Width < fewestColumns || n > mostRows {
		k.queries = linear.New(k.within.Rows, all.Width+2)
		return k, nil
	}
	k.stored = linear.New(n, n)
	return k, parallel.For(ctx, workers, len(all.Groups), func(_, g int) error {
		first, queries := g*points.BlockSize, linear.New(all.Groups[g].Cols, all.Width+2)
		linear.Transpose(queries, all.Groups[g].Top(all.Width))
		for i := range queries.Rows {
			points.CompleteQuery(queries.Row(i))
		}
		return all.Compare(ctx, queries, g, len(all.Groups), func(kernel linear.Matrix, query, point int) {
			linear.Exp(kernel.Data)
			for i := range kernel.Rows {
				copy(k.stored.Row(first + query + i)[point:], kernel.Row(i))
			}
			if point > first { // the other half is the mirror image
				linear.Transpose(k.stored.Part(point, first+query, kernel.Cols, kernel.Rows), kernel)
			}
		})
	})
}

// focus starts on a working set.
func (k *Kernel) focus(ctx context.Context, set []int) (err error) {
	k.set = set
	clear(k.ready[:])
	if k.stored.Rows > 0 {
		return ctx.Err()
	}
	k.chosen, err = points.New(ctx, 1, len(set), k.all.Width, func(block linear.Matrix, _ int) {
		for place, i := range set {
			k.all.Point(block.Row(place), i)
			copy(k.queries.Row(place), block.Row(place))
			points.CompleteQuery(k.queries.Row(place))
		}
	})
	return err
}

// row returns the kernel between one place in the set and every other.
func (k *Kernel) row(place int) []float64 {
	row := k.within.Row(place)[:len(k.set)]
	switch {
	case k.ready[place]:
	case k.stored.Rows > 0:
		whole := k.stored.Row(k.set[place])
		for other, i := range k.set {
			row[other] = whole[i]
		}
	default:
		clear(row)
		linear.AddProduct(linear.View(row, 1, len(row)), k.queries.Part(place, 0, 1, k.queries.Cols), k.chosen.Groups[0])
		linear.Exp(row)
	}
	k.ready[place] = true
	return row
}

// addRows adds to dst the whole rows of some rising places in the set, each times its
// factor. It ends the work on the set.
func (k *Kernel) addRows(ctx context.Context, dst []float64, places []int, factors []float64) error {
	if k.stored.Rows > 0 {
		for n, place := range places {
			linear.AddScaled(dst, factors[n], k.stored.Row(k.set[place]))
		}
		return nil
	}
	queries := k.queries.Top(len(places))
	for n, place := range places {
		copy(queries.Row(n), k.queries.Row(place))
	}
	batch := 1 + 1<<21/(points.BlockSize*queries.Rows)/(k.all.Width+points.PairOverhead)
	return parallel.Blocks(ctx, k.workers, len(k.all.Groups), batch, func(_, from, to int) error {
		return k.all.Compare(ctx, queries, from, to, func(kernel linear.Matrix, query, point int) {
			linear.Exp(kernel.Data)
			linear.AddProduct(linear.View(dst[point:], 1, kernel.Cols), linear.View(factors[query:], 1, kernel.Rows), kernel)
		})
	})
}
