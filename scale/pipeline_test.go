package scale_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/splittest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// counting has the feature and the target i in row i.
func counting(n int) split.Table {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(i)
	}
	return fixture.Table(column(values...), values)
}

func TestEachRollingFoldRefitsTheScaler(t *testing.T) {
	for _, last := range []float64{500, -7} {
		table := fixture.Table(column(1, 3, 10, 20, last), make([]float64, 5))
		for i, at := range table.At { // known within the day, so that nothing is purged
			table.Until[i] = at.Add(1)
		}
		var means []float64
		for _, fold := range fixture.Must(split.WalkForward{Folds: 3, Rolling: 2}.Split(fixture.Must(split.New(table)))) {
			means = append(means, fixture.Must(scale.Standard{}.Fit(t.Context(), fold.Train)).Centre(0))
		}
		assert.Equal(t, []float64{2, 6.5, 15}, means)
	}
}

func TestALaterFoldsScalerIsALeak(t *testing.T) {
	folds := fixture.Must(split.WalkForward{Folds: 3}.Split(fixture.Must(split.New(counting(200)))))
	for name, scaler := range scalers {
		if name != "whiten" { // which wants three columns
			_, err := folds[0].Test.Apply(fixture.Must(scaler(t.Context(), folds[2].Train)))
			assert.ErrorIs(t, err, split.ErrLeak, name)
		}
	}
}

func TestAModelRefusesRowsFromAnotherFitOfItsScaler(t *testing.T) {
	train := fixture.Train(counting(50))
	one, other := fixture.Must(scale.Robust{}.Fit(t.Context(), train)), fixture.Must(scale.Robust{Tail: 0.1}.Fit(t.Context(), train))
	model := fixture.Must(baseline.Ridge{}.Fit(t.Context(), fixture.Must(train.Apply(one))))
	assert.ErrorIs(t, model.Predict(t.Context(), new(split.Prediction), fixture.Must(train.Apply(other))), split.ErrMismatch)
}

// stopsEarly takes the last quarter as its Valid.
type stopsEarly struct{}

func (stopsEarly) ValidShare(split.Task) float64 { return 0.25 }

func (s stopsEarly) Fit(ctx context.Context, train split.Train) (*baseline.Rule, error) {
	rest, _, err := train.Validation(s.ValidShare(train.Task()))
	if err != nil {
		return nil, err
	}
	return baseline.Mean{}.Fit(ctx, rest)
}

func TestTheValidIsReservedBeforeAnyStepIsFitted(t *testing.T) {
	learner := scale.Then(scale.MinMax{}, split.Any(scale.Target(scale.MinMax{}, scale.Then(scale.Standard{}, stopsEarly{}))))
	pipeline, err := learner.Fit(t.Context(), fixture.Train(counting(100)))
	require.NoError(t, err)
	outer, _ := split.Find[*scale.Affine](pipeline)
	targets, _ := split.Find[*scale.Rescaled](pipeline)
	spread, _ := targets.Rescale(0)
	// Rows 75 to 99 are the Valid, and row 74's label touches it.
	assert.Equal(t, []float64{73, 73}, []float64{outer.Spread(0), spread})
}

func TestTargetScalingIsUndoneAndCoversKnownLabels(t *testing.T) {
	table := counting(60)
	table.Targets = append(table.Targets, slices.Repeat([]float64{5}, 60))
	fold := fixture.Must(split.Holdout{}.Split(fixture.Must(split.New(table))))[0]
	for _, learner := range []split.Learner[split.Model]{split.Any(baseline.Drift{}), split.Any(baseline.Last{}), split.Any(baseline.Ridge{Penalty: 3})} {
		want := fixture.Predict(fixture.Must(learner.Fit(t.Context(), fold.Train)), fold.Test)
		for _, scaler := range []scale.AffineScaler{scale.Standard{}, scale.MinMax{}, scale.Robust{}} {
			var model split.Rescaler = fixture.Reload(fixture.Must(scale.Target(scaler, learner).Fit(t.Context(), fold.Train)))
			assert.InDeltaSlice(t, want, fixture.Predict(model, fold.Test), 1e-10)
		}
	}
	_, err := scale.Target(scale.Standard{}, baseline.Majority{}).Fit(t.Context(), fixture.Train(splittest.Sample(0, 1)))
	assert.ErrorIs(t, err, split.ErrSetting)
}

func TestPipelinesPassTheKit(t *testing.T) {
	assert.NoError(t, splittest.Learner(t.Context(), scale.Then(scale.PCA{}, baseline.SVM{}), splittest.Sample(-1, 0, 1)))
	assert.NoError(t, splittest.Learner(t.Context(), scale.Target(scale.Robust{}, scale.Then(scale.MinMax{}, baseline.Ridge{})), splittest.Sample()))
}

func TestAPipelineReservesNothingForATaskThatNeedsNoValid(t *testing.T) {
	learner := scale.Then(scale.Standard{}, scale.Target(scale.Standard{}, baseline.SVM{}))
	assert.Zero(t, split.ValidShare(learner, split.Task{}))
	assert.Equal(t, 0.2, split.ValidShare(learner, split.Task{Classes: []float64{0, 1}}))
}

func TestFindLooksInsideChains(t *testing.T) {
	steps := scale.Chain(scale.Impute{}, scale.Chain(scale.MinMax{}, scale.Standard{}))
	model := fixture.Must(scale.Then(steps, baseline.Mean{}).Fit(t.Context(), fixture.Train(counting(11))))
	first, found := split.Find[*scale.Affine](model)
	require.True(t, found)
	assert.Equal(t, 10.0, first.Spread(0))
	_, found = split.Find[*scale.Projection](model)
	assert.False(t, found)
}

func TestNaiveForecastsNoChangeBehindATargetScaler(t *testing.T) {
	for seed := range uint64(20) {
		rows := fixture.Normal(seed, 30, 1)
		table := fixture.Table(rows, slices.Concat(rows...))
		table.Market = &split.Market{Return: make([]float64, 30)}
		train := fixture.Train(table)
		for _, scaler := range []scale.AffineScaler{scale.Standard{}, scale.MinMax{}, scale.Robust{}} {
			model := fixture.Reload(fixture.Must(scale.Target(scaler, baseline.Naive{}).Fit(t.Context(), train)))
			require.Equal(t, make([]float64, 30), fixture.Predict(model, train))
		}
	}
}

func TestImputeHidesAColumnThatBeginsAfterTraining(t *testing.T) {
	nan := math.NaN()
	for _, impute := range []scale.Impute{{}, {Mean: true}} {
		fill := fixture.Reload(fixture.Must(impute.Fit(t.Context(), trainOf([][]float64{{1, nan}, {nan, nan}, {5, nan}}, nil))))
		assert.Equal(t, []float64{3, 0, 7, 0}, mapped(fill, []float64{nan, nan}, []float64{7, 1e9}))
		grad := make([]float64, 2)
		fill.Backward(grad, []float64{7, 1e9}, []float64{2, 2})
		assert.Equal(t, []float64{2, 0}, grad)
	}
}
