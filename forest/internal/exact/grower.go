package exact

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/num"
)

// A splitter finds and makes the splits of one grower's nodes. A node is a range
// of the grower's rows.
type splitter interface {
	// start is called once the rows of a tree are drawn.
	start()
	// best returns the best split of a node among features, or noSplit. The
	// grower's sums and rules describe the node.
	best(from, to int, features []int32) candidate
	// mark sets the grower's side of each of the node's rows, and returns the threshold.
	mark(from, to int, c candidate) float64
	// partition is called when the grower has partitioned the node, if a child may split.
	partition(from, to int, c candidate)
}

// An equipper gives a splitter to each of the growers that work on one tree.
type equipper func(growers []*grower)

// candidate is a possible split.
type candidate struct {
	score   float32 // negative if it is not allowed
	feature int32
	cut     uint64 // has meaning only for the splitter
}

var noSplit = candidate{score: -1}

// grower grows one tree after another, depth first, in the same memory.
type grower struct {
	job      job
	splitter splitter
	workers  *treeWorkers // nil unless it leads others on each tree
	source   rand.PCG
	tries    int     // columns for each split
	features []int32 // in the order of the last draw

	// These are indexed by row.
	weights []float64 // times the number of draws
	side    []uint8   // 0 for left
	// sums has w (y - mean) and w in fixed point, for each target that varies in the
	// node in hand. The scale is the node's own, so that a node deep in the tree has
	// all the precision of the root.
	sums [][]trees.Sum

	rules        []trees.Rule // for each of those targets
	varying      []int
	means        []float64
	classWeights []int64 // in place of rules, for a node that is scored in one pass
	rows, spare  []uint32
	carry        []float32

	nodes         []tree.Node
	values, gains []float64

	_ [cacheLine]byte
}

const cacheLine = 64

// makePadded makes a slice that shares no cache line with the next one made, which
// may be another worker's.
func makePadded[T any](n int) []T { return make([]T, n, n+cacheLine) }

// newGrowers makes n growers for one tree at a time, and returns the one that leads.
func (j job) newGrowers(n int, equip equipper) *grower {
	s, growers := j.sample, make([]*grower, n)
	for i := range growers {
		growers[i] = &grower{
			job: j, tries: grow.Count(j.settings.ColumnShare, s.Width), features: makePadded[int32](s.Width),
			side: make([]uint8, s.Len()), spare: make([]uint32, grow.RoundUp(s.Len(), trees.Lanes)),
			sums: makePadded[[]trees.Sum](len(j.targets)), means: makePadded[float64](len(j.targets)), classWeights: makePadded[int64](s.Classes),
		}
	}
	if j.settings.ShareTrees {
		growers[0].workers = &treeWorkers{growers: growers}
	}
	equip(growers)
	return growers[0]
}

// drawRows lists the rows of a tree, and leaves side at 0 for those alone.
func (g *grower) drawRows() bag {
	n, settings := g.job.sample.Len(), &g.job.settings
	weights, rows := num.Resize(g.weights, n), num.Resize(g.rows, n)
	clear(weights)
	undrawn := 1.0 // the times that a row counts without being drawn
	if settings.Bootstrap {
		undrawn = 0
		for range grow.Count(settings.RowShare, n) {
			weights[grow.IntN(&g.source, n)]++
		}
	}
	drawn, count := make(bag, (n+63)/64), 0
	for i, w := range g.job.sample.Weights {
		weights[i] = (weights[i] + undrawn) * w
		in := num.Bit(weights[i] > 0)
		rows[count] = uint32(i)
		g.side[i] = uint8(1 - in)
		drawn[i>>6] |= uint64(in) << (i & 63)
		count += in
	}
	g.weights, g.rows = weights, rows[:count]
	return drawn
}

// growTree returns a tree on the drawn rows, and leaves its gains in g.
func (g *grower) growTree() (t tree.Tree) {
	if g.workers != nil {
		t = g.workers.growTree()
	} else {
		g.clearTree(1)
		g.splitter.start()
		g.growSubtree(0, len(g.rows), 0)
		t = tree.Tree{Nodes: slices.Clone(g.nodes), Values: slices.Clone(g.values)}
	}
	t.Width = len(g.job.targets)
	grow.SumCovers(t.Nodes)
	return t
}

// clearTree makes room for one of so many parts of a tree. Its guess at the size
// spares the garbage of growing step by step.
func (g *grower) clearTree(parts int) {
	leaves := min(g.job.sample.Len()/2/g.job.settings.MinLeaf, 1<<min(g.job.settings.Depth, 30)) / parts
	g.nodes = slices.Grow(g.nodes[:0], 2*leaves)
	g.values = slices.Grow(g.values[:0], leaves*len(g.job.targets))
}

// growSubtree appends a root and all below it to nodes, and starts the gains afresh.
func (g *grower) growSubtree(from, to, depth int) {
	grow.Shuffle(&g.source, grow.Iota(g.features), len(g.features))
	g.gains = make([]float64, len(g.features))
	g.nodes = append(g.nodes, tree.Node{})
	g.growNode(len(g.nodes)-1, from, to, depth)
}

func (g *grower) maySplit(rows, depth int) bool {
	return rows >= 2*g.job.settings.MinLeaf && depth < g.job.settings.Depth
}

func (g *grower) growNode(node, from, to, depth int) {
	if w := g.workers; w.atTop() && to-from <= w.maxSubtreeRows {
		w.subtrees = append(w.subtrees, subtree{rows: grow.Span{From: from, To: to}, node: node, depth: depth, seed: g.source.Uint64()})
		return
	}
	rows := g.rows[from:to]
	weight := g.average(rows)
	c, gainUnit := noSplit, 0.0
	if g.maySplit(len(rows), depth) && len(g.varying) > 0 && (isSmall(len(rows)) || g.job.ctx.Err() == nil) {
		gainUnit = g.quantise(rows, weight)
		c = g.findSplit(from, to)
	}
	if c.score < 0 {
		g.nodes[node] = tree.Node{Feature: tree.Leaf, Child: int32(len(g.values)), Cover: weight}
		for k, mean := range g.means {
			g.values = append(g.values, math.Ldexp(mean/float64(g.job.settings.Trees), g.job.targets[k].exponent))
		}
		return
	}
	g.gains[c.feature] += float64(float64(c.score) * gainUnit)
	threshold := g.splitter.mark(from, to, c)
	middle := from + trees.Partition(rows, g.spare, g.side, 0, 0)
	if g.maySplit(max(middle-from, to-middle), depth+1) {
		g.splitter.partition(from, to, c)
	}
	left := grow.Split(&g.nodes, node, c.feature, threshold)
	g.growNode(left, from, middle, depth+1)
	g.growNode(left+1, middle, to, depth+1)
}

// average finds the means of rows and the targets that vary, and returns their weight.
func (g *grower) average(rows []uint32) (weight float64) {
	g.varying = g.varying[:0]
	if g.job.sample.Classes > 0 {
		return g.averageClasses(rows)
	}
	weights := g.weights
	for k := range g.job.targets {
		values := g.job.targets[k].values
		first, sum := values[rows[0]], 0.0
		var differences uint64 // the union of their bits, which needs no branch
		weight = 0
		for _, row := range rows {
			d := values[row] - first
			sum += float64(weights[row] * d)
			weight += weights[row]
			differences |= math.Float64bits(d)
		}
		g.means[k] = first + sum/weight
		if differences<<1 != 0 { // without the sign, since -0 is no difference
			g.varying = append(g.varying, k)
		}
	}
	return weight
}

// quantise fills sums and rules. It returns the fall in squared error that a score
// of 1 stands for.
func (g *grower) quantise(rows []uint32, weight float64) (gainUnit float64) {
	if g.inOnePass(len(rows)) {
		return g.quantiseClasses(rows, weight)
	}
	gainUnit = 1
	if g.job.sample.Classes > 0 && len(g.varying) == 2 { // each class mirrors the other
		g.varying = g.varying[:1]
		gainUnit = 2
	}
	spread, weights := 0.0, g.weights
	for _, k := range g.varying {
		values, mean := g.job.targets[k].values, g.means[k]
		sum := 0.0
		for _, row := range rows {
			sum += float64(weights[row] * math.Abs(values[row]-mean))
		}
		spread = max(spread, sum*g.job.targets[k].scale)
	}
	spreadScale, weightScale := grow.FixedPointScale(spread), grow.FixedPointScale(weight)
	gainUnit *= weightScale / spreadScale / spreadScale
	step := int32(1)
	if isSmall(len(rows)) { // the low bits of a weight count rows, so that a rule can keep MinLeaf
		step = smallPlaces
		weightScale /= smallPlaces
	}
	g.rules = g.rules[:0]
	for slot, k := range g.varying {
		g.sums[slot] = num.Resize(g.sums[slot], len(weights))
		sums, values := g.sums[slot], g.job.targets[k].values
		mean, valueScale := g.means[k], spreadScale*g.job.targets[k].scale
		total := trees.Sum(0)
		for _, row := range rows {
			w := weights[row]
			sums[row] = trees.Pack(grow.ToFixedPoint(w*(values[row]-mean), valueScale), grow.ToFixedPoint(w, weightScale)*step+1)
			total += sums[row]
		}
		rule := trees.Rule{Total: total, Mask: -1, Least: 1, Most: total.Weight() - 1}
		if minLeaf := g.job.settings.MinLeaf; isSmall(len(rows)) {
			rule = trees.Rule{Total: total, Mask: smallPlaces - 1, Least: int32(minLeaf), Most: int32(len(rows) - minLeaf)}
		}
		g.rules = append(g.rules, rule)
	}
	return gainUnit
}

// findSplit tries further draws of columns until one of them can split the node.
func (g *grower) findSplit(from, to int) candidate {
	const tieBreakDraws = 3
	c, rest := noSplit, g.features
	for len(rest) > 0 && c.score < 0 {
		n := min(g.tries, len(rest))
		if n < len(rest) {
			grow.Shuffle(&g.source, rest, n)
		} else { // all are tried, and their order only breaks ties
			grow.Shuffle(&g.source, rest, min(n, tieBreakDraws))
		}
		c = g.splitter.best(from, to, rest[:n])
		rest = rest[n:]
	}
	return c
}

// score rates the first n candidates in left for one slot of sums. Called for each
// slot in turn, it returns at last the best by all together.
func (g *grower) score(rules []trees.Rule, slot int, left []trees.Sum, n int) (score float32, at int) {
	left = left[:(n+trees.Stride-1)&^(trees.Stride-1)]
	clear(left[n:])
	if len(rules) == 1 {
		return trees.BestSplit(left, nil, &rules[0])
	}
	if slot == 0 {
		g.carry = num.Resize(g.carry, len(left))
		clear(g.carry)
	}
	return trees.BestSplit(left, g.carry, &rules[slot])
}
