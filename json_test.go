package nopeek_test

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/features/prune"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/splittest"
)

func throughJSON[T, V any](t *testing.T, value V) (read T) {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &read))
	return read
}

func TestUndefinedFiguresAreNullInJSON(t *testing.T) {
	nan, list := math.NaN(), []float64{1.5, math.NaN()}
	for _, value := range []any{
		metrics.Test{N: 3, Mean: 2, PGreater: nan}, metrics.Deflated{Sharpe: 1, Hurdle: nan}, metrics.Series{Values: list},
		forest.OutOfBag{Predicted: list, R2: nan}, lstm.Epoch{Train: 2, Valid: nan, Kept: true},
		features.Columns{Names: []string{"a"}, Values: [][]float64{list, nil}}, label.Labels{Targets: list},
		prune.Report{Fit: nan, Ranking: []prune.Rank{{Share: 1}}}, shap.Importance{Fit: nan, Spread: list},
		montecarlo.Estimate{Value: 1, StdErr: nan}, montecarlo.Fan{Prices: [][]float64{list}}, split.Market{Volatility: list},
	} {
		text, err := json.Marshal(value)
		require.NoError(t, err)
		read := reflect.New(reflect.TypeOf(value))
		require.NoError(t, json.Unmarshal(text, read.Interface()))
		assert.Equal(t, fmt.Sprintf("%#v", value), fmt.Sprintf("%#v", read.Elem()))
	}
	assert.Equal(t, `{"sharpe":1,"hurdle":null,"probability":0}`, string(fixture.Must(json.Marshal(metrics.Deflated{Sharpe: 1, Hurdle: math.Inf(1)}))))
}

func TestResultsGiveTheirValuesInJSON(t *testing.T) {
	fold := fixture.Must(split.Holdout{}.Split(fixture.Must(split.New(splittest.Sample(-1, 0, 1)))))[0]
	model := fixture.Must(smallForest.Fit(t.Context(), fold.Train))

	var prediction split.Prediction
	assert.JSONEq(t, `{"task": null, "outputs": []}`, string(fixture.Must(json.Marshal(prediction))))
	require.NoError(t, model.Predict(t.Context(), &prediction, fold.Test))
	assert.Equal(t, prediction.Row(7), throughJSON[struct{ Outputs [][]float64 }](t, prediction).Outputs[7])

	outcome := fixture.Must(fold.Test.Evaluate(t.Context(), model))
	scored := throughJSON[struct{ Actual, Predicted [][]float64 }](t, outcome)
	assert.Equal(t, [][]float64{outcome.Actual(0)}, scored.Actual)
	assert.Equal(t, [][]float64{outcome.Predicted(0)}, scored.Predicted)

	explainer := fixture.Must(shap.Trees{Groups: []shap.Group{{Name: "pair", Columns: []string{"x0", "x1"}}}}.Explainer(model))
	why := fixture.Must(explainer.Explain(t.Context(), fold.Test))
	parts := throughJSON[struct {
		Features []string
		Inputs   [][]*float64
		Base     [][]float64
		Values   [][][]float64
	}](t, why)
	assert.Equal(t, why.Features(), parts.Features)
	assert.Nil(t, parts.Inputs[5][0], "a group has no one input")
	assert.Equal(t, why.Base(5, 2), parts.Base[5][2])
	assert.Equal(t, why.Row(5, 2), parts.Values[5][2])

	assert.Equal(t, fold.Train.Layout().Columns(), throughJSON[struct{ Inputs []string }](t, split.Inspect(model)).Inputs)
	twins := fixture.Must(prune.Correlate(t.Context(), fold.Train))
	assert.Equal(t, twins.Table(), throughJSON[[]prune.Twin](t, twins))
	paths := fixture.Must(montecarlo.Simulation{Paths: 20, Steps: 5}.Run(t.Context(), fixture.Must(bars.Market{Bars: 600}.Series())))
	assert.Equal(t, paths.Return.Values(), throughJSON[struct{ Return []float64 }](t, paths).Return)
}
