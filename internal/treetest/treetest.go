// Package treetest makes trees for tests of the code that reads them.
package treetest

import (
	"math"
	"math/rand/v2"

	"github.com/nopeek-go/nopeek/forest/tree"
)

// Values returns n multiples of a quarter in [-1, 1]. Random's thresholds come
// from the same few values, so rows often lie exactly on one.
func Values(rng *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(rng.IntN(9)-4) / 4
	}
	return values
}

// WithGaps replaces about one value in five by a NaN of either sign or an infinity.
func WithGaps(rng *rand.Rand, values []float64) []float64 {
	gaps := []float64{math.NaN(), math.Copysign(math.NaN(), -1), math.Inf(1), math.Inf(-1)}
	for i := range values {
		if rng.IntN(5) == 0 {
			values[i] = gaps[rng.IntN(len(gaps))]
		}
	}
	return values
}

// Random returns a ragged tree of at most the given depth, with very uneven
// covers and width values to a leaf. Features repeat along its paths, and some
// leaves cannot be reached.
func Random(rng *rand.Rand, features, depth, width int) tree.Tree {
	t := tree.Tree{Nodes: make([]tree.Node, 1), Width: width}
	var grow func(at, left int)
	grow = func(at, left int) {
		if left == 0 || at > 0 && rng.IntN(4) == 0 {
			t.Nodes[at] = tree.Node{Feature: tree.Leaf, Child: int32(len(t.Values)), Cover: float64(int(1) << rng.IntN(12))}
			for range width {
				t.Values = append(t.Values, rng.NormFloat64())
			}
			return
		}
		child := len(t.Nodes)
		t.Nodes = append(t.Nodes, tree.Node{}, tree.Node{})
		grow(child, left-1)
		grow(child+1, left-1)
		t.Nodes[at] = tree.Node{
			Feature: int32(rng.IntN(features)), Threshold: Values(rng, 1)[0],
			Child: int32(child), Cover: t.Nodes[child].Cover + t.Nodes[child+1].Cover,
		}
	}
	grow(0, depth)
	return t
}

// Chain returns a tree whose split k tests x[k] <= 0.5. Every right child is a
// leaf of value 0, the last left child has value 1, and every leaf has cover 1.
func Chain(depth int) tree.Tree {
	t := tree.Tree{Nodes: make([]tree.Node, 2*depth+1), Values: make([]float64, depth+1), Width: 1}
	at := 0
	for k := range depth {
		t.Nodes[at] = tree.Node{Feature: int32(k), Threshold: 0.5, Child: int32(2*k + 1), Cover: float64(depth - k + 1)}
		t.Nodes[2*k+2] = tree.Node{Feature: tree.Leaf, Child: int32(k), Cover: 1}
		at = 2*k + 1
	}
	t.Values[depth] = 1
	t.Nodes[at] = tree.Node{Feature: tree.Leaf, Child: int32(depth), Cover: 1}
	return t
}
