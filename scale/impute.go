package scale

import (
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/rowmap"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// Impute replaces NaN by the column's training median.
//
// A column without a value in any training row, as when a source begins after an early
// fold, becomes 0 in every row. Its later values are hidden too, since no later step
// has learnt their size or meaning.
type Impute struct {
	// Mean uses the weighted mean instead.
	Mean bool
}

// Fit learns the value for each column.
func (i Impute) Fit(ctx context.Context, train split.Train) (*Fill, error) {
	table, err := tableOf(train, 1)
	if err != nil {
		return nil, err
	}
	table.AllowEmpty = true
	values, err := i.values(ctx, table)
	if err != nil {
		return nil, err
	}
	return &Fill{columnwise{train.Stamp("scale.Impute", values)}, values, emptyColumns(values)}, nil
}

func (i Impute) values(ctx context.Context, table tabular.Table) ([]float64, error) {
	if i.Mean {
		summary, err := table.Summarise(ctx, tabular.Infinite)
		return summary.Mean, err
	}
	q, err := table.Quantiles(ctx, 0.5)
	if err != nil {
		return nil, err
	}
	return q[0], nil
}

// A Fill replaces NaN by a fixed value for each column.
type Fill struct {
	columnwise
	values []float64 // NaN for an empty column
	empty  []int
}

func emptyColumns(values []float64) (empty []int) {
	for j, value := range values {
		if math.IsNaN(value) {
			empty = append(empty, j)
		}
	}
	return empty
}

// Value is what stands in for NaN in column j. It is NaN for a column that had no value
// in training, and so maps to 0.
func (f *Fill) Value(j int) float64 { return f.values[j] }

// Map writes the filled row to dst.
func (f *Fill) Map(dst, row []float64) { f.mapRows(dst, row, 1) }

// MapBlock implements [split.BlockMapper].
func (f *Fill) MapBlock(r rowmap.Request) bool { return r.Serve(f, f.mapRows) }

func (f *Fill) mapRows(dst, rows []float64, count int) {
	filled := linear.View(dst, count, len(f.values))
	copy(filled.Data, rows[:len(filled.Data)])
	if f.empty == nil && num.AllFinite(filled.Data) {
		return
	}
	for i := range count {
		row := filled.Row(i)
		for j, value := range f.values {
			if math.IsNaN(row[j]) {
				row[j] = value
			}
		}
		for _, j := range f.empty {
			row[j] = 0
		}
	}
}

// Inverse copies filled to dst: the gaps are not restored.
func (f *Fill) Inverse(dst, filled []float64) { copy(dst, filled[:len(f.values)]) }

// Backward is as [Affine.Backward]. A gap has no gradient, nor has an empty column.
func (f *Fill) Backward(dst, row, grad []float64) {
	for j, value := range f.values {
		dst[j] = grad[j]
		if math.IsNaN(row[j]) || math.IsNaN(value) {
			dst[j] = 0
		}
	}
}

func init() {
	split.Register("scale.Fill", func(c *split.Codec, f *Fill) {
		c.Stamp(&f.Stamp)
		split.CodeNumbers(c, &f.values)
		infinite := slices.ContainsFunc(f.values, func(value float64) bool { return math.IsInf(value, 0) })
		if c.Require(len(f.values) == inputs(f) && !infinite, "an imputer lacks a value for each column") && c.Loading() {
			f.empty = emptyColumns(f.values)
		}
	})
}
