package sample_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nopeek-go/nopeek/internal/sample"
)

func TestRowsOfWeightZeroAreLeftOut(t *testing.T) {
	rows := sample.Positive(6, []float64{0, 2, 3, 0, 0.5, 0})
	assert.Equal(t, 3, rows.Len)
	assert.Equal(t, []float64{2, 3, 0.5}, rows.Weights)
	assert.Equal(t, []int{1, 2, 4}, []int{rows.Source(0), rows.Source(1), rows.Source(2)})
	assert.Equal(t, []int{2, 1, 1}, []int{rows.Run(0, 3), rows.Run(0, 1), rows.Run(2, 3)})
	assert.Equal(t, []float64{2, 3, 4, 5, 8, 9}, rows.Keep([]float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, 2))
	assert.Zero(t, sample.Positive(2, []float64{0, 0}).Len)
}

func TestWithoutWeightsEveryRowCountsOnce(t *testing.T) {
	rows := sample.Positive(3, nil)
	assert.Equal(t, []int{3, 2, 2}, []int{rows.Len, rows.Source(2), rows.Run(1, 3)})
	assert.Equal(t, []float64{1, 1}, []float64{rows.Weight(2), rows.Unit})
	assert.Equal(t, []float64{1, 1, 1}, sample.OrOnes(rows.Weights, 3))
}

func TestRescaleKeepsRatios(t *testing.T) {
	for _, unit := range []float64{math.SmallestNonzeroFloat64, 0x1p-200, 0x1p200, 0x1p1021} {
		weights := []float64{unit, 0, 5 * unit}
		assert.Equal(t, 4*unit, sample.Rescale(weights))
		assert.Equal(t, []float64{0.25, 0, 1.25}, weights)
	}
	ordinary, apart := []float64{1e-20, 3e20}, []float64{0x1p-1000, 0x1p1000}
	assert.Equal(t, 1.0, sample.Rescale(ordinary))
	assert.Equal(t, []float64{1e-20, 3e20}, ordinary)
	sample.Rescale(apart)
	assert.Equal(t, []float64{0x1p-600, 1}, apart)
}
