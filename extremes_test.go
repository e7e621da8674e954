package nopeek_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/prune"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

const extremeRows = 90

// extremeData has a target, or two classes, that follows the first two of three columns.
func extremeData(classes bool, weight func(row int) float64) *split.Dataset {
	x := fixture.Normal(3, extremeRows, 4)
	var y, weights []float64
	for i, row := range x {
		target := row[0] - row[1] + 0.3*row[3]
		if classes {
			target = math.Copysign(1, target)
		}
		x[i] = row[:3]
		y = append(y, target)
		weights = append(weights, weight(i))
	}
	table := fixture.Table(x, y)
	table.Weights = weights
	if classes {
		table.Classes = []float64{-1, 1}
	}
	return fixture.Must(split.New(table))
}

func unevenWeight(row int) float64 { return float64(1 + row%3) }

type anyLearner = split.Learner[split.Model]

// A subject is a configuration, and the way from a changed copy of it to a learner.
type subject struct {
	settings reflect.Value
	learner  func(settings reflect.Value) anyLearner
	classes  bool
}

func learnerSubject[L split.Learner[M], M split.Model](settings L, classes bool) subject {
	return subject{reflect.ValueOf(settings), func(v reflect.Value) anyLearner { return split.Any(v.Interface().(L)) }, classes}
}

func scalerSubject[S scale.Scaler[T], T split.Transform](settings S) subject {
	return subject{reflect.ValueOf(settings), func(v reflect.Value) anyLearner {
		return split.Any(scale.Then(v.Interface().(S), baseline.Ridge{}))
	}, false}
}

func subjects() []subject {
	all := []subject{
		learnerSubject(baseline.Ridge{}, false), learnerSubject(baseline.Logistic{}, true),
		learnerSubject(baseline.Mean{}, false), learnerSubject(baseline.Majority{}, true), learnerSubject(baseline.Drift{}, false),
		scalerSubject(scale.Standard{}), scalerSubject(scale.MinMax{}), scalerSubject(scale.Robust{}), scalerSubject(scale.Winsor{}),
		scalerSubject(scale.Impute{Mean: true}), scalerSubject(scale.PCA{Whiten: true}),
		scalerSubject(prune.Selector{Seeds: 1, Correlation: 0.9, Learner: split.Any(forest.Tree{})}),
		{reflect.ValueOf(scale.Standard{}), func(reflect.Value) anyLearner { return split.Any(scale.Target(scale.Standard{}, baseline.Ridge{})) }, false},
		{reflect.ValueOf(baseline.Logistic{}), func(v reflect.Value) anyLearner {
			return split.Any(split.Weighted(v.Interface().(baseline.Logistic), split.Train.Balance))
		}, true},
	}
	for _, classes := range []bool{false, true} {
		all = append(all,
			learnerSubject(baseline.Last{}, classes), learnerSubject(baseline.Seasonal{}, classes), learnerSubject(baseline.Rolling{}, classes),
			learnerSubject(baseline.Neighbours{}, classes), learnerSubject(baseline.SVM{Epsilon: 0.5}, classes), learnerSubject(baseline.SVM{Linear: true}, classes),
			learnerSubject(forest.Tree{}, classes), learnerSubject(forest.Random{Trees: 3}, classes), learnerSubject(forest.Extra{Trees: 3}, classes),
			learnerSubject(forest.Boosted{Rounds: 3}, classes), learnerSubject(lstm.Network{Window: 2, Epochs: 1, Layers: []int{2}}, classes))
	}
	return all
}

// forecasts fits a learner. A model that it gives must save, and forecast finite values.
func forecasts(t *testing.T, learner anyLearner, data *split.Dataset, what string) ([]float64, error) {
	t.Helper()
	model, err := learner.Fit(t.Context(), data.TrainAll())
	if err != nil {
		return nil, err
	}
	assert.NoError(t, split.Save(io.Discard, model), what)
	var prediction split.Prediction
	assert.NoError(t, model.Predict(t.Context(), &prediction, data), what)
	assert.True(t, num.AllFinite(prediction.Values()), what)
	return prediction.Values(), nil
}

func assertRefusedOrDone(t *testing.T, err error, what string) {
	t.Helper()
	named := errors.Is(err, split.ErrSetting) || errors.Is(err, split.ErrTooFew) || errors.Is(err, split.ErrData)
	assert.True(t, err == nil || named, "%s: %v", what, err)
}

// withExtremes returns copies of a struct, in each of which one number is extreme.
func withExtremes(settings reflect.Value) (copies []reflect.Value) {
	for i := range settings.NumField() {
		var changed []reflect.Value
		switch field := settings.Field(i); field.Kind() {
		case reflect.Int:
			for _, n := range []int{math.MaxInt, math.MaxInt32, math.MinInt} {
				changed = append(changed, reflect.ValueOf(n).Convert(field.Type()))
			}
		case reflect.Float64:
			for _, x := range []float64{1e308, 1e150, 1e-320, -1e308, math.Inf(1), math.NaN()} {
				changed = append(changed, reflect.ValueOf(x).Convert(field.Type()))
			}
		case reflect.Struct:
			changed = withExtremes(field)
		}
		for _, value := range changed {
			next := reflect.New(settings.Type()).Elem()
			next.Set(settings)
			if next.Field(i).CanSet() {
				next.Field(i).Set(value)
				copies = append(copies, next)
			}
		}
	}
	return copies
}

func TestOnlyTheRatiosOfWeightsMatter(t *testing.T) {
	for _, s := range subjects() {
		what := fmt.Sprintf("%T, classes %v", s.settings.Interface(), s.classes)
		want, err := forecasts(t, s.learner(s.settings), extremeData(s.classes, unevenWeight), what)
		require.NoError(t, err, what)
		for _, unit := range []float64{0x1p-1064, 0x1p-600, 0x1p600, 0x1p1020} {
			data := extremeData(s.classes, func(row int) float64 { return unit * unevenWeight(row) })
			got, err := forecasts(t, s.learner(s.settings), data, what)
			if assert.NoError(t, err, "%s, in units of %g", what, unit) {
				assert.True(t, slices.EqualFunc(want, got, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }), "%s, in units of %g", what, unit)
			}
		}
	}
}

func TestWeightsMayDifferByAnyFactor(t *testing.T) {
	oneOf := func(weight float64) func(int) float64 {
		return func(row int) float64 {
			if row == 30 {
				return weight
			}
			return 1
		}
	}
	for name, weight := range map[string]func(row int) float64{
		"one heavy": oneOf(1e307), "one light": oneOf(1e-320), "one fairly heavy": oneOf(1e25),
		"decaying to 0": func(row int) float64 { return math.Pow(1e-4, float64(extremeRows-row)) },
		"all the range": func(row int) float64 { return math.Ldexp(1, row%3*1000-1000) },
	} {
		for _, s := range subjects() {
			what := fmt.Sprintf("%T, classes %v, %s", s.settings.Interface(), s.classes, name)
			_, err := forecasts(t, s.learner(s.settings), extremeData(s.classes, weight), what)
			if err != nil { // where one row is as good as all, the others have no scale
				assert.Regexp(t, "even out the weights|PCA has no component", err.Error(), what)
				assert.NotContains(t, name, "light", what)
			}
		}
	}
}

func TestRidgeOnWeightsThatDecayToNothing(t *testing.T) {
	const rows = 8300
	x := fixture.Normal(4, rows, 2)
	table := fixture.Table(x, make([]float64, rows))
	for i, row := range x {
		table.Targets[0][i] = 3*row[0] - row[1] + 2
		table.Weights = append(table.Weights, math.Pow(0.9, float64(rows-1-i)))
	}
	folds := fixture.Must(split.WalkForward{}.Split(fixture.Must(split.New(table))))
	for _, fold := range folds { // the heaviest row of the first has a weight of about 1e-317
		model := fixture.Must(baseline.Ridge{}.Fit(t.Context(), fold.Train))
		assert.InDeltaSlice(t, []float64{3, -1}, model.Coefficients(0), 1e-4)
	}
}

func TestPenaltiesAndCostsAreInTheUnitsOfTheWeights(t *testing.T) {
	for _, c := range []struct {
		classes bool
		learner func(unit float64) anyLearner
	}{
		{false, func(unit float64) anyLearner { return split.Any(baseline.Ridge{Penalty: 30 * unit}) }},
		{true, func(unit float64) anyLearner { return split.Any(baseline.Logistic{Penalty: 30 * unit}) }},
		{false, func(unit float64) anyLearner { return split.Any(baseline.SVM{C: 0.1 / unit}) }},
		{true, func(unit float64) anyLearner { return split.Any(baseline.SVM{C: 0.1 / unit, Linear: true}) }},
	} {
		want := fixture.Must(forecasts(t, c.learner(1), extremeData(c.classes, unevenWeight), ""))
		for _, unit := range []float64{0x1p-1000, 0x1p1000} {
			data := extremeData(c.classes, func(row int) float64 { return unit * unevenWeight(row) })
			assert.InDeltaSlice(t, want, fixture.Must(forecasts(t, c.learner(unit), data, "")), 1e-6)
		}
	}
}

func TestExtremeSettingsGiveAnErrorOrASoundModel(t *testing.T) {
	for _, s := range subjects() {
		data := extremeData(s.classes, unevenWeight)
		for _, settings := range withExtremes(s.settings) {
			what := fmt.Sprintf("%T%+[1]v, classes %v", settings.Interface(), s.classes)
			_, err := forecasts(t, s.learner(settings), data, what)
			assertRefusedOrDone(t, err, what)
		}
		want, _ := forecasts(t, s.learner(s.settings), data, "")
		got, err := forecasts(t, s.learner(s.settings), data.WithWorkers(math.MaxInt), "")
		require.NoError(t, err)
		assert.Equal(t, want, got, "%T with every worker", s.settings.Interface())
	}
}

func TestExtremeSplittersGiveAnErrorOrFolds(t *testing.T) {
	data := extremeData(false, unevenWeight)
	for _, splitter := range []split.Splitter{
		split.Holdout{}, split.KFold{}, split.Combinatorial{}, split.WalkForward{}, split.WalkForward{Every: split.Period{Months: 1}},
	} {
		for _, settings := range withExtremes(reflect.ValueOf(splitter)) {
			folds, err := settings.Interface().(split.Splitter).Split(data)
			assertRefusedOrDone(t, err, fmt.Sprintf("%#v", settings))
			assert.Equal(t, err == nil, len(folds) > 0, "%#v", settings)
		}
	}
	for _, period := range []split.Period{{Years: math.MaxInt}, {Months: math.MaxInt/2 + 1}, {Days: math.MaxInt}} {
		for _, walk := range []split.WalkForward{{Every: period}, {RollingPeriod: period}} {
			_, err := walk.Split(data)
			assert.ErrorIs(t, err, split.ErrSetting)
		}
	}
}

func TestAFrameOfImpossibleSizeIsRefused(t *testing.T) {
	data := extremeData(false, unevenWeight)
	for _, learner := range []anyLearner{split.Any(baseline.Ridge{}), split.Any(scale.Then(scale.Standard{}, forest.Tree{}))} {
		model := fixture.Must(learner.Fit(t.Context(), data.TrainAll()))
		for _, size := range [][2]int{{-1, 1}, {math.MaxInt, 1}, {1, math.MaxInt}, {1 << 20, 1 << 20}} {
			frame := split.NewFrame(data.Layout(), size[0], size[1])
			frame.Set(0, []float64{1, 2, 3})
			assert.ErrorIs(t, model.Predict(t.Context(), new(split.Prediction), frame), split.ErrSetting)
		}
		assert.ErrorIs(t, model.Predict(t.Context(), new(split.Prediction), (*split.Frame)(nil)), split.ErrSetting)
	}
}

func TestANilModelIsAnError(t *testing.T) {
	ctx := t.Context()
	fold := fixture.Must(split.Holdout{Valid: 0.2}.Split(extremeData(false, unevenWeight)))[0]
	scaler := fixture.Must(scale.Standard{}.Fit(ctx, fold.Train))
	for _, model := range []split.Model{
		nil, (*forest.Booster)(nil), (*forest.Forest)(nil), (*baseline.Linear)(nil), (*baseline.Rule)(nil),
		(*lstm.Model)(nil), (*split.Pipeline)(nil), (*scale.Rescaled)(nil),
	} {
		for name, err := range map[string]error{
			"Test.Evaluate":  errorOf(fold.Test.Evaluate(ctx, model)),
			"Valid.Evaluate": errorOf(fold.Valid.Evaluate(ctx, model)),
			"NewPipeline":    errorOf(split.NewPipeline(scaler, model)),
			"NewBundle":      errorOf(features.NewBundle(features.Standard(), model)),
			"shap.New":       errorOf(shap.New(model, fold.Train)),
			"shap.Trees":     errorOf(shap.Trees{}.Explainer(model)),
			"shap.Gradients": errorOf(shap.Gradients{}.Explainer(model)),
			"Permutation":    errorOf(shap.Permutation{}.Measure(ctx, model, fold.Valid)),
			"Save":           split.Save(io.Discard, model),
		} {
			assert.Error(t, err, "%s of %T", name, model)
		}
		_, found := split.Find[*scale.Affine](model)
		assert.False(t, found)
	}
	assert.ErrorIs(t, errorOf(fold.Train.Apply((*scale.Affine)(nil))), split.ErrSetting)
}

func errorOf[T any](_ T, err error) error { return err }

func TestExplanationsThatOverflowAreErrors(t *testing.T) {
	train := extremeData(false, unevenWeight).TrainAll()
	model := fixture.Must(baseline.Ridge{}.Fit(t.Context(), train))
	explainer := fixture.Must(shap.New(model, train))
	for _, row := range [][]float64{{1e307, 0, 0}, {0, -1e307, 0}, {5e307, 5e307, 1}} {
		_, err := explainer.Explain(t.Context(), fixture.Rows([][]float64{{0, 0, 0}, row}))
		require.ErrorIs(t, err, split.ErrData)
		assert.ErrorContains(t, err, "row 1")
	}
}
