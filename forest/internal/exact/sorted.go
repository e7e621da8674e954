package exact

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// sortedColumn is a column without its values. All the trees share it.
type sortedColumn struct {
	order  packed   // the rows by ascending value
	ranks  []uint32 // by row, and equal for equal values; nil if no two are equal
	levels levels   // if it has any, stands in for both
}

func newSortedColumn(values []float64, order []uint64, classes int) (c sortedColumn) {
	if classes <= 2 { // more would take a pass each
		c.levels = newLevels(values, order)
	}
	if !c.hasList() {
		return c
	}
	c.order = pack(order)
	for i, row := range order[1:] {
		if c.ranks == nil && values[row] == values[order[i]] { // the first tie
			c.ranks = make([]uint32, len(order))
			for rank, earlier := range order[:i+1] {
				c.ranks[earlier] = uint32(rank)
			}
		}
		if c.ranks != nil {
			c.ranks[row] = c.ranks[order[i]] + uint32(num.Bit(values[row] != values[order[i]]))
		}
	}
	return c
}

func (c *sortedColumn) hasList() bool { return c.levels.of == nil }

// maxDistinctRows is nearly always enough for the distinct rows of a tree. Of n rows
// it draws n (1 - exp(-RowShare)), with a standard deviation below √n / 3.
func (j *job) maxDistinctRows() int {
	n := j.sample.Len()
	if !j.settings.Bootstrap {
		return n
	}
	return min(n, int(-math.Expm1(-j.settings.RowShare)*float64(n)+2*math.Sqrt(float64(n))))
}

// sortColumns prepares for sortedSplitters.
func sortColumns(j job) (equipper, error) {
	s := j.sample
	// The first tree's lists take the scratch, which is idle while trees grow.
	var scratchTaken atomic.Bool
	s.Scratch = make(trees.Scratch, (j.maxDistinctRows()+1)/2*s.Width)
	columns := make([]sortedColumn, s.Width)
	err := s.EachSorted(j.ctx, func(feature int, values []float64, order []uint64) {
		columns[feature] = newSortedColumn(values, order, s.Classes)
	})
	return func(growers []*grower) {
		const batchRows = 2048
		peers := make([]*sortedSplitter, len(growers))
		for i, g := range growers {
			peers[i] = &sortedSplitter{
				g: g, peers: peers, columns: columns, small: newSmallNode(s, g.tries),
				batch: make([]uint32, min(s.Len(), batchRows)), found: makePadded[candidate](g.tries), leftWeights: makePadded[int64](s.Classes),
			}
			g.splitter = peers[i]
		}
		if scratchTaken.CompareAndSwap(false, true) {
			peers[0].lists = s.Scratch.Rows()
		}
	}, err
}

// sortedSplitter tries every threshold. For each column it keeps the rows of each
// node in order of value, until the node is small: the attribute lists of SPRINT
// (Shafer, Agrawal and Mehta, 1996).
type sortedSplitter struct {
	g       *grower
	peers   []*sortedSplitter // on the same tree, by worker, itself included
	columns []sortedColumn
	lists   []uint32 // one for each column, as long as the grower's rows
	small   smallNode
	found   []candidate // by tried column

	// A method that takes a worker uses that splitter's scratch, and its grower's.
	left        []trees.Sum // the left side of each candidate
	batch       []uint32    // part of a column's order
	leftWeights []int64     // by class
}

func (s *sortedSplitter) list(feature int32, from, to int) []uint32 {
	return s.lists[int(feature)*len(s.g.rows):][from:to]
}

// inParallel calls task for each i below n, on the workers of the tree.
func (s *sortedSplitter) inParallel(n int, task func(worker *sortedSplitter, i int)) {
	s.g.workers.team.Run(n, func(worker, i int) { task(s.peers[worker], i) })
}

func (s *sortedSplitter) start() {
	rows := max(s.g.job.maxDistinctRows(), len(s.g.rows))
	s.lists = num.Resize(s.lists, len(s.columns)*rows)
	for _, peer := range s.peers {
		peer.lists = s.lists
		peer.small.rows = grow.Span{}
		peer.left = num.Resize(peer.left, max(rows, len(s.small.tried))+trees.Stride)
	}
	if s.g.workers != nil {
		s.inParallel(len(s.columns), s.fillList)
		return
	}
	for feature := range s.columns {
		s.fillList(s, feature)
	}
}

// fillList lists the drawn rows in the order of a column.
func (s *sortedSplitter) fillList(worker *sortedSplitter, feature int) {
	g, column := s.g, &s.columns[feature]
	all, list := g.job.sample.Len(), s.list(int32(feature), 0, len(g.rows))
	for from := 0; from < all && column.hasList() && g.job.ctx.Err() == nil; from += len(worker.batch) {
		batch := worker.batch[:min(len(worker.batch), all-from)]
		column.order.unpack(batch, from, all)
		drawn := len(batch)
		if len(g.rows) < all {
			drawn = trees.Partition(batch, worker.g.spare, g.side, 0, 0)
		}
		copy(list, batch[:drawn])
		list = list[drawn:]
	}
}

func (s *sortedSplitter) best(from, to int, features []int32) candidate {
	if isSmall(to - from) {
		return s.small.best(s, from, to, features)
	}
	found := s.found[:len(features)]
	if s.g.workers.atTop() {
		s.inParallel(len(features), func(worker *sortedSplitter, i int) { found[i] = s.bestIn(worker, features[i], from, to) })
	} else {
		for i, feature := range features {
			found[i] = s.bestIn(s, feature, from, to)
		}
	}
	if s.g.job.ctx.Err() != nil { // the lists may be unfinished
		return noSplit
	}
	return slices.MaxFunc(found, func(a, b candidate) int { return cmp.Compare(a.score, b.score) })
}

// bestIn returns the best split of a node in one column. Its cut is the weight on the left.
func (s *sortedSplitter) bestIn(worker *sortedSplitter, feature int32, from, to int) candidate {
	g, minLeaf := s.g, s.g.job.settings.MinLeaf
	list, ranks := s.list(feature, from, to), s.columns[feature].ranks
	switch {
	case g.job.ctx.Err() != nil || ranks != nil && ranks[list[minLeaf-1]] == ranks[list[len(list)-minLeaf]]:
		return noSplit
	case !s.columns[feature].hasList():
		return s.bestLevel(worker, feature, g.rows[from:to])
	case g.inOnePass(to - from):
		score, cut := bestByGini(list, ranks, g.sums[0], g.classWeights, worker.leftWeights, minLeaf)
		return candidate{score, feature, cut}
	}
	var score float32
	var at int
	for slot := range g.rules {
		n := prefixSums(worker.left, g.sums[slot], list, ranks, minLeaf)
		score, at = worker.g.score(g.rules, slot, worker.left, n)
	}
	return candidate{score, feature, uint64(worker.left[at].Weight())}
}

// prefixSums writes the left side of each split of list that parts unequal values
// and leaves minLeaf rows on both sides. It returns how many there are.
func prefixSums(left, sums []trees.Sum, list, ranks []uint32, minLeaf int) (n int) {
	sum := trees.Sum(0)
	for _, row := range list[:minLeaf-1] {
		sum += sums[row]
	}
	list = list[minLeaf-1 : len(list)-minLeaf+1]
	if ranks == nil {
		left = left[:len(list)]
		for i, row := range list {
			sum += sums[row]
			left[i] = sum
		}
		return len(list) - 1
	}
	last := ranks[list[0]]
	for _, row := range list {
		n += num.Bit(ranks[row] != last)
		last = ranks[row]
		sum += sums[row]
		left[n] = sum
	}
	return n
}

func (s *sortedSplitter) mark(from, to int, c candidate) float64 {
	side, rows := s.g.side, s.g.rows[from:to]
	if isSmall(len(rows)) {
		return s.small.mark(side, rows, c)
	}
	if column := &s.columns[c.feature]; !column.hasList() {
		return column.levels.mark(side, rows, c)
	}
	// Every weight is positive, so the weight of the left side says where it ends.
	list, sums := s.list(c.feature, from, to), s.g.sums[0]
	n := 0
	for weight := int32(c.cut); weight > 0; n++ {
		weight -= sums[list[n]].Weight()
		side[list[n]] = 0
	}
	for _, row := range list[n:] {
		side[row] = 1
	}
	return packRowPair(list[n-1], list[n])
}

func (s *sortedSplitter) partition(from, to int, c candidate) {
	switch {
	case isSmall(to - from):
	case s.g.workers.atTop():
		s.inParallel(len(s.columns), func(worker *sortedSplitter, feature int) { s.partitionList(worker, int32(feature), from, to, c) })
	default:
		for feature := range int32(len(s.columns)) {
			s.partitionList(s, feature, from, to, c)
		}
	}
}

// partitionList partitions a node's list for a column as the node's rows were.
func (s *sortedSplitter) partitionList(worker *sortedSplitter, feature int32, from, to int, c candidate) {
	if feature != c.feature && s.columns[feature].hasList() && s.g.job.ctx.Err() == nil {
		trees.Partition(s.list(feature, from, to), worker.g.spare, s.g.side, 0, 0)
	}
}

// packRowPair stands for the threshold between two rows until placeThresholds has
// run. Growing then needs no copy of the table.
func packRowPair(low, high uint32) float64 {
	return math.Float64frombits(uint64(low)<<32 | uint64(high))
}

func placeThresholds(ctx context.Context, s *grow.Sample, all []tree.Tree) error {
	return s.EachColumns(ctx, func(first int, columns [][]float64) error {
		return parallel.For(ctx, s.Source.Workers(), len(all), func(_, i int) error {
			for k, n := range all[i].Nodes {
				if j := int(n.Feature) - first; 0 <= j && j < len(columns) {
					pair := math.Float64bits(n.Threshold)
					all[i].Nodes[k].Threshold = grow.MidThreshold(columns[j][pair>>32], columns[j][uint32(pair)])
				}
			}
			return nil
		})
	})
}
