package main

import (
	"math"
	"time"

	"github.com/nopeek-go/nopeek/examples/internal/ahead"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/split"
)

// A protocol is one way of splitting, and how the network did under it.
type protocol struct {
	Rows   int      `json:"rows"`
	Cheats []string `json:"cheats,omitempty"`
	scores
	AlwaysUp    [3]float64 `json:"always_up"`
	NoChange    yardstick  `json:"no_change"`
	Persistence yardstick  `json:"persistence"`
	RollingMean yardstick  `json:"rolling_mean"`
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

type yardstick struct {
	scores
	// DM is the Diebold-Mariano statistic by date: positive when the network is better.
	DM [3]float64 `json:"diebold_mariano"`
	P  [3]float64 `json:"p_value"`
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
	s.Hit[k], s.R2[k], s.RMSE[k] = metrics.HitRate(actual, predicted), metrics.R2(actual, predicted), metrics.RMSE(actual, predicted)
}

func judge(outcome split.Outcome, known []trailing) protocol {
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
		actual, predicted := outcome.Actual(k), outcome.Predicted(k)
		compounded := func(daily func(i int) float64) []float64 {
			return each(func(i int) float64 { return math.Pow(1+daily(i), float64(horizon)) - 1 })
		}
		p.set(k, actual, predicted)
		p.AlwaysUp[k] = metrics.HitRate(actual, each(func(int) float64 { return 1 }))

		for b, forecasts := range map[*yardstick][]float64{
			&p.NoChange:    make([]float64, len(known)),
			&p.Persistence: each(func(i int) float64 { return known[i].persistence[k] }),
			&p.RollingMean: compounded(func(i int) float64 { return known[i].windowMean }),
		} {
			b.set(k, actual, forecasts)
			theirs, ours := metrics.SquaredErrors(actual, forecasts), metrics.SquaredErrors(actual, predicted)
			test := byDate(dates, theirs, ours, horizon)
			b.DM[k], b.P[k], b.PairedT[k] = test.Statistic, test.PGreater, math.NaN()
			if paired, err := metrics.PairedT(theirs, ours); err == nil {
				b.PairedT[k] = paired.Statistic
			}
			p.PValue[k] = max(p.PValue[k], test.PGreater)
		}
		p.NoChange.Hit[k] = math.NaN() // it calls no direction

		// A hit is 1, a miss -1 and a tie 0.
		hits := each(func(i int) float64 { return sign(actual[i] * predicted[i]) })
		for _, always := range []float64{1, -1} {
			test := byDate(dates, hits, each(func(i int) float64 { return sign(actual[i] * always) }), horizon)
			p.PValue[k] = max(p.PValue[k], test.PGreater)
		}
		margin := 1.96 * byDate(dates, hits, make([]float64, len(hits)), horizon).StdErr / 2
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
	return p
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

// byDate tests whether a exceeds b, with each date as one observation, since the
// assets of a date move together. Its figures are NaN where there are too few dates.
func byDate(dates []time.Time, a, b []float64, horizon int) metrics.Test {
	meansA, errA := metrics.MeanByDate(dates, a)
	meansB, errB := metrics.MeanByDate(dates, b)
	test, err := metrics.DieboldMariano(meansA.Values, meansB.Values, horizon)
	if errA != nil || errB != nil || err != nil {
		nan := math.NaN()
		return metrics.Test{Mean: nan, StdErr: nan, Statistic: nan, PGreater: nan, PTwoSided: nan}
	}
	return test
}

func sign(x float64) float64 {
	if x == 0 {
		return 0
	}
	return math.Copysign(1, x)
}
