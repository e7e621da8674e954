package hist

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/order"
)

func TestBinsHoldAboutEquallyManyRows(t *testing.T) {
	edgesOf := func(values []float64, bins int) []float64 {
		sorted := make([]uint64, len(values))
		require.NoError(t, order.Argsort(t.Context(), sorted, slices.Clone(sorted), values))
		return quantileEdges(values, sorted, bins)
	}
	values := floats.Span(make([]float64, 100), 1, 100)
	require.Equal(t, []float64{25.5, 50.5, 75.5}, edgesOf(values, 4))
	require.Len(t, edgesOf(values, 100), 99)
	require.Equal(t, []float64{0.5, 25.5, 50.5, 75.5}, edgesOf(append(values, make([]float64, 900)...), 5))
	require.Equal(t, []float64{1.5, 2.5}, edgesOf(append(slices.Repeat([]float64{3}, 900), 1, 2), 3))
}

func TestQuantileEqualsGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := 1; n < 200; n++ {
		values, weights := make([]float64, n), make([]float64, n)
		q := random.Float64()
		items := make([]weighted, n)
		for i := range values {
			values[i] = float64(random.IntN(1 + n/2))
			weights[i] = 0.1 + random.ExpFloat64()
			items[i] = weighted{values[i], weights[i]}
		}
		stat.SortWeighted(values, weights)
		require.Equal(t, stat.Quantile(q, stat.Empirical, values, weights), weightedQuantile(items, q))
	}
}
