package tabular

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

// A Summary describes each column's values that are not NaN.
type Summary struct {
	Mean, Least, Greatest []float64
	// Deviation is the weighted standard deviation, with the sum of the weights as
	// denominator. It is exactly 0 where the values differ by rounding alone.
	Deviation []float64
}

// Flat reports whether two values differ by no more than rounding. The test is
// relative, so small data keeps its spread.
func Flat(low, high float64) bool {
	const smallestNormal = 0x1p-1022
	return high-low <= max(4*num.Epsilon*max(math.Abs(low), math.Abs(high)), smallestNormal)
}

// moments are running sums about the running mean, which lose nothing to an offset:
// Welford's method, merged a block at a time as Chan, Golub and LeVeque do.
type moments struct{ weight, mean, squares, least, greatest, block []float64 }

func newMoments(width int) moments {
	all := linear.New(8, width)
	m := moments{all.Row(0), all.Row(1), all.Row(2), all.Row(6), all.Row(7), all.Data[3*width:]}
	linear.Fill(m.least, math.Inf(1))
	linear.Fill(m.greatest, math.Inf(-1))
	return m
}

func (m moments) add(x linear.Matrix, weights []float64) {
	n := x.Cols
	weight, sum := m.block[:n], m.block[n:2*n]
	squares := m.block[2*n : 3*n]
	pass := func() {
		clear(m.block[:3*n])
		linear.AddMoments(m.block, x, m.mean, weights)
	}
	if slices.Contains(m.weight, 0) { // a column without values has no mean to sum about yet
		pass()
		for j := range n {
			if m.weight[j] == 0 && weight[j] > 0 {
				m.mean[j] = min(max(m.mean[j]+sum[j]/weight[j], m.least[j]), m.greatest[j])
			}
		}
	}
	pass()
	for j := range n {
		m.merge(j, weight[j], sum[j], squares[j])
	}
}

// merge takes in sums about the current mean of column j.
func (m moments) merge(j int, weight, sum, squares float64) {
	if weight > 0 {
		m.weight[j] += weight
		move := sum / m.weight[j]
		m.mean[j] += move
		m.squares[j] += squares - sum*move
	}
}

// Summarise makes one pass over a table that has rows. A column without a value,
// or whose variance overflows, is an error.
func (t Table) Summarise(ctx context.Context, refuse Check) (Summary, error) {
	parts := make([]moments, t.Shards())
	for s := range parts {
		parts[s] = newMoments(t.Width)
	}
	err := t.Scan(ctx, len(parts), refuse, func(shard, from int, block linear.Matrix) {
		parts[shard].add(block, t.BlockWeights(from, block.Rows))
	})
	if err != nil {
		return Summary{}, err
	}
	all := parts[0]
	for j := range t.Width {
		for _, part := range parts[1:] {
			if all.weight[j] == 0 {
				all.mean[j] = part.mean[j]
			}
			gap, weight := part.mean[j]-all.mean[j], part.weight[j]
			all.merge(j, weight, weight*gap, part.squares[j]+weight*gap*gap)
			all.least[j], all.greatest[j] = min(all.least[j], part.least[j]), max(all.greatest[j], part.greatest[j])
		}
		deviation := math.Sqrt(max(all.squares[j], 0) / all.weight[j])
		switch {
		case all.weight[j] == 0:
			if err := t.checkEmpty(j); err != nil {
				return Summary{}, err
			}
			all.mean[j] = math.NaN()
			all.least[j] = math.NaN()
			all.greatest[j] = math.NaN()
		case Flat(all.least[j], all.greatest[j]):
			all.mean[j], deviation = all.least[j], 0
		case !(deviation+all.weight[j] <= math.MaxFloat64):
			return Summary{}, fmt.Errorf("%w: column %q runs from %g to %g, and its weighted variance overflows",
				split.ErrData, t.Layout.Column(j), all.least[j], all.greatest[j])
		}
		all.squares[j] = deviation
	}
	return Summary{Mean: all.mean, Least: all.least, Greatest: all.greatest, Deviation: all.squares}, nil
}

func (t Table) checkEmpty(column int) error {
	if t.AllowEmpty {
		return nil
	}
	return fmt.Errorf("%w: column %q is NaN in all %d training rows; put scale.Impute first", split.ErrData, t.Layout.Column(column), t.Len)
}
