package nopeek_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// Each of these signals has no skill at direction, and fools some obvious test.
func TestSignalsWithoutSkillRarelyPass(t *testing.T) {
	if testing.Short() {
		t.Skip("a simulation")
	}
	const seeds, most = 100, 10 // at a true rate of 5%, more than 10 has a chance of 1%
	for name, c := range map[string]struct {
		market  bars.Market
		horizon int
		signal  func(closes []float64, volatility float64) float64
	}{
		"volatility in a rising market": {bars.Market{Drift: 0.15, Skew: -0.8}, 2, func(_ []float64, v float64) float64 { return 1 / v }},
		"slow reversal":                 {bars.Market{}, 2, func(c []float64, _ float64) float64 { return -pastReturn(c, 200) }},
		"momentum on long labels":       {bars.Market{Drift: 0.15}, 20, func(c []float64, _ float64) float64 { return pastReturn(c, 20) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			edges := 0
			for seed := range uint64(seeds) {
				c.market.Seed, c.market.Bars = seed+1, 2000
				data := panelOf(0, signalTable(fixture.Must(c.market.Series()), c.horizon, c.signal))
				if fixture.Must(nopeek.Compare(t.Context(), data, nil, nopeek.Use("ridge", echo{1}))).Edge {
					edges++
				}
			}
			assert.LessOrEqual(t, edges, most)
		})
	}
}

func TestSkillEstimatesThePlantedCorrelation(t *testing.T) {
	series := fixture.Must(bars.Market{Seed: 1, Bars: 20_000, Autocorrelation: 0.2, Drift: 0.1}.Series())
	data := panelOf(0, signalTable(series, 1, func(c []float64, v float64) float64 { return pastReturn(c, 1) / v }))
	r := fixture.Must(nopeek.Compare(t.Context(), data, nil,
		nopeek.Use("ridge", echo{1}), nopeek.Use("tiny", echo{1e-12}), nopeek.Use("wrong", echo{-1}), nopeek.Use("flat", echo{0})))
	skill := r.Model("ridge").Skill
	assert.InDelta(t, 0.2, float64(skill.Estimate), 0.03)
	assert.InDelta(t, float64(skill.Estimate), float64(r.Model("tiny").Skill.Estimate), 1e-9, "the scale of a signal does not matter")
	assert.True(t, skill.Passed && r.Model("tiny").Skill.Passed)
	assert.False(t, r.Model("tiny").OverFloor.Passed, "the same signal is no better than the floor")
	assert.EqualValues(t, 1, r.Model("wrong").PValue)
	assert.EqualValues(t, 1, r.Model("flat").PValue)
}

func skillOfFeature(t *testing.T, data *split.Dataset) nopeek.Test {
	return fixture.Must(nopeek.Compare(t.Context(), data, nil, nopeek.Use("ridge", echo{1}))).Best().Skill
}

func TestEachAssetsOwnDriftIsNoEdge(t *testing.T) {
	var tables []split.Table
	for a, side := range []float64{1, -1} {
		series := fixture.Must(bars.Market{Seed: uint64(1 + a), Drift: 0.25 * side}.Series())
		tables = append(tables, signalTable(series, 2, func(_ []float64, v float64) float64 { return side / v }))
	}
	skill := skillOfFeature(t, panelOf(0, tables...))
	assert.Less(t, math.Abs(float64(skill.Estimate/skill.StdErr)), 2.5)
}

func TestHindsightDoesNotAddUpOverAWidePanel(t *testing.T) {
	var tables []split.Table
	for _, series := range fixture.Must(bars.Market{Seed: 1, Bars: 400}.Panel(100)) {
		tables = append(tables, signalTable(series, 2, func(c []float64, _ float64) float64 { return -pastReturn(c, 400) }))
	}
	skill := skillOfFeature(t, panelOf(0, tables...))
	assert.Less(t, math.Abs(float64(skill.Estimate/skill.StdErr)), 2.5)
}

func TestAssetsThatCloseAtDifferentInstantsCountOnce(t *testing.T) {
	table := signalTable(fixture.Must(bars.Market{Seed: 1, Bars: 1500}.Series()), 5, func(c []float64, _ float64) float64 { return pastReturn(c, 10) })
	copies := slices.Repeat([]split.Table{table}, 40)
	together, apart := skillOfFeature(t, panelOf(0, copies...)), skillOfFeature(t, panelOf(time.Second, copies...))
	assert.InEpsilon(t, float64(together.StdErr), float64(apart.StdErr), 0.1)
}

func TestOneBadPriceDoesNotHideAnEdge(t *testing.T) {
	series := fixture.Must(bars.Market{Seed: 1, Autocorrelation: 0.2}.Series())
	table := signalTable(series, 1, func(c []float64, v float64) float64 { return pastReturn(c, 1) / v })
	clean := skillOfFeature(t, panelOf(0, table))
	table.Market.Return[3000] = 99
	assert.InDelta(t, float64(clean.Estimate), float64(skillOfFeature(t, panelOf(0, table)).Estimate), 0.01)
}
