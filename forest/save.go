package forest

import (
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/tree"
	"github.com/nopeek-go/nopeek/split"
)

func init() {
	split.Register("forest.Forest", func(c *split.Codec, f *Forest) {
		f.code(c)
		split.CodeNumbers(c, &f.outOfBag.Predicted)
		c.Float(&f.outOfBag.R2)
		c.Int(&f.outOfBag.Rows)
		c.Bool(&f.outOfBag.Overlapping)
	})
	split.Register("forest.Booster", func(c *split.Codec, b *Booster) {
		b.code(c)
		split.CodeNumbers(c, &b.history.Train)
		split.CodeNumbers(c, &b.history.Valid)
		c.Int(&b.history.Rounds)
		c.Require(b.history.Rounds > 0 && b.history.Rounds <= len(b.history.Train), "a booster's history does not cover its rounds")
	})
}

func (m *model) code(c *split.Codec) {
	if c.Stamp(&m.stamp); c.Err() != nil {
		return
	}
	record := split.Inspect(m.stamp)
	if c.Loading() {
		m.ensemble = &tree.Ensemble{Features: record.Inputs.Width()}
	}
	e := m.ensemble
	split.CodeNumbers(c, &m.importance)
	split.CodeNumbers(c, &e.Base)
	c.Bool(&e.Softmax)
	c.Require(len(m.importance) == e.Features && allFinite(m.importance), "a tree model's importance does not match its columns")
	c.Require(len(e.Base) == record.Task.Outputs() && allFinite(e.Base) && (!e.Softmax || record.Task.Classes != nil),
		"a tree model's outputs do not match its task")
	split.CodeList(c, &e.Trees, func(c *split.Codec, t *tree.Tree) {
		c.Int(&t.Output)
		c.Int(&t.Width)
		split.CodeList(c, &t.Nodes, codeNode)
		split.CodeNumbers(c, &t.Values)
		c.Require(wellFormed(t, e), "a tree is malformed")
	})
	if c.Require(len(e.Trees) > 0, "a tree model has no trees") && c.Loading() {
		m.pack()
	}
}

func codeNode(c *split.Codec, n *tree.Node) {
	links := uint64(uint32(n.Child))<<32 | uint64(uint32(n.Feature))
	if c.Uint64(&links); c.Loading() {
		n.Feature, n.Child = int32(links), int32(links>>32)
	}
	c.Float(&n.Threshold)
	c.Float(&n.Cover)
}

// wellFormed reports whether t is all that package tree promises. In particular
// each node has one parent, so that no walk can loop or multiply.
func wellFormed(t *tree.Tree, e *tree.Ensemble) bool {
	if len(t.Nodes) == 0 || t.Output < 0 || t.Width < 1 || t.Width > len(e.Base)-t.Output || !allFinite(t.Values) {
		return false
	}
	reached := make([]bool, len(t.Nodes))
	reached[0] = true
	for i, n := range t.Nodes {
		if n.Child < 0 || n.Cover <= 0 || !finite(n.Cover) || !finite(n.Threshold) {
			return false
		}
		if n.IsLeaf() {
			if int(n.Child) > len(t.Values)-t.Width {
				return false
			}
			continue
		}
		if n.Feature < 0 || int(n.Feature) >= e.Features || n.Left() <= i || n.Left() >= len(t.Nodes)-1 || reached[n.Left()] || reached[n.Right()] {
			return false
		}
		reached[n.Left()], reached[n.Right()] = true, true
		if math.Abs(t.Nodes[n.Left()].Cover+t.Nodes[n.Right()].Cover-n.Cover) > 1e-9*n.Cover {
			return false
		}
	}
	return !slices.Contains(reached, false) && len(t.Values)/t.Width == (len(t.Nodes)+1)/2
}
