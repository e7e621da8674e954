package forest

import (
	"math"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/num"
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
	c.Stamp(&m.stamp)
	if c.Err() != nil {
		return
	}
	record := split.Inspect(m.stamp)
	if c.Loading() {
		m.ensemble = &tree.Ensemble{Features: record.Inputs.Width()}
	}
	e := m.ensemble
	split.CodeNumbers(c, &m.importance)
	split.CodeNumbers(c, &e.Base)
	softmax := e.Link == tree.Softmax
	c.Bool(&softmax)
	if c.Loading() && softmax {
		e.Link = tree.Softmax
	}
	c.Require(len(m.importance) == e.Features && num.AllFinite(m.importance), "a tree model's importance does not match its columns")
	c.Require(len(e.Base) == record.Task.Outputs() && (!softmax || record.Task.Classes != nil), "a tree model's outputs do not match its task")
	var words []uint64
	split.CodeList(c, &e.Trees, func(c *split.Codec, t *tree.Tree) {
		c.Int(&t.Output)
		c.Int(&t.Width)
		codeNodes(c, &t.Nodes, &words)
		split.CodeNumbers(c, &t.Values)
	})
	fault := e.Validate()
	if c.Require(fault == nil, "a tree model is malformed: %v", fault) && c.Loading() {
		m.layOut()
	}
}

// codeNodes codes each node as three words. It uses words as scratch.
func codeNodes(c *split.Codec, nodes *[]tree.Node, words *[]uint64) {
	*words = num.Resize(*words, 3*len(*nodes))
	for i, n := range *nodes {
		w := (*words)[3*i:][:3]
		w[0] = uint64(uint32(n.Child))<<32 | uint64(uint32(n.Feature))
		w[1] = math.Float64bits(n.Threshold)
		w[2] = math.Float64bits(n.Cover)
	}
	split.CodeNumbers(c, words)
	if !c.Loading() || !c.Require(len(*words)%3 == 0, "a tree ends within a node") {
		return
	}
	loaded := make([]tree.Node, len(*words)/3)
	for i := range loaded {
		w := (*words)[3*i:][:3]
		loaded[i] = tree.Node{Feature: int32(w[0]), Child: int32(w[0] >> 32), Threshold: math.Float64frombits(w[1]), Cover: math.Float64frombits(w[2])}
	}
	*nodes = loaded
}
