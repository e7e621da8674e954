package nopeek_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/split"
)

func TestEachHorizonCanBeSeen(t *testing.T) {
	y := fixture.Normal(1, 1, 900)[0]
	for i := 1; i < len(y); i++ {
		y[i] += 0.8 * y[i-1]
	}
	result := fixture.Must(nopeek.Compare(t.Context(), timedDataset(t, []int{1, 6}, timed("", 0, y)), nil))
	ridge := result.Model("ridge")
	require.Len(t, ridge.ByTarget, 2)
	for k, scores := range ridge.ByTarget {
		rmse := func(m *nopeek.Model) float64 { return metrics.RMSE(m.Outcome.Actual(k), m.Outcome.Predicted(k)) }
		best := min(rmse(result.Model("naive")), rmse(result.Model("mean")), rmse(result.Model("seasonal naive")))
		assert.Equal(t, rmse(ridge), float64(scores.RMSE))
		assert.InDelta(t, 1-math.Pow(rmse(ridge)/best, 2), float64(scores.Skill.Estimate), 1e-9)
	}
	assert.Regexp(t, `(?s)RMSE of y_1 .*skill of all .*\ny_1 .*\ny_6 .*cover all 2 targets`, result.String())
	assert.Regexp(t, `"by_target":\[\{"target":"y_1".*"scored_target":"y_1","judged_targets":\["y_1","y_6"\]`, string(fixture.Must(json.Marshal(result))))

	var text bytes.Buffer
	require.NoError(t, result.WriteCSV(&text))
	for _, line := range fixture.Must(csv.NewReader(&text).ReadAll())[1:] {
		ahead := fixture.Must(time.Parse(time.RFC3339, line[3])).Sub(fixture.Must(time.Parse(time.RFC3339, line[2])))
		require.Equal(t, map[string]float64{"y_1": 24, "y_6": 144}[line[4]], ahead.Hours())
	}
}

func TestOnPricesTheFiguresSayThatTheyCoverTheFirstTarget(t *testing.T) {
	series := fixture.Must(bars.Market{Seed: 1, Bars: 2000, Autocorrelation: 0.4}.Series())
	set := features.Set{features.Returns(features.Close(), 1)}
	result := fixture.Must(nopeek.Compare(t.Context(), fixture.Must(features.Dataset(set, label.Return{Horizons: []int{1, 10}}, series)), nil))
	ridge := result.Model("ridge")
	assert.Equal(t, result.Task.Targets[:1], result.JudgedTargets)
	assert.Equal(t, ridge.Skill.Interval, ridge.ByTarget[0].Skill)
	assert.Less(t, ridge.ByTarget[1].Skill.Estimate, ridge.Skill.Estimate)
	assert.Contains(t, result.String(), "skill of "+result.ScoredTarget)
}

// leaping has a feature that calls each day's direction, but for one day, on which a
// short position meets a price that is multiplied by leap.
func leaping(leap float64) *split.Dataset {
	const days, badDay = 2000, 1500
	random := rand.New(rand.NewPCG(1, 2))
	table := split.Table{Market: new(split.Market)}
	var calls []float64
	price, m := 100.0, table.Market
	for day := range days {
		move := 0.02 * random.NormFloat64()
		calls = append(calls, move+0.02*random.NormFloat64())
		if day == badDay {
			calls[day], move = -0.05, leap-1
		}
		table.At = append(table.At, fixture.Day(day))
		table.Until = append(table.Until, fixture.Day(day+1))
		m.Return = append(m.Return, move)
		m.Close = append(m.Close, price)
		price *= 1 + move
		m.Next = append(m.Next, price)
	}
	m.Fill = m.Close
	table.Features, table.Targets = split.FromColumns(calls), [][]float64{m.Return}
	return fixture.Must(split.New(table))
}

func TestARuinedAccountNeverSurvivesCosts(t *testing.T) {
	compare := func(leap float64) *nopeek.Result {
		return fixture.Must(nopeek.Compare(t.Context(), leaping(leap), nil, nopeek.Use("ridge", echo{1})))
	}
	assert.Contains(t, compare(1.1).String(), "survives costs")
	for _, leap := range []float64{2, 2.2} {
		result := compare(leap)
		trading := result.Best().Trading
		require.True(t, result.Edge && trading.Ruined)
		assert.False(t, trading.AfterCosts.Passed)
		assert.Contains(t, result.String(), "ruined the account")
		assert.NotContains(t, result.String(), "survives")
	}
}
