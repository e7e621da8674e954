package main

import (
	"context"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/scale"
)

func init() {
	workloads["montecarlo-plain"] = func(inputs) job {
		simulation := montecarlo.Simulation{
			Returns: montecarlo.Process{Mean: 0.0004, Volatility: 0.012, Simple: true},
			Paths:   20_000, Steps: 1260, Seed: 1,
		}
		return job{run: func() { fixture.Must(simulation.Run(context.Background(), nil)) }}
	}
	workloads["montecarlo-lstm"] = func(in inputs) job {
		model := fixture.Must(scale.Then(scale.Standard{}, panelNetwork).Fit(context.Background(), in.panelTrain(256)))
		// A year of prices, dated after all that the model has seen.
		year := []bars.Bar{{End: fixture.Day(1000), Close: 100}}
		for i, r := range in.returns()[:252] {
			year = append(year, bars.Bar{End: fixture.Day(1001 + i), Close: year[i].Close * (1 + 0.012*r)})
		}
		past := fixture.Must(bars.New("X", year))
		simulation := montecarlo.Simulation{
			Returns: montecarlo.Normal{Simple: true, KnownMean: true},
			Tilt:    montecarlo.Tilt{Model: fixture.Must(montecarlo.FromModel(model))},
			Paths:   150, Steps: 60 * 21, Keep: true, Seed: 1,
		}
		return job{run: func() { fixture.Must(simulation.Run(context.Background(), past)) }}
	}
}
