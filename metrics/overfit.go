package metrics

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// Deflated is a Sharpe ratio set against the best that luck would have given.
type Deflated struct {
	Sharpe float64 `json:"sharpe"` // annual
	// Hurdle is the expected best annual Sharpe ratio of that many trials with no skill.
	Hurdle float64 `json:"hurdle"`
	// Probability is the deflated Sharpe ratio: the confidence that the true ratio
	// is above Hurdle. Above 0.95 is significant.
	Probability float64 `json:"probability"`
}

// DeflatedSharpe judges the excess returns of the strategy that was picked,
// given the annual Sharpe ratios of all that were tried, its own included
// (Bailey and López de Prado, 2014). With s the Sharpe ratio and s0 the hurdle,
// both per period,
//
//	Probability = Φ((s - s0) √(n-1) / √(1 - skew s + (kurtosis - 1) s²/4)).
//
// With fewer than two trials the hurdle is 0: the probabilistic Sharpe ratio.
func DeflatedSharpe(returns, trials []float64, periodsPerYear float64) (Deflated, error) {
	if !(periodsPerYear > 0) || !num.Finite(periodsPerYear) {
		return Deflated{}, fmt.Errorf("%w: %v periods a year", ErrSetting, periodsPerYear)
	}
	if err := checkColumns(trials); err != nil {
		return Deflated{}, fmt.Errorf("trials: %w", err)
	}
	if err := cmp.Or(checkColumns(returns), checkEnough(len(returns), 3)); err != nil {
		return Deflated{}, err
	}
	totals := spreadTotals(returns)
	d := Deflated{Sharpe: totals.Risk(0, periodsPerYear).Sharpe}
	if k := float64(len(trials)); k > 1 {
		const euler = 0.5772156649015329
		z := distuv.UnitNormal.Quantile
		d.Hurdle = Volatility(trials, 1) * ((1-euler)*z(1-1/k) + euler*z(1-1/(k*math.E)))
	}
	n, root := float64(len(returns)), math.Sqrt(periodsPerYear)
	scale := 1 / math.Sqrt(totals.Variance)
	var skew, kurtosis float64
	for _, r := range returns {
		z := (r - totals.Mean) * scale
		skew += z * z * z
		kurtosis += z * z * z * z
	}
	s := d.Sharpe / root
	statistic := (s - d.Hurdle/root) * math.Sqrt((n-1)/(1-skew/n*s+(kurtosis/n-1)*s*s/4))
	if !num.Finite(statistic) {
		return Deflated{}, fmt.Errorf("%w: the returns do not vary", ErrUndefined)
	}
	d.Probability = distuv.UnitNormal.CDF(statistic)
	return d, nil
}

// maxBlocks gives 184,756 ways to choose half.
const maxBlocks = 20

// OverfitProbability is the probability of backtest overfitting (Bailey, Borwein,
// López de Prado and Zhu, 2017). Strategies holds the returns of each strategy
// tried, over the same periods. Time is cut into an even number of blocks, at
// most 20; 16 is usual. For every choice of half of them, the strategy with the
// best Sharpe ratio there is ranked on the other half. The result is how often
// it falls below the median, a place exactly on it counting half. Strategies
// that differ only by luck give about 0.5.
func OverfitProbability(ctx context.Context, strategies [][]float64, blocks int) (float64, error) {
	if blocks < 2 || blocks > maxBlocks || blocks%2 != 0 {
		return nan, fmt.Errorf("%w: %d blocks, and an even number from 2 to %d is needed", ErrSetting, blocks, maxBlocks)
	}
	if len(strategies) < 2 {
		return nan, fmt.Errorf("%w: %d strategies, and at least 2 are needed", ErrUndefined, len(strategies))
	}
	if err := cmp.Or(checkColumns(strategies...), checkEnough(len(strategies[0]), 2*blocks)); err != nil {
		return nan, err
	}
	k, n := len(strategies), len(strategies[0])
	// Each block has the sums of all strategies, then their sums of squares.
	sums := make([][]float64, blocks)
	for b := range sums {
		from, to := int(int64(b)*int64(n)/int64(blocks)), int(int64(b+1)*int64(n)/int64(blocks))
		sums[b] = make([]float64, 2*k)
		for s, returns := range strategies {
			sums[b][s], sums[b][k+s] = num.SumInLanes(returns[from:to]), floats.Dot(returns[from:to], returns[from:to])
		}
	}
	// The last block stays in half 0, and each half takes a turn at being in sample.
	var choices []uint
	for choice := range uint(1) << (blocks - 1) {
		if bits.OnesCount(choice) == blocks/2 {
			choices = append(choices, choice)
		}
	}
	below := make([]float64, len(choices))
	err := parallel.Blocks(ctx, 0, len(choices), 64, func(_, from, to int) error {
		halves := [2][]float64{make([]float64, 2*k), make([]float64, 2*k)}
		for c := from; c < to; c++ {
			clear(halves[0])
			clear(halves[1])
			for b, block := range sums {
				floats.Add(halves[choices[c]>>b&1], block)
			}
			first, second := sharpeOrder(halves[0]), sharpeOrder(halves[1])
			below[c] = (belowMedian(second, floats.MaxIdx(first)) + belowMedian(first, floats.MaxIdx(second))) / 2
		}
		return nil
	})
	if err != nil {
		return nan, err
	}
	return mean(below), nil
}

// sharpeOrder overwrites the sums with numbers in the order of the Sharpe ratios:
// m|m| / E[r²] rises with m / σ, and is defined for constant returns too.
func sharpeOrder(sums []float64) []float64 {
	k := len(sums) / 2
	for s, squares := range sums[k : 2*k] {
		if squares > 0 {
			sums[s] *= math.Abs(sums[s]) / squares
		}
	}
	return sums[:k]
}

func belowMedian(scores []float64, chosen int) float64 {
	balance := 0
	for _, score := range scores {
		balance += num.Bit(score > scores[chosen]) - num.Bit(score < scores[chosen])
	}
	return float64(1+cmp.Compare(balance, 0)) / 2
}
