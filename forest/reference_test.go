package forest

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func TestAgreesWithScikitLearnAndLightGBM(t *testing.T) {
	var ref struct {
		X                      [][]float64
		Y, Weights, Two, Three []float64
		Expected               map[string][]float64
	}
	require.NoError(t, json.Unmarshal(fixture.Must(os.ReadFile("testdata/reference.json")), &ref))
	table := func(y, weights []float64, classes ...float64) split.Table {
		table := fixture.Table(ref.X, y)
		table.Weights, table.Classes = weights, classes
		return table
	}
	boost := Boosted{Rounds: 12, Depth: 2, Rate: 0.2, L2: 2, MinLeaf: 1, RowShare: 1, Patience: Off}
	deep := boost
	deep.Depth, deep.MinLeaf, deep.L2 = 4, 8, Off
	sparse := boost
	sparse.L1 = 1.5
	huber, quantile := boost, boost
	huber.Loss, huber.L2 = Huber, Off
	quantile.Loss, quantile.Quantile, quantile.L2, quantile.Rounds = Quantile, 0.7, Off, 10
	for name, model := range map[string]split.Model{
		"tree":     fit(t, Tree{MinLeaf: 6}, table(ref.Y, ref.Weights)),
		"gini":     fit(t, Tree{MinLeaf: 10, Depth: 4}, table(ref.Three, ref.Weights, 0, 1, 2)),
		"squared":  fit(t, deep, table(ref.Y, nil)),
		"l1":       fit(t, sparse, table(ref.Y, nil)),
		"weighted": fit(t, boost, table(ref.Y, ref.Weights)),
		"huber":    fit(t, huber, table(ref.Y, ref.Weights)),
		"quantile": fit(t, quantile, table(ref.Y, ref.Weights)),
		"two":      fit(t, boost, table(ref.Two, nil, 0, 1)),
		"three":    fit(t, boost, table(ref.Three, nil, 0, 1, 2)),
	} {
		t.Run(name, func(t *testing.T) { require.InDeltaSlice(t, ref.Expected[name], forecasts(model, ref.X), 2e-6) })
	}
	require.InDeltaSlice(t, ref.Expected["importance"], fit(t, Tree{Depth: 3, MinLeaf: 1}, table(ref.Y, ref.Weights)).Importance(), 1e-6)
}

// bruteForce judges splits from the definition of squared error.
type bruteForce struct {
	x, y    [][]float64 // y is by output
	weights []float64
	minLeaf int
}

func (b bruteForce) fitOf(rows []int) (means []float64, squares, weight float64) {
	for _, y := range b.y {
		var values, weights []float64
		weight = 0
		for _, i := range rows {
			values, weights, weight = append(values, y[i]), append(weights, b.weights[i]), weight+b.weights[i]
		}
		mean, variance := stat.PopMeanVariance(values, weights)
		means, squares = append(means, mean), squares+variance*weight
	}
	return means, squares, weight
}

func (b bruteForce) divide(rows []int, feature int, threshold float64) (left, right []int, squares float64) {
	for _, i := range rows {
		if b.x[i][feature] <= threshold {
			left = append(left, i)
		} else {
			right = append(right, i)
		}
	}
	if min(len(left), len(right)) < b.minLeaf {
		return left, right, math.Inf(1)
	}
	_, l, _ := b.fitOf(left)
	_, r, _ := b.fitOf(right)
	return left, right, l + r
}

// check requires every node to hold a best split, or to be a leaf that no split improves.
func (b bruteForce) check(t *testing.T, e *tree.Ensemble, node int, rows []int) {
	tr := &e.Trees[0]
	n, best := tr.Nodes[node], math.Inf(1)
	means, squares, weight := b.fitOf(rows)
	for feature := range b.x[0] {
		for _, i := range rows {
			_, _, after := b.divide(rows, feature, b.x[i][feature])
			best = min(best, after)
		}
	}
	require.InEpsilon(t, weight/stat.Mean(b.weights, nil), n.Cover, 1e-9)
	tolerance := 1e-5*squares + 1e-12
	if e.Base[0] != 0 { // boosting scores a node without centring it
		tolerance += 1e-5 * weight * (means[0] - e.Base[0]) * (means[0] - e.Base[0])
	}
	if n.IsLeaf() {
		require.GreaterOrEqual(t, best, squares-tolerance)
		for k, mean := range means {
			require.InDelta(t, mean, e.Base[k]+tr.LeafValues(n)[k], 1e-6)
		}
		return
	}
	left, right, after := b.divide(rows, int(n.Feature), n.Threshold)
	require.InDelta(t, best, after, tolerance)
	b.check(t, e, n.Left(), left)
	b.check(t, e, n.Right(), right)
}

func TestEverySplitIsTheBestByBruteForce(t *testing.T) {
	for trial := range 30 {
		seed := uint64(trial)
		x, y := noisy(seed, 10+8*trial, []int{2, 3, 9}[trial%3])
		for _, row := range x[:len(x)*(trial%2)] { // ties among a few values, or among many
			row[0] = math.Round(row[0] * []float64{2, 25}[trial/2%2])
		}
		b := bruteForce{x, [][]float64{y}, randomWeights(seed, len(x)), 1 + trial%4}
		table, learner := fixture.Table(x, y), split.Any(Tree{MinLeaf: b.minLeaf})
		switch trial % 5 {
		case 1, 2:
			table, b.y = classed(x, y, 3*(trial%5)-1), nil
			for _, class := range table.Classes {
				oneHot := make([]float64, len(x))
				for i, label := range table.Targets[0] {
					if label == class {
						oneHot[i] = 1
					}
				}
				b.y = append(b.y, oneHot)
			}
		case 3:
			b.y = append(b.y, randomWeights(seed+1, len(x)))
			for _, target := range b.y {
				_, spread := stat.PopMeanStdDev(target, b.weights)
				for i := range target {
					target[i] /= spread
				}
			}
			table.Targets = b.y
		case 4:
			boosted := exactly
			boosted.MinLeaf = b.minLeaf
			learner, b.weights = split.Any(boosted), slices.Repeat([]float64{1}, len(x))
		}
		table.Weights = b.weights
		rows := rand.New(rand.NewPCG(seed, 0)).Perm(len(x))
		b.check(t, ensembleOf(fit(t, learner, table)), 0, rows)
		if trial%5 < 4 {
			b.check(t, ensembleOf(fit(t, shared{Trees: 1, MinLeaf: b.minLeaf, ColumnShare: 1}, table)), 0, rows)
		}
	}
}
