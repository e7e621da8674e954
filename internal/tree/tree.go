// Package tree is the one logical form of a fitted tree model. Package forest
// writes it, and package shap reads it.
//
// Every model of package forest is a [Source]: its Trees method returns a
// [Sealed], which has no fields or methods that a user can reach. Only [Open],
// which cannot be imported from outside this module, gives the [Ensemble]
// behind it. That is the model's own memory, so it must never be written to.
package tree

// Leaf is the Feature of a node that has no children.
const Leaf = -1

// Node is a test or a leaf. A row goes to the left child when
// row[Feature] <= Threshold, and to the right child otherwise.
type Node struct {
	Threshold float64
	// Cover is the training weight that reached the node. It is positive, and a
	// parent's is the sum of its children's, up to rounding.
	Cover   float64
	Feature int32
	// Child is the index of the left child, which the right child follows. In a
	// leaf it is the index in Tree.Values of the first of the leaf's values.
	Child int32
}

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

// LeafValues returns the values of a leaf of t.
func (t *Tree) LeafValues(leaf Node) []float64 {
	return t.Values[leaf.Child:][:t.Width]
}

// Walk returns the leaf that row reaches.
func (t *Tree) Walk(row []float64) Node {
	n := t.Nodes[0]
	for !n.IsLeaf() {
		if row[n.Feature] <= n.Threshold {
			n = t.Nodes[n.Left()]
		} else {
			n = t.Nodes[n.Right()]
		}
	}
	return n
}

// Ensemble is a sum of trees. Its raw output is Base plus the leaf values that
// a row reaches: learning rates and averaging are already in those values.
type Ensemble struct {
	Features int       // the length of a row
	Base     []float64 // one for each output: each target, or each class
	Trees    []Tree
	// Softmax says that the raw outputs are class scores, which a softmax turns
	// into probabilities. Otherwise they are the prediction itself.
	Softmax bool
}

// Raw writes the raw outputs for row to dst, adding the trees in order. It is
// the plain definition that the fast predictors equal bit for bit.
func (e *Ensemble) Raw(dst, row []float64) {
	copy(dst, e.Base)
	for i := range e.Trees {
		t := &e.Trees[i]
		for k, v := range t.LeafValues(t.Walk(row)) {
			dst[t.Output+k] += v
		}
	}
}

// Source is a model made of trees.
type Source interface{ Trees() Sealed }

// Sealed carries an Ensemble through a public method without showing it.
type Sealed struct{ ensemble *Ensemble }

// Seal wraps e.
func Seal(e *Ensemble) Sealed { return Sealed{e} }

// Open returns the ensemble in s, for reading only. It is nil for a model that
// was never fitted.
func Open(s Sealed) *Ensemble { return s.ensemble }
