package scale

import (
	"context"
	"math"

	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// Impute replaces NaN by the column's training median. A column that has no value in
// any training row is an error.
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
	values, err := i.values(ctx, table)
	if err != nil {
		return nil, err
	}
	return &Fill{columnwise{train.Stamp("scale.Impute", values)}, values}, nil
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
	values []float64
}

// Value is what stands in for NaN in column j.
func (f *Fill) Value(j int) float64 { return f.values[j] }

// Map writes the filled row to dst.
func (f *Fill) Map(dst, row []float64) {
	dst = dst[:len(f.values)]
	for j, x := range row[:len(f.values)] {
		if math.IsNaN(x) {
			x = f.values[j]
		}
		dst[j] = x
	}
}

// Inverse copies filled to dst: the gaps are not restored.
func (f *Fill) Inverse(dst, filled []float64) { copy(dst, filled[:len(f.values)]) }

// Backward is as [Affine.Backward]. A gap has no gradient.
func (f *Fill) Backward(dst, row, grad []float64) {
	for j := range f.values {
		if dst[j] = grad[j]; math.IsNaN(row[j]) {
			dst[j] = 0
		}
	}
}

func init() {
	split.Register("scale.Fill", func(c *split.Codec, f *Fill) {
		c.Stamp(&f.Stamp)
		codeVector(c, &f.values, inputs(f))
	})
}
