package metrics_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nopeek-go/nopeek/metrics"
)

func TestDrawdownCountsAFirstPeriodLossAndIgnoresScale(t *testing.T) {
	assert.InDelta(t, 0.2, metrics.MaxDrawdown([]float64{-0.2, 0.1}), 1e-15)
	for _, scale := range []float64{1e-3, 1, 1e6} {
		assert.InDelta(t, 0.25, metrics.MaxDrawdown(metrics.Returns([]float64{40 * scale, 44 * scale, 33 * scale})), 1e-15)
	}
}

func TestSortinoUsesShortfallOverAllPeriods(t *testing.T) {
	assert.InDelta(t, 1.4142136, metrics.Sortino([]float64{0.04, -0.01, 0.02, -0.01}, 0, 1), 1e-7)
	assert.True(t, math.IsNaN(metrics.Sortino([]float64{0.04, 0.02}, 0, 1)))
}

func TestSharpeOfConstantReturnsIsUndefined(t *testing.T) {
	deposit := []float64{100}
	for range 500 {
		deposit = append(deposit, deposit[len(deposit)-1]*1.0002)
	}
	for _, returns := range [][]float64{{0.1, 0.1, 0.1}, {0.5, 0.5, 0.5}, {0, 0}, slices.Repeat([]float64{0.1}, 100_001), metrics.Returns(deposit)} {
		assert.True(t, math.IsNaN(metrics.Sharpe(returns, 0, 252)))
		assert.Zero(t, metrics.Volatility(returns, 252))
	}
}

func TestGrowthNeitherOverflowsNorHidesRuin(t *testing.T) {
	assert.InEpsilon(t, 1, metrics.CAGR(slices.Repeat([]float64{1}, 5000), 1), 1e-12)
	assert.InEpsilon(t, -0.5, metrics.CAGR(slices.Repeat([]float64{-0.5}, 5000), 1), 1e-12)
	ruin := metrics.RiskOf([]float64{0.1, -1, 0.5}, 0, 12)
	assert.Equal(t, -1.0, ruin.CAGR)
	assert.Equal(t, 1.0, ruin.MaxDrawdown)
	assert.True(t, math.IsNaN(metrics.CAGR([]float64{-2, -2}, 1)))
}

func TestRiskOfBadInputIsUndefined(t *testing.T) {
	for _, returns := range [][]float64{nil, {0.1, nan, -0.1}, {0.1, math.Inf(1), -0.1}, {math.Inf(-1), 0.1}, metrics.Returns([]float64{1, 0, 1})} {
		r := metrics.RiskOf(returns, 0, 252)
		for i, figure := range []float64{
			r.CAGR, r.Volatility, r.Sharpe, r.Sortino, r.Calmar, r.MaxDrawdown,
			metrics.ValueAtRisk(returns, 0.9), metrics.ExpectedShortfall(returns, 0.9), metrics.HealthScore(returns, 252),
		} {
			assert.True(t, math.IsNaN(figure), "figure %d of %v", i, returns)
		}
	}
	assert.True(t, math.IsNaN(metrics.CAGR([]float64{0.1}, 0)))
	assert.True(t, math.IsNaN(metrics.ValueAtRisk([]float64{0.1}, 95)))
}

func TestHealthScoreClampsAndBlends(t *testing.T) {
	health := metrics.HealthWeights()
	assert.Equal(t, 100.0, health.Score(metrics.Risk{CAGR: 0.9, Sharpe: 5, Volatility: nan}))
	assert.Equal(t, 0.0, health.Score(metrics.Risk{CAGR: -0.9, Sharpe: -5}))
	assert.Equal(t, 40.0, health.Score(metrics.Risk{CAGR: -0.2, Sharpe: 2}))
	assert.Equal(t, 70.0, health.Score(metrics.Risk{CAGR: 0.115, Sharpe: 1.1}))
	assert.True(t, math.IsNaN(metrics.Weights{}.Score(metrics.Risk{})))
	// CAGR √(1.21 × 0.99) - 1; Sharpe (0.10 - 0.06) / (0.11 √2).
	want := 60*(math.Sqrt(1.21*0.99)-0.8)/0.45 + 40*(0.04/(0.11*math.Sqrt2)+1)/3
	assert.InDelta(t, want, metrics.HealthScore([]float64{0.21, -0.01}, 1), 1e-9)
	assert.InDelta(t, 35+12.5+12+5, metrics.ScenarioScore(metrics.Risk{CAGR: 0.25, Sharpe: 0.5, Volatility: 0.2, MaxDrawdown: 0.45}), 1e-9)
	for score, label := range map[float64]metrics.Label{
		70: metrics.Overperforming, 69.9: metrics.Neutral, 40.1: metrics.Neutral, 40: metrics.Underperforming, nan: metrics.Unrated,
	} {
		assert.Equal(t, label, metrics.LabelOf(score))
	}
}

func TestLabelStability(t *testing.T) {
	firm, borderline, unrated := metrics.Risk{CAGR: 0.25, Sharpe: 2}, metrics.Risk{CAGR: -0.2, Sharpe: 2}, metrics.Risk{Sharpe: nan}
	// The borderline score of 40 passes it under two of the four neighbouring weights.
	assert.Equal(t, 0.75, metrics.LabelStability([]metrics.Risk{firm, borderline, unrated}, metrics.HealthWeights()))
	assert.Equal(t, 0.5, metrics.LabelStability([]metrics.Risk{firm, borderline}, metrics.HealthWeights(), metrics.Weights{Sharpe: 1}))
}
