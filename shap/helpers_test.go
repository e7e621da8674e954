package shap

import (
	"context"
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// trainOn returns rows as a Train whose targets are all zero.
func trainOn(rows [][]float64, targets int) split.Train {
	return fixture.Train(fixture.Table(rows, slices.Repeat([][]float64{make([]float64, len(rows))}, targets)...))
}

func chunks(values []float64, width int) [][]float64 {
	return slices.Collect(slices.Chunk(values, width))
}

// formula is a model that is a given function of its window.
type formula struct {
	split.Stamp
	f func(dst, window []float64)
}

func newFormula(train split.Train, window int, f func(dst, window []float64)) formula {
	return formula{fixture.Must(train.Windows(window)).Stamp("formula"), f}
}

func (m formula) each(rows split.Rows, do func(i int, window []float64)) error {
	steps := split.Inspect(m).Window
	window := make([]float64, steps*rows.Layout().Width())
	for i := range rows.Len() {
		if _, err := split.WindowFinite(window, rows, i, steps); err != nil {
			return err
		}
		do(i, window)
	}
	return nil
}

func (m formula) Predict(_ context.Context, dst *split.Prediction, rows split.Rows) error {
	if _, err := dst.Prepare(m.Stamp, rows); err != nil {
		return err
	}
	return m.each(rows, func(i int, window []float64) { m.f(dst.Row(i), window) })
}

// givenTrees is a model made of trees that a test wrote.
type givenTrees struct {
	formula
	ensemble *tree.Ensemble
}

func (m givenTrees) Trees() *tree.Ensemble { return m.ensemble.Clone() }

func treeModel(e *tree.Ensemble) givenTrees {
	return givenTrees{newFormula(trainOn(fixture.Normal(1, 2, e.Features), len(e.Base)), 1, e.Raw), e}
}

func oneTree(features int, t tree.Tree) givenTrees {
	return treeModel(&tree.Ensemble{Features: features, Base: []float64{0}, Trees: []tree.Tree{t}})
}

type configuration interface {
	Explainer(split.Model) (Explainer, error)
}

func explain(t testing.TB, c configuration, model split.Model, rows split.Rows) Attribution {
	t.Helper()
	explainer, err := c.Explainer(model)
	require.NoError(t, err)
	a, err := explainer.Explain(t.Context(), rows)
	require.NoError(t, err)
	return a
}

// shapley is the definition: a weighted sum over every coalition, given as bits.
func shapley(players int, worth func(coalition uint) float64) []float64 {
	worths := make([]float64, 1<<players)
	for s := range worths {
		worths[s] = worth(uint(s))
	}
	phi := make([]float64, players)
	for i := range phi {
		for s := range worths {
			if s>>i&1 == 0 {
				phi[i] += (worths[s|1<<i] - worths[s]) / float64(players*combin.Binomial(players-1, bits.OnesCount(uint(s))))
			}
		}
	}
	return phi
}

// swapped is the mean of f over background windows in which the coalition's
// columns are replaced by those of x.
func swapped(f func([]float64) float64, x []float64, background [][]float64, player []int32, coalition uint) float64 {
	mean := 0.0
	for _, b := range background {
		mixed := slices.Clone(b)
		for j := range mixed {
			if coalition>>player[j%len(player)]&1 == 1 {
				mixed[j] = x[j]
			}
		}
		mean += f(mixed) / float64(len(background))
	}
	return mean
}

// requireSameAlone checks that a row has the same bits alone as in a batch, at
// any number of workers.
func requireSameAlone(t *testing.T, c configuration, model split.Model, rows [][]float64) {
	t.Helper()
	frame := fixture.Rows(rows)
	all := explain(t, c, model, frame)
	for _, workers := range []int{1, 7} {
		frame.SetWorkers(workers)
		require.Equal(t, all.values, explain(t, c, model, frame).values)
	}
	for _, i := range []int{0, len(rows) / 2, len(rows) - 1} {
		require.Equal(t, all.Row(i, 0), explain(t, c, model, fixture.Rows(rows[i:i+1])).Row(0, 0))
	}
}
