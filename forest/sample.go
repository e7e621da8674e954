package forest

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/radix"
	"github.com/nopeek-go/nopeek/internal/tree"
	"github.com/nopeek-go/nopeek/split"
)

// labelledRows is a Train or a Valid.
type labelledRows interface {
	split.Rows
	Task() split.Task
	Targets() []float64
	Weights() []float64
}

// sample is the rows of positive weight, numbered from 0.
type sample struct {
	source  split.Rows
	width   int
	place   []int32     // the number here of each row of source, or -1
	weights []float64   // with a mean of 1
	equal   bool        // every weight is 1
	classes int         // 0 for regression
	labels  [][]float64 // for each target; a class is its index
	scratch []float64   // for one stage of a fit at a time
}

// leastWeight keeps products of weights clear of underflow.
const leastWeight = 1e-100

func newSample(rows labelledRows) (*sample, error) {
	if rows.Len() > mostRows {
		return nil, fmt.Errorf("%w: %d rows, and trees take at most %d", split.ErrData, rows.Len(), mostRows)
	}
	task, targets, weights := rows.Task(), rows.Targets(), rows.Weights()
	s := &sample{
		source: rows, width: rows.Layout().Width(), classes: len(task.Classes),
		place: make([]int32, rows.Len()), weights: make([]float64, 0, rows.Len()), labels: make([][]float64, len(task.Targets)),
	}
	for k := range s.labels {
		s.labels[k] = make([]float64, 0, rows.Len())
	}
	for i := range s.place {
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		if s.place[i] = -1; weight == 0 {
			continue
		}
		s.place[i], s.weights = int32(len(s.weights)), append(s.weights, weight)
		for k, label := range targets[i*len(s.labels):][:len(s.labels)] {
			if !num.Finite(label) {
				return nil, fmt.Errorf("%w: row %d has %v for target %q", split.ErrData, i, label, task.Targets[k])
			}
			if s.classes > 0 {
				label = float64(task.Class(label))
			}
			s.labels[k] = append(s.labels[k], label)
		}
	}
	if s.len() == 0 {
		return nil, fmt.Errorf("%w: none of the %d rows of a block has a positive weight", split.ErrTooFew, rows.Len())
	}
	largest, total := slices.Max(s.weights), 0.0
	for _, w := range s.weights {
		total += w / largest
	}
	s.equal = slices.Min(s.weights) == largest
	for i, w := range s.weights {
		s.weights[i] = max(w/largest*(float64(s.len())/total), leastWeight)
	}
	return s, nil
}

func (s *sample) len() int { return len(s.weights) }

// borrow returns n values of the scratch.
func (s *sample) borrow(n int) []float64 {
	if len(s.scratch) < n {
		s.scratch = make([]float64, n)
	}
	return s.scratch[:n]
}

// eachBlock reads the rows of source in blocks, on several workers.
func eachBlock(ctx context.Context, source split.Rows, f func(worker, from int, table []float64)) error {
	width := source.Layout().Width()
	tables := make([][]float64, parallel.Workers(source.Workers()))
	return parallel.Blocks(ctx, source.Workers(), source.Len(), tree.Block, func(worker, from, to int) error {
		tables[worker] = resized(tables[worker], (to-from)*width)
		if err := split.ReadFinite(tables[worker], source, from, to); err != nil {
			return err
		}
		f(worker, from, tables[worker])
		return nil
	})
}

// eachGroup calls f with consecutive columns, starting at first. It reads a large
// table in several passes, so as never to hold a second copy of it.
func (s *sample) eachGroup(ctx context.Context, f func(first int, columns [][]float64) error) error {
	const passes, smallTable = 8, 1 << 19
	size := min(s.width, max((s.width+passes-1)/passes, max(smallTable, len(s.scratch))/s.len()))
	columns := slices.Collect(slices.Chunk(s.borrow(size*s.len()), s.len()))
	for first := 0; first < s.width; first += size {
		columns = columns[:min(size, s.width-first)]
		err := eachBlock(ctx, s.source, func(_, from int, table []float64) {
			places := s.place[from:][:len(table)/s.width]
			for j, column := range columns {
				for i, place := range places {
					if place >= 0 {
						column[place] = table[i*s.width+first+j]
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

// eachSorted calls f, on several workers, with each column and its rows in
// ascending order. f must not keep either.
func (s *sample) eachSorted(ctx context.Context, f func(feature int, column []float64, order []uint64)) error {
	buffers := make([][]uint64, parallel.Workers(s.source.Workers()))
	return s.eachGroup(ctx, func(first int, columns [][]float64) error {
		return parallel.For(ctx, s.source.Workers(), len(columns), func(worker, j int) error {
			buffers[worker] = resized(buffers[worker], 2*s.len())
			order, spare := buffers[worker][:s.len()], buffers[worker][s.len():]
			if err := radix.Order(ctx, order, spare, columns[j]); err != nil {
				return err
			}
			f(first+j, columns[j], order)
			return nil
		})
	})
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// between returns a threshold t with low <= t < high, as near the middle as can be.
func between(low, high float64) float64 { return within(low, high, 0.5) }

// within returns a threshold t with low <= t < high, a share of the way up.
func within(low, high, share float64) float64 {
	if t := float64(low*(1-share)) + float64(high*share); low <= t && t < high {
		return t
	}
	return low
}

// magnitude is the power of two that brings the largest of values to about 1.
// Working in that unit is exact, and keeps squares and sums in range.
func magnitude(values []float64) (exponent int) {
	_, exponent = math.Frexp(max(slices.Max(values), -slices.Min(values)))
	return exponent
}

func shift(values []float64, exponent int) {
	for i, v := range values {
		values[i] = math.Ldexp(v, exponent)
	}
}

// moments returns the weighted mean and variance. The mean of equal values is exact.
func moments(values, weights []float64) (mean, variance float64) {
	total := 0.0
	for i, v := range values {
		mean += float64(weights[i] * (v - values[0]))
		total += weights[i]
	}
	mean = values[0] + mean/total
	for i, v := range values {
		variance += float64(weights[i] * (v - mean) * (v - mean))
	}
	return mean, variance / total
}

// fixedScale is the power of two that brings total to between 2^29 and 2^30, so
// that the terms of total can be added as 32-bit integers.
func fixedScale(total float64) float64 {
	const bias, tiniest = 1023, 200
	exponent := max(math.Float64bits(total)>>52, tiniest)
	return math.Float64frombits((2*bias + 29 - exponent) << 52)
}

// fixed rounds x*scale to the nearest integer.
func fixed(x, scale float64) int32 { return int32(math.Float64bits(float64(x*scale) + 0x1.8p52)) }
