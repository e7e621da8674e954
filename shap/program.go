package shap

import (
	"slices"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel/treeshap"
)

// program is a tree laid out for package treeshap. It is immutable.
type program struct {
	rule          *treeshap.Rule
	steps         []treeshap.Step
	leaves        []float64 // for each output in turn, in the order that the steps take them
	mean          []float64 // of each output, weighted by cover
	output, depth int
}

// stackSize is the number of values to a lane that sweep needs as scratch.
func (p *program) stackSize() int { return (p.depth + 1) * p.rule.Frame() }

// sweep is [treeshap.Rule.Sweep] for value k of the leaves.
func (p *program) sweep(phi, x, stack []float64, lanes, k int) {
	p.rule.Sweep(phi, x, stack[:p.stackSize()*lanes], lanes, p.steps, p.leaves[k*(len(p.leaves)/len(p.mean)):])
}

// compile lays out t for a game in which feature j belongs to players[j], a
// number below len(players). It reports false if t is too deep.
func compile(t *tree.Tree, players []int32) (program, bool) {
	c := compiler{tree: t, players: players, tests: make([]int32, len(players)), mean: make([]float64, t.Width)}
	c.measure(&t.Nodes[0], 0, 0, 1)
	rule, ok := treeshap.RuleFor(c.distinct, c.depth)
	if !ok {
		return program{}, false
	}
	c.rule = rule
	c.steps = make([]treeshap.Step, 0, c.visits)
	c.leaves = make([]float64, c.leafCount*t.Width)
	if root := &t.Nodes[0]; !root.IsLeaf() {
		c.edges = slices.Repeat([]edge{{1, rule.Passed(0, 0)}}, len(players))
		c.emit(root, 1, rule.Slot(0, 0))
	}
	return program{rule, c.steps, c.leaves, c.mean, t.Output, c.depth}, true
}

type compiler struct {
	tree    *tree.Tree
	players []int32

	tests []int32 // for each player, its splits on the current path
	edges []edge  // and the lowest of their edges

	depth, distinct, visits, leafCount int // as measured
	mean                               []float64

	rule   *treeshap.Rule
	steps  []treeshap.Step
	leaves []float64
	taken  int
}

type edge struct {
	above  float64
	passed int32
}

// measure visits a node that has the given share of the root's cover.
func (c *compiler) measure(n *tree.Node, depth, distinct int, share float64) {
	if n.IsLeaf() {
		c.depth, c.distinct = max(c.depth, depth), max(c.distinct, distinct)
		c.leafCount++
		for k, value := range c.tree.LeafValues(*n) {
			c.mean[k] += share * value
		}
		return
	}
	tests := &c.tests[c.players[n.Feature]]
	if *tests == 0 {
		distinct++
	}
	left, right := &c.tree.Nodes[n.Left()], &c.tree.Nodes[n.Right()]
	c.visits += 2
	if left.IsLeaf() && right.IsLeaf() {
		c.visits--
	}
	*tests++
	c.measure(left, depth+1, distinct, share*coverShare(left, right))
	c.measure(right, depth+1, distinct, share*coverShare(right, left))
	*tests--
}

func (c *compiler) emit(n *tree.Node, depth int, slot int32) {
	player := c.players[n.Feature]
	before := c.edges[player]
	s := treeshap.Step{Threshold: n.Threshold, Above: before.above, Feature: n.Feature, Player: player, Slot: slot, Passed: before.passed}
	first, second := &c.tree.Nodes[n.Left()], &c.tree.Nodes[n.Right()]
	if first.IsLeaf() && !second.IsLeaf() {
		first, second = second, first
		s.Flip = -1
	}
	s.Share = coverShare(first, second)
	add := func(kind treeshap.Kind) {
		s.Kind = kind
		c.steps = append(c.steps, s)
	}
	descend := func(to *tree.Node, child int, share float64) {
		c.edges[player] = edge{before.above * share, c.rule.Passed(depth, child)}
		c.emit(to, depth+1, c.rule.Slot(depth, child))
		c.edges[player] = before
	}
	switch {
	case first.IsLeaf():
		add(treeshap.TwoLeaves)
		c.take(first)
		c.take(second)
	case second.IsLeaf():
		add(treeshap.OpenOne)
		descend(first, 0, s.Share)
		add(treeshap.CloseOne)
		c.take(second)
	default:
		add(treeshap.OpenBoth)
		descend(first, 0, s.Share)
		descend(second, 1, coverShare(second, first))
		add(treeshap.CloseBoth)
	}
}

func (c *compiler) take(leaf *tree.Node) {
	for k, v := range c.tree.LeafValues(*leaf) {
		c.leaves[k*c.leafCount+c.taken] = v
	}
	c.taken++
}

// coverShare is n's part of the cover that it and its sibling have between them, or
// a half if that underflows.
func coverShare(n, sibling *tree.Node) float64 {
	if total := n.Cover/2 + sibling.Cover/2; total > 0 {
		return n.Cover / 2 / total
	}
	return 0.5
}
