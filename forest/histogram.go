package forest

import (
	"context"
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/tree"
)

// span is a range of a builder's rows.
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

// region is a node of a tree that is being built.
type region struct {
	node, depth int
	// drawn rows shape the tree. The others are only carried down it.
	drawn, carried span
	total          trees.Sum
	running        []trees.Histogram // the running sums of each group
	best           candidate
}

type candidate struct {
	score        float32
	feature, bin int
	left         trees.Sum
}

// family is a split in progress. The histogram of the child with fewer rows is
// tallied, and the parent's less that one is the other's.
type family struct {
	parent   region
	children [2]region // the one with fewer rows first
	found    [2][]candidate
}

// builder builds trees on binned rows.
type builder struct {
	*binned
	ctx            context.Context
	team           *parallel.Team
	depth, minLeaf int

	// These are set for each tree.
	rows   []uint32
	sums   []trees.Sum              // by row
	keep   [][trees.Lanes]trees.Sum // for each group, -1 in the lanes that may split
	l1, l2 float32

	spares   [][]uint32  // for each worker
	gathered []trees.Sum // by place in rows
	free     [][]trees.Histogram
	waiting  []region
	families []family
	// When histograms are too few to keep the workers even, each is tallied in
	// pieces of its rows, into partial.
	pieces  int
	partial []trees.Histogram
	// The tasks are bound once, since a method value allocates.
	partTask, tallyTask, scanTask func(worker, i int)

	nodes  []tree.Node
	leaves []region
	gains  []gain
}

type gain struct {
	feature int
	size    float64
}

func newBuilder(ctx context.Context, table *binned, team *parallel.Team, rows, depth, minLeaf int) *builder {
	// Splitting several nodes at once feeds the workers, and this bounds their memory.
	together := max(1, min(32, 256/len(table.groups)))
	b := &builder{
		binned: table, ctx: ctx, team: team, depth: depth, minLeaf: minLeaf,
		rows: make([]uint32, rows), sums: make([]trees.Sum, rows), keep: make([][trees.Lanes]trees.Sum, len(table.groups)),
		spares: make([][]uint32, team.Size()), gathered: make([]trees.Sum, rows), families: make([]family, together),
	}
	for i := range b.families {
		b.families[i].found = [2][]candidate{make([]candidate, len(b.groups)), make([]candidate, len(b.groups))}
	}
	b.partTask, b.tallyTask, b.scanTask = b.part, b.tally, b.scan
	return b
}

// build fills nodes, leaves and gains from the first drawn of rows. It leaves the
// values and covers to its caller, and stops short once ctx is done.
func (b *builder) build(drawn int) {
	b.nodes, b.leaves, b.gains = append(b.nodes[:0], tree.Node{}), b.leaves[:0], b.gains[:0]
	f := &b.families[0]
	f.parent, f.children = region{}, [2]region{{drawn: span{0, drawn}, carried: span{drawn, len(b.rows)}, running: b.histograms()}}
	f.children[0].total = b.gather(f.children[0].drawn)
	b.scanAll(1)
	b.settle(&f.children[0], f.found[0])

	for len(b.waiting) > 0 {
		n := min(len(b.waiting), len(b.families))
		rest := len(b.waiting) - n
		for i, parent := range b.waiting[rest:] {
			b.open(&b.families[i], parent)
		}
		b.waiting = b.waiting[:rest]
		b.team.Run(n, b.partTask)
		b.scanAll(n)
		for i := range n {
			f := &b.families[i]
			b.settle(&f.children[1], f.found[1])
			b.settle(&f.children[0], f.found[0])
		}
	}
}

func (b *builder) histograms() []trees.Histogram {
	if len(b.free) == 0 {
		return make([]trees.Histogram, len(b.groups))
	}
	h := b.free[len(b.free)-1]
	b.free = b.free[:len(b.free)-1]
	return h
}

func (b *builder) maySplit(r *region) bool {
	return r.depth < b.depth && r.drawn.len() >= 2*b.minLeaf
}

func (b *builder) gather(s span) (total trees.Sum) {
	gathered, sums := b.gathered[s.from:s.to], b.sums
	for i, row := range b.rows[s.from:s.to] {
		gathered[i] = sums[row]
		total += sums[row]
	}
	return total
}

// open records a split in the tree.
func (b *builder) open(f *family, parent region) {
	c, left := parent.best, len(b.nodes)
	b.nodes[parent.node] = tree.Node{Feature: int32(c.feature), Threshold: b.edges[c.feature][c.bin], Child: int32(left)}
	b.nodes = append(b.nodes, tree.Node{}, tree.Node{})
	b.gains = append(b.gains, gain{c.feature, float64(c.score) - b.unsplit(parent.total)})
	f.parent = parent
	f.children = [2]region{
		{node: left, depth: parent.depth + 1, total: c.left, running: b.histograms()},
		{node: left + 1, depth: parent.depth + 1, total: parent.total - c.left, running: parent.running},
	}
}

// part divides the rows of family i between its children.
func (b *builder) part(worker, i int) {
	f := &b.families[i]
	c, left, right := f.parent.best, &f.children[0], &f.children[1]
	divide := func(s span) (span, span) {
		keys := b.groups[c.feature/trees.Lanes].bins[c.feature%trees.Lanes:]
		if len(b.spares[worker]) < s.len() {
			b.spares[worker] = make([]uint32, len(b.rows))
		}
		middle := s.from + trees.Partition(b.rows[s.from:s.to], b.spares[worker], keys, 3, uint8(c.bin))
		return span{s.from, middle}, span{middle, s.to}
	}
	left.drawn, right.drawn = divide(f.parent.drawn)
	left.carried, right.carried = divide(f.parent.carried)
	if left.drawn.len() > right.drawn.len() {
		*left, *right = *right, *left
		left.running, right.running = right.running, left.running
	}
	if b.maySplit(&f.children[1]) {
		b.gather(f.children[0].drawn)
	}
}

const (
	leastPiece = 4096 // the fewest rows that repay a histogram of their own
	mostPieces = 8    // which bounds the work of adding them up
)

// scanAll scans the first n families.
func (b *builder) scanAll(n int) {
	tasks, workers, rows := n*len(b.groups), b.team.Size(), 0
	for i := range n {
		rows += b.families[i].children[0].drawn.len()
	}
	if b.pieces = min(workers, mostPieces, rows/n/leastPiece); tasks >= 4*workers || tasks%workers == 0 {
		b.pieces = 1
	}
	if b.pieces > 1 {
		b.partial = resized(b.partial, tasks*b.pieces)
		b.team.Run(len(b.partial), b.tallyTask)
	}
	b.team.Run(tasks, b.scanTask)
}

// wanted says whether a family needs the histograms of a group.
func (b *builder) wanted(f *family, index int) bool {
	return b.keep[index] != [trees.Lanes]trees.Sum{} && (b.maySplit(&f.children[0]) || b.maySplit(&f.children[1])) && b.ctx.Err() == nil
}

func (b *builder) tallyRows(h *trees.Histogram, g *group, s span) {
	clear(h[:g.size])
	trees.Tally(h, g.bins, b.rows[s.from:s.to], b.gathered[s.from:s.to], g.lanes)
}

// tally fills partial histogram i.
func (b *builder) tally(_, i int) {
	task, piece := i/b.pieces, i%b.pieces
	if f, index := &b.families[task/len(b.groups)], task%len(b.groups); b.wanted(f, index) {
		s := f.children[0].drawn
		size := s.len()/b.pieces + 1
		b.tallyRows(&b.partial[i], &b.groups[index], span{min(s.from+piece*size, s.to), min(s.from+(piece+1)*size, s.to)})
	}
}

// scan finds the best splits of one family's children in one group.
func (b *builder) scan(_, task int) {
	f, index := &b.families[task/len(b.groups)], task%len(b.groups)
	g, smaller, larger := &b.groups[index], &f.children[0], &f.children[1]
	f.found[0][index].score, f.found[1][index].score = -1, -1
	if !b.wanted(f, index) {
		return
	}
	h := &smaller.running[index]
	if b.pieces > 1 {
		parts := b.partial[task*b.pieces:][:b.pieces]
		copy(h[:g.size], parts[0][:])
		for k := 1; k < len(parts); k++ {
			for i, sum := range parts[k][:g.size] {
				h[i] += sum
			}
		}
	} else {
		b.tallyRows(h, g, smaller.drawn)
	}
	var parent []trees.Sum
	if b.maySplit(larger) {
		parent = larger.running[index][:g.size]
	}
	trees.Cumulate(h[:g.size], parent, &b.keep[index])
	for k := range f.children {
		r := &f.children[k]
		if !b.maySplit(r) {
			continue
		}
		weight, running := r.total.Weight(), r.running[index][:g.size]
		least := max(1, int32(int64(weight)*int64(b.minLeaf)/int64(r.drawn.len())))
		score, at := trees.Best(running, nil, &trees.Rule{Total: r.total, Mask: -1, Least: least, Most: weight - least, L1: b.l1, L2: b.l2})
		f.found[k][index] = candidate{score, index*trees.Lanes + at%trees.Lanes, at / trees.Lanes, running[at]}
	}
}

// settle makes r a leaf, or leaves it waiting to be split.
func (b *builder) settle(r *region, found []candidate) {
	r.best = found[0]
	for _, c := range found {
		if c.score > r.best.score {
			r.best = c
		}
	}
	const rounding = 1 + 1e-6 // scores have single precision
	if float64(r.best.score) > b.unsplit(r.total)*rounding {
		b.waiting = append(b.waiting, *r)
		return
	}
	b.free, b.leaves = append(b.free, r.running), append(b.leaves, *r)
}

// shrunk is a gradient after the L1 penalty.
func (b *builder) shrunk(total trees.Sum) float64 {
	g := float64(total.Gradient())
	return math.Copysign(max(math.Abs(g)-float64(b.l1), 0), g)
}

// step is the penalised Newton step of a leaf.
func (b *builder) step(total trees.Sum) float64 {
	return b.shrunk(total) / (float64(total.Weight()) + float64(b.l2))
}

// unsplit is the score that a split has to beat.
func (b *builder) unsplit(total trees.Sum) float64 { return float64(b.shrunk(total) * b.step(total)) }

// spared is the share of a leaf's plain Newton step that the penalties leave.
func (b *builder) spared(total trees.Sum) float64 {
	share := float64(total.Weight()) / (float64(total.Weight()) + float64(b.l2))
	if b.l1 > 0 {
		share *= max(0, 1-float64(b.l1)/math.Abs(float64(total.Gradient())))
	}
	return share
}
