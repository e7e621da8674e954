package forest

import (
	"context"
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/tree"
)

// ranking is a column without its values. All the trees share it.
type ranking struct {
	order packed   // the rows by ascending value
	ranks []uint32 // by row, and equal for equal values; nil if no two are equal
	// levels, if it has any, stands in for both.
	levels levels
}

func (r *ranking) listed() bool { return r.levels.of == nil }

// room is nearly always enough for the distinct rows of a tree, whose number has a
// standard deviation below a third of the root of all.
func (p plan) room(all int) int {
	if !p.bootstrap {
		return all
	}
	return min(all, int(-math.Expm1(-p.RowShare)*float64(all)+2*math.Sqrt(float64(all))))
}

// asRows views memory as row numbers.
func asRows(memory []float64) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(memory))), 2*len(memory))
}

func (p plan) rankColumns(ctx context.Context, s *sample) (func(*grower) splitter, error) {
	// The first grower's lists take the scratch, which is idle while trees grow.
	var lent atomic.Bool
	room := p.room(s.len())
	s.scratch = make([]float64, (room+1)/2*s.width)
	columns := make([]ranking, s.width)
	err := s.eachSorted(ctx, func(feature int, values []float64, order []uint64) {
		c, tied := &columns[feature], false
		if s.classes <= 2 { // more would take a pass each
			c.levels = newLevels(values, order)
		}
		if !c.listed() {
			return
		}
		c.order = pack(order)
		for i := 1; i < len(order) && !tied; i++ {
			tied = values[order[i]] == values[order[i-1]]
		}
		if tied {
			c.ranks = make([]uint32, len(order))
			for i, row := range order[1:] {
				c.ranks[row] = c.ranks[order[i]] + uint32(trees.Bit(values[row] != values[order[i]]))
			}
		}
	})
	return func(g *grower) splitter {
		width := roundUp(g.tries, trees.Lanes)
		e := &exact{
			grower: g, columns: columns, batch: make([]uint32, min(s.len(), 2048)), found: apart[choice](g.tries),
			lead: apart[int64](s.classes),
			few: few{
				member: make([]uint8, s.len()), ranks: apart[[fewPlaces]uint8](s.width), tried: make([]int64, trees.Few*width),
			},
		}
		if !lent.Swap(true) {
			e.lists = asRows(s.scratch)
		}
		return e
	}, err
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

// exact tries every threshold. For each column it keeps the rows of each node in
// order of value, until the node has few rows.
type exact struct {
	*grower
	columns []ranking
	lists   []uint32    // one for each column, as long as the grower's rows
	left    []trees.Sum // the left side of each candidate
	few     few
	batch   []uint32 // part of a column's order
	found   []choice // by tried column
	lead    []int64  // by class
}

func (e *exact) list(feature int32, from, to int) []uint32 {
	return e.lists[int(feature)*len(e.rows):][from:to]
}

// hand is the splitter of a worker in e's crew.
func (e *exact) hand(worker int) *exact { return e.crew.hands[worker].splitter.(*exact) }

// together calls task for each i below n on e's crew, with the splitter whose
// scratch it may use.
func (e *exact) together(n int, task func(hand *exact, i int)) {
	e.crew.team.Run(n, func(worker, i int) { task(e.hand(worker), i) })
}

func (e *exact) start() {
	room := max(e.room(e.data.len()), len(e.rows))
	e.lists = resized(e.lists, len(e.columns)*room)
	if e.crew == nil {
		e.ready(e, room)
		for j := range e.columns {
			e.fill(e, j)
		}
		return
	}
	for worker := range e.crew.hands {
		e.ready(e.hand(worker), room)
	}
	e.together(len(e.columns), e.fill)
}

// ready has hand work on e's new tree.
func (e *exact) ready(hand *exact, room int) {
	hand.lists, hand.few.rows = e.lists, span{}
	hand.left = resized(hand.left, max(room, len(e.few.tried))+trees.Stride)
}

// fill lists the drawn rows in the order of a column.
func (e *exact) fill(hand *exact, feature int) {
	all, list := e.data.len(), e.list(int32(feature), 0, len(e.rows))
	for from := 0; from < all && e.columns[feature].listed() && e.ctx.Err() == nil; from += len(hand.batch) {
		batch := hand.batch[:min(len(hand.batch), all-from)]
		if e.columns[feature].order.unpack(batch, from, all); len(e.rows) < all {
			batch = batch[:trees.Partition(batch, hand.spare, e.side, 0, 0)]
		}
		list = list[copy(list, batch):]
	}
}

func (e *exact) best(from, to int, features []int32) choice {
	if to-from <= trees.Few {
		return e.bestOfFew(from, to, features)
	}
	found := e.found[:len(features)]
	if e.crew.atTop() {
		e.together(len(features), func(hand *exact, i int) { found[i] = e.bestIn(hand, features[i], from, to) })
	} else {
		for i, feature := range features {
			found[i] = e.bestIn(e, feature, from, to)
		}
	}
	best := choice{score: -1}
	if e.ctx.Err() != nil { // the lists may be unfinished
		return best
	}
	for _, c := range found {
		if c.score > best.score {
			best = c
		}
	}
	return best
}

// bestIn returns the best split of a node in one column.
func (e *exact) bestIn(hand *exact, feature int32, from, to int) choice {
	list, ranks := e.list(feature, from, to), e.columns[feature].ranks
	switch {
	case e.ctx.Err() != nil || ranks != nil && ranks[list[e.MinLeaf-1]] == ranks[list[len(list)-e.MinLeaf]]:
		return choice{score: -1}
	case !e.columns[feature].listed():
		return e.bestLevel(hand, feature, e.rows[from:to])
	case e.inOnePass(to - from):
		score, cut := bestByGini(list, ranks, e.sums[0], e.classWeights, hand.lead, e.MinLeaf)
		return choice{score, feature, cut}
	}
	var score float32
	var at int
	for slot := range e.rules {
		score, at = hand.score(e.rules, slot, hand.left, runningSums(hand.left, e.sums[slot], list, ranks, e.MinLeaf))
	}
	return choice{score, feature, uint64(hand.left[at].Weight())}
}

// runningSums writes the left side of each split of list that parts unequal values
// and leaves minLeaf rows on both sides. It returns how many there are.
func runningSums(left, sums []trees.Sum, list, ranks []uint32, minLeaf int) (n int) {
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
		n += trees.Bit(ranks[row] != last)
		sum += sums[row]
		left[n], last = sum, ranks[row]
	}
	return n
}

func (e *exact) mark(from, to int, c choice) float64 {
	if to-from <= trees.Few {
		return e.markFew(from, to, c)
	}
	if column := &e.columns[c.feature]; !column.listed() {
		return column.levels.mark(e.side, e.rows[from:to], c)
	}
	// Every weight is positive, so the weight of the left side says where it ends.
	list, sums, side, n := e.list(c.feature, from, to), e.sums[0], e.side, 0
	for weight := int32(c.cut); weight > 0; n++ {
		weight -= sums[list[n]].Weight()
		side[list[n]] = 0
	}
	for _, row := range list[n:] {
		side[row] = 1
	}
	return pending(list[n-1], list[n])
}

func (e *exact) follow(from, to int, c choice) {
	if to-from <= trees.Few {
		return
	}
	if e.crew.atTop() {
		e.together(len(e.columns), func(hand *exact, feature int) { e.divide(hand, int32(feature), from, to, c) })
		return
	}
	for feature := range int32(len(e.columns)) {
		e.divide(e, feature, from, to, c)
	}
}

// divide partitions a node's list for a column as the node's rows were.
func (e *exact) divide(hand *exact, feature int32, from, to int, c choice) {
	if feature != c.feature && e.columns[feature].listed() && e.ctx.Err() == nil {
		trees.Partition(e.list(feature, from, to), hand.spare, e.side, 0, 0)
	}
}

// pending stands for the threshold between two rows until placeThresholds has run.
// Growing then needs no copy of the table.
func pending(low, high uint32) float64 { return math.Float64frombits(uint64(low)<<32 | uint64(high)) }

func placeThresholds(ctx context.Context, s *sample, all []tree.Tree) error {
	return s.eachGroup(ctx, func(first int, columns [][]float64) error {
		return parallel.For(ctx, s.source.Workers(), len(all), func(_, i int) error {
			for k, n := range all[i].Nodes {
				if j := int(n.Feature) - first; uint(j) < uint(len(columns)) {
					rows := math.Float64bits(n.Threshold)
					all[i].Nodes[k].Threshold = between(columns[j][rows>>32], columns[j][uint32(rows)])
				}
			}
			return nil
		})
	})
}
