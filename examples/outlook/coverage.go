package main

import (
	"context"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/montecarlo"
)

const (
	firstStart = 252 // a full look-back
	mostStarts = 120
)

// A coverage says where the price ended, against the 5% to 95% band that each of
// some earlier dates would have been given. Its shares are NaN with no start.
type coverage struct {
	Years  float64 `json:"years"`
	Starts int     `json:"starts"`
	// Separate is how many such spans fit end to end. The starts overlap, so this is
	// the real size of the sample.
	Separate int     `json:"separate"`
	Below    float64 `json:"below"`
	Held     float64 `json:"held"`
	Above    float64 `json:"above"`
}

// checkBands also checks one year, since few files hold many spans of five.
func (s settings) checkBands(ctx context.Context, asset *bars.Series) (checks []coverage, err error) {
	horizons := []float64{s.years}
	if s.years > 1 {
		horizons = append(horizons, 1)
	}
	for _, years := range horizons {
		check, err := s.cover(ctx, asset, years)
		if err != nil {
			return nil, err
		}
		checks = append(checks, check)
	}
	return checks, nil
}

func (s settings) cover(ctx context.Context, asset *bars.Series, years float64) (coverage, error) {
	steps := barsIn(years, asset)
	simulation := montecarlo.Simulation{Paths: 1000, Steps: steps, Points: 1, Quantiles: []float64{0.05, 0.95}, Seed: s.seed}
	c := coverage{Years: years, Separate: max(0, (asset.Len()-1-firstStart)/steps)}
	lastStart := asset.Len() - 1 - steps
	for start := firstStart; start <= lastStart; start += (lastStart-firstStart)/mostStarts + 1 {
		simulation.Seed++
		then, err := simulation.Run(ctx, asset.Slice(0, start+1))
		if err != nil {
			return c, err
		}
		switch end := asset.Bar(start + steps).Close; {
		case end < then.Fan.Prices[0][1]:
			c.Below++
		case end > then.Fan.Prices[1][1]:
			c.Above++
		default:
			c.Held++
		}
		c.Starts++
	}
	starts := float64(c.Starts)
	c.Below, c.Held, c.Above = c.Below/starts, c.Held/starts, c.Above/starts
	return c, nil
}
