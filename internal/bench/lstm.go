package main

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/split"
)

const panelWindow = 36

// panelNetwork trains for one epoch.
var panelNetwork = lstm.Network{
	Window: panelWindow, Layers: []int{64, 64}, Dense: []int{64}, Batch: 256, Epochs: 1, Patience: lstm.Off,
}

// returns reads the standardised daily returns.
func (in inputs) returns() []float64 { return slices.Concat(in.read("returns")...) }

// panelTrain has so many windows of returns, in the one column x0. Its targets are
// the scaled sums of the next 12, 36 and 60.
func (in inputs) panelTrain(windows int) split.Train {
	returns, rows := in.returns(), windows+panelWindow-1
	var targets [][]float64
	for _, horizon := range []int{12, 36, 60} {
		target := make([]float64, rows)
		for i := range target {
			target[i] = floats.Sum(returns[i+1:i+1+horizon]) / math.Sqrt(float64(horizon))
		}
		targets = append(targets, target)
	}
	table := fixture.Table(slices.Collect(slices.Chunk(returns[:rows], 1)), targets...)
	for i := range table.Until {
		table.Until[i] = fixture.Day(i + 60)
	}
	return fixture.Train(table).WithSeed(1)
}

// panelModel is the panel network after one step, for workloads that only use it.
func (in inputs) panelModel() *lstm.Model {
	return fixture.Must(panelNetwork.Fit(context.Background(), in.panelTrain(256)))
}

func oneEpoch(network lstm.Network, train split.Train) job {
	return job{run: func() { fixture.Must(network.Fit(context.Background(), train)) }}
}

func init() {
	workloads["lstm-wide"] = func(in inputs) job {
		network := lstm.Network{Window: 30, Layers: []int{128, 64}, Batch: 32, Epochs: 1, Patience: lstm.Off}
		return oneEpoch(network, in.cut("small", 800+29).train)
	}
	workloads["lstm-panel"] = func(in inputs) job { return oneEpoch(panelNetwork, in.panelTrain(8192)) }
	workloads["lstm-one"] = func(in inputs) job {
		model, returns := in.panelModel(), in.returns()
		frame := split.NewFrame(split.Inspect(model).Inputs, 1, panelWindow)
		return job{run: func() {
			var prediction split.Prediction
			for i := range 1000 {
				frame.Set(0, returns[i:i+panelWindow])
				check(model.Predict(context.Background(), &prediction, frame))
			}
		}}
	}
}
