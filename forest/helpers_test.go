package forest

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/forest/internal/exact"
	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func fit[M split.Model](t testing.TB, learner split.Learner[M], table split.Table) M {
	t.Helper()
	model, err := learner.Fit(context.Background(), fixture.Train(table).WithSeed(7))
	require.NoError(t, err)
	return model
}

func forecasts(model split.Model, x [][]float64) []float64 {
	return fixture.Predict(model, fixture.Rows(x))
}

func ensembleOf(model split.Model) *tree.Ensemble { return model.(tree.Source).Trees() }

func column(values ...float64) (x [][]float64) {
	for _, v := range values {
		x = append(x, []float64{v})
	}
	return x
}

// noisy has a target that depends on the first two columns. The last has many ties.
func noisy(seed uint64, rows, columns int) (x [][]float64, y []float64) {
	x = fixture.Normal(seed, rows, columns)
	random := rand.New(rand.NewPCG(seed, 2))
	for _, row := range x {
		row[columns-1] = math.Round(row[columns-1])
		y = append(y, 2*math.Tanh(2*row[0])+math.Abs(row[1])+random.NormFloat64()/2)
	}
	return x, y
}

// classed cuts a target of noisy into classes, whose values start at -1.
func classed(x [][]float64, y []float64, classes int) split.Table {
	labels := make([]float64, len(y))
	for i, v := range y {
		labels[i] = min(max(math.Floor((v+2)/6*float64(classes)), 0), float64(classes-1)) - 1
	}
	table := fixture.Table(x, labels)
	for k := range classes {
		table.Classes = append(table.Classes, float64(k-1))
	}
	return table
}

func randomWeights(seed uint64, n int) []float64 {
	random, weights := rand.New(rand.NewPCG(seed, 3)), make([]float64, n)
	for i := range weights {
		weights[i] = 0.1 + random.ExpFloat64()
	}
	return weights
}

// exactly fits its rows with one tree, as nearly as boosting can.
var exactly = Boosted{Rounds: 1, Rate: 1, Depth: 20, MinLeaf: 1, L2: Off, RowShare: 1, Patience: Off}

// shared puts several workers on each tree as for a large table, whatever the size.
type shared exact.Settings

func (s shared) Fit(ctx context.Context, train split.Train) (*Forest, error) {
	s.Name, s.ShareTrees = "forest.Random", true
	return fitForest(ctx, train, exact.Settings(s))
}

func eachLearner(t *testing.T, f func(t *testing.T, learner split.Learner[split.Model])) {
	for name, learner := range map[string]split.Learner[split.Model]{
		"tree":    split.Any(Tree{MinLeaf: 8}),
		"random":  split.Any(Random{Trees: 12, ColumnShare: 0.6}),
		"shared":  split.Any(shared{Trees: 12, ColumnShare: 0.6, Bootstrap: true}),
		"extra":   split.Any(Extra{Trees: 12, ColumnShare: 0.8, MinLeaf: 2}),
		"boosted": split.Any(Boosted{Rounds: 30, Rate: 0.2, Depth: 4, MinLeaf: 5, L1: 0.5, ColumnShare: 0.7, Patience: Off}),
	} {
		t.Run(name, func(t *testing.T) { f(t, learner) })
	}
}
