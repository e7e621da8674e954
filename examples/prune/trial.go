package main

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features/prune"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

// A trial is the study on one fold of one asset: every scheme, with every seed.
type trial struct {
	symbol  string
	fold    split.Fold
	schemes []*scheme // all features first
}

type scheme struct {
	name      string
	features  []string
	selection *prune.Selection // nil for all features
	selecting time.Duration
	fits      []fit
}

type fit struct {
	model   split.Model // takes all the features
	network *lstm.Model
	outcome split.Outcome
	took    time.Duration
}

// forest has scikit-learn's defaults: full-grown trees that see every column.
func (s settings) forest() forest.Random {
	return forest.Random{Trees: s.Trees, MinLeaf: 1, ColumnShare: 1}
}

func (s settings) selector(by prune.Measure) prune.Selector {
	return prune.Selector{By: by, Learner: split.Any(s.forest()), Seeds: s.ForestSeeds}
}

func (s settings) network() lstm.Network {
	return lstm.Network{Window: s.Window, Layers: s.Layers, Epochs: s.Epochs, Batch: 32, Patience: 10, Plateau: 5}
}

// runTrials selects features and fits the networks. One fit is too small to keep
// many cores busy, so the fits run side by side.
func (s settings) runTrials(ctx context.Context, trials []*trial, seeds int, progress *cli.Progress) error {
	total := 0
	for _, t := range trials {
		if err := s.choose(ctx, t); err != nil {
			return fmt.Errorf("%s: %w", t.symbol, err)
		}
		total += len(t.schemes) * seeds
	}
	var done atomic.Int64
	cores := runtime.GOMAXPROCS(0)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores)
	for _, t := range trials {
		for _, scheme := range t.schemes {
			scheme.fits = make([]fit, seeds)
			for seed := range scheme.fits {
				group.Go(func() (err error) {
					train := t.fold.Train.WithSeed(uint64(seed)).WithWorkers(max(1, cores/total))
					if scheme.fits[seed], err = s.fit(ctx, train, t.fold.Test, scheme.selection); err != nil {
						return fmt.Errorf("%s: %w", t.symbol, err)
					}
					progress.Step(int(done.Add(1)), total)
					return nil
				})
			}
		}
	}
	return group.Wait()
}

func (s settings) choose(ctx context.Context, t *trial) error {
	t.schemes = []*scheme{{name: "all", features: t.fold.Train.Layout().Columns()}}
	for _, by := range []prune.Measure{prune.Impurity, prune.SHAP} {
		start := time.Now()
		selection, err := s.selector(by).Fit(ctx, t.fold.Train)
		if err != nil {
			return err
		}
		t.schemes = append(t.schemes, &scheme{name: string(by), features: selection.Columns(), selection: selection, selecting: time.Since(start)})
	}
	return nil
}

// chosen is a scaler that hands back a selection already made, so that the seeds share one.
type chosen struct{ selection *prune.Selection }

func (c chosen) Fit(context.Context, split.Train) (*prune.Selection, error) { return c.selection, nil }

func (s settings) fit(ctx context.Context, train split.Train, test split.Test, selection *prune.Selection) (fit, error) {
	learner := scale.Then(scale.MinMax{}, s.network())
	if selection != nil {
		learner = scale.Then(chosen{selection}, learner)
	}
	start := time.Now()
	model, err := learner.Fit(ctx, train)
	if err != nil {
		return fit{}, err
	}
	f := fit{model: model, took: time.Since(start)}
	f.network, _ = split.Find[*lstm.Model](model)
	f.outcome, err = test.Evaluate(ctx, model)
	return f, err
}

// prices turns the forecast returns back into prices.
func (f fit) prices() []float64 { return grow(f.outcome.Market().Close, f.outcome.Predicted(0)) }

func (t *trial) days() testDays {
	outcome := t.schemes[0].fits[0].outcome
	last := outcome.Market().Close
	return testDays{Dates: outcome.Until(), Last: last, Actual: grow(last, outcome.Actual(0))}
}

func grow(prices, returns []float64) []float64 {
	grown := make([]float64, len(prices))
	for i, price := range prices {
		grown[i] = price * (1 + returns[i])
	}
	return grown
}
