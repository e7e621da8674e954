// Package grow holds what the exact and the histogram grower share: the training
// rows, random draws, thresholds and fixed-point arithmetic.
package grow

import (
	"context"
	"fmt"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/order"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/sample"
	"github.com/nopeek-go/nopeek/split"
)

// MaxRows lets integer weights fit in 31 bits.
const MaxRows = 1 << 29

// minWeight keeps products of weights clear of underflow.
const minWeight = 1e-100

// Sample is the rows of positive weight, numbered from 0.
type Sample struct {
	Source       split.Rows
	Width        int
	Place        []int32   // the number here of each row of Source, or -1
	Weights      []float64 // with a mean of 1
	EqualWeights bool
	Classes      int           // 0 for regression
	Labels       [][]float64   // for each target; a class is its index
	Scratch      trees.Scratch // for one stage of a fit at a time
}

// NewSample reads the labels and weights of rows.
func NewSample(rows split.Labelled) (*Sample, error) {
	if rows.Len() > MaxRows {
		return nil, fmt.Errorf("%w: %d rows, and trees take at most %d", split.ErrData, rows.Len(), MaxRows)
	}
	kept := sample.Positive(rows.Len(), rows.Weights())
	if kept.Len == 0 {
		return nil, fmt.Errorf("%w: none of the %d rows of a block has a positive weight", split.ErrTooFew, rows.Len())
	}
	task, targets := rows.Task(), rows.Targets()
	s := &Sample{
		Source: rows, Width: rows.Layout().Width(), Classes: len(task.Classes), Place: slices.Repeat([]int32{-1}, rows.Len()),
		Weights: sample.OrOnes(kept.Weights, kept.Len), Labels: slices.Collect(slices.Chunk(make([]float64, len(task.Targets)*kept.Len), kept.Len)),
	}
	for place := range kept.Len {
		i := kept.Source(place)
		s.Place[i] = int32(place)
		for k, label := range targets[i*len(s.Labels):][:len(s.Labels)] {
			if !num.Finite(label) {
				return nil, fmt.Errorf("%w: row %d has %v for target %q", split.ErrData, i, label, task.Targets[k])
			}
			if s.Classes > 0 {
				label = float64(task.Class(label))
			}
			s.Labels[k][place] = label
		}
	}
	largest, total := slices.Max(s.Weights), 0.0
	for _, w := range s.Weights {
		total += w / largest
	}
	s.EqualWeights = slices.Min(s.Weights) == largest
	for i, w := range s.Weights {
		s.Weights[i] = max(w/largest*(float64(s.Len())/total), minWeight)
	}
	return s, nil
}

// Len is the number of rows.
func (s *Sample) Len() int { return len(s.Weights) }

// Borrow returns n values of the scratch.
func (s *Sample) Borrow(n int) []float64 {
	if len(s.Scratch) < n {
		s.Scratch = make(trees.Scratch, n)
	}
	return s.Scratch[:n]
}

// EachBlock reads the rows of Source on several workers, at most [trees.Block] at a
// time. It calls f with the number of the first, their places and their values.
func (s *Sample) EachBlock(ctx context.Context, f func(from int, places []int32, table []float64)) error {
	tables := make([][]float64, parallel.Workers(s.Source.Workers()))
	return parallel.Blocks(ctx, s.Source.Workers(), len(s.Place), trees.Block, func(worker, from, to int) error {
		tables[worker] = num.Resize(tables[worker], (to-from)*s.Width)
		if err := split.ReadFinite(tables[worker], s.Source, from, to); err != nil {
			return err
		}
		f(from, s.Place[from:to], tables[worker])
		return nil
	})
}

// EachColumns calls f with consecutive columns, starting at first. It reads a large
// table in several passes, so as never to hold a second copy of it.
func (s *Sample) EachColumns(ctx context.Context, f func(first int, columns [][]float64) error) error {
	const passes, smallTable = 8, 1 << 19
	size := min(s.Width, max((s.Width+passes-1)/passes, max(smallTable, len(s.Scratch))/s.Len()))
	columns := slices.Collect(slices.Chunk(s.Borrow(size*s.Len()), s.Len()))
	for first := 0; first < s.Width; first += size {
		columns = columns[:min(size, s.Width-first)]
		err := s.EachBlock(ctx, func(_ int, places []int32, table []float64) {
			for j, column := range columns {
				for i, place := range places {
					if place >= 0 {
						column[place] = table[i*s.Width+first+j]
					}
				}
			}
		})
		if err == nil {
			err = f(first, columns)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// EachSorted calls f, on several workers, with each column and its rows in
// ascending order. f must not keep either.
func (s *Sample) EachSorted(ctx context.Context, f func(feature int, column []float64, sorted []uint64)) error {
	buffers := make([][]uint64, parallel.Workers(s.Source.Workers()))
	return s.EachColumns(ctx, func(first int, columns [][]float64) error {
		return parallel.For(ctx, s.Source.Workers(), len(columns), func(worker, j int) error {
			buffers[worker] = num.Resize(buffers[worker], 2*s.Len())
			sorted, spare := buffers[worker][:s.Len()], buffers[worker][s.Len():]
			if err := order.Argsort(ctx, sorted, spare, columns[j]); err != nil {
				return err
			}
			f(first+j, columns[j], sorted)
			return nil
		})
	})
}
