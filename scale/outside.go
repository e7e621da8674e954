package scale

import (
	"cmp"
	"context"
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// Outside returns, for each column, the share of the values in rows that lie outside
// its range in train. A high share means that a model must extrapolate, as it must
// on price levels. NaN is left out, and a column with nothing else gives NaN.
func Outside(ctx context.Context, train split.Train, rows split.Rows) ([]float64, error) {
	table, err := tableOf(train, 1)
	if err := cmp.Or(err, split.Accepts(train.Stamp("scale.Outside"), rows)); err != nil {
		return nil, err
	}
	summary, err := table.Summarise(ctx, tabular.Infinite)
	if err != nil {
		return nil, err
	}
	later := tabular.Of(rows, nil)
	outside, present := linear.Padded(later.Shards(), later.Width), linear.Padded(later.Shards(), later.Width)
	err = later.Scan(ctx, later.Shards(), tabular.Infinite, func(shard, _ int, block linear.Matrix) {
		outside, present := outside.Row(shard), present.Row(shard)
		for i := range block.Rows {
			for j, x := range block.Row(i) {
				if x < summary.Least[j] || x > summary.Greatest[j] {
					outside[j]++
				}
				if !math.IsNaN(x) {
					present[j]++
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	shares, counts := make([]float64, later.Width), make([]float64, later.Width)
	for shard := range outside.Rows {
		linear.AddScaled(shares, 1, outside.Row(shard))
		linear.AddScaled(counts, 1, present.Row(shard))
	}
	linear.Div(shares, counts)
	return shares, nil
}
