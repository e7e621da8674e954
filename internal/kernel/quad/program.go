package quad

import (
	"sync"
	"unsafe"

	"github.com/nopeek-go/nopeek/internal/tree"
)

// Program is a tree laid out for Sweep. It is immutable.
type Program struct {
	rule   *rule
	steps  []step
	leaves []float64 // for each output in turn, in the order that the steps take them
	width  int
	depth  int
}

// MaxStack bounds Program.Stack. It allows paths of a thousand distinct players,
// or fifty thousand splits on twenty.
const MaxStack = 1 << 22

var rules sync.Map // by number of points

// Compile lays out t for a game in which feature j belongs to players[j], a
// number below len(players). It reports false if t needs more than MaxStack.
func Compile(t *tree.Tree, players []int32) (*Program, bool) {
	c := compiler{tree: t, players: players, tests: make([]int32, len(players))}
	c.measure(t.Nodes[0], 0, 0)
	points := max(1, (c.distinct+1)/2)
	if int64(c.depth+1)*int64(4*points+slotBlock+14) > MaxStack {
		return nil, false
	}
	known, ok := rules.Load(points)
	if !ok {
		known, _ = rules.LoadOrStore(points, newRule(points))
	}
	c.rule = known.(*rule)
	c.steps = make([]step, 0, c.visits)
	c.leaves = make([]float64, c.leafCount*t.Width)
	c.width = t.Width
	if root := t.Nodes[0]; !root.IsLeaf() {
		c.edges = make([]edge, len(players))
		for i := range c.edges {
			c.edges[i] = edge{1, c.rule.passed(0, 0)}
		}
		c.emit(root, 1, c.rule.slot(0, 0))
	}
	program := c.Program
	return &program, true
}

type compiler struct {
	Program
	tree    *tree.Tree
	players []int32

	tests []int32 // for each player, its splits on the current path
	edges []edge  // and the lowest of their edges

	distinct, visits, leafCount, taken int
}

type edge struct {
	above  float64
	passed int32
}

func (c *compiler) measure(n tree.Node, depth, distinct int) {
	if n.IsLeaf() {
		c.depth, c.distinct = max(c.depth, depth), max(c.distinct, distinct)
		c.leafCount++
		return
	}
	tests := &c.tests[c.players[n.Feature]]
	if *tests == 0 {
		distinct++
	}
	left, right := c.tree.Nodes[n.Left()], c.tree.Nodes[n.Right()]
	c.visits += 2
	if left.IsLeaf() && right.IsLeaf() {
		c.visits--
	}
	*tests++
	c.measure(left, depth+1, distinct)
	c.measure(right, depth+1, distinct)
	*tests--
}

func (c *compiler) emit(n tree.Node, depth int, slot int32) {
	player := c.players[n.Feature]
	before := c.edges[player]
	s := step{threshold: n.Threshold, above: before.above, feature: n.Feature, player: player, slot: slot, passed: before.passed}
	first, second := c.tree.Nodes[n.Left()], c.tree.Nodes[n.Right()]
	if first.IsLeaf() && !second.IsLeaf() {
		first, second, s.flip = second, first, -1
	}
	s.share = Share(first, second)
	add := func(k kind) {
		s.kind = k
		c.steps = append(c.steps, s)
	}
	descend := func(to tree.Node, child int, share float64) {
		c.edges[player] = edge{before.above * share, c.rule.passed(depth, child)}
		c.emit(to, depth+1, c.rule.slot(depth, child))
		c.edges[player] = before
	}
	switch {
	case first.IsLeaf():
		add(twig)
		c.take(first)
		c.take(second)
	case second.IsLeaf():
		add(openOne)
		descend(first, 0, s.share)
		add(closeOne)
		c.take(second)
	default:
		add(openBoth)
		descend(first, 0, s.share)
		descend(second, 1, Share(second, first))
		add(closeBoth)
	}
}

func (c *compiler) take(leaf tree.Node) {
	for k, v := range c.tree.LeafValues(leaf) {
		c.leaves[k*c.leafCount+c.taken] = v
	}
	c.taken++
}

// Share is n's part of the cover that it and its sibling have between them, or
// a half if they have none.
func Share(n, sibling tree.Node) float64 {
	if total := n.Cover/2 + sibling.Cover/2; total > 0 {
		return n.Cover / 2 / total
	}
	return 0.5
}

// Stack is the number of values to a lane that Sweep needs as scratch.
func (p *Program) Stack() int { return (p.depth + 1) * p.rule.frame() }

// Lanes is the width of block that suits a number of rows, at least one. It may
// be more than rows, and then the spare lanes may hold anything.
func Lanes(rows int) int {
	switch width := vectorWidth(); {
	case width == 0:
		return min(rows, portableLanes)
	case rows <= 2*width:
		return width
	default:
		return 4 * width
	}
}

// Sweep adds to phi the Shapley values of one of the leaves' values. Value i of
// lane l is at i*lanes+l, in x for every feature and in phi for every player;
// their lengths are not checked. Lanes must come from Lanes. A row's result does
// not depend on its lane or on the block's width.
func (p *Program) Sweep(phi, x, stack []float64, lanes, value int) {
	leaves := p.leaves[value*(len(p.leaves)/p.width):]
	stack = stack[:p.Stack()*lanes]
	switch {
	case len(p.steps) == 0:
	case vectorWidth() == 0:
		p.rule.sweep(phi, x, stack, lanes, p.steps, leaves)
	default:
		p.rule.sweepVector(phi, x, stack, lanes, p.steps, leaves)
	}
}

// Slack is the most values that Align drops.
const Slack = 7

// Align drops values from the front of memory until it starts a cache line.
// Sweep takes any alignment, but a vector that spans two lines is slow.
func Align(memory []float64) []float64 {
	return memory[-uintptr(unsafe.Pointer(unsafe.SliceData(memory)))%64/8:]
}
