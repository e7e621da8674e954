package montecarlo

import (
	"cmp"
	"fmt"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/split"
)

// An Estimator fits a Process to the log returns up to the start of the paths,
// oldest first. Those of this package never use a bar that rose or fell by a factor
// of 8 or more, as a fund's does when its unit changes: they start after it, or refuse.
type Estimator interface {
	Estimate(returns []float64) (Process, error)
}

// A Process is a law of returns, with every figure per bar. A path's log return is
//
//	Mean + MeanError*m + s[t]*z[t]
//
// where m is a standard normal drawn once for the path, the shocks z have mean 0
// and variance 1, and s is Volatility unless Alpha or Beta is set.
type Process struct {
	Mean       float64 `json:"mean"`
	MeanError  float64 `json:"mean_error"`
	Volatility float64 `json:"volatility"`
	// Simple makes the formula give the simple return instead. A return of -1 or
	// less then ruins the path, whose price stays at 0.
	Simple bool `json:"simple,omitempty"`

	// Freedom, if set, makes the shocks Student's t and not normal. It is above 2.
	Freedom float64 `json:"freedom,omitempty"`
	// Shocks, if set, are resampled in runs whose lengths are geometric with mean
	// Block, which is at least 1.
	Shocks []float64 `json:"-"`
	Block  float64   `json:"block,omitempty"`

	// Alpha and Beta, which add up to less than 1, make the variance GARCH(1,1):
	//
	//	s[t+1]² = (1-Alpha-Beta) Volatility² + (Alpha z[t]² + Beta) s[t]²
	Alpha float64 `json:"alpha,omitempty"`
	Beta  float64 `json:"beta,omitempty"`
	// FirstVolatility is s on the first step. The default is Volatility.
	FirstVolatility float64 `json:"first_volatility,omitempty"`
}

// Estimate returns p whatever the past, so that a Process can be simulated as given.
func (p Process) Estimate([]float64) (Process, error) { return p, nil }

func (p Process) isGARCH() bool { return p.Alpha > 0 || p.Beta > 0 }

func (p Process) check() error {
	const most = 10 // a factor of 22,000 in one bar
	err := invalid(
		setting.Between("Mean", p.Mean, -most, most),
		setting.Between("MeanError", p.MeanError, 0, most),
		setting.Between("Volatility", p.Volatility, 0, most),
		setting.Between("FirstVolatility", p.FirstVolatility, 0, most),
		setting.Require(p.Freedom == 0 || p.Freedom > 2 && p.Freedom <= 1e6, "Freedom", p.Freedom, "be above 2 and at most a million"),
	)
	switch {
	case err != nil:
		return err
	case !(p.Alpha >= 0 && p.Beta >= 0 && p.Alpha+p.Beta < 1):
		return badSetting("Alpha %v and Beta %v must not be negative, and must add up to less than 1", p.Alpha, p.Beta)
	case len(p.Shocks) > 0 && p.Freedom != 0:
		return badSetting("Shocks and Freedom cannot both be set")
	case len(p.Shocks) > 0 && !within(p.Block, 1, 1e9):
		return badSetting("Block is %v, and must be from 1 to a billion", p.Block)
	case len(p.Shocks) > maxCells:
		return badSetting("%d Shocks are more than %d", len(p.Shocks), maxCells)
	}
	return checkFinite("shock", p.Shocks)
}

func within(x, low, high float64) bool { return x >= low && x <= high }

func checkFinite(name string, values []float64) error {
	if i := num.FirstNotFinite(values); i >= 0 {
		return fmt.Errorf("montecarlo: %s %d is %v: %w", name, i, values[i], split.ErrData)
	}
	return nil
}

// invalid gives the first of the checks that failed, or nil.
func invalid(checks ...error) error {
	if err := cmp.Or(checks...); err != nil {
		return fmt.Errorf("montecarlo: %w", err)
	}
	return nil
}

func badSetting(format string, args ...any) error {
	return fmt.Errorf("montecarlo: %s: %w", fmt.Sprintf(format, args...), split.ErrSetting)
}

func needReturns(have, want int, purpose string) error {
	if have < want {
		return fmt.Errorf("montecarlo: %s needs %d past returns, and there are %d: %w", purpose, want, have, split.ErrTooFew)
	}
	return nil
}
