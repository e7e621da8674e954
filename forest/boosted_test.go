package forest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/forest/internal/hist"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func TestValidationIsPurgedAndShapesNoTree(t *testing.T) {
	x, y := noisy(1, 100, 3)
	fitted := func() *Booster {
		table := fixture.Table(x, y)
		for i := range table.Until {
			table.Until[i] = fixture.Day(i + 5)
		}
		return fit(t, Boosted{Rounds: hist.MinRounds, MinLeaf: 2, Bins: 8}, table)
	}
	before := fitted()
	step := split.Inspect(before).Steps[0]
	require.Equal(t, []split.Span{{From: fixture.Day(0), To: fixture.Day(74 + 5)}}, step.Fitted)
	require.Equal(t, []split.Span{{From: fixture.Day(80), To: fixture.Day(99 + 5)}}, step.Consulted)
	for i := 75; i < 100; i++ {
		x[i], y[i] = []float64{1e6, 1e6, 1e6}, 1e6
	}
	after := fitted()
	require.Equal(t, before.ensemble, after.ensemble)
	require.NotEqual(t, before.History().Valid, after.History().Valid)
}

func TestHistoryHoldsTheLossesOfTheKeptModel(t *testing.T) {
	x, y := noisy(2, 500, 4)
	weighed := classed(x, y, 3)
	weighed.Weights = randomWeights(2, len(x))
	for _, c := range []struct {
		loss  Loss
		table split.Table
	}{{Squared, fixture.Table(x, y)}, {Quantile, fixture.Table(x, y)}, {Log, classed(x, y, 2)}, {Log, weighed}} {
		model := fit(t, Boosted{Loss: c.loss, Rate: 0.15, Depth: 5, MinLeaf: 2}, c.table)
		h := fixture.Reload(model).History()
		require.Len(t, h.Valid, h.Rounds+20)
		require.Equal(t, floats.Min(h.Valid[hist.MinRounds-1:]), h.Valid[h.Rounds-1])
		outputs, losses, weights := forecasts(model, x), make([]float64, len(x)), c.table.Weights
		for i, label := range c.table.Targets[0] {
			switch c.loss {
			case Squared:
				losses[i] = (label - outputs[i]) * (label - outputs[i])
			case Quantile:
				losses[i] = math.Abs(label-outputs[i]) / 2
			default:
				losses[i] = -math.Log(outputs[i*len(c.table.Classes)+int(label)+1])
			}
		}
		if weights == nil {
			weights = slices.Repeat([]float64{1}, len(x))
		}
		require.InEpsilon(t, stat.Mean(losses[:399], weights[:399]), h.Train[h.Rounds-1], 1e-9)
		require.InEpsilon(t, stat.Mean(losses[400:], weights[400:]), h.Valid[h.Rounds-1], 1e-9)
	}
	h := fit(t, Boosted{Rounds: 7, Patience: Off}, weighed).History()
	require.True(t, h.Rounds == 7 && len(h.Train) == 7 && h.Valid == nil)
}

func TestQuantilesCoverTheirShare(t *testing.T) {
	x, y := noisy(3, 4000, 3)
	for _, q := range []float64{0.1, 0.5, 0.9} {
		forecast := forecasts(fit(t, Boosted{Loss: Quantile, Quantile: q, Rate: 0.15}, fixture.Table(x[:2000], y[:2000])), x[2000:])
		floats.Sub(forecast, y[2000:])
		require.InDelta(t, q, float64(floats.Count(func(over float64) bool { return over >= 0 }, forecast))/2000, 0.035)
		require.Less(t, stat.StdDev(forecast, nil), 0.65)
	}
}

func TestHuberResistsOutliers(t *testing.T) {
	x, y := noisy(4, 1500, 3)
	for i := 0; i < 1000; i += 40 {
		y[i] += 1e4
	}
	skill := func(loss Loss) float64 {
		model := fit(t, Boosted{Loss: loss, Rounds: 80, Patience: Off}, fixture.Table(x[:1000], y[:1000]))
		return stat.RSquaredFrom(forecasts(model, x[1000:]), y[1000:], nil)
	}
	require.Greater(t, skill(Huber), 0.8)
	require.Negative(t, skill(Squared))
}

// autocorrelated has the last 18 returns as columns, and the direction of the next
// as its label.
func autocorrelated(seed uint64, rows int) (x [][]float64, table func(rows int) split.Table) {
	random, returns := rand.New(rand.NewPCG(seed, 5)), make([]float64, 18)
	var labels []float64
	for range rows {
		next := 0.2*returns[len(returns)-1] + 0.01*random.NormFloat64()
		x, labels = append(x, returns[len(returns)-18:]), append(labels, min(max(math.Round(next/0.009), -1), 1))
		returns = append(returns, next)
	}
	return x, func(rows int) split.Table {
		table := fixture.Table(x[:rows], labels[:rows])
		table.Classes = []float64{-1, 0, 1}
		return table
	}
}

func TestDefaultsFindAWeakAutocorrelation(t *testing.T) {
	for seed := range uint64(5) {
		x, table := autocorrelated(seed, 3500)
		var signal, last []float64
		for i, p := range slices.Collect(slices.Chunk(forecasts(fit(t, Boosted{}, table(3000)), x[3000:]), 3)) {
			signal, last = append(signal, p[2]-p[0]), append(last, x[3000+i][17])
		}
		require.Greater(t, stat.Correlation(signal, last, nil), 0.6)
	}
}

func TestEachTreeKeepsToItsShareOfColumnsAndRows(t *testing.T) {
	x, y := noisy(5, 1000, 10)
	used := map[int32]bool{}
	for _, tr := range fit(t, Boosted{Rounds: 40, Depth: 5, ColumnShare: 0.2, RowShare: 0.3, Patience: Off}, fixture.Table(x, y)).ensemble.Trees {
		own := map[int32]bool{}
		for _, n := range tr.Nodes {
			if require.GreaterOrEqual(t, n.Cover, 20.0); !n.IsLeaf() {
				own[n.Feature], used[n.Feature] = true, true
			}
		}
		require.LessOrEqual(t, len(own), 2)
		require.InDelta(t, 300, tr.Nodes[0].Cover, 60)
	}
	require.Len(t, used, 10)
}
