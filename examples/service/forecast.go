package main

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

type asset struct {
	hasVolume, closeOnly bool
	explainer            shap.Explainer

	mu     sync.Mutex
	stream *features.Stream
}

func (s *server) newAsset(ctx context.Context, history *bars.Series) (*asset, error) {
	stream, err := s.bundle.Stream(ctx, history)
	if err != nil {
		return nil, err
	}
	a := &asset{hasVolume: history.HasVolume(), closeOnly: history.CloseOnly(), explainer: s.explainer, stream: stream}
	if a.explainer == nil {
		// A model file holds no training rows, so forecasts are compared with the asset's own past.
		past, _, err := features.Inputs{}.Dataset(ctx, s.bundle.Features(), label.Return{}, history)
		if err != nil {
			return nil, err
		}
		a.explainer, err = shap.New(s.bundle.Model(), past)
		if err != nil {
			return nil, err
		}
	}
	return a, nil
}

type forecast struct {
	Symbol string    `json:"symbol"`
	At     time.Time `json:"at"`
	// Outputs has a value for each target, or the probability of each class.
	Outputs []float64 `json:"outputs"`
	Classes []float64 `json:"classes,omitempty"`
	// InSample says that the model was fitted on times after At, so this is no forecast.
	InSample bool `json:"in_sample"`
	// Cheats are the marks of a model that was fitted through package leaky.
	Cheats      []string    `json:"cheats,omitempty"`
	Explanation explanation `json:"explanation"`
}

// An explanation splits the first target, or the likeliest class, into a base and parts.
type explanation struct {
	Of    string  `json:"of"`
	Value float64 `json:"value"`
	Base  float64 `json:"base"`
	Parts []part  `json:"parts"` // largest first
}

type part struct {
	Feature string  `json:"feature"`
	Input   float64 `json:"input"`
	Effect  float64 `json:"effect"`
}

// forecast needs the asset to itself.
func (s *server) forecast(ctx context.Context, a *asset) (*forecast, error) {
	var prediction split.Prediction
	if err := s.bundle.Predict(ctx, &prediction, a.stream); err != nil {
		return nil, err
	}
	attribution, err := a.explainer.Explain(ctx, a.stream.Rows())
	if err != nil {
		return nil, err
	}
	output := max(0, s.record.Task.Class(prediction.Value(0, 0)))
	why := explanation{Of: attribution.Outputs()[output], Value: attribution.Output(0, output), Base: attribution.Base(0, output)}
	inputs, effects := attribution.Inputs(0), attribution.Row(0, output)
	for j, name := range attribution.Features() {
		why.Parts = append(why.Parts, part{name, inputs[j], effects[j]})
	}
	slices.SortStableFunc(why.Parts, func(a, b part) int { return cmp.Compare(math.Abs(b.Effect), math.Abs(a.Effect)) })
	return &forecast{
		Symbol: a.stream.Symbol(), At: a.stream.Last(), Outputs: prediction.Row(0), Classes: s.record.Task.Classes,
		InSample: split.Before(s.bundle.Model(), a.stream.Last()) != nil, Cheats: s.record.Cheats, Explanation: why,
	}, nil
}
