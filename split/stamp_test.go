package split_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func TestAStampHoldsSpansAndNotTheirHull(t *testing.T) {
	folds := fixture.Must(split.KFold{Folds: 3, Embargo: 2}.Split(dataset(counting(30, 1))))
	steps := split.Inspect(meanOf(folds[1].Train)).Steps
	require.Len(t, steps, 1)
	assert.Equal(t, []split.Span{days(0, 9), days(23, 30)}, steps[0].Fitted)

	_, err := folds[0].Test.Evaluate(t.Context(), meanOf(folds[1].Train))
	assert.ErrorContains(t, err, "mean was fitted on 2000-01-01 to 2000-01-10, and must not have seen the Test, 2000-01-01 to")
	unembargoed := fixture.Must(split.KFold{Folds: 3}.Split(dataset(counting(30, 1))))
	_, err = folds[1].Test.Evaluate(t.Context(), meanOf(unembargoed[1].Train))
	assert.ErrorIs(t, err, split.ErrLeak, "the embargo is forbidden too")
}

func TestConsultedRowsPassAValidButNotATest(t *testing.T) {
	data := dataset(counting(100, 1))
	rest, valid, err := data.TrainAll().Validation(0.2)
	require.NoError(t, err)
	stopped := meanOf(rest)
	_, err = valid.Evaluate(t.Context(), stopped)
	require.NoError(t, err)
	_, err = valid.Calibrate(t.Context(), stopped)
	assert.ErrorContains(t, err, "mean consulted")
	_, err = valid.Evaluate(t.Context(), meanOf(data.TrainAll()))
	assert.ErrorIs(t, err, split.ErrLeak)

	test := fixture.Must(split.Holdout{}.Split(data))[0].Test
	_, err = test.Evaluate(t.Context(), stopped)
	assert.ErrorIs(t, err, split.ErrLeak)
	recut, _, err := rest.Cut(0.1)
	require.NoError(t, err)
	_, err = test.Evaluate(t.Context(), meanOf(recut))
	assert.ErrorIs(t, err, split.ErrLeak, "cutting again does not forget the first block")
}

func TestAReservedBlockFollowsTheTransforms(t *testing.T) {
	train := fixture.Must(dataset(counting(10, 1)).TrainAll().Reserve(0.2))
	train = fixture.Must(train.Apply(shiftOf(train, 10)))
	train = fixture.Must(train.Apply(shiftOf(train, 100)))
	train = fixture.Must(train.MapTargets(func(_ int, y float64) float64 { return -y }))
	_, valid, err := train.Validation(0.5)
	require.NoError(t, err)
	assert.Equal(t, []int{118, 119}, numbers(valid))
	assert.Equal(t, []float64{-108, -109}, valid.Targets())
}

func TestRowsMustBeTransformedAsInTraining(t *testing.T) {
	fold := fixture.Must(split.Holdout{}.Split(dataset(counting(20, 1))))[0]
	scaler := shiftOf(fold.Train, 1)
	model := meanOf(fixture.Must(fold.Train.Apply(scaler)))
	_, err := fixture.Must(fold.Test.Apply(scaler)).Evaluate(t.Context(), model)
	require.NoError(t, err)
	_, err = fold.Test.Evaluate(t.Context(), model)
	assert.ErrorContains(t, err, "rows that went through shift, and these went through no transform")
	_, err = fixture.Must(fold.Test.Apply(shiftOf(fold.Train, 2))).Evaluate(t.Context(), model)
	assert.ErrorContains(t, err, "another fit of shift")
	assert.ErrorContains(t, split.Accepts(scaler, split.NewFrame(split.NewLayout("other"), 1, 1)), `lack ["x0"] and add ["other"]`)

	pipeline := fixture.Must(split.NewPipeline(scaler, model))
	_, err = fold.Test.Evaluate(t.Context(), pipeline)
	require.NoError(t, err)
	found, _ := split.Find[*shift](pipeline)
	assert.Same(t, scaler, found)
	_, err = split.NewPipeline(shiftOf(fold.Train, 2), model)
	assert.ErrorIs(t, err, split.ErrMismatch)
}

func TestZeroValuesAreRefused(t *testing.T) {
	train := dataset(counting(9, 1)).TrainAll()
	_, errTest := split.Test{}.Evaluate(t.Context(), meanOf(train))
	_, errValid := split.Valid{}.Evaluate(t.Context(), meanOf(train))
	_, errApply := train.Apply(&shift{})
	_, errSplit := split.KFold{}.Split(nil)
	_, errPool := split.Pool(split.Outcome{})
	for i, err := range []error{split.Train{}.Check(1), errTest, errValid, errApply, errSplit, errPool, split.Before(split.Join(train.Stamp("a"), split.Stamp{}), day(99))} {
		assert.ErrorIs(t, err, split.ErrSetting, i)
	}
}

type spy struct {
	*constant
	saw *split.Rows
}

func (s spy) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	*s.saw = rows
	return s.constant.Predict(ctx, dst, rows)
}

func TestAModelCannotGetBackToTheLabels(t *testing.T) {
	fold := fixture.Must(split.Holdout{}.Split(dataset(counting(20, 1))))[0]
	var rows split.Rows
	fixture.Must(fold.Test.Evaluate(t.Context(), spy{meanOf(fold.Train), &rows}))
	_, labelled := rows.(interface{ Targets() []float64 })
	_, test := rows.(split.Test)
	assert.False(t, labelled || test)

	_, err := fold.Test.Evaluate(t.Context(), &constant{fold.Train.Stamp("broken"), math.NaN()})
	assert.ErrorContains(t, err, "broken predicted NaN for row 0")
}

func TestInnerFoldsStayInsideTheTrain(t *testing.T) {
	outer := fixture.Must(split.KFold{Folds: 3}.Split(dataset(counting(60, 2))))[1]
	inner, window := outer.Train.Dataset(), make([]float64, 30)
	assert.Zero(t, inner.Unlabelled().Len())
	for _, fold := range fixture.Must(split.KFold{Folds: 4}.Split(inner)) {
		assert.Subset(t, numbers(outer.Train), slices.Concat(numbers(fold.Train), numbers(fold.Test)))
		for i := range fold.Test.Len() {
			fold.Test.Window(window, i, len(window))
			assert.False(t, slices.ContainsFunc(window, func(x float64) bool { return x >= 20 && x < 40 }))
		}
	}
}

func TestBefore(t *testing.T) {
	model := meanOf(dataset(counting(10, 1)).TrainAll())
	assert.NoError(t, split.Before(model, day(10)))
	assert.ErrorIs(t, split.Before(model, day(9)), split.ErrLeak)
}
