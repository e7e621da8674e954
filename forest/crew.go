package forest

import (
	"cmp"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/tree"
)

const (
	// crewSize is the most workers on one tree. More would wait on its serial steps.
	crewSize = 4
	// crewParts is about how many subtrees of the greatest size a tree is cut into.
	crewParts = 16
)

// needsCrew says whether a table's sorted lists are too large for each worker to
// have its own. The answer shapes the random draws, so it must not depend on workers.
func needsCrew(s *sample) bool { return s.len() >= 1<<15 && s.width >= 16 }

// A crew is the growers that share one tree and its lists. They divide the columns
// of the top nodes among them, and then the subtrees below.
type crew struct {
	team     *parallel.Team
	hands    []*grower // one for each worker; the first grows the top
	largest  int       // the most rows in a subtree, or 0 once the top is grown
	subtrees []subtree
}

type subtree struct {
	rows        span
	node, depth int // of its root, in the top
	seed        uint64

	hand          *grower
	nodes, values span // in the hand's
	gains         []float64
}

// hire gives g a crew of so many, itself included.
func (g *grower) hire(workers int, newSplitter func(*grower) splitter) {
	g.crew = &crew{hands: []*grower{g}}
	for range workers - 1 {
		g.crew.hands = append(g.crew.hands, newGrower(g.ctx, g.plan, g.data, g.targets, newSplitter))
	}
}

// atTop says whether the crew is growing the top. It is false for no crew.
func (c *crew) atTop() bool { return c != nil && c.largest > 0 }

// tree grows a tree on the rows that the first hand has drawn.
func (c *crew) tree() tree.Tree {
	first := c.hands[0]
	// The lists are not kept in order within a node of few rows, so one hand must grow all of it.
	c.largest = max(len(first.rows)/crewParts, trees.Few)
	c.team, c.subtrees = parallel.NewTeam(len(c.hands)), c.subtrees[:0]
	defer c.team.Close()
	for _, hand := range c.hands {
		hand.rows, hand.weights = first.rows, first.weights
		hand.clearTree(len(c.hands))
	}
	first.splitter.start()
	first.growFrom(span{0, len(first.rows)}, 0)
	topNodes, topValues, gains := len(first.nodes), len(first.values), first.gains

	c.largest = 0
	slices.SortStableFunc(c.subtrees, func(a, b subtree) int { return cmp.Compare(b.rows.len(), a.rows.len()) })
	c.team.Run(len(c.subtrees), func(worker, i int) {
		s, g := &c.subtrees[i], c.hands[worker]
		s.hand, s.nodes.from, s.values.from = g, len(g.nodes), len(g.values)
		seed(&g.source, s.seed, 0)
		g.growFrom(s.rows, s.depth)
		s.nodes.to, s.values.to, s.gains = len(g.nodes), len(g.values), g.gains
	})

	nodes, values := topNodes, topValues
	for _, s := range c.subtrees {
		nodes, values = nodes+s.nodes.len()-1, values+s.values.len()
		for j, gain := range s.gains {
			gains[j] += gain
		}
	}
	first.gains = gains
	t := tree.Tree{
		Nodes:  append(make([]tree.Node, 0, nodes), first.nodes[:topNodes]...),
		Values: append(make([]float64, 0, values), first.values[:topValues]...),
	}
	for _, s := range c.subtrees {
		s.graft(&t)
	}
	return t
}

// graft puts the subtree's root in its place in t, and the rest at the end.
func (s *subtree) graft(t *tree.Tree) {
	nodeShift, valueShift := int32(len(t.Nodes)-1-s.nodes.from), int32(len(t.Values)-s.values.from)
	own := s.hand.nodes[s.nodes.from:s.nodes.to]
	for i := range own {
		if own[i].IsLeaf() {
			own[i].Child += valueShift
		} else {
			own[i].Child += nodeShift
		}
	}
	t.Nodes[s.node] = own[0]
	t.Nodes, t.Values = append(t.Nodes, own[1:]...), append(t.Values, s.hand.values[s.values.from:s.values.to]...)
}
