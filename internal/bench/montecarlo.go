package main

import (
	"context"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/montecarlo"
)

func init() {
	workloads["montecarlo-plain"] = func(inputs) job {
		simulation := montecarlo.Simulation{
			Returns: montecarlo.Process{Mean: 0.0004, Volatility: 0.012, Simple: true},
			Paths:   20_000, Steps: 1260, Seed: 1,
		}
		return job{run: func() { fixture.Must(simulation.Run(context.Background(), nil)) }}
	}
}
