package montecarlo

import (
	"cmp"
	"context"
	"math"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/metrics"
)

// A Class is a kind of asset. As text it is "stock", "equity-fund", "hybrid-fund"
// or "debt-fund".
type Class uint8

// The classes.
const (
	Stock Class = iota
	EquityFund
	HybridFund
	DebtFund
)

var classes = [...]struct {
	name                     string
	strength, floor, ceiling float64
}{
	Stock:      {"stock", 0.12, 0.04, 0.16},
	EquityFund: {"equity-fund", 0.08, 0.06, 0.14},
	HybridFund: {"hybrid-fund", 0.05, 0.06, 0.14},
	DebtFund:   {"debt-fund", 0.02, 0.06, 0.14},
}

// Strength is the class's [Tilt] strength: 0.12, 0.08, 0.05 or 0.02. The first and
// last are published, and those between are this library's.
func (c Class) Strength() float64 {
	if c > DebtFund {
		return math.NaN()
	}
	return classes[c].strength
}

// MarshalText implements encoding.TextMarshaler.
func (c Class) MarshalText() ([]byte, error) {
	if c > DebtFund {
		return nil, badSetting("there is no class %d", c)
	}
	return []byte(classes[c].name), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Class) UnmarshalText(text []byte) error {
	for i, class := range classes {
		if class.name == string(text) {
			*c = Class(i)
			return nil
		}
	}
	return badSetting("class %q is not stock, equity-fund, hybrid-fund or debt-fund", text)
}

// ClippedPreset is the outlook of Balakrishnan, Leema and others: 150 paths of
// normal simple returns with the trailing 252-day mean taken as known, tilted by a
// model, and a headline that is blended with the past and clipped to a band set for
// India. That headline cannot show a loss. Use it to compare, not to advise.
type ClippedPreset struct {
	Class Class
	// Model tilts the paths at the class's strength. Nil leaves them untilted.
	Model Forecaster
	// Years is the horizon, at 252 bars a year. The default is 5.
	Years float64
	// Seed and Workers are as in [Simulation].
	Seed    uint64
	Workers int
}

// A Headline is the preset's figure beside those that it was made from. Its rates
// are annual.
type Headline struct {
	// Historical is the CAGR of the whole past, and Simulated the median of the paths'.
	Historical float64 `json:"historical"`
	Simulated  float64 `json:"simulated"`
	// Unclipped is 0.4 Historical + 0.6 Simulated.
	Unclipped float64 `json:"unclipped"`
	// Clipped is Unclipped held within 4% to 16% for a stock, and 6% to 14% for a fund.
	Clipped float64 `json:"clipped"`
	// UnclippedPath is the median price at each of the fan's steps. ClippedPath is
	// that rescaled at a steady rate to end where Clipped does, and then capped at 3
	// times the starting price, or at 2.5 times for a horizon beyond five years.
	UnclippedPath []float64 `json:"unclipped_path"`
	ClippedPath   []float64 `json:"clipped_path"`
	// Leaky is as in [Result].
	Leaky bool `json:"leaky"`
}

// Run simulates as [Simulation.Run] does, from daily bars. The Result is not clipped.
func (p ClippedPreset) Run(ctx context.Context, past *bars.Series) (*Result, Headline, error) {
	if _, err := p.Class.MarshalText(); err != nil {
		return nil, Headline{}, err
	}
	p.Years = cmp.Or(p.Years, 5)
	if !within(p.Years, 1.0/tradingDays, 100) {
		return nil, Headline{}, badSetting("Years is %v, and must be from one day to 100", p.Years)
	}
	result, err := Simulation{
		Returns: Normal{LookBack: tradingDays, KnownMean: true, Simple: true},
		Tilt:    Tilt{Model: p.Model, Strength: p.Class.Strength()},
		Paths:   150, Steps: stepsIn(p.Years, tradingDays), PeriodsPerYear: tradingDays,
		Points:   stepsIn(p.Years, 12),
		RiskFree: metrics.HealthRiskFree, Seed: p.Seed, Workers: p.Workers,
	}.Run(ctx, past)
	if err != nil {
		return nil, Headline{}, err
	}
	return result, p.headline(past, result), nil
}

func (p ClippedPreset) headline(past *bars.Series, result *Result) Headline {
	h := Headline{
		Historical: metrics.CAGR(metrics.Returns(past.Closes()), past.PeriodsPerYear()),
		Simulated:  result.CAGR.Quantile(0.5).Value,
		Leaky:      result.Leaky,
	}
	h.Unclipped = 0.4*h.Historical + 0.6*h.Simulated
	h.Clipped = min(max(h.Unclipped, classes[p.Class].floor), classes[p.Class].ceiling)

	median := result.Fan.Prices[len(result.Fan.Prices)/2]
	start, end := median[0], median[len(median)-1]
	limit := 3 * start
	if p.Years > 5 {
		limit = 2.5 * start
	}
	for j, price := range median {
		elapsed := float64(result.Fan.Steps[j]) / float64(result.Steps)
		shown := start * math.Pow(1+h.Clipped, elapsed*result.Years())
		if end > 0 { // a ruined median has no shape to keep
			shown *= price / start / math.Pow(end/start, elapsed)
		}
		h.UnclippedPath = append(h.UnclippedPath, price)
		h.ClippedPath = append(h.ClippedPath, min(shown, limit))
	}
	return h
}
