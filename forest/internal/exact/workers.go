package exact

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

const (
	// maxTreeWorkers is the most workers on one tree. More would wait on its serial steps.
	maxTreeWorkers = 4
	// subtreesPerTree is about how many subtrees of the greatest size a tree is cut into.
	subtreesPerTree = 16
)

// listsAreLarge says whether a table's sorted lists are too large for each worker to
// have its own. The answer shapes the random draws, so it must not depend on workers.
func listsAreLarge(s *grow.Sample) bool { return s.Len() >= 1<<15 && s.Width >= 16 }

// treeWorkers are the growers that share one tree and its lists. They divide the
// columns of the top nodes among them, and then the subtrees below.
type treeWorkers struct {
	team           *parallel.Team
	growers        []*grower // one for each worker; the first grows the top
	maxSubtreeRows int       // 0 once the top is grown
	subtrees       []subtree
}

type subtree struct {
	rows        grow.Span
	node, depth int // of its root, in the top
	seed        uint64

	grower        *grower
	nodes, values grow.Span // in the grower's
	gains         []float64
}

// atTop says whether the workers are growing the top. It is false for nil.
func (w *treeWorkers) atTop() bool { return w != nil && w.maxSubtreeRows > 0 }

// growTree grows a tree on the rows that the first grower has drawn.
func (w *treeWorkers) growTree() tree.Tree {
	first := w.growers[0]
	// The lists are not kept in order within a small node, so one grower must take all of it.
	w.maxSubtreeRows = max(len(first.rows)/subtreesPerTree, trees.MaxSmallRows)
	w.subtrees = w.subtrees[:0]
	w.team = parallel.NewTeam(len(w.growers))
	defer w.team.Close()
	for _, g := range w.growers {
		g.rows, g.weights = first.rows, first.weights
		g.clearTree(len(w.growers))
	}
	first.splitter.start()
	first.growSubtree(0, len(first.rows), 0)
	top, gains := tree.Tree{Nodes: first.nodes, Values: first.values}, first.gains

	w.maxSubtreeRows = 0
	slices.SortStableFunc(w.subtrees, func(a, b subtree) int { return cmp.Compare(b.rows.Len(), a.rows.Len()) })
	w.team.Run(len(w.subtrees), func(worker, i int) {
		s, g := &w.subtrees[i], w.growers[worker]
		s.nodes.From, s.values.From = len(g.nodes), len(g.values)
		grow.Seed(&g.source, s.seed, 0)
		g.growSubtree(s.rows.From, s.rows.To, s.depth)
		s.nodes.To, s.values.To = len(g.nodes), len(g.values)
		s.grower, s.gains = g, g.gains
	})

	nodes, values := len(top.Nodes), len(top.Values)
	for _, s := range w.subtrees {
		nodes += s.nodes.Len() - 1
		values += s.values.Len()
		floats.Add(gains, s.gains)
	}
	first.gains = gains
	t := tree.Tree{
		Nodes:  append(make([]tree.Node, 0, nodes), top.Nodes...),
		Values: append(make([]float64, 0, values), top.Values...),
	}
	for _, s := range w.subtrees {
		s.attachTo(&t)
	}
	return t
}

// attachTo puts the subtree's root in its place in t, and the rest at the end.
func (s *subtree) attachTo(t *tree.Tree) {
	nodeShift, valueShift := int32(len(t.Nodes)-1-s.nodes.From), int32(len(t.Values)-s.values.From)
	own := s.grower.nodes[s.nodes.From:s.nodes.To]
	for i := range own {
		if own[i].IsLeaf() {
			own[i].Child += valueShift
		} else {
			own[i].Child += nodeShift
		}
	}
	t.Nodes[s.node] = own[0]
	t.Nodes = append(t.Nodes, own[1:]...)
	t.Values = append(t.Values, s.grower.values[s.values.From:s.values.To]...)
}
