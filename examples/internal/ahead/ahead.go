// Package ahead holds what the example programs share: the published
// network and the samples that it learns from.
package ahead

import (
	"context"
	"math"
	"time"

	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

const (
	// Window is how many daily returns the network reads.
	Window = 36
	// FewestBars make one sample.
	FewestBars = Window + 1 + longest
	longest    = 60
)

// Horizons are how many days ahead it forecasts the return.
var Horizons = [3]int{12, 36, longest}

// Dataset has a labelled row for each full window that has all its horizons.
func Dataset(ctx context.Context, assets ...*bars.Series) (*split.Dataset, error) {
	data, _, err := features.Inputs{}.Dataset(ctx, features.Set{features.Returns(features.Close(), 1).Named("return")}, afterWindow{}, assets...)
	return data, err
}

// afterWindow leaves the first bars unlabelled, so that no short window is scored.
type afterWindow struct{}

func (afterWindow) Label(asset *bars.Series) (*label.Labels, error) {
	labels, err := label.Return{Horizons: Horizons[:]}.Label(asset)
	if err != nil {
		return nil, err
	}
	for i := range min(Window, asset.Len()) {
		labels.Until[i] = time.Time{}
		labels.Return[i] = math.NaN()
		for k := range Horizons {
			labels.Targets[i*len(Horizons)+k] = math.NaN()
		}
	}
	return labels, nil
}

// Layers are the published LSTM layers. Short tests make them smaller.
var Layers = []int{64, 64}

// Network has the published shape.
func Network() lstm.Network {
	return lstm.Network{Window: Window, Layers: Layers, Dense: []int{64}, Rate: 0.002, Batch: 256}
}

// Standardised puts a network behind a scaler, so that it takes plain returns.
func Standardised(network lstm.Network) split.Learner[split.Model] {
	return split.Any(scale.Then(scale.Standard{}, network))
}

// Losses gives the losses by epoch of the LSTM in a pipeline.
func Losses(model split.Model) (training, validation []float64) {
	network, _ := split.Find[*lstm.Model](model)
	for _, epoch := range network.History(0) {
		training = append(training, epoch.Train)
		validation = append(validation, epoch.Valid)
	}
	return training, validation
}
