package shap

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/internal/treetest"
	"github.com/nopeek-go/nopeek/split"
)

// randomEnsemble has a tree for both outputs, and one for the second alone.
func randomEnsemble(rng *rand.Rand, features, depth int) *tree.Ensemble {
	trees := []tree.Tree{treetest.Random(rng, features, depth, 2), treetest.Random(rng, features, depth, 1)}
	trees[1].Output = 1
	return &tree.Ensemble{Features: features, Base: []float64{1, -2}, Trees: trees}
}

// byCover is an output when only the coalition's features are known.
func byCover(e *tree.Ensemble, output int, x []float64, player []int32, coalition uint) float64 {
	total := e.Base[output]
	for _, t := range e.Trees {
		var below func(n tree.Node) float64
		below = func(n tree.Node) float64 {
			if n.IsLeaf() {
				return t.LeafValues(n)[output-t.Output]
			}
			left, right := t.Nodes[n.Left()], t.Nodes[n.Right()]
			switch {
			case coalition>>player[n.Feature]&1 == 0:
				return (left.Cover*below(left) + right.Cover*below(right)) / n.Cover
			case n.GoesLeft(x[n.Feature]):
				return below(left)
			}
			return below(right)
		}
		if output >= t.Output && output < t.Output+t.Width {
			total += below(t.Nodes[0])
		}
	}
	return total
}

// groupings pairs groups of seven columns with the player that each column gets.
var groupings = []struct {
	groups []Group
	player []int32
}{
	{nil, []int32{0, 1, 2, 3, 4, 5, 6}},
	{[]Group{{Columns: []string{"x5", "x1", "x2"}}, {Name: "ends", Columns: []string{"x0", "x6"}}}, []int32{1, 0, 0, 2, 3, 0, 1}},
}

func TestTreesMatchBruteForceShapleyValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 60 {
		grouping, e := groupings[trial%2], randomEnsemble(rng, 7, trial/2%10)
		rows := chunks(treetest.Values(rng, 7*3), 7)
		var results []Attribution
		kernel.Each(func(kernel.Level) {
			results = append(results, explain(t, Trees{Groups: grouping.groups}, treeModel(e), fixture.Rows(rows)))
		})
		for i, x := range rows {
			for k := range 2 {
				worth := func(s uint) float64 { return byCover(e, k, x, grouping.player, s) }
				want := shapley(int(slices.Max(grouping.player))+1, worth)
				for _, a := range results {
					require.InDeltaSlice(t, want, a.Row(i, k), 1e-12)
					require.InDelta(t, worth(0), a.Base(i, k), 1e-12)
				}
			}
		}
	}
}

func TestInterventionalTreesMatchBruteForceShapleyValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for trial := range 20 {
		grouping, e := groupings[trial%2], randomEnsemble(rng, 7, trial/2)
		rows := chunks(treetest.Values(rng, 7*2), 7)
		background := chunks(treetest.Values(rng, 7*[]int{1, 70, 140}[trial%3]), 7)
		a := explain(t, Trees{Groups: grouping.groups, Background: fixture.Rows(background), Samples: 200}, treeModel(e), fixture.Rows(rows))
		raw := make([]float64, 2)
		for i, x := range rows {
			for k := range 2 {
				f := func(row []float64) float64 { e.Raw(raw, row); return raw[k] }
				worth := func(s uint) float64 { return swapped(f, x, background, grouping.player, s) }
				require.InDeltaSlice(t, shapley(len(a.Features()), worth), a.Row(i, k), 1e-12)
				require.InDelta(t, worth(0), a.Base(i, k), 1e-12)
			}
		}
	}
}

func TestBothMethodsSendNaNTheWayOfTheRule(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	player := groupings[0].player
	for depth := range 8 {
		e := randomEnsemble(rng, 7, depth)
		p := fixture.Must(newPlayers(trainOn(fixture.Normal(1, 2, 7), 1).Layout(), nil))
		x := treetest.WithGaps(rng, treetest.Values(rng, 7))
		x[e.Trees[0].Nodes[0].Feature&3] = math.NaN()
		background := chunks(treetest.WithGaps(rng, treetest.Values(rng, 7*20)), 7)
		raw := make([]float64, 2)
		first := func(row []float64) float64 { e.Raw(raw, row); return raw[0] }
		check := func(method treeMethod, worth func(coalition uint) float64) {
			got := make([]float64, 2*7)
			require.NoError(t, method.addValues(t.Context(), got, x))
			require.InDeltaSlice(t, shapley(7, worth), got[:7], 1e-12)
		}
		check(fixture.Must(newInterventional(t.Context(), 1, e, p, background)), func(s uint) float64 { return swapped(first, x, background, player, s) })
		kernel.Each(func(kernel.Level) {
			check(fixture.Must(newPathDependent(t.Context(), 1, e, p)), func(s uint) float64 { return byCover(e, 0, x, player, s) })
		})
	}
}

func TestTreesOfAUsersModelAreChecked(t *testing.T) {
	for want, damage := range map[string]func(e *tree.Ensemble){
		"tree 0: node 1 has left child 0": func(e *tree.Ensemble) { e.Trees[0].Nodes[1].Child = 0 },
		"columns and outputs":             func(e *tree.Ensemble) { e.Features++ },
		"its columns and outputs":         func(e *tree.Ensemble) { e.Base = []float64{0, 0} },
	} {
		model := oneTree(2, treetest.Chain(2))
		damage(model.ensemble)
		_, err := Trees{}.Explainer(model)
		require.ErrorIs(t, err, split.ErrSetting)
		require.ErrorContains(t, err, want)
	}
}

func TestTreesMatchTheShapPackage(t *testing.T) {
	type explained struct{ Base, Values []float64 }
	var cases []struct {
		Ensemble                *tree.Ensemble
		Rows, Background        []float64
		ByCover, Interventional explained
	}
	require.NoError(t, json.Unmarshal(fixture.Must(os.ReadFile("testdata/trees.json")), &cases))
	require.Len(t, cases, 2)
	for _, c := range cases {
		model, rows := treeModel(c.Ensemble), fixture.Rows(chunks(c.Rows, 6))
		a := explain(t, Trees{}, model, rows)
		require.InDeltaSlice(t, c.ByCover.Values, a.values, 1e-12)
		require.InDeltaSlice(t, c.ByCover.Base, a.base[:len(a.outputs)], 1e-12)

		// The package keeps its interventional weights in float32.
		a = explain(t, Trees{Background: fixture.Rows(chunks(c.Background, 6))}, model, rows)
		require.InDeltaSlice(t, c.Interventional.Values, a.values, 1e-6)
		require.InDeltaSlice(t, c.Interventional.Base, a.base[:len(a.outputs)], 1e-12)
	}
}

func TestVeryDeepTreesStillAddUp(t *testing.T) {
	kernel.Each(func(kernel.Level) {
		for depth, ends := range map[int][]float64{2: {1.0 / 4, 5.0 / 12}, 80: {0.002952540819502525, 0.1361192389295252}, 500: nil} {
			a := explain(t, Trees{}, oneTree(depth, treetest.Chain(depth)), fixture.Rows([][]float64{make([]float64, depth)}))
			values := a.Row(0, 0)
			require.InDelta(t, 1/float64(depth+1), a.Base(0, 0), 1e-15)
			require.InDelta(t, float64(depth)/float64(depth+1), floats.Sum(values), 1e-12)
			if ends != nil {
				require.InDeltaSlice(t, ends, []float64{values[0], values[depth-1]}, 1e-14)
			}
		}
	})
	_, err := fixture.Must(Trees{}.Explainer(oneTree(1500, treetest.Chain(1500)))).Explain(t.Context(), fixture.Rows(fixture.Normal(1, 1, 1500)))
	require.ErrorContains(t, err, "too deep")
}

func TestGoroutinesShareAnExplainerAfterACancelledStart(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	model, rows := treeModel(randomEnsemble(rng, 5, 6)), fixture.Rows(chunks(treetest.Values(rng, 5*40), 5))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []Trees{{}, {Background: rows}} {
		explainer := fixture.Must(c.Explainer(model))
		_, err := explainer.Explain(cancelled, rows)
		require.ErrorIs(t, err, context.Canceled)
		var group sync.WaitGroup
		results := make([]Attribution, 4)
		for i := range results {
			group.Go(func() { results[i] = fixture.Must(explainer.Explain(t.Context(), rows)) })
		}
		group.Wait()
		require.Equal(t, slices.Repeat([]Attribution{explain(t, c, model, rows)}, 4), results)
	}
}

func TestDegenerateTreesGiveFiniteValues(t *testing.T) {
	lone := tree.Tree{Nodes: []tree.Node{{Feature: tree.Leaf, Cover: 5}}, Values: []float64{4}, Width: 1}
	uncovered := tree.Tree{
		Nodes:  []tree.Node{{Child: 1, Cover: 6}, {Feature: tree.Leaf, Cover: 6}, {Feature: tree.Leaf, Child: 1, Cover: 5e-324}},
		Values: []float64{1, 9}, Width: 1,
	}
	kernel.Each(func(kernel.Level) {
		rows := fixture.Rows([][]float64{{1, 1}})
		for _, c := range []Trees{{}, {Background: rows}} {
			a := explain(t, c, oneTree(2, lone), rows)
			require.Equal(t, 4.0, a.Base(0, 0))
			require.Equal(t, []float64{0, 0}, a.MeanAbs(0))
		}
		a := explain(t, Trees{}, oneTree(2, uncovered), rows)
		require.Equal(t, 1.0, a.Base(0, 0))
		require.InDeltaSlice(t, []float64{8, 0}, a.Row(0, 0), 1e-14)
	})
}

func TestTreesGiveARowTheSameBitsAloneAndAtAnyWorkerCount(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	model, rows := treeModel(randomEnsemble(rng, 9, 9)), chunks(treetest.Values(rng, 9*611), 9)
	kernel.Each(func(kernel.Level) { requireSameAlone(t, Trees{}, model, rows) })
	requireSameAlone(t, Trees{Background: fixture.Rows(rows), Samples: 10}, model, rows)
}

func TestTreesRefuseValuesThatAreNotFinite(t *testing.T) {
	model := oneTree(2, treetest.Chain(2))
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		rows := fixture.Rows([][]float64{{0, 0}, {0, bad}})
		_, err := fixture.Must(Trees{}.Explainer(model)).Explain(t.Context(), rows)
		require.ErrorIs(t, err, split.ErrData)
		require.ErrorContains(t, err, "row 1")
		require.ErrorContains(t, err, `"x1"`)
		_, err = Trees{Background: rows}.Explainer(model)
		require.ErrorIs(t, err, split.ErrData)
	}
}

func TestGroupsAreNamedAndChecked(t *testing.T) {
	model, rows := oneTree(7, treetest.Chain(7)), fixture.Rows([][]float64{{0, 1, 2, 3, 4, 5, 6}})
	a := explain(t, Trees{Groups: groupings[1].groups}, model, rows)
	require.Equal(t, []string{"x5+x1+x2", "ends", "x3", "x4"}, a.Features())
	require.Equal(t, []float64{3, 4}, a.Inputs(0)[2:])
	require.True(t, math.IsNaN(a.Inputs(0)[0]))
	for want, groups := range map[string][]Group{
		`names "y"`:             {{Columns: []string{"y"}}},
		`"x1" is grouped twice`: {{Columns: []string{"x1"}}, {Columns: []string{"x1", "x2"}}},
		`"x2" is grouped twice`: {{Columns: []string{"x2", "x2"}}},
		"has no columns":        {{Name: "empty"}},
		`are named "x3"`:        {{Name: "x3", Columns: []string{"x1"}}},
	} {
		_, err := Trees{Groups: groups}.Explainer(model)
		require.ErrorIs(t, err, split.ErrSetting)
		require.ErrorContains(t, err, want)
	}
}
