package forest

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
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
	c.Require(len(m.importance) == e.Features && num.AllFinite(m.importance), "a tree model's importance does not match its columns")
	c.Require(len(e.Base) == record.Task.Outputs() && num.AllFinite(e.Base) && (!e.Softmax || record.Task.Classes != nil),
		"a tree model's outputs do not match its task")
	var words []uint64
	split.CodeList(c, &e.Trees, func(c *split.Codec, t *tree.Tree) {
		c.Int(&t.Output)
		c.Int(&t.Width)
		codeNodes(c, &t.Nodes, &words)
		split.CodeNumbers(c, &t.Values)
	})
	if !c.Require(len(e.Trees) > 0, "a tree model has no trees") {
		return
	}
	fault := parallel.For(context.Background(), 0, len(e.Trees), func(_, i int) error {
		if !wellFormed(&e.Trees[i], e) {
			return split.ErrFormat
		}
		return nil
	})
	if c.Require(fault == nil, "a tree is malformed") && c.Loading() {
		m.pack()
	}
}

// codeNodes codes each node as three words. It uses words as scratch.
func codeNodes(c *split.Codec, nodes *[]tree.Node, words *[]uint64) {
	*words = resized(*words, 3*len(*nodes))
	for i, n := range *nodes {
		w := (*words)[3*i:][:3]
		w[0], w[1], w[2] = uint64(uint32(n.Child))<<32|uint64(uint32(n.Feature)), math.Float64bits(n.Threshold), math.Float64bits(n.Cover)
	}
	if split.CodeNumbers(c, words); !c.Loading() || !c.Require(len(*words)%3 == 0, "a tree ends within a node") {
		return
	}
	// A node is as large as its words, and takes their place.
	*nodes = unsafe.Slice((*tree.Node)(unsafe.Pointer(unsafe.SliceData(*words))), len(*words)/3)
	for i := range *nodes {
		w := [3]uint64((*words)[3*i:])
		(*nodes)[i] = tree.Node{Feature: int32(w[0]), Child: int32(w[0] >> 32), Threshold: math.Float64frombits(w[1]), Cover: math.Float64frombits(w[2])}
	}
}

// wellFormed reports whether t is all that package tree promises. In particular
// each node has one parent, so that no walk can loop or multiply.
func wellFormed(t *tree.Tree, e *tree.Ensemble) bool {
	if len(t.Nodes) == 0 || t.Output < 0 || t.Width < 1 || t.Width > len(e.Base)-t.Output || !num.AllFinite(t.Values) {
		return false
	}
	reached := make([]bool, len(t.Nodes))
	reached[0] = true
	for i, n := range t.Nodes {
		if n.Child < 0 || n.Cover <= 0 || !num.Finite(n.Cover) || !num.Finite(n.Threshold) {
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
