package montecarlo

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/split"
)

// A Backtest runs a simulation from earlier bars of a series, each time on the bars
// up to that one alone, and scores it against the price that followed.
type Backtest struct {
	// Simulation gives the horizon and the quantiles. Each start has a seed of its own.
	Simulation Simulation
	// First is the number of returns before the first start. The default is 504.
	First int
	// Every is the number of bars between starts. The default is 63.
	Every int
}

// A Coverage is what a [Backtest] found. Its shares and loss are NaN with no start.
type Coverage struct {
	Years  float64 `json:"years"`
	Starts int     `json:"starts"`
	// Separate is how many horizons fit end to end. The starts overlap, so this is
	// the real size of the sample.
	Separate int `json:"separate"`
	// Below, Held and Above are the shares of starts whose price ended under, within
	// and over the band from the lowest quantile to the highest.
	Below float64 `json:"below"`
	Held  float64 `json:"held"`
	Above float64 `json:"above"`
	// Pinball is [metrics.Pinball] of the log return over the horizon, averaged over
	// the quantiles. Lower is better: unlike Held, it also penalises a needless width.
	Pinball float64 `json:"pinball"`
}

// Run returns [split.ErrLeak] if a tilt's model has seen anything after the first start.
func (b Backtest) Run(ctx context.Context, prices *bars.Series) (Coverage, error) {
	if prices == nil {
		return Coverage{}, fmt.Errorf("montecarlo: a backtest needs prices: %w", split.ErrTooFew)
	}
	s := b.Simulation.withDefaults(prices)
	s.Points = 1
	if err := cmp.Or(invalid(setting.NotNegative("First", b.First), setting.NotNegative("Every", b.Every)), s.check()); err != nil {
		return Coverage{}, err
	}
	first := min(cmp.Or(b.First, 2*tradingDays), prices.Len())
	every := min(cmp.Or(b.Every, tradingDays/4), prices.Len())
	c := Coverage{Years: float64(s.Steps) / s.PeriodsPerYear, Separate: max(0, (prices.Len()-1-first)/s.Steps)}
	s.PeriodsPerYear = b.Simulation.PeriodsPerYear // if unset, each start works out its own
	s.Quantiles = slices.Sorted(slices.Values(s.Quantiles))

	var actual []float64
	predicted := make([][]float64, len(s.Quantiles))
	for start := first; start+s.Steps < prices.Len(); start += every {
		s.Seed++
		result, err := s.Run(ctx, prices.Slice(0, start+1))
		if err != nil {
			return Coverage{}, fmt.Errorf("from %s: %w", prices.Format(prices.End(start)), err)
		}
		price := prices.Bar(start).Close
		actual = append(actual, math.Log(prices.Bar(start+s.Steps).Close/price))
		for i, quantile := range result.Fan.Prices {
			predicted[i] = append(predicted[i], math.Log(quantile[1]/price))
		}
	}
	c.score(actual, predicted, s.Quantiles)
	return c, nil
}

// score takes predicted[i][j], which is quantile i from start j.
func (c *Coverage) score(actual []float64, predicted [][]float64, quantiles []float64) {
	lower, upper := predicted[0], predicted[len(predicted)-1]
	for j, x := range actual {
		switch {
		case x < lower[j]:
			c.Below++
		case x > upper[j]:
			c.Above++
		default:
			c.Held++
		}
	}
	c.Starts = len(actual)
	c.Below /= float64(c.Starts)
	c.Held /= float64(c.Starts)
	c.Above /= float64(c.Starts)
	for i, share := range quantiles {
		c.Pinball += metrics.Pinball(actual, predicted[i], share) / float64(len(quantiles))
	}
}
