package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

type settings struct {
	Rows        int   `json:"-"` // that the study has for each asset
	Trees       int   `json:"trees"`
	ForestSeeds int   `json:"forest_seeds"`
	Layers      []int `json:"layers"`
	Window      int   `json:"window"`
	Epochs      int   `json:"epochs"`
	Seeds       int   `json:"seeds"`
	Folds       int   `json:"folds"` // of the walk-forward check
}

var (
	published = settings{Rows: 1179, Trees: 500, ForestSeeds: 3, Layers: []int{128, 64}, Window: 30, Epochs: 100, Seeds: 5, Folds: 3}
	brief     = settings{Trees: 100, ForestSeeds: 3, Layers: []int{128, 64}, Window: 30, Epochs: 5, Seeds: 2, Folds: 2}
)

// heldOut is the share of the validation block, and of the test.
const heldOut = 0.15

type study struct {
	settings
	synthetic bool
	series    []*bars.Series
	index     *bars.Series // may be nil
	assets    []*asset
}

type asset struct {
	assetResult
	data  *split.Dataset
	trial *trial
	// forest is one of the selecting kind, for the report to explain.
	forest split.Model
	walk   []split.Fold
}

// runPublished runs the study as its authors describe it.
func (s *study) runPublished(ctx context.Context, progress *cli.Progress) error {
	var trials []*trial
	for _, series := range s.series {
		a, err := s.prepare(ctx, series)
		if err != nil {
			return fmt.Errorf("%s: %w", series.Symbol(), err)
		}
		s.assets = append(s.assets, a)
		trials = append(trials, a.trial)
	}
	if err := s.runTrials(ctx, trials, s.Seeds, progress); err != nil {
		return err
	}
	for _, a := range s.assets {
		a.summarise()
	}
	return nil
}

func (s *study) prepare(ctx context.Context, series *bars.Series) (*asset, error) {
	a := &asset{assetResult: assetResult{Symbol: series.Symbol()}}
	set, inputs := s.features()
	data, counts, err := inputs.Dataset(ctx, set, label.Return{}, series)
	if err != nil {
		return nil, err
	}
	// The first fold of the walk-forward trains on under half of the rows.
	if least := 4*s.Window + 40; counts.Labelled < least {
		return nil, fmt.Errorf("%w: it has %d bars, and the study needs %d", split.ErrTooFew, series.Len(), series.Len()+least-counts.Labelled)
	}
	fold, err := holdout(data)
	if err != nil {
		return nil, err
	}
	a.data, a.trial = data, &trial{symbol: a.Symbol, fold: fold}
	a.Rows.Train = fold.Train.Len()
	a.Rows.Valid = fold.Valid.Len()
	a.Rows.Test = fold.Test.Len()
	if err := s.measureOutside(ctx, a, series); err != nil {
		return nil, err
	}
	return a, s.measureForest(ctx, a)
}

func (s *study) features() (features.Set, features.Inputs) {
	if s.index == nil {
		set := features.PruningStudy(features.Context{Symbol: "none"})
		return slices.DeleteFunc(set, func(e features.Expr) bool { return strings.HasPrefix(e.String(), "index_") }), features.Inputs{}
	}
	return features.PruningStudy(features.Context{Symbol: s.index.Symbol(), SameMarket: true}), features.Inputs{Context: []*bars.Series{s.index}}
}

func holdout(data *split.Dataset) (split.Fold, error) {
	folds, err := split.Holdout{Test: heldOut, Valid: heldOut}.Split(data)
	if err != nil {
		return split.Fold{}, err
	}
	return folds[0], nil
}

// measureOutside sets the study's relative features beside plain prices, on the same rows.
func (s *study) measureOutside(ctx context.Context, a *asset, series *bars.Series) error {
	set, inputs := s.features()
	levels := features.Set{features.Open(), features.High(), features.Low(), features.Close()}
	data, _, err := inputs.Dataset(ctx, slices.Concat(set, levels), label.Return{}, series)
	if err != nil {
		return err
	}
	fold, err := holdout(data)
	if err != nil {
		return err
	}
	shares, err := scale.Outside(ctx, fold.Train, fold.Test)
	if err != nil {
		return err
	}
	a.Outside.Relative, a.Outside.Levels = average(shares[:len(set)]), average(shares[len(set):])
	return nil
}

// measureForest says how well a selecting forest fits, in and out of bag.
func (s *study) measureForest(ctx context.Context, a *asset) error {
	train := a.trial.fold.Train
	for seed := range s.ForestSeeds {
		model, err := s.forest().Fit(ctx, train.WithSeed(uint64(seed)))
		if err != nil {
			return err
		}
		var fitted split.Prediction
		if err := model.Predict(ctx, &fitted, train); err != nil {
			return err
		}
		a.forest = model
		a.Forest.TrainR2 += metrics.R2(train.Targets(), fitted.Values()) / float64(s.ForestSeeds)
		a.Forest.OOBR2 += model.OutOfBag().R2 / float64(s.ForestSeeds)
	}
	return nil
}

func (a *asset) summarise() {
	a.Test = a.trial.days()
	a.Naive = a.Test.score(a.Test.Last)
	for _, scheme := range a.trial.schemes {
		r := schemeResult{Name: scheme.name, Features: scheme.features, Parameters: scheme.fits[0].network.Parameters()}
		if scheme.selection != nil {
			r.Selection = new(scheme.selection.Report())
		}
		over := func(score func(priceErrors) float64) []float64 {
			return each(scheme.fits, func(f fit) float64 { return score(a.Test.score(f.prices())) })
		}
		mapes := over(func(e priceErrors) float64 { return e.MAPE })
		// Given weights, gonum's sums do not depend on where the numbers lie in memory.
		r.MAPE, r.MAPESpread = stat.MeanStdDev(mapes, slices.Repeat([]float64{1}, len(mapes)))
		r.RMSE = average(over(func(e priceErrors) float64 { return e.RMSE }))
		r.MAE = average(over(func(e priceErrors) float64 { return e.MAE }))
		r.Forecast = make([]float64, len(a.Test.Last))
		for _, f := range scheme.fits {
			floats.AddScaled(r.Forecast, 1/float64(len(scheme.fits)), f.prices())
		}
		a.Schemes = append(a.Schemes, r)
	}
	all := a.Schemes[0]
	for i, r := range a.Schemes {
		a.Schemes[i].Wins = all.MAPE-r.MAPE > max(all.MAPESpread, r.MAPESpread)
	}
}

func (d testDays) score(forecast []float64) priceErrors {
	return priceErrors{100 * metrics.MAPE(d.Actual, forecast), metrics.RMSE(d.Actual, forecast), metrics.MAE(d.Actual, forecast)}
}

func (s *study) result() result {
	r := result{Synthetic: s.synthetic, Settings: s.settings, Survivors: slices.Clone(s.assets[0].Schemes[0].Features)}
	if s.index != nil {
		r.Index = s.index.Symbol()
	}
	for _, a := range s.assets {
		r.Assets = append(r.Assets, a.assetResult)
		for _, scheme := range a.Schemes {
			r.Survivors = slices.DeleteFunc(r.Survivors, func(name string) bool { return !slices.Contains(scheme.Features, name) })
		}
	}
	return r
}

func average(x []float64) float64 { return floats.SumCompensated(x) / float64(len(x)) }

func each[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}
