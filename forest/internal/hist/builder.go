package hist

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// openNode is a node of a tree that is being built.
type openNode struct {
	node, depth int
	// drawn rows shape the tree. The others are only carried down it.
	drawn, carried grow.Span
	total          trees.Sum
	histograms     []trees.Histogram // cumulative, for each group
	best           candidate
}

type candidate struct {
	score        float32
	feature, bin int
	left         trees.Sum
}

// pendingSplit is a split in progress. The histogram of the child with fewer rows is
// built from those, and the parent's less that one is the other's.
type pendingSplit struct {
	parent   openNode
	children [2]openNode    // the one with fewer rows first
	found    [2][]candidate // for each, the best in each group
}

type gain struct {
	feature int
	size    float64
}

// builder builds trees on binned rows.
type builder struct {
	ctx            context.Context
	team           *parallel.Team
	table          binned
	depth, minLeaf int

	// Its caller sets these for each tree.
	sums    []trees.Sum              // by row
	masks   [][trees.Lanes]trees.Sum // for each group, -1 in the lanes that may split
	penalty penalty

	rows     []uint32
	spares   [][]uint32  // for each worker
	gathered []trees.Sum // sums, by place in rows
	free     [][]trees.Histogram
	queue    []openNode
	splits   []pendingSplit
	// When histograms are too few to keep the workers even, each is built in
	// pieces of its rows, into partial.
	pieces  int
	partial []trees.Histogram
	// The tasks are bound once, since a method value allocates.
	partitionTask, pieceTask, searchTask func(worker, i int)

	nodes  []tree.Node
	leaves []openNode
	gains  []gain
}

func newBuilder(ctx context.Context, table binned, team *parallel.Team, rows int, settings Settings) *builder {
	// Splitting several nodes at once feeds the workers, and these bound their memory.
	const maxSplits, maxHistograms = 32, 256
	groups := len(table.groups)
	b := &builder{
		ctx: ctx, team: team, table: table, depth: settings.Depth, minLeaf: settings.MinLeaf,
		sums: make([]trees.Sum, rows), masks: make([][trees.Lanes]trees.Sum, groups),
		rows: make([]uint32, rows), spares: make([][]uint32, team.Size()), gathered: make([]trees.Sum, rows),
		splits: make([]pendingSplit, max(1, min(maxSplits, maxHistograms/groups))),
	}
	for i := range b.splits {
		b.splits[i].found = [2][]candidate{make([]candidate, groups), make([]candidate, groups)}
	}
	b.partitionTask = b.partition
	b.pieceTask = b.buildPiece
	b.searchTask = b.search
	return b
}

// build fills nodes, leaves and gains from the first drawn of rows. It leaves the
// values and covers to its caller, and stops short once ctx is done.
func (b *builder) build(rows []uint32, drawn int) {
	copy(b.rows, rows)
	b.nodes = append(b.nodes[:0], tree.Node{})
	b.leaves, b.gains = b.leaves[:0], b.gains[:0]
	root := openNode{drawn: grow.Span{To: drawn}, carried: grow.Span{From: drawn, To: len(rows)}, histograms: b.newHistograms()}
	root.total = b.gather(root.drawn)
	b.splits[0].children = [2]openNode{root}
	b.searchAll(1)
	b.leafOrQueue(&b.splits[0], 0)

	for len(b.queue) > 0 {
		n := min(len(b.queue), len(b.splits))
		rest := len(b.queue) - n
		for i, parent := range b.queue[rest:] {
			b.open(&b.splits[i], parent)
		}
		b.queue = b.queue[:rest]
		b.team.Run(n, b.partitionTask)
		b.searchAll(n)
		for i := range n {
			b.leafOrQueue(&b.splits[i], 1)
			b.leafOrQueue(&b.splits[i], 0)
		}
	}
}

func (b *builder) rowsIn(s grow.Span) []uint32 { return b.rows[s.From:s.To] }

func (b *builder) newHistograms() []trees.Histogram {
	if len(b.free) == 0 {
		return make([]trees.Histogram, len(b.table.groups))
	}
	h := b.free[len(b.free)-1]
	b.free = b.free[:len(b.free)-1]
	return h
}

func (b *builder) maySplit(n *openNode) bool {
	return n.depth < b.depth && n.drawn.Len() >= 2*b.minLeaf
}

func (b *builder) gather(s grow.Span) (total trees.Sum) {
	gathered, sums := b.gathered[s.From:s.To], b.sums
	for i, row := range b.rowsIn(s) {
		gathered[i] = sums[row]
		total += sums[row]
	}
	return total
}

// open records a split in the tree.
func (b *builder) open(s *pendingSplit, parent openNode) {
	c := parent.best
	left := grow.Split(&b.nodes, parent.node, int32(c.feature), b.table.edges[c.feature][c.bin])
	b.gains = append(b.gains, gain{c.feature, float64(c.score) - b.penalty.score(parent.total)})
	s.parent = parent
	s.children = [2]openNode{
		{node: left, depth: parent.depth + 1, total: c.left, histograms: b.newHistograms()},
		{node: left + 1, depth: parent.depth + 1, total: parent.total - c.left, histograms: parent.histograms},
	}
}

// partition divides the rows of split i between its children.
func (b *builder) partition(worker, i int) {
	s := &b.splits[i]
	c := s.parent.best
	divide := func(rows grow.Span) (left, right grow.Span) {
		if len(b.spares[worker]) < rows.Len() {
			b.spares[worker] = make([]uint32, len(b.rows))
		}
		middle := rows.From + trees.Partition(b.rowsIn(rows), b.spares[worker], b.table.column(c.feature), trees.LaneShift, uint8(c.bin))
		return grow.Span{From: rows.From, To: middle}, grow.Span{From: middle, To: rows.To}
	}
	first, second := &s.children[0], &s.children[1]
	first.drawn, second.drawn = divide(s.parent.drawn)
	first.carried, second.carried = divide(s.parent.carried)
	if first.drawn.Len() > second.drawn.Len() {
		*first, *second = *second, *first
		first.histograms, second.histograms = second.histograms, first.histograms
	}
	if b.maySplit(second) {
		b.gather(first.drawn)
	}
}

// searchAll finds the best splits of the children of the first n splits.
func (b *builder) searchAll(n int) {
	const (
		minPieceRows = 4096 // the fewest that repay a histogram of their own
		maxPieces    = 8    // which bounds the work of adding them up
		evenTasks    = 4    // for each worker, from which an uneven last one matters little
	)
	rows := 0
	for i := range n {
		rows += b.splits[i].children[0].drawn.Len()
	}
	tasks, workers := n*len(b.table.groups), b.team.Size()
	b.pieces = 1
	if tasks < evenTasks*workers && tasks%workers != 0 {
		b.pieces = min(workers, maxPieces, rows/n/minPieceRows)
	}
	if b.pieces > 1 {
		b.partial = num.Resize(b.partial, tasks*b.pieces)
		b.team.Run(len(b.partial), b.pieceTask)
	}
	b.team.Run(tasks, b.searchTask)
}

// task returns the split and the group of a task of searchAll.
func (b *builder) task(i int) (s *pendingSplit, group int) {
	return &b.splits[i/len(b.table.groups)], i % len(b.table.groups)
}

// needs says whether a split needs the histograms of a group.
func (b *builder) needs(s *pendingSplit, group int) bool {
	return b.masks[group] != [trees.Lanes]trees.Sum{} && (b.maySplit(&s.children[0]) || b.maySplit(&s.children[1])) && b.ctx.Err() == nil
}

func (b *builder) buildHistogram(h *trees.Histogram, group, from, to int) {
	g := &b.table.groups[group]
	clear(h[:g.size])
	trees.AddToHistogram(h, g.bins, b.rows[from:to], b.gathered[from:to], g.lanes)
}

// buildPiece fills partial histogram i.
func (b *builder) buildPiece(_, i int) {
	if s, group := b.task(i / b.pieces); b.needs(s, group) {
		rows := s.children[0].drawn
		size := rows.Len()/b.pieces + 1
		from := min(rows.From+i%b.pieces*size, rows.To)
		b.buildHistogram(&b.partial[i], group, from, min(from+size, rows.To))
	}
}

// search finds the best splits of one split's children in one group.
func (b *builder) search(_, task int) {
	s, group := b.task(task)
	s.found[0][group].score, s.found[1][group].score = -1, -1
	if !b.needs(s, group) {
		return
	}
	smaller, larger := &s.children[0], &s.children[1]
	h, size := &smaller.histograms[group], b.table.groups[group].size
	if b.pieces > 1 {
		parts := b.partial[task*b.pieces:][:b.pieces]
		copy(h[:size], parts[0][:])
		for k := 1; k < len(parts); k++ {
			for i, sum := range parts[k][:size] {
				h[i] += sum
			}
		}
	} else {
		b.buildHistogram(h, group, smaller.drawn.From, smaller.drawn.To)
	}
	var parent []trees.Sum
	if b.maySplit(larger) {
		parent = larger.histograms[group][:size]
	}
	trees.Cumulate(h[:size], parent, &b.masks[group])
	for k := range s.children {
		n := &s.children[k]
		if !b.maySplit(n) {
			continue
		}
		weight, left := n.total.Weight(), n.histograms[group][:size]
		least := max(1, int32(int64(weight)*int64(b.minLeaf)/int64(n.drawn.Len())))
		rule := trees.Rule{Total: n.total, Mask: -1, Least: least, Most: weight - least, L1: b.penalty.l1, L2: b.penalty.l2}
		score, at := trees.BestSplit(left, nil, &rule)
		s.found[k][group] = candidate{score, group*trees.Lanes + at%trees.Lanes, at / trees.Lanes, left[at]}
	}
}

// leafOrQueue makes a child of s a leaf, or queues it to be split.
func (b *builder) leafOrQueue(s *pendingSplit, child int) {
	const rounding = 1 + 1e-6 // scores have single precision
	n := &s.children[child]
	n.best = slices.MaxFunc(s.found[child], func(a, b candidate) int { return cmp.Compare(a.score, b.score) })
	if float64(n.best.score) > b.penalty.score(n.total)*rounding {
		b.queue = append(b.queue, *n)
		return
	}
	b.free = append(b.free, n.histograms)
	b.leaves = append(b.leaves, *n)
}

// penalty is L1 and L2 in the units of a tree's sums.
type penalty struct{ l1, l2 float32 }

// softThreshold is S in the package's comment.
func (p penalty) softThreshold(total trees.Sum) float64 {
	g := float64(total.Gradient())
	return math.Copysign(max(math.Abs(g)-float64(p.l1), 0), g)
}

func (p penalty) newtonStep(total trees.Sum) float64 {
	return p.softThreshold(total) / (float64(total.Weight()) + float64(p.l2))
}

func (p penalty) score(total trees.Sum) float64 {
	return float64(p.softThreshold(total) * p.newtonStep(total))
}

// shrinkage is the Newton step as a share of the unpenalised G/H.
func (p penalty) shrinkage(total trees.Sum) float64 {
	share := float64(total.Weight()) / (float64(total.Weight()) + float64(p.l2))
	if p.l1 > 0 {
		share *= max(0, 1-float64(p.l1)/math.Abs(float64(total.Gradient())))
	}
	return share
}
