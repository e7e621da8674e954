package main

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/examples/internal/ahead"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/split"
)

// The paths of an outlook, and of each check of a past one. Short tests draw fewer.
var outlookPaths, checkPaths = 10_000, 1000

// tiltedPaths is few, since the network reads every path's window each month.
const tiltedPaths = 256

// compareTilt runs the default simulation with and without the network.
func (s settings) compareTilt(ctx context.Context, n *network, model montecarlo.Forecaster, asset *bars.Series) error {
	simulation := montecarlo.Simulation{Paths: tiltedPaths, Steps: barsIn(s.years, asset), Seed: s.seed}
	untilted, err := simulation.Run(ctx, asset)
	if err != nil {
		return err
	}
	mean, err := meanForecast(ctx, model, asset)
	if err != nil {
		return err
	}
	simulation.Tilt = montecarlo.Tilt{Model: centred{model, mean}, Strength: s.class.Strength()}
	tilted, err := simulation.Run(ctx, asset)
	if err != nil {
		return err
	}
	n.Untilted = bandOf(untilted.CAGR)
	n.Tilted = bandOf(tilted.CAGR)
	return nil
}

// meanForecast averages the forecasts from every window of the past.
func meanForecast(ctx context.Context, model montecarlo.Forecaster, asset *bars.Series) (float64, error) {
	returns := metrics.Returns(asset.Closes())
	forecasts := make([]float64, len(returns)-ahead.Window+1)
	windows := split.NewFrame(split.NewLayout("return"), len(forecasts), ahead.Window)
	for i := range forecasts {
		windows.Set(i, returns[i:i+ahead.Window])
	}
	err := model.Forecast(ctx, forecasts, windows)
	return floats.SumCompensated(forecasts) / float64(len(forecasts)), err
}

// centred takes away a model's mean forecast. That is the past's drift, which the
// simulation has weighed already: to add it again would undo the shrinkage.
type centred struct {
	montecarlo.Forecaster
	mean float64
}

func (c centred) Forecast(ctx context.Context, dst []float64, rows split.Rows) error {
	err := c.Forecaster.Forecast(ctx, dst, rows)
	floats.AddConst(-c.mean, dst)
	return err
}
