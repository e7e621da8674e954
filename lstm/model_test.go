package lstm

import (
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/split"
)

func TestARowAloneHasTheBitsOfABatch(t *testing.T) {
	kernel.Each(func(level kernel.Level) {
		random := rand.New(rand.NewPCG(1, 1))
		for trial := range 8 {
			network := Network{Window: 1 + random.IntN(7), Layers: []int{1 + random.IntN(70)}, Epochs: 1, Patience: Off}
			switch trial % 3 {
			case 0:
				network.Layers, network.Dense = append(network.Layers, 1+random.IntN(40)), []int{1 + random.IntN(140)}
			case 1:
				network.Layers[0], network.Window = 5, projectedSteps+2
			}
			width, rows := 1+random.IntN(20), network.Window+random.IntN(30)
			train := fixture.Train(classified(lagged(1, rows, width, 0)))
			model := fitted(t, network, train)
			forecasts, gradients, size := fixture.Predict(model, train), gradientsOf(t, model, train, 2), network.Window*width
			for range 8 {
				from := random.IntN(rows)
				for _, to := range []int{from + 1, min(rows, from+2+random.IntN(9))} {
					frame := windowsOf(train, network.Window, from, to)
					require.Equal(t, forecasts[3*from:3*to], fixture.Predict(model, frame), "%v %+v", level, network)
					require.Equal(t, gradients[size*from:size*to], gradientsOf(t, model, frame, 2), "%v %+v", level, network)
				}
			}
		}
	})
}

func TestAShortWindowStartsFromAZeroState(t *testing.T) {
	train := fixture.Train(lagged(1, 60, 2, 1))
	long := fitted(t, Network{Window: 6, Layers: []int{7, 4}, Rate: 0.05, Epochs: 3}, train)
	short := &Model{Stamp: long.Stamp, shape: fixture.Must(newShape(2, 2, []int{7, 4}, nil, 1)), objective: long.objective, members: long.members}
	got, want := fixture.Predict(long, train), fixture.Predict(short, train)
	assert.Equal(t, want[:2], got[:2])
	assert.NotEqual(t, want[2], got[2])
}

func TestAnEnsembleAveragesDifferentMembers(t *testing.T) {
	train := fixture.Train(lagged(1, 60, 2, 1))
	model := fitted(t, with(small, func(n *Network) { n.Members = 2 }), train)
	require.Equal(t, 2, model.Members())
	first := fixture.Predict(fitted(t, small, train), train)
	second := fixture.Predict(&Model{Stamp: model.Stamp, shape: model.shape, objective: model.objective, members: model.members[1:]}, train)
	assert.NotEqual(t, first, second)
	for i, got := range fixture.Predict(model, train) {
		assert.InDelta(t, (first[i]+second[i])/2, got, 1e-15)
	}
}

func TestGoroutinesShareAModel(t *testing.T) {
	train := fixture.Train(lagged(1, 60, 2, 1))
	model := fitted(t, small, train)
	want, saved := fixture.Predict(model, train), fixture.Bytes(model)
	var group sync.WaitGroup
	for g := range 8 {
		group.Go(func() {
			for to := g + 1; to < 60; to += 5 {
				assert.Equal(t, want[g:to], fixture.Predict(model, windowsOf(train, 3, g, to)))
			}
			assert.Equal(t, saved, fixture.Bytes(model))
		})
	}
	group.Wait()
}

func TestOnePredictionAllocatesNothing(t *testing.T) {
	train := fixture.Train(classified(lagged(1, 60, 2, 1)))
	model, frame := fitted(t, small, train), windowsOf(train, 3, 9, 10)
	var prediction split.Prediction
	// The least of several, since the race detector empties pools at random.
	least := 1.0
	for range 20 {
		least = min(least, testing.AllocsPerRun(1, func() { fixture.Must(0, model.Predict(t.Context(), &prediction, frame)) }))
	}
	assert.Zero(t, least)
}

func TestBadCallsAreRefused(t *testing.T) {
	train := fixture.Train(lagged(1, 60, 2, 1))
	model, other, ctx := fitted(t, small, train), fixture.Rows([][]float64{{1, 2, 3}}), t.Context()
	assert.ErrorIs(t, model.Predict(ctx, new(split.Prediction), other), split.ErrMismatch)
	assert.ErrorIs(t, model.InputGradients(ctx, make([]float64, 9), other, 0), split.ErrMismatch)
	assert.ErrorContains(t, model.InputGradients(ctx, make([]float64, 9), train, 0), "need 360")
	assert.ErrorIs(t, model.InputGradients(ctx, make([]float64, 360), train, 1), split.ErrSetting)
	assert.ErrorIs(t, new(Model).Predict(ctx, new(split.Prediction), train), split.ErrSetting)
	assert.ErrorIs(t, new(Model).InputGradients(ctx, nil, train, 0), split.ErrSetting)
	assert.Empty(t, fixture.Predict(model, windowsOf(train, 3, 0, 0)))
}

func BenchmarkNetwork(b *testing.B) {
	train := fixture.Train(lagged(1, 1000, 20, 1))
	for label, network := range map[string]Network{
		"default": {},
		"odd":     {Layers: []int{50, 21}, Dense: []int{10}, Batch: 37, Dropout: 0.2, Clip: 1},
		"wide":    {Layers: []int{128, 64}},
	} {
		network.Epochs, network.Patience = 1, Off
		model, one := fitted(b, network, train), windowsOf(train, 30, 99, 100)
		var prediction split.Prediction
		for task, run := range map[string]func(){
			"epoch":     func() { fitted(b, network, train) },
			"batch":     func() { fixture.Must(0, model.Predict(b.Context(), &prediction, train)) },
			"one":       func() { fixture.Must(0, model.Predict(b.Context(), &prediction, one)) },
			"gradients": func() { gradientsOf(b, model, train, 0) },
		} {
			b.Run(label+"/"+task, func(b *testing.B) {
				for b.Loop() {
					run()
				}
			})
		}
	}
}
