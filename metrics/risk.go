package metrics

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/order"
)

// Returns gives prices[i+1]/prices[i] - 1 for each step, and NaN for a step from
// a price that is not positive.
func Returns(prices []float64) []float64 {
	returns := make([]float64, max(len(prices)-1, 0))
	for i := range returns {
		returns[i] = nan
		if prices[i] > 0 {
			returns[i] = (prices[i+1] - prices[i]) / prices[i]
		}
	}
	return returns
}

// Risk describes a series of returns. Each figure is that of the function of its name.
type Risk struct {
	CAGR        float64 `json:"cagr"`
	Volatility  float64 `json:"volatility"`
	Sharpe      float64 `json:"sharpe"`
	Sortino     float64 `json:"sortino"`
	Calmar      float64 `json:"calmar"`
	MaxDrawdown float64 `json:"max_drawdown"`
}

// MarshalJSON writes undefined figures as null.
func (r Risk) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]Value{
		"cagr": Value(r.CAGR), "volatility": Value(r.Volatility), "sharpe": Value(r.Sharpe),
		"sortino": Value(r.Sortino), "calmar": Value(r.Calmar), "max_drawdown": Value(r.MaxDrawdown),
	})
}

// UnmarshalJSON reads null as NaN.
func (r *Risk) UnmarshalJSON(text []byte) error {
	type plain Risk
	*r = Risk{nan, nan, nan, nan, nan, nan}
	return json.Unmarshal(text, (*plain)(r))
}

// RiskOf gives all the figures at once, without allocating. The annual riskFree
// rate is also Sortino's target.
func RiskOf(returns []float64, riskFree, periodsPerYear float64) Risk {
	t := spreadTotals(returns)
	t.Shortfall = shortfall(returns, riskFree/periodsPerYear)
	t.LogGrowth, t.MaxDrawdown = logGrowth(returns), MaxDrawdown(returns)
	return t.Risk(riskFree, periodsPerYear)
}

// Totals is all that [Risk] needs of a series of returns r. A simulation can add
// these up in one pass and never store the series.
type Totals struct {
	Periods     int
	Mean        float64 // of r
	Variance    float64 // of r, with denominator Periods
	Shortfall   float64 // the mean over all periods of min(r - riskFree/periodsPerYear, 0)²
	LogGrowth   float64 // the sum of ln(1 + r)
	MaxDrawdown float64
}

// Risk annualises the totals.
func (t Totals) Risk(riskFree, periodsPerYear float64) Risk {
	if t.Periods < 1 || !(periodsPerYear > 0) {
		return Risk{nan, nan, nan, nan, nan, t.MaxDrawdown}
	}
	n, root := float64(t.Periods), math.Sqrt(periodsPerYear)
	excess := t.Mean - riskFree/periodsPerYear
	deviation := aboveRounding(math.Sqrt(t.Variance * n / (n - 1)))
	growth := defined(math.Expm1(t.LogGrowth * periodsPerYear / n))
	return Risk{
		CAGR:        growth,
		Volatility:  defined(deviation * root),
		Sharpe:      defined(excess / deviation * root),
		Sortino:     defined(excess / aboveRounding(math.Sqrt(t.Shortfall)) * root),
		Calmar:      defined(growth / aboveRounding(t.MaxDrawdown)),
		MaxDrawdown: t.MaxDrawdown,
	}
}

// aboveRounding zeroes what is only the rounding of a ratio of two prices.
func aboveRounding(x float64) float64 {
	if x <= 4*num.Epsilon {
		return 0
	}
	return x
}

func spreadTotals(returns []float64) Totals {
	t := Totals{Periods: len(returns)}
	t.Mean, t.Variance = meanVariance(returns)
	return t
}

func shortfall(returns []float64, target float64) float64 {
	var sum float64
	for _, r := range returns {
		twice := r - target - math.Abs(r-target)
		sum += twice * twice
	}
	return sum / 4 / float64(len(returns))
}

// logGrowth multiplies for as long as it safely can between logarithms.
func logGrowth(returns []float64) float64 {
	sum, product := 0.0, 1.0
	for _, r := range returns {
		if r < -1 {
			return nan
		}
		product *= 1 + r
		if product > 0x1p200 || product < 0x1p-200 {
			sum += math.Log(product)
			product = 1
		}
	}
	return sum + math.Log(product)
}

// CAGR is the compound annual growth rate, Π(1 + r)^(periodsPerYear/n) - 1. It
// is undefined if a return is below -1.
func CAGR(returns []float64, periodsPerYear float64) float64 {
	return Totals{Periods: len(returns), LogGrowth: logGrowth(returns)}.Risk(0, periodsPerYear).CAGR
}

// Volatility is the standard deviation, with denominator n-1, times √periodsPerYear.
func Volatility(returns []float64, periodsPerYear float64) float64 {
	return spreadTotals(returns).Risk(0, periodsPerYear).Volatility
}

// Sharpe is (the mean return times periodsPerYear - riskFree) / [Volatility]. It
// is undefined for constant returns.
func Sharpe(returns []float64, riskFree, periodsPerYear float64) float64 {
	return spreadTotals(returns).Risk(riskFree, periodsPerYear).Sharpe
}

// Sortino is like [Sharpe], but divides by the root mean square of the shortfall
// below the annual target, taken over all periods. It is undefined with no shortfall.
func Sortino(returns []float64, target, periodsPerYear float64) float64 {
	t := Totals{Periods: len(returns), Mean: mean(returns), Shortfall: shortfall(returns, target/periodsPerYear)}
	return t.Risk(target, periodsPerYear).Sortino
}

// Calmar is [CAGR] / [MaxDrawdown].
func Calmar(returns []float64, periodsPerYear float64) float64 {
	return RiskOf(returns, 0, periodsPerYear).Calmar
}

// MaxDrawdown is the largest fall from a peak, as a positive fraction. The
// starting capital is the first peak. It is undefined if a return is below -1.
func MaxDrawdown(returns []float64) float64 {
	if len(returns) == 0 {
		return nan
	}
	level, lowest := 1.0, 1.0 // relative to the peak, so that no length of series overflows
	for _, r := range returns {
		if !(r >= -1 && r <= math.MaxFloat64) {
			return nan
		}
		level *= 1 + r
		if level > 1 {
			level = 1
		} else if level < lowest {
			if level < num.Epsilon*num.Epsilon { // as good as ruin, and it keeps clear of subnormals
				level = 0
			}
			lowest = level
		}
	}
	return 1 - lowest
}

// ValueAtRisk is the loss in one period that is not exceeded with the given
// confidence, such as 0.95: minus the 1-confidence quantile of the returns,
// interpolated linearly.
func ValueAtRisk(returns []float64, confidence float64) float64 {
	if !hasTail(returns, confidence) {
		return nan
	}
	return 0 - order.Quantiles(slices.Clone(returns), 1-confidence)[0]
}

// ExpectedShortfall is the mean loss in the worst 1-confidence of the periods.
// The period on the boundary counts in part.
func ExpectedShortfall(returns []float64, confidence float64) float64 {
	if !hasTail(returns, confidence) {
		return nan
	}
	size := (1 - confidence) * float64(len(returns))
	whole := min(int(size), len(returns)-1)
	ordered := slices.Clone(returns)
	order.Select(ordered, whole)
	return 0 - (num.SumInLanes(ordered[:whole])+(size-float64(whole))*ordered[whole])/size
}

func hasTail(returns []float64, confidence float64) bool {
	return len(returns) > 0 && confidence > 0 && confidence < 1 && num.Finite(num.SumInLanes(returns))
}
