package lstm

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/split"
)

// A reference is one case of testdata/reference.py.
type reference struct {
	Name                            string
	Window, Inputs, Outputs         int
	Layers, Dense                   []int
	Classes                         bool
	Rate, Decay, Clip               float64
	X, Y, RowWeights                []float64
	Start, Gradient, End            []float32
	Forecast, InputGradient, Losses []float64
}

func eachReference(t *testing.T, test func(*testing.T, reference, *Model)) {
	var references []reference
	require.NoError(t, json.Unmarshal(fixture.Must(os.ReadFile("testdata/reference.json")), &references))
	require.Len(t, references, 2)
	kernel.Each(func(level kernel.Level) {
		for _, r := range references {
			t.Run(r.Name+"/"+level.String(), func(t *testing.T) { test(t, r, r.model()) })
		}
	})
}

// model has the reference's first weights.
func (r reference) model() *Model {
	table := fixture.Table(fixture.Normal(1, 1, r.Inputs), slices.Repeat([][]float64{{0}}, r.Outputs)...)
	o := objective{shift: make([]float64, r.Outputs), scale: slices.Repeat([]float64{1}, r.Outputs)}
	if r.Classes {
		table.Targets, table.Classes, o = table.Targets[:1], []float64{0, 1, 2}, objective{classes: true}
	}
	s := fixture.Must(newShape(r.Window, r.Inputs, r.Layers, r.Dense, r.Outputs))
	return &Model{Stamp: fixture.Train(table).Stamp(name), shape: s, objective: o, members: []member{{net: s.netOf(r.Start)}}}
}

func (r reference) samples() (set *samples, batch []int) {
	set = &samples{weights: r.RowWeights, targets: r.Y}
	for window := range slices.Chunk(r.X, r.Window*r.Inputs) {
		var narrow []float32
		for _, x := range window {
			narrow = append(narrow, float32(x))
		}
		set.windows, batch = append(set.windows, narrow), append(batch, len(batch))
	}
	return set, batch
}

func TestForecastsAndInputGradientsEqualPyTorch(t *testing.T) {
	eachReference(t, func(t *testing.T, r reference, model *Model) {
		frame, size := split.NewFrame(split.Inspect(model).Inputs, len(r.RowWeights), r.Window), r.Window*r.Inputs
		for i := range frame.Len() {
			frame.Set(i, r.X[i*size:][:size])
		}
		assert.InDeltaSlice(t, r.Forecast, fixture.Predict(model, frame), 1e-6)
		gradients := make([]float64, len(r.X))
		require.NoError(t, model.InputGradients(t.Context(), gradients, frame, r.Outputs-1))
		assert.InDeltaSlice(t, r.InputGradient, gradients, 1e-5*slices.Max(r.InputGradient))
	})
}

func TestWeightGradientsAndAdamStepsEqualPyTorch(t *testing.T) {
	eachReference(t, func(t *testing.T, r reference, model *Model) {
		set, batch := r.samples()
		settings := Network{Batch: len(batch), WeightDecay: r.Decay, Clip: r.Clip}
		trainer := newTrainer(t.Context(), model.shape, model.members[0].net, &model.objective, settings, 2)
		defer trainer.team.Close()
		for step, want := range r.Losses {
			assert.InEpsilon(t, want, fixture.Must(trainer.score(set)), 1e-5)
			assert.InEpsilon(t, want, fixture.Must(trainer.step(set, batch, r.Rate, 0))/float64(len(batch)), 1e-5)
			if step == 0 {
				assert.InDeltaSlice(t, r.Gradient, model.shape.plain(trainer.gradients[0]), 1e-6*float64(slices.Max(r.Gradient)))
			}
		}
		// The steps move a weight by up to 0.05.
		assert.InDeltaSlice(t, r.End, model.shape.plain(trainer.weights), 2e-5)
		assert.Equal(t, trainer.weights, model.shape.netOf(model.shape.plain(trainer.weights)).weights, "the padding stays zero")
	})
}
