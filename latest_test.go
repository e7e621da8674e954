package nopeek_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func timed(name string, firstDay int, values []float64) features.Timed {
	series := features.Timed{Name: name, Columns: map[string][]float64{"y": values}}
	for i := range values {
		series.Times = append(series.Times, fixture.Day(firstDay+i))
	}
	return series
}

func timedDataset(t *testing.T, horizons []int, series ...features.Timed) *split.Dataset {
	set := features.Set{features.Column("y")}
	data, _, err := features.Inputs{}.TimedDataset(t.Context(), set, features.Target{Column: "y", Horizons: horizons}, series...)
	require.NoError(t, err)
	return data
}

func TestNaiveHasTheLatestValueAtEveryHorizon(t *testing.T) {
	y := make([]float64, 40)
	for i := range y {
		y[i] = float64(i)
	}
	lastForecast := func(horizons ...int) []float64 {
		data := timedDataset(t, horizons, timed("", 0, y))
		forecasts := fixture.Predict(fixture.Must(baseline.Naive{}.Fit(t.Context(), data.TrainAll())), data.Unlabelled())
		return forecasts[len(forecasts)-len(horizons):]
	}
	assert.Equal(t, slices.Repeat([]float64{39}, 4), lastForecast(1, 2, 3, 28))
	assert.Equal(t, []float64{39, 39}, lastForecast(7, 2))
	y[39] = math.NaN()
	assert.Equal(t, []float64{38, 38}, lastForecast(1, 5))
}
