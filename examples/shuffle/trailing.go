package main

import (
	"context"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/examples/internal/ahead"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/split"
)

// year is the look-back of the trailing figures, or as much of it as an asset has.
const year = 252

// trailing is what an asset's prices said at the time of one forecast.
type trailing struct {
	persistence      [3]float64 // the return over the last bars of each horizon
	windowMean       float64    // of the returns that the network reads
	mean, volatility float64    // of a year's returns
	health           float64
}

type history struct {
	ends            []time.Time
	closes, returns []float64
}

type histories map[string]history

func newHistories(assets []*bars.Series) histories {
	all := histories{}
	for _, asset := range assets {
		closes := asset.Closes()
		all[asset.Symbol()] = history{asset.Ends(), closes, metrics.Returns(closes)}
	}
	return all
}

// at gives the trailing figures of each row of an outcome.
func (all histories) at(ctx context.Context, outcome split.Outcome) ([]trailing, error) {
	rows, assets := make([]trailing, outcome.Len()), outcome.Assets()
	for i, at := range outcome.At() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		h := all[assets[i]]
		bar, _ := slices.BinarySearchFunc(h.ends, at, time.Time.Compare)
		rows[i] = summarise(h.closes[:bar+1], h.returns[max(0, bar-year):bar])
	}
	return rows, nil
}

// summarise is handed the past only.
func summarise(closes, returns []float64) (t trailing) {
	now := len(closes) - 1
	for k, horizon := range ahead.Horizons {
		t.persistence[k] = closes[now]/closes[max(0, now-horizon)] - 1
	}
	t.windowMean = stat.Mean(returns[len(returns)-ahead.Window:], nil)
	t.mean, t.volatility = stat.MeanStdDev(returns, nil)
	t.health = metrics.HealthScore(returns, year)
	return t
}
