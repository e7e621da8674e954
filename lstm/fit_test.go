package lstm

import (
	"context"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/splittest"
)

// small is quick to fit.
var small = Network{Window: 3, Layers: []int{8}, Epochs: 2}

func with(network Network, change func(*Network)) Network {
	change(&network)
	return network
}

func r2(model *Model, table split.Table) float64 {
	skip := model.shape.window
	return stat.RSquaredFrom(fixture.Predict(model, fixture.Train(table))[skip:], table.Targets[0][skip:], nil)
}

func TestParameterCounts(t *testing.T) {
	for want, s := range map[int]*shape{
		125_761: fixture.Must(newShape(30, 20, []int{128, 64}, nil, 1)),
		121_665: fixture.Must(newShape(30, 12, []int{128, 64}, nil, 1)),
		120_129: fixture.Must(newShape(30, 9, []int{128, 64}, nil, 1)),
		54_275:  fixture.Must(newShape(36, 1, []int{64, 64}, []int{64}, 3)),
	} {
		assert.Equal(t, want, (&Model{shape: s}).Parameters())
	}
}

func TestLearnsAcrossThirtySteps(t *testing.T) {
	// One row in 31 has a mark in its second column. Only the row 30 steps later
	// has a label, which is the marked row's first column.
	recall := func(seed uint64, labels int) split.Train {
		x, y := fixture.Normal(seed, 31*labels, 2), slices.Repeat([]float64{math.NaN()}, 31*labels)
		for i := range x {
			if x[i][1] = 0; i%31 == 0 {
				x[i][1], y[i+30] = 3, x[i][0]
			}
		}
		return fixture.Train(fixture.Table(x, y))
	}
	network := Network{Window: 31, Layers: []int{16}, Rate: 0.02, Epochs: 20, Patience: Off, Clip: 1}
	model, test := fitted(t, network, recall(1, 400)), recall(2, 100)
	assert.Greater(t, stat.RSquaredFrom(fixture.Predict(model, test), test.Targets(), nil), 0.9)
}

func TestTargetsOfAnySizeTrainAlike(t *testing.T) {
	var scores []float64
	for _, size := range []float64{1, 0.01, 1e-100, 1e100} {
		scaled := func(table split.Table) split.Table {
			floats.AddConst(50, table.Targets[0])
			floats.Scale(size, table.Targets[0])
			return table
		}
		model := fitted(t, Network{Window: 2, Epochs: 25}, fixture.Train(scaled(lagged(1, 500, 2, 1))))
		scores = append(scores, r2(model, scaled(lagged(2, 200, 2, 1))))
	}
	assert.Greater(t, scores[0], 0.9)
	assert.InDelta(t, slices.Min(scores), slices.Max(scores), 1e-3)
}

func TestRawTargetsGiveLossesInTheirOwnUnits(t *testing.T) {
	train := fixture.Train(fixture.Table(fixture.Normal(1, 200, 2), slices.Repeat([]float64{40, 60}, 100)))
	for raw, loss := range map[bool]float64{false: 1, true: 100} {
		model := fitted(t, Network{Window: 1, Epochs: 1, Rate: 1e-9, Patience: Off, Raw: raw}, train)
		assert.InEpsilon(t, loss, model.History(0)[0].Train, 0.02)
		assert.InDelta(t, 50, fixture.Predict(model, train)[0], 1)
	}
}

func TestConstantTargetIsPredictedExactly(t *testing.T) {
	for _, y := range []float64{0, 0.1, -1e300} {
		train := fixture.Train(fixture.Table(fixture.Normal(1, 40, 2), slices.Repeat([]float64{y}, 40)))
		assert.Equal(t, slices.Repeat([]float64{y}, 40), fixture.Predict(fitted(t, small, train), train))
	}
}

func TestLearnsClasses(t *testing.T) {
	network := Network{Window: 3, Layers: []int{12}, Dense: []int{10}, Rate: 0.02, Epochs: 12, Dropout: 0.1}
	model, test := fitted(t, network, fixture.Train(classified(lagged(1, 600, 2, 2)))), classified(lagged(2, 200, 2, 2))
	var prediction split.Prediction
	require.NoError(t, model.Predict(t.Context(), &prediction, fixture.Train(test)))
	hits := 0
	for i, label := range test.Targets[0] {
		assert.InDelta(t, 1, floats.Sum(prediction.Row(i)), 1e-12)
		if prediction.Value(i, 0) == label {
			hits++
		}
	}
	assert.Greater(t, hits, 180)
}

func TestStartsFromTheWeightedBaseRate(t *testing.T) {
	table := fixture.Table(fixture.Normal(1, 402, 2), slices.Repeat([]float64{0, 1}, 201))
	table.Classes, table.Weights = []float64{0, 1, 2}, slices.Repeat([]float64{1, 4}, 201)
	train := fixture.Train(table)
	model := fitted(t, Network{Window: 3, Epochs: 1, Rate: 1e-9, Patience: Off}, train)
	assert.InDeltaSlice(t, []float64{0.2, 0.8, 0}, fixture.Predict(model, train)[30:33], 0.02)
}

func TestWeightsSteerTheFit(t *testing.T) {
	// Even rows say y = x and odd rows y = -x, so weights of 3 and 1 give y = x/2.
	table := fixture.Table(slices.Repeat([][]float64{{1}, {1}, {-1}, {-1}}, 150), slices.Repeat([]float64{1, -1, -1, 1}, 150))
	table.Weights = slices.Repeat([]float64{3e200, 1e200}, 300)
	network := Network{Window: 1, Layers: []int{4}, Rate: 0.02, Epochs: 15, Patience: Off}
	got := fixture.Predict(fitted(t, network, fixture.Train(table)), fixture.Rows([][]float64{{-1}, {1}}))
	assert.InDeltaSlice(t, []float64{-0.5, 0.5}, got, 0.08)
}

func TestLabelsOfZeroWeightHaveNoEffect(t *testing.T) {
	table := lagged(1, 80, 2, 1)
	table.Weights = slices.Repeat([]float64{1, 0}, 40)
	want := fixture.Bytes(fitted(t, small, fixture.Train(table)))
	table.Targets[0][11], table.Targets[0][79] = 1e9, 1e9
	assert.Equal(t, want, fixture.Bytes(fitted(t, small, fixture.Train(table))))
}

func TestSameBitsAtAnyWorkerCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	train := fixture.Train(lagged(1, 200, 3, 1)).WithSeed(7)
	for _, members := range []int{1, 3} {
		network := Network{Window: 4, Layers: []int{20, 5}, Dense: []int{3}, Batch: 70, Epochs: 2, Dropout: 0.2, Clip: 0.1, Members: members}
		want := fixture.Bytes(fitted(t, network, train.WithWorkers(1)))
		for _, workers := range []int{0, 2, 8} {
			assert.Equal(t, want, fixture.Bytes(fitted(t, network, train.WithWorkers(workers))))
		}
		assert.NotEqual(t, want, fixture.Bytes(fitted(t, network, train.WithSeed(8))))
	}
}

func TestEveryWindowEndsOnItsOwnLabel(t *testing.T) {
	table := fixture.Table([][]float64{{10}, {20}, {30}, {40}, {50}}, []float64{20, 30, 40, 50, math.NaN()})
	f := fixture.Must(Network{Window: 3, Patience: Off}.prepare(t.Context(), fixture.Train(table)))
	assert.Equal(t, [][]float32{{10, 20, 30}, {20, 30, 40}}, f.train.windows)
	for i, want := range []float64{40, 50} {
		assert.InDelta(t, want, f.objective.shift[0]+f.objective.scale[0]*f.train.targets[i], 1e-12)
	}
}

func TestPanelWindowsStayInTheirAssetAndShareMemory(t *testing.T) {
	const window = 10
	table := lagged(1, 900, 2, 0)
	for i := range table.At {
		table.Assets = append(table.Assets, string(rune('A'+i%3)))
		table.At[i], table.Until[i] = fixture.Day(i/3), fixture.Day(i/3+1)
		if i%7 == 0 {
			table.Targets[0][i] = math.NaN()
		}
	}
	rows := fixture.Must(fixture.Train(table).Windows(window))
	f := fixture.Must(Network{Window: window, Patience: Off}.prepare(t.Context(), fixture.Train(table)))
	require.Len(t, f.train.windows, rows.Len())
	places, want := map[*float32]bool{}, make([]float64, 2*window)
	for i, got := range f.train.windows {
		rows.Window(want, i, window)
		require.InDeltaSlice(t, want, got, 1e-6)
		for k := range got {
			places[&got[k]] = true
		}
	}
	assert.Less(t, len(places), 2*900*11/10)
}

func TestValidationRowsDoNotShapeTheWeights(t *testing.T) {
	network, x, y := with(small, func(n *Network) { n.Epochs = 1 }), fixture.Normal(1, 100, 2), lagged(2, 100, 1, 0).Targets[0]
	table := fixture.Table(x, y)
	for i := range table.Until {
		table.Until[i] = fixture.Day(i + 5)
	}
	before := fitted(t, network, fixture.Train(table))
	for i := 75; i < 100; i++ { // the purged rows, then the block
		x[i][0], y[i] = 1e6, 1e6
	}
	after := fitted(t, network, fixture.Train(table))
	assert.Equal(t, before.members[0].weights, after.members[0].weights)
	assert.Equal(t, before.objective, after.objective)
	assert.NotEqual(t, before.History(0)[0].Valid, after.History(0)[0].Valid)
	assert.True(t, split.Inspect(after).Steps[0].Consulted[0].From.Equal(fixture.Day(80)))
}

func TestBestWeightsAreKeptHoweverTrainingEnds(t *testing.T) {
	table := lagged(1, 120, 6, 0)
	table.Targets = lagged(2, 120, 1, 0).Targets // nothing to learn, so it overfits
	train := fixture.Train(table)
	for _, patience := range []int{4, 100} {
		network := Network{Window: 3, Rate: 0.02, Epochs: 20, Patience: patience, Plateau: 3}
		model := fitted(t, network, train)
		history := model.History(0)
		best := slices.IndexFunc(history, func(e Epoch) bool { return e.Kept })
		assert.Len(t, history, min(20, best+1+patience))
		assert.Greater(t, history[len(history)-1].Valid, history[best].Valid*1.05)
		assert.Equal(t, history[best].Rate/2, history[best+4].Rate)
		for _, epoch := range history {
			assert.GreaterOrEqual(t, epoch.Valid, history[best].Valid)
		}

		_, valid, err := train.Validation(0.2)
		require.NoError(t, err)
		miss := floats.Distance(fixture.Predict(model, valid), valid.Targets(), 2) / model.objective.scale[0]
		assert.InEpsilon(t, history[best].Valid, miss*miss/float64(valid.Len()), 1e-9)

		network.Epochs = best + 1
		assert.Equal(t, gradientsOf(t, fitted(t, network, train), valid, 0), gradientsOf(t, model, valid, 0))
	}
}

func TestScheduleHalvesOnEachPlateau(t *testing.T) {
	s := schedule{rate: 8, plateau: 2, patience: 5}
	var rates []float64
	for _, loss := range []float64{5, 2, 3, 4, 1, 1, 2, 2, 2, 2} {
		assert.False(t, s.exhausted())
		s.record(loss)
		rates = append(rates, s.rate)
	}
	assert.Equal(t, []float64{8, 8, 8, 4, 4, 4, 2, 2, 1, 1}, rates)
	assert.True(t, s.exhausted())
}

func TestWithoutEarlyStoppingNothingIsHeldOut(t *testing.T) {
	network := with(small, func(n *Network) { n.Patience = Off })
	model := fitted(t, network, fixture.Train(lagged(1, 50, 1, 0)))
	assert.Zero(t, network.ValidShare(split.Task{}))
	assert.Empty(t, split.Inspect(model).Steps[0].Consulted)
	assert.True(t, math.IsNaN(model.History(0)[1].Valid))
	assert.True(t, model.History(0)[1].Kept)
}

func TestDivergenceIsAnError(t *testing.T) {
	for _, table := range []split.Table{lagged(1, 100, 2, 1), classified(lagged(1, 100, 2, 1))} {
		for _, batch := range []int{10, 1000} {
			for _, rate := range []float64{1e6, 1e38} {
				_, err := Network{Window: 3, Rate: rate, Batch: batch, Epochs: 1}.Fit(t.Context(), fixture.Train(table))
				assert.ErrorIs(t, err, ErrDiverged)
			}
		}
	}
}

func TestConforms(t *testing.T) {
	for _, table := range []split.Table{splittest.Sample(), splittest.Sample(-1, 0, 1)} {
		assert.NoError(t, splittest.Learner(t.Context(), small, table))
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	train := fixture.Train(lagged(1, 100, 2, 1))
	for _, c := range []struct {
		network Network
		says    string
	}{
		{Network{Window: -1}, "window of -1"},
		{Network{Window: math.MaxInt}, "65536"},
		{Network{Window: 60_000, Layers: []int{500}}, "activations"},
		{Network{Layers: []int{4, 0}}, "layer 1 has 0"},
		{Network{Layers: []int{math.MaxInt}}, "weights"},
		{Network{Dense: []int{-2}}, "layer 1 has -2"},
		{Network{Dense: make([]int, 64)}, "at most 64"},
		{Network{Members: 2000}, "Members"},
		{Network{Epochs: -1}, "Epochs"},
		{Network{Batch: -1}, "Batch"},
		{Network{Rate: math.NaN()}, "Rate"},
		{Network{Plateau: -2}, "Plateau"},
		{Network{Patience: -2}, "Patience"},
		{Network{Dropout: 1}, "Dropout"},
		{Network{WeightDecay: 1000}, "WeightDecay"},
		{Network{Clip: math.NaN()}, "Clip"},
		{Network{Holdout: 1}, "Holdout"},
	} {
		_, err := c.network.Fit(t.Context(), train)
		assert.ErrorIs(t, err, split.ErrSetting)
		assert.ErrorContains(t, err, c.says)
	}
	_, err := Network{}.Fit(t.Context(), split.Train{})
	assert.ErrorIs(t, err, split.ErrSetting)
}

func TestBadDataIsRefused(t *testing.T) {
	_, err := Network{}.Fit(t.Context(), fixture.Train(lagged(1, 30, 2, 1)))
	assert.ErrorIs(t, err, split.ErrTooFew)

	table := lagged(1, 50, 2, 1)
	table.Weights = slices.Concat(slices.Repeat([]float64{1}, 40), make([]float64, 10))
	_, err = small.Fit(t.Context(), fixture.Train(table))
	assert.ErrorIs(t, err, split.ErrTooFew)

	table.Weights, table.Targets[0][49] = nil, 1e300
	_, err = small.Fit(t.Context(), fixture.Train(table))
	assert.ErrorIs(t, err, split.ErrData)

	model := fitted(t, small, fixture.Train(lagged(1, 50, 2, 1)))
	for _, bad := range []float64{math.NaN(), math.Inf(1), -1e39} {
		x := fixture.Normal(1, 50, 2)
		x[0][1] = bad // seen only through later rows' windows
		train := fixture.Train(fixture.Table(x, table.Targets[0]))
		_, err = small.Fit(t.Context(), train)
		for _, err := range []error{err, model.Predict(t.Context(), new(split.Prediction), train)} {
			assert.ErrorIs(t, err, split.ErrData)
			assert.ErrorContains(t, err, `column "x1"`)
		}
	}
}

func TestProgressAndCancellation(t *testing.T) {
	train := fixture.Train(lagged(1, 100, 2, 1))
	var last split.Progress
	network := with(small, func(n *Network) { n.Members, n.Epochs, n.Patience, n.Rate = 2, 50, 1, 0.1 })
	model := fitted(t, network, train.WithProgress(func(p split.Progress) { last = p }))
	assert.Equal(t, split.Progress{Step: name, Done: 100, Total: 100}, last)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := small.Fit(ctx, train.WithProgress(func(p split.Progress) { last = p; cancel() }))
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, last.Done)
	assert.ErrorIs(t, model.Predict(ctx, new(split.Prediction), train), context.Canceled)
	assert.ErrorIs(t, model.InputGradients(ctx, make([]float64, 6), windowsOf(train, 3, 5, 6), 0), context.Canceled)
}
