package tabular

import (
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/order"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// Quantiles returns, for each share, that quantile of each column's values that are
// not NaN. Every row counts once, whatever its weight. Inf is an error.
func (t Table) Quantiles(ctx context.Context, shares ...float64) ([][]float64, error) {
	const mostValues = 1 << 23 // copied at once; a larger table is read in several passes
	quantiles := make([][]float64, len(shares))
	for k := range quantiles {
		quantiles[k] = make([]float64, t.Width)
	}
	group := min(t.Width, max(mostValues/t.Len, min(parallel.Workers(t.Workers), 8)))
	columns := linear.Padded(group, t.Len)
	for first := 0; first < t.Width; first += group {
		refuse := Nothing
		if first == 0 { // one pass checks every column
			refuse = Infinite
		}
		count := min(group, t.Width-first)
		err := t.Scan(ctx, t.Shards(), refuse, func(_, from int, block linear.Matrix) {
			linear.Transpose(columns.Part(0, from, count, block.Rows), block.Part(0, first, block.Rows, count))
		})
		if err != nil {
			return nil, err
		}
		err = parallel.For(ctx, t.Workers, count, func(_, j int) error {
			column := columns.Row(j)
			if !num.AllFinite(column) {
				column = slices.DeleteFunc(column, math.IsNaN)
			}
			if len(column) == 0 {
				for k := range quantiles {
					quantiles[k][first+j] = math.NaN()
				}
				return t.checkEmpty(first + j)
			}
			for k, q := range order.Quantiles(column, shares...) {
				quantiles[k][first+j] = q
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return quantiles, nil
}
