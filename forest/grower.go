package forest

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/tree"
)

// target is one output of a forest. A class is a target of zeros and ones, whose
// squared error is the Gini impurity.
type target struct {
	values   []float64 // in units of 2^exponent
	exponent int
	emphasis float64 // evens out the spreads of several targets
}

func newTargets(s *sample) []target {
	y := make([]target, max(s.classes, len(s.labels)))
	for k := range y {
		t := &y[k]
		t.emphasis = 1
		if s.classes > 0 {
			t.values = make([]float64, s.len())
			for i, class := range s.labels[0] {
				t.values[i] = float64(trees.Bit(int(class) == k))
			}
			continue
		}
		t.values, t.exponent = s.labels[k], magnitude(s.labels[k])
		shift(t.values, -t.exponent)
		if _, variance := moments(t.values, s.weights); len(y) > 1 && variance > 0 {
			t.emphasis = 1 / math.Sqrt(variance)
		}
	}
	return y
}

// A splitter finds and makes the splits of one grower's nodes. A node is a range
// of the grower's rows.
type splitter interface {
	// start is called once the rows of a tree are drawn.
	start()
	// best returns the best split of a node among features, with a score of -1 if
	// there is none. The grower's sums and rules describe the node.
	best(from, to int, features []int32) choice
	// mark sets the grower's side of each of the node's rows, and returns the threshold.
	mark(from, to int, c choice) float64
	// follow is called when the grower has partitioned the node, if a child may split.
	follow(from, to int, c choice)
}

type choice struct {
	score   float32
	feature int32
	cut     uint64 // has meaning only for the splitter
}

// countBits is how many low bits of a weight count rows, in a node of few rows.
const countBits = 6

// grower grows one tree after another in the same memory.
type grower struct {
	plan
	ctx      context.Context
	data     *sample
	targets  []target
	splitter splitter
	crew     *crew // nil unless others help with its trees
	source   rand.PCG
	tries    int     // columns for each split
	features []int32 // in the order of the last draw

	// These are indexed by row.
	weights []float64 // times the number of draws
	side    []uint8   // 0 for left
	// sums has the weight and centred value of each row of the node in hand, for
	// each target that varies there. The scale is the node's own, so that a node
	// deep in the tree has all the precision of the root.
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

// apart makes a slice that shares no cache line with the next one made, which may
// be another worker's.
func apart[T any](n int) []T { return make([]T, n, n+cacheLine) }

func newGrower(ctx context.Context, p plan, s *sample, y []target, newSplitter func(*grower) splitter) *grower {
	n := s.len()
	g := &grower{
		plan: p, ctx: ctx, data: s, targets: y, tries: countOf(p.ColumnShare, s.width), features: apart[int32](s.width),
		side: make([]uint8, n), sums: apart[[]trees.Sum](len(y)),
		means: apart[float64](len(y)), classWeights: apart[int64](s.classes), spare: make([]uint32, roundUp(n, trees.Lanes)),
	}
	g.splitter = newSplitter(g)
	return g
}

// tree returns a tree, the rows that it drew, and each column's share of its gain.
func (g *grower) tree(treeSeed uint64, index int) (tree.Tree, bag, []float64) {
	seed(&g.source, treeSeed, index)
	drawn := g.drawRows()
	var t tree.Tree
	if g.crew != nil {
		t = g.crew.tree()
	} else {
		g.clearTree(1)
		g.splitter.start()
		g.growFrom(span{0, len(g.rows)}, 0)
		t = tree.Tree{Nodes: slices.Clone(g.nodes), Values: slices.Clone(g.values)}
	}
	t.Width = len(g.targets)
	sumCovers(t.Nodes)
	return t, drawn, toShares(g.gains)
}

// clearTree makes room for one of so many parts of a tree. Its guess at the size
// spares the garbage of growing step by step.
func (g *grower) clearTree(parts int) {
	leaves := min(g.data.len()/2/g.MinLeaf, 1<<min(g.Depth, 30)) / parts
	g.nodes, g.values = slices.Grow(g.nodes[:0], 2*leaves), slices.Grow(g.values[:0], leaves*len(g.targets))
}

// growFrom appends a root and all below it to nodes, and starts the gains afresh.
func (g *grower) growFrom(rows span, depth int) {
	for j := range g.features {
		g.features[j] = int32(j)
	}
	draw(&g.source, g.features, len(g.features))
	g.nodes, g.gains = append(g.nodes, tree.Node{}), make([]float64, len(g.features))
	g.grow(len(g.nodes)-1, rows.from, rows.to, depth)
}

// sumCovers gives each parent the cover of its leaves.
func sumCovers(nodes []tree.Node) {
	for i := len(nodes) - 1; i >= 0; i-- {
		if n := &nodes[i]; !n.IsLeaf() {
			n.Cover = nodes[n.Left()].Cover + nodes[n.Right()].Cover
		}
	}
}

// drawRows lists the rows of a tree, and leaves side at 0 for those alone.
func (g *grower) drawRows() bag {
	n := g.data.len()
	g.weights, g.rows = resized(g.weights, n), resized(g.rows, n)
	if clear(g.weights); g.bootstrap {
		for range countOf(g.RowShare, n) {
			g.weights[below(&g.source, n)]++
		}
	}
	drawn, rows, count, always := make(bag, (n+63)/64), g.rows, 0, float64(trees.Bit(!g.bootstrap))
	for i, w := range g.data.weights {
		g.weights[i] = (g.weights[i] + always) * w
		in := trees.Bit(g.weights[i] > 0)
		rows[count], g.side[i] = uint32(i), uint8(1-in)
		drawn[i>>6] |= uint64(in) << (i & 63)
		count += in
	}
	g.rows = rows[:count]
	return drawn
}

func (g *grower) maySplit(rows, depth int) bool { return rows >= 2*g.MinLeaf && depth < g.Depth }

func (g *grower) grow(node, from, to, depth int) {
	if c := g.crew; c.atTop() && to-from <= c.largest {
		c.subtrees = append(c.subtrees, subtree{rows: span{from, to}, node: node, depth: depth, seed: g.source.Uint64()})
		return
	}
	rows := g.rows[from:to]
	weight, c, unit := g.average(rows), choice{score: -1}, 0.0
	if g.maySplit(len(rows), depth) && len(g.varying) > 0 && (len(rows) <= trees.Few || g.ctx.Err() == nil) {
		unit = g.quantise(rows, weight)
		c = g.choose(from, to)
	}
	if c.score < 0 {
		g.nodes[node] = tree.Node{Feature: tree.Leaf, Child: int32(len(g.values)), Cover: weight}
		for k, mean := range g.means {
			g.values = append(g.values, math.Ldexp(mean/float64(g.Trees), g.targets[k].exponent))
		}
		return
	}
	g.gains[c.feature] += float64(float64(c.score) * unit)
	threshold := g.splitter.mark(from, to, c)
	middle := from + trees.Partition(rows, g.spare, g.side, 0, 0)
	if g.maySplit(max(middle-from, to-middle), depth+1) {
		g.splitter.follow(from, to, c)
	}
	left := len(g.nodes)
	g.nodes = append(g.nodes, tree.Node{}, tree.Node{})
	g.nodes[node] = tree.Node{Feature: c.feature, Threshold: threshold, Child: int32(left)}
	g.grow(left, from, middle, depth+1)
	g.grow(left+1, middle, to, depth+1)
}

// average finds the means of rows and the targets that vary, and returns their weight.
func (g *grower) average(rows []uint32) (weight float64) {
	g.varying = g.varying[:0]
	if g.data.classes > 0 {
		return g.shareClasses(rows)
	}
	weights := g.weights
	for k := range g.targets {
		values := g.targets[k].values
		first, sum, differ := values[rows[0]], 0.0, uint64(0)
		weight = 0
		for _, row := range rows {
			d := values[row] - first
			sum += float64(weights[row] * d)
			weight += weights[row]
			differ |= math.Float64bits(d)
		}
		if g.means[k] = first + sum/weight; differ<<1 != 0 {
			g.varying = append(g.varying, k)
		}
	}
	return weight
}

// quantise fills sums and rules. It returns the fall in squared error that a score
// of 1 stands for.
func (g *grower) quantise(rows []uint32, weight float64) (unit float64) {
	if g.inOnePass(len(rows)) {
		return g.quantiseClasses(rows, weight)
	}
	unit = 1
	if g.data.classes > 0 && len(g.varying) == 2 { // each class mirrors the other
		g.varying, unit = g.varying[:1], 2
	}
	spread, weights := 0.0, g.weights
	for _, k := range g.varying {
		values, mean, sum := g.targets[k].values, g.means[k], 0.0
		for _, row := range rows {
			sum += float64(weights[row] * math.Abs(values[row]-mean))
		}
		spread = max(spread, sum*g.targets[k].emphasis)
	}
	scale, weightScale := fixedScale(spread), fixedScale(weight)
	unit *= weightScale / scale / scale
	few, step := len(rows) <= trees.Few, int32(1)
	if few {
		weightScale, step = weightScale/(1<<countBits), 1<<countBits
	}
	g.rules = g.rules[:0]
	for slot, k := range g.varying {
		g.sums[slot] = resized(g.sums[slot], len(weights))
		sums, values, mean, scale := g.sums[slot], g.targets[k].values, g.means[k], scale*g.targets[k].emphasis
		total := trees.Sum(0)
		for _, row := range rows {
			w := weights[row]
			sums[row] = trees.Pack(fixed(w*(values[row]-mean), scale), fixed(w, weightScale)*step+1)
			total += sums[row]
		}
		rule := trees.Rule{Total: total, Mask: -1, Least: 1, Most: total.Weight() - 1}
		if few {
			rule.Mask, rule.Least, rule.Most = 1<<countBits-1, int32(g.MinLeaf), int32(len(rows)-g.MinLeaf)
		}
		g.rules = append(g.rules, rule)
	}
	return unit
}

// choose tries further draws of columns until one of them can split the node.
func (g *grower) choose(from, to int) choice {
	c := choice{score: -1}
	for rest := g.features; len(rest) > 0 && c.score < 0; {
		n := min(g.tries, len(rest))
		if n < len(rest) {
			draw(&g.source, rest, n)
		} else { // the order only breaks ties, so a stir will do
			draw(&g.source, rest, min(n, 3))
		}
		c, rest = g.splitter.best(from, to, rest[:n]), rest[n:]
	}
	return c
}

// score rates the first n candidates in left for one slot of sums. Called for each
// slot in turn, it returns at last the best by all together.
func (g *grower) score(rules []trees.Rule, slot int, left []trees.Sum, n int) (score float32, at int) {
	left = left[:(n+trees.Stride-1)&^(trees.Stride-1)]
	clear(left[n:])
	if len(rules) == 1 {
		return trees.Best(left, nil, &rules[0])
	}
	if slot == 0 {
		g.carry = resized(g.carry, len(left))
		clear(g.carry)
	}
	return trees.Best(left, g.carry, &rules[slot])
}
