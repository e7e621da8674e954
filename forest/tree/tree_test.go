package tree_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/treetest"
)

func ExampleEnsemble() {
	stump := tree.Tree{
		Nodes: []tree.Node{
			{Feature: 0, Threshold: 0.5, Child: 1, Cover: 10},
			{Feature: tree.Leaf, Child: 0, Cover: 4},
			{Feature: tree.Leaf, Child: 1, Cover: 6},
		},
		Values: []float64{-1, 2}, Width: 1,
	}
	e := tree.Ensemble{Features: 1, Base: []float64{100}, Trees: []tree.Tree{stump}}
	fmt.Println(e.Validate())
	output := make([]float64, 1)
	for _, x := range []float64{0.5, 0.6, math.NaN()} {
		e.Raw(output, []float64{x})
		fmt.Println(x, output)
	}
	// Output:
	// <nil>
	// 0.5 [99]
	// 0.6 [102]
	// NaN [102]
}

func TestSoftmaxDoesNotOverflow(t *testing.T) {
	outputs := []float64{1000, 1000 + math.Log(3), -1000}
	tree.Softmax.Apply(outputs)
	require.InDeltaSlice(t, []float64{0.25, 0.75, 0}, outputs, 1e-13)
}

func TestValidateSaysWhatIsWrong(t *testing.T) {
	for want, damage := range map[string]func(e *tree.Ensemble, t *tree.Tree){
		"there are no trees":                 func(e *tree.Ensemble, _ *tree.Tree) { e.Trees = nil },
		"the base [+Inf]":                    func(e *tree.Ensemble, _ *tree.Tree) { e.Base[0] = math.Inf(1) },
		"link 7":                             func(e *tree.Ensemble, _ *tree.Tree) { e.Link = 7 },
		"tree 1: it has no nodes":            func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes = nil },
		"adds to 1 outputs from number 1":    func(_ *tree.Ensemble, t *tree.Tree) { t.Output = 1 },
		"adds to 0 outputs":                  func(_ *tree.Ensemble, t *tree.Tree) { t.Width = 0 },
		"3 values for 4 leaves":              func(_ *tree.Ensemble, t *tree.Tree) { t.Values = t.Values[1:] },
		"value 2 is not finite":              func(_ *tree.Ensemble, t *tree.Tree) { t.Values[2] = math.NaN() },
		"node 3 has no parent":               func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[1].Feature = tree.Leaf },
		"node 0 has cover 0":                 func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[0].Cover = 0 },
		"node 1 has threshold NaN":           func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[1].Threshold = math.NaN() },
		"node 2 takes its values from index": func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[2].Child = 4 },
		"node 3 tests column 3 of 3":         func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[3].Feature = 3 },
		"node 1 has left child 1":            func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[1].Child = 1 },
		"node 0 has left child 2147483647":   func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[0].Child = math.MaxInt32 },
		"node 2 shares a child":              func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[2] = tree.Node{Child: 3, Cover: 1} },
		"not the sum of its children's":      func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[4].Cover = 1.001 },
	} {
		e := &tree.Ensemble{Features: 3, Base: []float64{0}, Trees: []tree.Tree{treetest.Chain(2), treetest.Chain(3)}}
		require.NoError(t, e.Validate())
		damage(e, &e.Trees[1])
		require.ErrorContains(t, e.Validate(), want)
	}
}

func TestValidateAllowsCoversInSinglePrecision(t *testing.T) {
	e := &tree.Ensemble{Features: 9, Base: []float64{0}, Trees: []tree.Tree{treetest.Chain(9)}}
	for i, n := range e.Trees[0].Nodes {
		e.Trees[0].Nodes[i].Cover = float64(float32(n.Cover / 7))
	}
	require.NoError(t, e.Validate())
}
