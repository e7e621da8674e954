package main

import (
	"context"

	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/leaky"
)

// A cheater is the tutorial's learner. One min-max scaler serves the network's input
// and its target, and may be fitted on every row.
type cheater struct {
	network  lstm.Network
	data     *split.Dataset
	leaks    bool
	progress func(split.Progress)
}

func (c cheater) scalerRows(train split.Train) (split.Train, error) {
	if c.leaks {
		return leaky.All(c.data)
	}
	return train, nil
}

func (c cheater) Fit(ctx context.Context, train split.Train) (*split.Pipeline, error) {
	seen, err := c.scalerRows(train)
	if err != nil {
		return nil, err
	}
	scaler, err := scale.MinMax{}.Fit(ctx, seen)
	if err != nil {
		return nil, err
	}
	if train, err = train.Apply(scaler); err != nil {
		return nil, err
	}
	train, err = train.MapTargets(func(_ int, y float64) float64 { return (y - scaler.Centre(0)) / scaler.Spread(0) })
	if err != nil {
		return nil, err
	}
	model, err := c.network.Fit(ctx, train.WithProgress(c.progress))
	if err != nil {
		return nil, err
	}
	return split.NewPipeline(scaler, unscaled{model, scaler})
}

// unscaled turns a model's forecasts back into the series' own units.
type unscaled struct {
	split.Model
	scaler *scale.Affine
}

func (u unscaled) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	if err := u.Model.Predict(ctx, dst, rows); err != nil {
		return err
	}
	for i, scaled := range dst.Values() {
		u.scaler.Inverse(dst.Row(i), []float64{scaled})
	}
	return nil
}
