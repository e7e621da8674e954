package lstm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// trainerOf returns a trainer whose steps, at a rate of 0, only find the gradient.
func trainerOf(t *testing.T, network Network, rows, columns int) (*fit, *trainer, []int) {
	network.Patience, network.Batch = Off, rows
	f := fixture.Must(network.prepare(t.Context(), fixture.Train(lagged(1, rows+network.Window-1, columns, 0))))
	source := rand.NewPCG(1, 2)
	trainer := newTrainer(t.Context(), f.shape, f.initial(source), &f.objective, f.Network, 1)
	t.Cleanup(trainer.team.Close)
	return f, trainer, rand.New(source).Perm(rows)
}

func TestWeightGradientsEqualFiniteDifferences(t *testing.T) {
	for _, c := range []struct {
		network       Network
		rows, columns int
	}{
		{Network{Window: 1, Layers: []int{3, 2}}, 1, 1},
		{Network{Window: 50, Layers: []int{5}}, 2, 2},
		{Network{Window: 9, Layers: []int{4, 3, 5}, Dropout: 0.3}, 25, 2},
		{Network{Window: 3, Layers: []int{70, 18}, Dense: []int{70, 3}, Dropout: 0.1}, 3, 67},
		{Network{Window: 2, Layers: []int{2}}, 1700, 1}, // shards of several passes
	} {
		f, trainer, batch := trainerOf(t, c.network, c.rows, c.columns)
		loss := func() float64 { return fixture.Must(trainer.step(f.train, batch, 0, 9)) / float64(c.rows) }
		loss()
		loss() // the first step's gradient must leave no trace
		gradient, start := slices.Clone(trainer.gradients[0]), slices.Clone(trainer.weights)

		// Along the gradient's signs in each part of each layer, so that no error hides.
		type part struct {
			layer          int
			bias, feedback bool
		}
		partOf := func(r run) part { return part{r.layer, r.row == 0, r.row > f.shape.layers[r.layer].inputs} }
		slopes := map[part]float64{}
		for r := range f.shape.runs(gradient) {
			for _, g := range r.values {
				slopes[partOf(r)] += math.Abs(float64(g))
			}
		}
		for key, want := range slopes {
			h := min(1e-3, 2e-5/want)
			moved := func(by float64) float64 {
				copy(trainer.weights, start)
				signs := f.shape.plain(gradient)
				for r := range f.shape.runs(trainer.weights) {
					for k := range r.values {
						if partOf(r) == key {
							r.values[k] += float32(by * math.Copysign(1, float64(signs[k])))
						}
					}
					signs = signs[len(r.values):]
				}
				return loss()
			}
			assert.InDelta(t, want, (moved(h)-moved(-h))/(2*h), 0.02*want+2e-5, "%+v of %+v", key, c.network)
		}
	}
}

func TestInputGradientsEqualFiniteDifferences(t *testing.T) {
	const window, width, rows, h = 4, 2, 7, 0.01
	regression := lagged(1, 100, width, 1)
	regression.Targets = append(regression.Targets, lagged(1, 100, width, 2).Targets[0])
	for i := range regression.Targets[1] {
		regression.Targets[1][i] *= 0.5
	}
	network := Network{Window: window, Layers: []int{6, 5}, Members: 2, Epochs: 5, Rate: 0.03, Dropout: 0.1}
	for outputs, train := range map[int]split.Train{2: fixture.Train(regression), 3: fixture.Train(classified(regression))} {
		model := fitted(t, network, train)
		gradients := gradientsOf(t, model, windowsOf(train, window, 0, rows), 1)
		require.Greater(t, slices.Max(gradients), 0.02)
		values := make([]float64, window*width)
		for i := range rows {
			frame, start := windowsOf(train, window, i, i+1), (window-train.Window(values, i, window))*width
			assert.Equal(t, make([]float64, start), gradients[i*len(values):][:start])
			for k := start; k < len(values); k++ {
				at := func(by float64) float64 {
					moved := slices.Clone(values)
					moved[k] += by
					frame.Set(0, moved[start:])
					return fixture.Predict(model, frame)[1]
				}
				assert.InDelta(t, (at(h)-at(-h))/(2*h), gradients[i*len(values)+k], 5e-5, "%d outputs", outputs)
			}
		}
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	f, trainer, batch := trainerOf(t, Network{Window: 4, Layers: []int{8, 8}, Dropout: 0.1, Clip: 1}, 32, 2)
	assert.Zero(t, testing.AllocsPerRun(5, func() { fixture.Must(trainer.step(f.train, batch, 0.01, 1)) }))
}
