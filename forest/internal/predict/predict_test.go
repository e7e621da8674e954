package predict

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/internal/treetest"
)

// grid gives few enough values that rows often lie on thresholds, zeros of either sign among them.
func grid(random *rand.Rand) float64 {
	if random.IntN(10) == 0 {
		return math.Copysign(0, random.NormFloat64())
	}
	return float64(random.IntN(600) - 300)
}

func randomTree(random *rand.Rand, e *tree.Ensemble, depth int) tree.Tree {
	t := tree.Tree{Nodes: make([]tree.Node, 1), Output: random.IntN(len(e.Base))}
	t.Width = 1 + random.IntN(len(e.Base)-t.Output)
	var grow func(node, depth int)
	grow = func(node, depth int) {
		if depth == 0 || random.IntN(4) == 0 {
			t.Nodes[node] = tree.Node{Feature: tree.Leaf, Child: int32(len(t.Values))}
			for range t.Width {
				t.Values = append(t.Values, random.NormFloat64())
			}
			return
		}
		left := len(t.Nodes)
		t.Nodes = append(t.Nodes, tree.Node{}, tree.Node{})
		t.Nodes[node] = tree.Node{Feature: int32(random.IntN(e.Features)), Threshold: grid(random), Child: int32(left)}
		grow(left, depth-1)
		grow(left+1, depth-1)
	}
	grow(0, depth)
	return t
}

func TestPredictorEqualsThePlainWalkEvenOnNaN(t *testing.T) {
	var scratch Scratch
	for trial := range 60 {
		random := rand.New(rand.NewPCG(1, uint64(trial)))
		e := &tree.Ensemble{Features: 1 + random.IntN(4), Base: []float64{1, 2, 3, 4, 5}[:1+random.IntN(5)]}
		for range 1 + random.IntN(300) {
			e.Trees = append(e.Trees, randomTree(random, e, trial%10))
		}
		p := New(e)
		for _, n := range []int{0, minBlockRows - 1, minBlockRows + random.IntN(Block+1-minBlockRows)} {
			rows, want := make([]float64, n*e.Features), make([]float64, n*len(e.Base))
			for i := range rows {
				rows[i] = grid(random)
			}
			treetest.WithGaps(random, rows)
			for i := range n {
				e.Raw(want[i*len(e.Base):][:len(e.Base)], rows[i*e.Features:])
			}
			kernel.Each(func(level kernel.Level) {
				got := make([]float64, len(want))
				p.Raw(t.Context(), got, rows, &scratch)
				require.Equal(t, want, got, "trial %d, %v", trial, level)
			})
		}
	}
}
