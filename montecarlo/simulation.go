package montecarlo

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/split"
)

const (
	maxPaths = 5_000_000
	maxSteps = 10_000_000
	// maxCells bounds every table of numbers to a gigabyte.
	maxCells    = 1 << 27
	tradingDays = 252
)

// A Simulation says which paths to draw. Its memory grows with Paths times Points,
// and not with Steps unless Keep is set.
type Simulation struct {
	// Returns estimates the law of the returns. The default is [Normal]. Give a
	// [Process] to set it by hand.
	Returns Estimator
	// Tilt, if it has a model, moves the drift by that model's forecasts.
	Tilt Tilt

	// Paths is at most 5 million. The default is 10,000.
	Paths int
	// Steps is the number of bars to simulate, at most 10 million. The default is a year's.
	Steps int
	// PeriodsPerYear is the number of bars in a year. The default is that of the
	// past, or 252 without one.
	PeriodsPerYear float64
	// RiskFree is the annual rate in the Sharpe and Sortino ratios.
	RiskFree float64

	// Points is the number of evenly spaced steps at which the fan is taken. The
	// default is 20, and more than Steps means every step.
	Points int
	// Quantiles are those of the fan. The default is 0.05, 0.25, 0.5, 0.75 and 0.95.
	Quantiles []float64
	// Keep stores every price of every path, for [Result.Path].
	Keep bool

	// Seed picks the paths. The shocks of path i depend on Seed, i and the Process
	// alone, so runs that differ in other settings can be compared path by path.
	Seed uint64
	// Workers limits the goroutines, and does not change the result. The default is every core.
	Workers int
	// Progress, if set, is called from one goroutine at a time.
	Progress func(split.Progress)
}

// Run simulates onward from the last bar of past, and looks at nothing else: to ask
// what would have been forecast at an earlier date, pass the bars up to it. A nil
// past, which needs Returns to be a Process, starts at a price of 1.
//
// It returns [split.ErrLeak] if the tilt's model has seen anything after that bar.
func (s Simulation) Run(ctx context.Context, past *bars.Series) (*Result, error) {
	prices := []float64{1}
	if past != nil {
		prices = past.Closes()
	}
	if len(prices) == 0 {
		return nil, fmt.Errorf("montecarlo: the past has no bars: %w", split.ErrTooFew)
	}
	s = s.withDefaults(past)
	if err := s.check(); err != nil {
		return nil, err
	}
	leaky, err := s.Tilt.checkUnseen(past)
	if err != nil {
		return nil, err
	}
	returns := make([]float64, len(prices)-1)
	for i := range returns {
		returns[i] = math.Log(prices[i+1] / prices[i])
	}
	process, err := estimateFor(s.Returns, returns, horizon{s.Steps, s.PeriodsPerYear})
	if err != nil {
		return nil, err
	}
	if err := process.check(); err != nil {
		return nil, err
	}
	process.Shocks = slices.Clone(process.Shocks)

	r := newRun(s, process, prices[len(prices)-1])
	r.result.Leaky = leaky
	if s.Tilt.Model == nil {
		err = r.simulateUntilted(ctx)
	} else {
		err = r.simulateTilted(ctx, past)
	}
	if err != nil {
		return nil, err
	}
	if err := r.fanQuantiles(ctx); err != nil {
		return nil, err
	}
	return r.result, nil
}

func (s Simulation) withDefaults(past *bars.Series) Simulation {
	if s.Returns == nil {
		s.Returns = Normal{}
	}
	if s.PeriodsPerYear == 0 && past != nil && past.Len() > 1 {
		s.PeriodsPerYear = past.PeriodsPerYear()
	}
	s.PeriodsPerYear = cmp.Or(s.PeriodsPerYear, tradingDays)
	s.Paths = cmp.Or(s.Paths, 10_000)
	s.Steps = cmp.Or(s.Steps, stepsIn(1, s.PeriodsPerYear))
	s.Points = min(cmp.Or(s.Points, 20), s.Steps)
	if len(s.Quantiles) == 0 {
		s.Quantiles = []float64{0.05, 0.25, 0.5, 0.75, 0.95}
	}
	s.Tilt = s.Tilt.withDefaults()
	return s
}

// stepsIn is at least 1, and past maxSteps for a span that is too long.
func stepsIn(years, periodsPerYear float64) int {
	return int(min(max(math.Round(years*periodsPerYear), 1), maxSteps+1))
}

func (s Simulation) check() error {
	err := invalid(
		setting.Require(s.PeriodsPerYear > 0 && num.Finite(s.PeriodsPerYear), "PeriodsPerYear", s.PeriodsPerYear, "be positive"),
		setting.Between("Paths", s.Paths, 1, maxPaths),
		setting.Between("Steps", s.Steps, 1, maxSteps),
		setting.Require(num.Finite(s.RiskFree), "RiskFree", s.RiskFree, "be finite"),
	)
	switch {
	case err != nil:
		return err
	case s.Points < 1 || s.Points > maxCells/max(s.Paths, len(s.Quantiles)):
		return badSetting("Points is %d, and with %d paths must be from 1 to %d", s.Points, s.Paths, maxCells/max(s.Paths, len(s.Quantiles)))
	case s.Keep && s.Steps >= maxCells/s.Paths:
		return badSetting("%d paths can be kept for at most %d steps, not %d", s.Paths, maxCells/s.Paths-1, s.Steps)
	}
	for _, share := range s.Quantiles {
		if !within(share, 0, 1) {
			return badSetting("quantile %v is not from 0 to 1", share)
		}
	}
	return s.Tilt.check(s.Paths)
}
