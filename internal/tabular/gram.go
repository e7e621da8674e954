package tabular

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

// MaxGramWidth is the most columns for which Gram, and decomposing it, is affordable.
const MaxGramWidth = 4096

// Gram returns the weighted sum of z·zᵀ over the rows x, where z is (x - shift) *
// factor followed by the row of extra, which may have no columns.
func (t Table) Gram(ctx context.Context, shift, factor []float64, extra linear.Matrix) (linear.Matrix, error) {
	n := t.Width + extra.Cols
	if t.Width > MaxGramWidth {
		return linear.Matrix{}, fmt.Errorf("%w: the rows have %d columns, and the limit is %d", split.ErrSetting, t.Width, MaxGramWidth)
	}
	// Few enough shards that their sums stay small beside the table.
	sums := make([]linear.Matrix, min(t.Shards(), 2+t.Len/(32*n)*2))
	blocks := make([]linear.Matrix, len(sums))
	err := t.Scan(ctx, len(sums), Nothing, func(shard, from int, x linear.Matrix) {
		if sums[shard].Data == nil {
			sums[shard], blocks[shard] = linear.Padded(n, n), linear.Padded(x.Rows, n)
		}
		z := blocks[shard].Top(x.Rows)
		linear.Affine(z.Part(0, 0, x.Rows, t.Width), x, shift, factor)
		for k := range extra.Cols {
			for i := range x.Rows {
				z.Data[i*z.Stride+t.Width+k] = extra.Data[(from+i)*extra.Stride+k]
			}
		}
		if t.Weights != nil {
			for i, weight := range t.BlockWeights(from, x.Rows) {
				floats.Scale(math.Sqrt(weight), z.Row(i))
			}
		}
		linear.AddGram(sums[shard], z)
	})
	if err != nil {
		return linear.Matrix{}, err
	}
	gram := sums[0]
	for i := range n {
		row := gram.Row(i)[:i+1]
		for _, sum := range sums[1:] {
			if sum.Data != nil {
				linear.AddScaled(row, 1, sum.Row(i))
			}
		}
		if !num.AllFinite(row) {
			return linear.Matrix{}, fmt.Errorf("%w: the weighted products of the columns overflow", split.ErrData)
		}
		for j, value := range row {
			gram.Data[j*gram.Stride+i] = value
		}
	}
	return gram, nil
}
