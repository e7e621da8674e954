package main

import (
	"cmp"
	"math"
	"time"

	"github.com/nopeek-go/nopeek/examples/internal/ahead"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/verdict"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/split"
)

// A protocol is one way of splitting, and how the network did under it.
type protocol struct {
	Rows   int      `json:"rows"`
	Cheats []string `json:"cheats,omitempty"`
	scores
	AlwaysUp    [3]float64 `json:"always_up"`
	NoChange    rival      `json:"no_change"`
	Persistence rival      `json:"persistence"`
	RollingMean rival      `json:"rolling_mean"`
	// PValue is for the network beating every baseline's squared error and the hit
	// rates of always up and always down, adjusted for the three horizons.
	PValue [3]float64 `json:"p_value"`

	// The simulation's expected return, whole and with a part taken out.
	Ablations struct {
		Full           scores `json:"full"`
		WithoutNetwork scores `json:"without_network"`
		WithoutBounds  scores `json:"without_bounds"`
	} `json:"ablations"`

	Folds []foldResult `json:"folds"`
	// HitInterval is the 95% interval of the hit rate, from its variation by date.
	HitInterval [3][2]float64 `json:"hit_interval"`

	splits []split.Fold
}

type scores struct {
	Hit  [3]float64 `json:"hit"`
	R2   [3]float64 `json:"r2"`
	RMSE [3]float64 `json:"rmse"`
}

type rival struct {
	scores
	// DM is the Diebold-Mariano statistic by date: positive when the network is better.
	DM [3]float64 `json:"diebold_mariano"`
	// P is that of verdict.Loss, which needs 30 labels that do not overlap.
	P [3]float64 `json:"p_value"`
	// PairedT takes the rows as independent, which they are not, so it overstates.
	PairedT [3]float64 `json:"paired_t"`
}

type foldResult struct {
	Train int `json:"train"`
	Test  int `json:"test"`
	scores
	Loss []float64 `json:"loss"`
}

func (s *scores) set(k int, actual, predicted []float64) {
	s.Hit[k] = metrics.HitRate(actual, predicted)
	s.R2[k] = metrics.R2(actual, predicted)
	s.RMSE[k] = metrics.RMSE(actual, predicted)
}

// set scores a baseline's forecasts, and gives the study's own statistics against the network's losses.
func (b *rival) set(k int, dates []time.Time, actual, forecasts, networkLosses []float64) {
	b.scores.set(k, actual, forecasts)
	losses := metrics.SquaredErrors(actual, forecasts)
	b.DM[k], b.PairedT[k] = math.NaN(), math.NaN()
	if paired, err := metrics.PairedT(losses, networkLosses); err == nil {
		b.PairedT[k] = paired.Statistic
	}
	theirs, errTheirs := metrics.MeanByDate(dates, losses)
	ours, errOurs := metrics.MeanByDate(dates, networkLosses)
	if test, err := metrics.DieboldMariano(theirs.Values, ours.Values, ahead.Horizons[k]); cmp.Or(errTheirs, errOurs, err) == nil {
		b.DM[k] = test.Statistic
	}
}

func judge(outcome split.Outcome, known []trailing) (protocol, error) {
	p := protocol{Rows: outcome.Len(), Cheats: outcome.Cheats()}
	dates, signal := outcome.At(), outcome.Predicted(0)
	each := func(f func(i int) float64) []float64 {
		values := make([]float64, len(known))
		for i := range values {
			values[i] = f(i)
		}
		return values
	}
	for k, horizon := range ahead.Horizons {
		sample, err := verdict.NewSample(verdict.Rows{At: dates, Horizon: horizon})
		if err != nil {
			return p, err
		}
		actual, predicted := outcome.Actual(k), outcome.Predicted(k)
		compounded := func(daily func(i int) float64) []float64 {
			return each(func(i int) float64 { return math.Pow(1+daily(i), float64(horizon)) - 1 })
		}
		p.set(k, actual, predicted)
		p.AlwaysUp[k] = metrics.HitRate(actual, each(func(int) float64 { return 1 }))

		losses := metrics.SquaredErrors(actual, predicted)
		for b, forecasts := range map[*rival][]float64{
			&p.NoChange:    make([]float64, len(known)),
			&p.Persistence: each(func(i int) float64 { return known[i].persistence[k] }),
			&p.RollingMean: compounded(func(i int) float64 { return known[i].windowMean }),
		} {
			b.set(k, dates, actual, forecasts, losses)
			skill, err := verdict.Loss(sample, losses, metrics.SquaredErrors(actual, forecasts))
			if err != nil {
				return p, err
			}
			b.P[k] = float64(skill.P)
			p.PValue[k] = max(p.PValue[k], b.P[k])
		}
		p.NoChange.Hit[k] = math.NaN() // it calls no direction

		// A miss costs 1, a tie a half, and a hit nothing.
		misses := func(call func(i int) float64) []float64 {
			return each(func(i int) float64 { return float64(1-cmp.Compare(actual[i]*call(i), 0)) / 2 })
		}
		ownMisses := misses(func(i int) float64 { return predicted[i] })
		overAlways, errAlways := verdict.Loss(sample, ownMisses, misses(func(int) float64 { return 1 }), misses(func(int) float64 { return -1 }))
		missRate, errRate := verdict.Mean(sample, ownMisses)
		if err := cmp.Or(errAlways, errRate); err != nil {
			return p, err
		}
		p.PValue[k] = max(p.PValue[k], float64(overAlways.P))
		margin := float64(missRate.High - missRate.Estimate)
		p.HitInterval[k] = [2]float64{max(p.Hit[k]-margin, 0), min(p.Hit[k]+margin, 1)}

		p.Ablations.Full.set(k, actual, compounded(func(i int) float64 {
			return known[i].mean + montecarlo.Tilt{}.Drift(signal[i], known[i].volatility)
		}))
		p.Ablations.WithoutNetwork.set(k, actual, compounded(func(i int) float64 { return known[i].mean }))
		p.Ablations.WithoutBounds.set(k, actual, compounded(func(i int) float64 {
			return known[i].mean + signal[i]/float64(ahead.Horizons[0])
		}))
	}
	copy(p.PValue[:], metrics.Holm(p.PValue[:]))
	return p, nil
}

func (p *protocol) describe(folds []split.Fold, outcomes []split.Outcome, losses [][]float64) {
	p.splits = folds
	for i, outcome := range outcomes {
		fold := foldResult{Train: folds[i].Train.Len(), Test: outcome.Len(), Loss: losses[i]}
		for k := range ahead.Horizons {
			fold.set(k, outcome.Actual(k), outcome.Predicted(k))
		}
		p.Folds = append(p.Folds, fold)
	}
}
