package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

const (
	window     = 60
	fewestBars = 250
)

// A lesson is the tutorial run four ways, all scored on the same closes.
type lesson struct {
	Title     string `json:"title"`
	Synthetic bool   `json:"synthetic"`
	// Naive forecasts that tomorrow's close is today's.
	Naive    variant   `json:"naive"`
	Variants []variant `json:"variants"`
	// Verdict is Compare's, on the last variant, which does not cheat.
	Verdict nopeek.Verdict `json:"verdict"`

	times           []time.Time // of the closes that are forecast
	today, tomorrow []float64
	honest          *nopeek.Result
}

type variant struct {
	Name        string   `json:"name"`
	Levels      bool     `json:"forecasts_levels"`
	LeakyScaler bool     `json:"leaky_scaler"`
	Cheats      []string `json:"cheats,omitempty"`

	RMSE     metrics.Value `json:"rmse"`
	PriceR2  metrics.Value `json:"price_r2"`
	ChangeR2 metrics.Value `json:"change_r2"` // against no change
	HitRate  metrics.Value `json:"hit_rate"`
	Lag      metrics.Lag   `json:"lag"`
	// Outside is the share of the test's inputs beyond the range that the scaler saw.
	Outside metrics.Value `json:"outside"`

	closes []float64 // forecast
}

func teach(ctx context.Context, prices *bars.Series, epochs int, seed uint64, progress *cli.Progress) (*lesson, error) {
	n := prices.Len()
	if n < fewestBars {
		return nil, fmt.Errorf("%w: %s has %d bars, and the tutorial needs at least %d", split.ErrTooFew, prices.Symbol(), n, fewestBars)
	}
	levels, _, err := features.Inputs{}.TimedDataset(ctx, features.Set{features.Column("close")}, features.Target{Column: "close", Horizons: []int{1}},
		features.Timed{Times: prices.Ends(), Columns: map[string][]float64{"close": prices.Closes()}})
	if err != nil {
		return nil, err
	}
	returns, err := features.Dataset(features.Set{features.Returns(features.Close(), 1)}, label.Return{}, prices)
	if err != nil {
		return nil, err
	}
	first := n * 4 / 5
	holdout := split.Holdout{TestFrom: prices.End(first)}
	l := &lesson{
		Title: prices.Symbol(), times: prices.Ends()[first+1:], today: prices.Closes()[first : n-1], tomorrow: prices.Closes()[first+1:],
		Naive: variant{Name: "tomorrow equals today", Outside: metrics.Value(math.NaN())},
		Variants: []variant{
			{Name: "as taught", Levels: true, LeakyScaler: true},
			{Name: "scaler on training rows only", Levels: true},
			{Name: "returns, not levels", LeakyScaler: true},
			{Name: "neither cheat"},
		},
	}
	if err := l.score(&l.Naive, l.today); err != nil {
		return nil, err
	}
	network := lstm.Network{Window: window, Layers: []int{50, 50}, Epochs: epochs, Patience: lstm.Off, Plateau: lstm.Off, Raw: true}
	for i := range l.Variants {
		v, data := &l.Variants[i], returns
		if v.Levels {
			data = levels
		}
		learner := cheater{network, data, v.LeakyScaler, func(p split.Progress) { progress.Step(i*p.Total+p.Done, len(l.Variants)*p.Total) }}
		if err := l.run(ctx, v, data.WithSeed(seed), holdout, learner); err != nil {
			return nil, err
		}
	}
	l.Verdict = l.honest.Verdict
	return l, nil
}

func (l *lesson) run(ctx context.Context, v *variant, data *split.Dataset, holdout split.Holdout, learner cheater) error {
	study := nopeek.Study{Data: data, Splitter: holdout, Entries: []nopeek.Entry{nopeek.Use("lstm", learner)}, Season: 1}
	var fold split.Fold
	study.Fitted = func(_ nopeek.Job, f split.Fold, _ split.Model) { fold = f }
	result, err := study.Run(ctx)
	if err != nil {
		return err
	}
	seen, err := learner.scalerRows(fold.Train)
	if err != nil {
		return err
	}
	outside, err := scale.Outside(ctx, seen, fold.Test)
	if err != nil {
		return err
	}
	l.honest = result
	v.Cheats = result.Cheats
	v.Outside = metrics.Value(outside[0])
	closes := result.Model("lstm").Outcome.Predicted(0)
	if !v.Levels {
		for i, change := range closes {
			closes[i] = l.today[i] * (1 + change)
		}
	}
	return l.score(v, closes)
}

func (l *lesson) score(v *variant, closes []float64) (err error) {
	moves, calls := slices.Clone(l.tomorrow), slices.Clone(closes)
	for i, today := range l.today {
		moves[i], calls[i] = moves[i]-today, calls[i]-today
	}
	v.closes = closes
	v.RMSE = metrics.Value(metrics.RMSE(l.tomorrow, closes))
	v.PriceR2 = metrics.Value(metrics.R2(l.tomorrow, closes))
	v.ChangeR2, v.HitRate = metrics.Value(metrics.OutOfSampleR2(l.tomorrow, closes, l.today)), metrics.Value(metrics.HitRate(moves, calls))
	if v == &l.Naive {
		v.HitRate = metrics.Value(math.NaN()) // it never calls a direction
	}
	v.Lag, err = metrics.LagCheck(l.tomorrow, closes, 1)
	return err
}
