package metrics

import (
	"math"

	"github.com/nopeek-go/nopeek/internal/num"
)

// HealthRiskFree is the annual risk-free rate of the Sharpe ratio in the
// published health and scenario scores.
const HealthRiskFree = 0.06

// Weights blend four figures of a [Risk] into a score from 0 to 100. Each figure
// is first clamped to a range and mapped linearly onto 0 to 100. Only the
// ratios of the weights matter.
type Weights struct {
	Return     float64 // CAGR, from -20% to 25%
	Sharpe     float64 // from -1 to 2
	Volatility float64 // from 50% down to 0
	Drawdown   float64 // from 60% down to 0
}

// HealthWeights are 0.6 on return and 0.4 on Sharpe.
func HealthWeights() Weights { return Weights{Return: 0.6, Sharpe: 0.4} }

// ScenarioWeights are 0.35 on return, 0.25 on Sharpe, and 0.2 each on volatility and drawdown.
func ScenarioWeights() Weights {
	return Weights{Return: 0.35, Sharpe: 0.25, Volatility: 0.2, Drawdown: 0.2}
}

// Score is undefined if a weight is negative, all are zero, or a figure that has
// weight is undefined.
func (w Weights) Score(r Risk) float64 {
	var sum, total float64
	for _, part := range [...]struct{ weight, figure, worst, best float64 }{
		{w.Return, r.CAGR, -0.20, 0.25},
		{w.Sharpe, r.Sharpe, -1, 2},
		{w.Volatility, r.Volatility, 0.5, 0},
		{w.Drawdown, r.MaxDrawdown, 0.6, 0},
	} {
		if part.weight < 0 {
			return nan
		}
		if part.weight != 0 {
			sum += part.weight * clamp((part.figure-part.worst)/(part.best-part.worst), 0, 1)
			total += part.weight
		}
	}
	// Rounded, so that a score that is exactly on a label's boundary stays on it.
	return math.Round(sum/total*1e12) / 1e10
}

// HealthScore scores an asset's past returns with [HealthWeights] and
// [HealthRiskFree]. It describes that past and forecasts nothing.
func HealthScore(returns []float64, periodsPerYear float64) float64 {
	return HealthWeights().Score(RiskOf(returns, HealthRiskFree, periodsPerYear))
}

// ScenarioScore scores the figures of a simulated future with [ScenarioWeights].
func ScenarioScore(r Risk) float64 { return ScenarioWeights().Score(r) }

// Label is a score in a word.
type Label string

// The labels.
const (
	Overperforming  Label = "Overperforming"  // 70 or more
	Neutral         Label = "Neutral"         // between
	Underperforming Label = "Underperforming" // 40 or less
	Unrated         Label = "n/a"             // the score is undefined
)

// LabelOf names a health or scenario score.
func LabelOf(score float64) Label {
	switch {
	case score >= 70:
		return Overperforming
	case score > 40:
		return Neutral
	case score <= 40:
		return Underperforming
	}
	return Unrated
}

// LabelStability is the share of pairs of a risk and one of the other weights
// whose label is the same as under w. With no others, it moves each weight in
// use up and down by a tenth of their total. Unrated risks are left out.
func LabelStability(risks []Risk, w Weights, others ...Weights) float64 {
	if len(others) == 0 {
		others = w.neighbours()
	}
	var same, all int
	for _, r := range risks {
		label := LabelOf(w.Score(r))
		if label == Unrated {
			continue
		}
		for _, other := range others {
			same += num.Bit(LabelOf(other.Score(r)) == label)
			all++
		}
	}
	return float64(same) / float64(all)
}

func (w Weights) neighbours() []Weights {
	step := (w.Return + w.Sharpe + w.Volatility + w.Drawdown) / 10
	var near []Weights
	for _, weight := range []*float64{&w.Return, &w.Sharpe, &w.Volatility, &w.Drawdown} {
		if original := *weight; original > 0 {
			for _, moved := range []float64{original + step, max(original-step, 0)} {
				*weight = moved
				near = append(near, w)
			}
			*weight = original
		}
	}
	return near
}
