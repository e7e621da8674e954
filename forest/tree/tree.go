// Package tree is the plain form of a fitted tree model: what the learners of
// package forest produce, and what package shap explains.
//
// Its methods are the definition. The predictors and explainers lay the trees out
// in other ways for speed, and are tested against it.
package tree

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Leaf is the Feature of a node that has no children.
const Leaf = -1

// Node is a split or a leaf.
type Node struct {
	Threshold float64
	// Cover is the training weight that reached the node. It is positive, and a
	// parent's is the sum of its children's, up to rounding.
	Cover float64
	// Feature is the column that a split tests, or Leaf.
	Feature int32
	// Child is the index of the left child, which the right child follows. In a
	// leaf it is the index in Tree.Values of the first of the leaf's values.
	Child int32
}

// GoesLeft is the rule for which way a row goes at a split, given its value x in
// the split's column: left when x <= Threshold. So NaN goes right.
func (n Node) GoesLeft(x float64) bool { return x <= n.Threshold }

// IsLeaf reports whether the node has no children.
func (n Node) IsLeaf() bool { return n.Feature == Leaf }

// Left is the index of the left child.
func (n Node) Left() int { return int(n.Child) }

// Right is the index of the right child.
func (n Node) Right() int { return int(n.Child) + 1 }

// Tree is a binary tree. Nodes[0] is the root, which may be a leaf, and
// children come after their parent.
//
// Each leaf holds Width values, which are added to the outputs from Output to
// Output+Width-1. A boosted tree has a Width of 1, or of 2 when there are two
// classes. A tree of a forest has a value for every class or target.
type Tree struct {
	Nodes  []Node
	Values []float64
	Output int
	Width  int
}

// LeafValues returns the part of t.Values that belongs to a leaf.
func (t *Tree) LeafValues(leaf Node) []float64 { return t.Values[leaf.Child:][:t.Width] }

// Walk returns the leaf that row reaches.
func (t *Tree) Walk(row []float64) Node {
	n := t.Nodes[0]
	for !n.IsLeaf() {
		if n.GoesLeft(row[n.Feature]) {
			n = t.Nodes[n.Left()]
		} else {
			n = t.Nodes[n.Right()]
		}
	}
	return n
}

// A Link turns an ensemble's raw outputs into its prediction.
type Link int

const (
	// Identity leaves them as they are.
	Identity Link = iota
	// Softmax turns class scores s into the probabilities exp(s[k]) / Σ exp(s).
	Softmax
)

// Apply replaces the raw outputs of one row by the prediction.
func (l Link) Apply(outputs []float64) {
	if l != Softmax {
		return
	}
	top, total := floats.Max(outputs), 0.0
	for k, score := range outputs {
		outputs[k] = math.Exp(score - top)
		total += outputs[k]
	}
	for k := range outputs {
		outputs[k] /= total
	}
}

// Ensemble is a sum of trees. Its raw output is Base plus the leaf values that
// a row reaches: learning rates and averaging are already in those values.
type Ensemble struct {
	Features int       // the length of a row
	Base     []float64 // one for each output: each target, or each class
	Trees    []Tree
	Link     Link
}

// Raw writes the raw outputs for row to dst, adding the trees in order.
func (e *Ensemble) Raw(dst, row []float64) {
	copy(dst, e.Base)
	for i := range e.Trees {
		t := &e.Trees[i]
		for k, v := range t.LeafValues(t.Walk(row)) {
			dst[t.Output+k] += v
		}
	}
}

// Clone returns a copy that shares no memory with e, or nil for nil.
func (e *Ensemble) Clone() *Ensemble {
	if e == nil {
		return nil
	}
	c := *e
	c.Base = slices.Clone(e.Base)
	c.Trees = slices.Clone(e.Trees)
	for i, t := range e.Trees {
		c.Trees[i].Nodes = slices.Clone(t.Nodes)
		c.Trees[i].Values = slices.Clone(t.Values)
	}
	return &c
}

// A Source is a model that predicts by an ensemble, as all of package forest do.
type Source interface {
	// Trees returns a copy, which is the caller's to keep or change.
	Trees() *Ensemble
}
