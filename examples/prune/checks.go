package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features/prune"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/verdict"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

// publishedSurvivors are the features that the study kept every time.
var publishedSurvivors = []string{"stock_open", "stock_volume", "index_high", "index_low", "index_volume"}

// twinLimit is the correlation from which features count as one.
const twinLimit = 0.9

// runChecks asks what the study did not.
func (s *study) runChecks(ctx context.Context, progress *cli.Progress) error {
	for _, a := range s.assets {
		for _, check := range []func(context.Context, *asset) error{s.checkPermutation, s.checkTwins, s.checkForecasts} {
			if err := check(ctx, a); err != nil {
				return fmt.Errorf("%s: %w", a.Symbol, err)
			}
		}
	}
	if err := s.checkSignificance(); err != nil {
		return err
	}
	return s.checkOtherSplits(ctx, progress)
}

// checkPermutation is the deciding one: do the survivors help on rows that the model has not fitted?
func (s *study) checkPermutation(ctx context.Context, a *asset) error {
	fold := a.trial.fold
	selection, err := s.selector(prune.Permutation).Fit(ctx, fold.Train)
	if err != nil {
		return err
	}
	a.Checks.Permutation, a.Checks.PublishedRanks = selection.Report(), map[string]int{}
	for i, rank := range a.Checks.Permutation.Ranking {
		if slices.Contains(publishedSurvivors, rank.Name) {
			a.Checks.PublishedRanks[rank.Name] = i + 1
		}
	}
	a.Checks.NetworkPermutation, err = shap.Permutation{Repeats: 5}.Measure(ctx, a.trial.schemes[0].fits[0].model, fold.Valid)
	return err
}

// checkTwins asks whether features survive only because no other shares their credit.
func (s *study) checkTwins(ctx context.Context, a *asset) error {
	train := a.trial.fold.Train
	redundancy, err := prune.Correlate(ctx, train)
	if err != nil {
		return err
	}
	a.Checks.Redundancy = redundancy.Table()
	bySHAP := a.Schemes[len(a.Schemes)-1].Features
	mean := func(kept bool) correlations {
		lines := slices.DeleteFunc(redundancy.Table(), func(t prune.Twin) bool {
			return slices.Contains(bySHAP, t.Feature) != kept || t.Closest == ""
		})
		return correlations{
			Twin:   average(each(lines, func(t prune.Twin) float64 { return math.Abs(float64(t.Correlation)) })),
			Target: average(each(lines, func(t prune.Twin) float64 { return math.Abs(float64(t.Targets[0])) })),
		}
	}
	a.Checks.Kept, a.Checks.Dropped = mean(true), mean(false)

	selector := s.selector(prune.SHAP)
	selector.Correlation = twinLimit
	grouped, err := selector.Fit(ctx, train)
	if err != nil {
		return err
	}
	a.Checks.Grouped = grouped.Report()
	return nil
}

// checkForecasts looks at hit rates, lag, overfitting and cost.
func (s *study) checkForecasts(ctx context.Context, a *asset) error {
	fold := a.trial.fold
	train, err := fold.Train.Windows(s.Window)
	if err != nil {
		return err
	}
	trainTargets, validTargets := train.Targets(), fold.Valid.Targets()
	lossGap := func(onTrain, onValid []float64) float64 {
		return metrics.MSE(validTargets, onValid)/metrics.MSE(trainTargets, onTrain) - 1
	}
	a.Checks.FlatLossGap = lossGap(make([]float64, len(trainTargets)), make([]float64, len(validTargets)))
	for i, scheme := range a.trial.schemes {
		r, part := &a.Schemes[i], 1/float64(len(scheme.fits))
		for _, f := range scheme.fits {
			var onTrain, onValid split.Prediction
			hits, err := metrics.CountHits(f.outcome.Actual(0), f.outcome.Predicted(0))
			if err := cmp.Or(err, f.model.Predict(ctx, &onTrain, train), f.model.Predict(ctx, &onValid, fold.Valid)); err != nil {
				return err
			}
			a.Checks.Ties = hits.Ties
			r.Checks.HitRate += part * hits.Rate()
			r.Checks.HitRateWithTies += part * hits.RateWithTies()
			r.Checks.LossGap += part * lossGap(onTrain.Values(), onValid.Values())
			r.Checks.Epochs += part * float64(len(f.network.History(0)))
			r.Checks.Fitting += f.took / time.Duration(len(scheme.fits))
		}
		// Each weight is used once for each step of a window.
		r.Checks.Work, r.Checks.Selecting = float64(r.Parameters)/float64(a.Schemes[0].Parameters), scheme.selecting
		if lag, err := metrics.LagCheck(a.Test.Actual, r.Forecast, 1); err == nil {
			r.Checks.Lag = &lag
		}
	}
	return nil
}

// checkSignificance tests each scheme against the last price, and each pruned one against
// the first. Either question is one family, over all assets.
func (s *study) checkSignificance() error {
	var sample *verdict.Sample
	var overNaive, overAll []verdict.Test
	for _, a := range s.assets {
		var err error
		if sample, err = verdict.NewSample(verdict.Rows{At: a.Test.Dates, Horizon: 1}); err != nil {
			return err
		}
		for i, r := range a.Schemes {
			losses := a.Test.losses(r.Forecast)
			naive, errNaive := verdict.Loss(sample, losses, a.Test.losses(a.Test.Last))
			all, errAll := verdict.Loss(sample, losses, a.Test.losses(a.Schemes[0].Forecast))
			if err := cmp.Or(errNaive, errAll); err != nil {
				return err
			}
			overNaive = append(overNaive, naive.Test)
			if i > 0 {
				overAll = append(overAll, all.Test)
			}
		}
	}
	naive, errNaive := verdict.Family(sample, significance, overNaive...)
	all, errAll := verdict.Family(sample, significance, overAll...)
	if err := cmp.Or(errNaive, errAll); err != nil {
		return err
	}
	for k, a := range s.assets {
		for i := range a.Schemes {
			checks := &a.Schemes[i].Checks
			checks.PNaive = float64(naive.Tests[k*len(a.Schemes)+i].P)
			checks.PAll = math.NaN()
			if i > 0 {
				checks.PAll = float64(all.Tests[k*(len(a.Schemes)-1)+i-1].P)
			}
		}
	}
	return nil
}

// losses are the absolute errors, as fractions of the actual prices.
func (d testDays) losses(forecast []float64) []float64 {
	loss := make([]float64, len(forecast))
	for i, price := range forecast {
		loss[i] = math.Abs(price/d.Actual[i] - 1)
	}
	return loss
}

// checkOtherSplits walks forward through the second half of the rows.
func (s *study) checkOtherSplits(ctx context.Context, progress *cli.Progress) error {
	var trials []*trial
	for _, a := range s.assets {
		walk := split.WalkForward{Folds: s.Folds, From: a.data.At(a.data.Len() / 2), Valid: heldOut / (1 - heldOut)}
		folds, err := walk.Split(a.data)
		if err != nil {
			return fmt.Errorf("%s: %w", a.Symbol, err)
		}
		a.walk = folds
		for _, fold := range folds {
			trials = append(trials, &trial{symbol: a.Symbol, fold: fold})
		}
	}
	if err := s.runTrials(ctx, trials, 1, progress); err != nil {
		return err
	}
	for i, t := range trials {
		days, checks := t.days(), &s.assets[i/s.Folds].Checks
		checks.WalkForward = append(checks.WalkForward, foldResult{
			From: days.Dates[0], Naive: days.score(days.Last),
			Schemes: each(t.schemes, func(c *scheme) foldScheme { return foldScheme{c.name, c.features, days.score(c.fits[0].prices())} }),
		})
	}
	return nil
}
