package tabular_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

func TestPassesAgreeWithGonumOnTheRowsOfPositiveWeight(t *testing.T) {
	x := fixture.Normal(1, 3*tabular.MaxBlock, 2)
	var weights, kept, first, second []float64
	for i, row := range x {
		weights = append(weights, float64(i%3))
		if i%3 == 0 {
			row[0] = math.Inf(1)
			continue
		}
		kept = append(kept, weights[i])
		first = append(first, row[0])
		second = append(second, row[1])
	}
	table := tabular.Of(fixture.Rows(x), weights)

	summary, err := table.Summarise(t.Context(), tabular.NotFinite)
	require.NoError(t, err)
	mean, deviation := stat.PopMeanStdDev(first, kept)
	assert.InDeltaSlice(t, []float64{mean, deviation, slices.Min(first)}, []float64{summary.Mean[0], summary.Deviation[0], summary.Least[0]}, 1e-13)

	gram := fixture.Must(table.Gram(t.Context(), summary.Mean, []float64{1, 1}, linear.Matrix{}))
	assert.InDelta(t, stat.Covariance(first, second, kept)*(table.TotalWeight()-1), gram.Row(0)[1], 1e-10)

	slices.Sort(second)
	middle := len(second) / 2
	assert.InDelta(t, (second[middle-1]+second[middle])/2, fixture.Must(table.Quantiles(t.Context(), 0.5))[0][1], 1e-15)

	_, err = tabular.Of(fixture.Rows(x), nil).Summarise(t.Context(), tabular.Infinite)
	assert.ErrorIs(t, err, split.ErrData)
}
