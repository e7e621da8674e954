package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/examples/internal/ahead"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/leaky"
)

type settings struct {
	from, to      time.Time
	epochs, folds int
	seed          uint64
	synthetic     bool
}

// A result holds all that the study found. Lists of three are by horizon.
type result struct {
	Synthetic bool       `json:"synthetic"`
	Assets    int        `json:"assets"`
	Samples   int        `json:"samples"`
	Dates     split.Span `json:"dates"`
	Horizons  [3]int     `json:"horizons"`
	Epochs    int        `json:"epochs"`

	Shuffled protocol `json:"shuffled"`
	Purged   protocol `json:"purged"`
	// Edge says that, purged, the network beat every baseline at some horizon.
	Edge bool `json:"edge"`

	Health  healthCheck `json:"health"`
	Trading trading     `json:"trading"`
}

func (s settings) study(ctx context.Context, assets []*bars.Series, progress func(share float64)) (*result, error) {
	var inRange []*bars.Series
	for _, asset := range assets {
		if cut := asset.Between(s.from, s.to); cut.Len() >= ahead.FewestBars {
			inRange = append(inRange, cut)
		}
	}
	if len(inRange) == 0 {
		return nil, fmt.Errorf("%w: one sample needs %d bars, and no asset has as many on these dates", split.ErrTooFew, ahead.FewestBars)
	}
	data, err := ahead.Dataset(ctx, inRange...)
	if err != nil {
		return nil, err
	}
	data = data.WithSeed(s.seed)
	purged, err := split.WalkForward{Folds: s.folds}.Split(data)
	if err != nil {
		return nil, fmt.Errorf("%w; use fewer -folds or more dates", err)
	}
	shuffled, err := leaky.Shuffled{Seed: s.seed}.Split(data)
	if err != nil {
		return nil, err
	}
	outcomes, losses, err := s.train(ctx, slices.Concat(shuffled, purged), progress)
	if err != nil {
		return nil, err
	}
	pooled, err := split.Pool(outcomes[1:]...)
	if err != nil {
		return nil, err
	}

	r := &result{
		Synthetic: s.synthetic, Assets: len(inRange), Samples: data.Len(), Horizons: ahead.Horizons, Epochs: s.epochs,
		Dates: split.Span{From: data.At(0), To: data.At(data.Len() - 1)},
	}
	histories := newHistories(assets)
	known, err := histories.at(ctx, outcomes[0])
	if err != nil {
		return nil, err
	}
	if r.Shuffled, err = judge(outcomes[0], known); err != nil {
		return nil, err
	}
	r.Shuffled.describe(shuffled, outcomes[:1], losses[:1])
	if known, err = histories.at(ctx, pooled); err != nil {
		return nil, err
	}
	if r.Purged, err = judge(pooled, known); err != nil {
		return nil, err
	}
	r.Purged.describe(purged, outcomes[1:], losses[1:])
	r.Edge = slices.ContainsFunc(r.Purged.PValue[:], func(p float64) bool { return p < 0.05 })
	if r.Health, err = checkHealth(pooled, known); err != nil {
		return nil, err
	}
	r.Trading, err = trade(ctx, pooled, known)
	return r, err
}

// syntheticLayers is a variable so that short tests can make it smaller.
var syntheticLayers = []int{32, 32}

// train fits the same network on each fold, and gives its forecasts and its loss by epoch.
func (s settings) train(ctx context.Context, folds []split.Fold, progress func(float64)) (outcomes []split.Outcome, losses [][]float64, err error) {
	network := ahead.Network()
	network.Epochs = s.epochs
	network.Patience = lstm.Off
	network.Plateau = lstm.Off
	if s.synthetic {
		// So few rows need smaller batches for enough steps, and a narrower network will do.
		network.Layers, network.Batch = syntheticLayers, 32
	}
	var done, total float64
	for _, fold := range folds {
		total += float64(fold.Train.Len())
	}
	for _, fold := range folds {
		rows := float64(fold.Train.Len())
		model, err := ahead.Standardised(network).Fit(ctx, fold.Train.WithProgress(func(p split.Progress) {
			progress((done + rows*float64(p.Done)/float64(p.Total)) / total)
		}))
		if err != nil {
			return nil, nil, err
		}
		outcome, err := fold.Test.Evaluate(ctx, model)
		if err != nil {
			return nil, nil, err
		}
		training, _ := ahead.Losses(model)
		outcomes = append(outcomes, outcome)
		losses = append(losses, training)
		done += rows
	}
	return outcomes, losses, nil
}
