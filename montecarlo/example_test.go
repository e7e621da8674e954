package montecarlo_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/split"
)

func Example() {
	prices, err := bars.Market{Seed: 3, Drift: 0.04}.Series()
	if err != nil {
		log.Fatal(err)
	}
	result, err := montecarlo.Simulation{Returns: montecarlo.GARCH{FatTails: true}}.Run(context.Background(), prices)
	if err != nil {
		log.Fatal(err)
	}
	loss := result.LossProbability()
	fmt.Printf("next year: %.2f to %.2f\n", result.Return.Quantile(0.05).Value, result.Return.Quantile(0.95).Value)
	fmt.Printf("chance of a loss: %.2f ± %.3f\n", loss.Value, loss.StdErr)
	fmt.Printf("median drawdown: %.2f\n", result.MaxDrawdown.Quantile(0.5).Value)
	// Output:
	// next year: -0.18 to 0.48
	// chance of a loss: 0.28 ± 0.004
	// median drawdown: 0.13
}

// A Process is simulated as given, and needs no past.
func ExampleProcess() {
	simulation := montecarlo.Simulation{
		Returns: montecarlo.Process{Mean: 0.07 / 12, Volatility: 0.15 / math.Sqrt(12)},
		Steps:   360, PeriodsPerYear: 12, Points: 3, Quantiles: []float64{0.1, 0.5, 0.9},
	}
	result, err := simulation.Run(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("months", result.Fan.Steps)
	for i, share := range result.Fan.Quantiles {
		fmt.Printf("%.1f %.1f\n", share, result.Fan.Prices[i])
	}
	// Output:
	// months [0 120 240 360]
	// 0.1 [1.0 1.1 1.7 2.9]
	// 0.5 [1.0 2.0 4.1 8.0]
	// 0.9 [1.0 3.7 9.5 23.4]
}

// reversal expects the last week to be undone.
type reversal struct{}

func (reversal) Window() int       { return 5 }
func (reversal) Seen() split.Stamp { return split.Stamp{} } // fitted on nothing

func (reversal) Forecast(_ context.Context, dst []float64, rows split.Rows) error {
	week := make([]float64, 5)
	for i := range dst {
		rows.Window(week, i, 5)
		dst[i] = -(week[0] + week[1] + week[2] + week[3] + week[4])
	}
	return nil
}

// Runs with one seed share their shocks, so the difference is the tilt's alone.
func ExampleTilt() {
	prices, err := bars.Market{Seed: 3}.Series()
	if err != nil {
		log.Fatal(err)
	}
	for _, model := range []montecarlo.Forecaster{nil, reversal{}} {
		result, err := montecarlo.Simulation{Tilt: montecarlo.Tilt{Model: model}}.Run(context.Background(), prices)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("median drawdown %.2f\n", result.MaxDrawdown.Quantile(0.5).Value)
	}
	// Output:
	// median drawdown 0.17
	// median drawdown 0.16
}

// The preset promises growth even for a stock that has done nothing but fall.
func ExampleClippedPreset() {
	falling := make([]bars.Bar, 366)
	for day := range falling {
		falling[day] = bars.Bar{End: time.Date(2021, 1, 1+day, 0, 0, 0, 0, time.UTC), Close: 100 * math.Pow(0.998, float64(day))}
	}
	prices, err := bars.NewDaily("FALL", falling)
	if err != nil {
		log.Fatal(err)
	}
	_, headline, err := montecarlo.ClippedPreset{Class: montecarlo.Stock}.Run(context.Background(), prices)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("clipped %+.2f, unclipped %+.2f\n", headline.Clipped, headline.Unclipped)
	// Output:
	// clipped +0.04, unclipped -0.45
}
