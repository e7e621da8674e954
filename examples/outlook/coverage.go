package main

import (
	"context"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/montecarlo"
)

const (
	firstStart = 252
	mostStarts = 120
)

// checkBands also checks one year, since few files hold many spans of five.
func (s settings) checkBands(ctx context.Context, asset *bars.Series) (checks []montecarlo.Coverage, err error) {
	horizons := []float64{s.years}
	if s.years > 1 {
		horizons = append(horizons, 1)
	}
	for _, years := range horizons {
		steps := barsIn(years, asset)
		check, err := montecarlo.Backtest{
			Simulation: montecarlo.Simulation{Paths: checkPaths, Steps: steps, Seed: s.seed},
			First:      firstStart,
			Every:      max(asset.Len()-1-steps-firstStart, 0)/mostStarts + 1,
		}.Run(ctx, asset)
		if err != nil {
			return nil, err
		}
		check.Years = years // as asked for, before rounding to whole bars
		checks = append(checks, check)
	}
	return checks, nil
}
