package scale

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/rowmap"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// Standard maps each column to (x - mean) / deviation. The variance is divided by
// the sum of the weights, which is n without any. A column that is constant, or
// differs by rounding alone, is only shifted.
type Standard struct{}

// Fit learns each column's mean and deviation.
func (s Standard) Fit(ctx context.Context, train split.Train) (*Affine, error) {
	return fitAffine(ctx, "scale.Standard", s, train)
}

func (Standard) measure(ctx context.Context, t tabular.Table) (centre, spread []float64, err error) {
	summary, err := t.Summarise(ctx, tabular.Infinite)
	return summary.Mean, summary.Deviation, err
}

// MinMax maps each column's training range onto [0, 1]. Later values may fall
// outside it, and are not clipped; [Outside] says how many do. A constant column is
// only shifted.
type MinMax struct{}

// Fit learns each column's range.
func (m MinMax) Fit(ctx context.Context, train split.Train) (*Affine, error) {
	return fitAffine(ctx, "scale.MinMax", m, train)
}

func (MinMax) measure(ctx context.Context, t tabular.Table) (centre, spread []float64, err error) {
	summary, err := t.Summarise(ctx, tabular.Infinite)
	return summary.Least, widths(summary.Least, summary.Greatest), err
}

// Robust maps each column to (x - median) / the distance between two quantiles. A
// column in which they are equal is only shifted.
type Robust struct {
	// Tail is the share of values beyond each quantile. The default is 0.25, for the
	// interquartile range.
	Tail float64
}

// Fit learns each column's median and quantiles.
func (r Robust) Fit(ctx context.Context, train split.Train) (*Affine, error) {
	return fitAffine(ctx, "scale.Robust", r, train)
}

func (r Robust) measure(ctx context.Context, t tabular.Table) (centre, spread []float64, err error) {
	if err := setting.Below("Robust.Tail", r.Tail, 0.5); err != nil {
		return nil, nil, err
	}
	tail := cmp.Or(r.Tail, 0.25)
	q, err := t.Quantiles(ctx, tail, 0.5, 1-tail)
	if err != nil {
		return nil, nil, err
	}
	return q[1], widths(q[0], q[2]), nil
}

func widths(low, high []float64) []float64 {
	width := make([]float64, len(low))
	for j := range width {
		if !tabular.Flat(low[j], high[j]) {
			width[j] = high[j] - low[j]
		}
	}
	return width
}

// An AffineScaler shifts and stretches each column: [Standard], [MinMax] or [Robust].
type AffineScaler interface {
	Scaler[*Affine]
	// measure gives a spread of 0 for a column that has none.
	measure(ctx context.Context, t tabular.Table) (centre, spread []float64, err error)
}

func fitAffine(ctx context.Context, name string, scaler AffineScaler, train split.Train) (*Affine, error) {
	table, err := tableOf(train, 1)
	if err != nil {
		return nil, err
	}
	s, err := fitShiftScale(ctx, scaler, table)
	if err != nil {
		return nil, err
	}
	return &Affine{columnwise{train.Stamp(name, s.centre, s.spread)}, s}, nil
}

// shiftScale is (x - centre) / spread, computed with factor = 1 / spread.
type shiftScale struct{ centre, spread, factor []float64 }

func fitShiftScale(ctx context.Context, scaler AffineScaler, t tabular.Table) (shiftScale, error) {
	centre, spread, err := scaler.measure(ctx, t)
	if err != nil {
		return shiftScale{}, err
	}
	for j := range spread {
		spread[j] = cmp.Or(spread[j], 1)
		if !num.Finite(spread[j]) {
			return shiftScale{}, fmt.Errorf("%w: the spread of column %q overflows", split.ErrData, t.Layout.Column(j))
		}
	}
	return shiftScale{centre, spread, reciprocals(spread)}, nil
}

func reciprocals(values []float64) []float64 {
	inverse := slices.Repeat([]float64{1}, len(values))
	linear.Div(inverse, values)
	return inverse
}

func (s *shiftScale) code(c *split.Codec, n int) {
	if codeVector(c, &s.centre, n) && codeVector(c, &s.spread, n) && c.Loading() {
		s.factor = reciprocals(s.spread)
		c.Require(slices.Min(s.spread) > 0 && num.AllFinite(s.factor), "a scaler's spread is not positive")
	}
}

// An Affine maps each column to (x - centre) / spread.
type Affine struct {
	columnwise
	shiftScale
}

// Centre is the value of column j that maps to 0.
func (a *Affine) Centre(j int) float64 { return a.centre[j] }

// Spread is the distance in column j that maps to 1.
func (a *Affine) Spread(j int) float64 { return a.spread[j] }

// Map writes the scaled row to dst.
func (a *Affine) Map(dst, row []float64) { linear.AffineRow(dst, row, a.centre, a.factor) }

// MapBlock implements [split.BlockMapper].
func (a *Affine) MapBlock(r rowmap.Request) bool { return r.Serve(a, a.mapRows) }

func (a *Affine) mapRows(dst, rows []float64, count int) {
	n := len(a.centre)
	linear.Affine(linear.View(dst, count, n), linear.View(rows, count, n), a.centre, a.factor)
}

// Inverse writes to dst the row that maps to scaled.
func (a *Affine) Inverse(dst, scaled []float64) {
	for j, spread := range a.spread {
		dst[j] = scaled[j]*spread + a.centre[j]
	}
}

// Backward turns grad, a gradient with respect to the output at row, into one with
// respect to the input.
func (a *Affine) Backward(dst, row, grad []float64) {
	copy(dst, grad[:len(a.factor)])
	linear.Mul(dst[:len(a.factor)], a.factor)
}

func init() {
	split.Register("scale.Affine", func(c *split.Codec, a *Affine) {
		c.Stamp(&a.Stamp)
		a.code(c, inputs(a))
	})
}
