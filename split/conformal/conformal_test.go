package conformal_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/conformal"
	"github.com/nopeek-go/nopeek/split/splittest"
)

func TestTheRadiusIsAnOrderStatistic(t *testing.T) {
	// The mean of the first rows is 0, and the last nine miss it by 1 to 9.
	table := fixture.Table(fixture.Normal(1, 18, 1), slices.Concat(make([]float64, 9), []float64{-9, 1, 8, -2, 7, 3, -6, 4, 5}))
	learner := conformal.Learner{Inner: split.Any(baseline.Mean{}), Holdout: 0.5}
	model := fixture.Reload(fixture.Must(learner.Fit(t.Context(), fixture.Train(table))))
	for coverage, radius := range map[float64]float64{0.05: 1, 0.7: 7, 0.71: 8, 0.9: 9} {
		assert.Equal(t, radius, fixture.Must(model.Radius(0, coverage)), coverage)
	}
	_, err := model.Radius(0, 0.95)
	assert.ErrorContains(t, err, "needs 19 calibration rows, and there are 9")

	table.Weights = slices.Repeat([]float64{2}, 18)
	table.Weights[9] = 0
	assert.Equal(t, 8.0, fixture.Must(fixture.Must(learner.Fit(t.Context(), fixture.Train(table))).Radius(0, 0.88)))
}

func TestIntervalsCoverAsOftenAsPromised(t *testing.T) {
	const runs = 150
	covered := 0.0
	for seed := range uint64(runs) {
		table := fixture.Table(fixture.Normal(seed, 200, 3), fixture.Normal(seed+1000, 1, 200)[0])
		fold := fixture.Must(split.Holdout{}.Split(fixture.Must(split.New(table))))[0]
		model := fixture.Must(conformal.Around(baseline.Ridge{}).Fit(t.Context(), fold.Train))
		outcome := fixture.Must(fold.Test.Evaluate(t.Context(), model))
		lower, upper, err := model.Intervals(outcome.Predicted(0), 0, 0.8)
		assert.NoError(t, err)
		covered += metrics.Coverage(outcome.Actual(0), lower, upper) / runs
	}
	assert.InDelta(t, 0.8, covered, 0.02)
}

func TestNothingMayHaveSeenTheCalibrationRows(t *testing.T) {
	_, err := scale.Then(scale.Standard{}, conformal.Around(baseline.Ridge{})).Fit(t.Context(), fixture.Train(splittest.Sample()))
	assert.ErrorIs(t, err, split.ErrLeak)
	_, err = conformal.Around(baseline.Majority{}).Fit(t.Context(), fixture.Train(splittest.Sample(0, 1)))
	assert.ErrorIs(t, err, split.ErrSetting)
}

func Example() {
	data, err := split.New(splittest.Sample()) // its noise has a standard deviation of 1
	if err != nil {
		log.Fatal(err)
	}
	model, err := conformal.Around(baseline.Ridge{}).Fit(context.Background(), data.TrainAll())
	if err != nil {
		log.Fatal(err)
	}
	radius, err := model.Radius(0, 0.95)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("95%% of outcomes lie within %.0f of the forecast\n", radius)
	// Output: 95% of outcomes lie within 2 of the forecast
}
