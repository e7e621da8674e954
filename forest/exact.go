package forest

import (
	"context"
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/tree"
)

// ranking is a column without its values. All the trees share it.
type ranking struct {
	order packed   // the rows by ascending value
	ranks []uint32 // by row, and equal for equal values; nil if no two are equal
}

func rankColumns(ctx context.Context, s *sample) (func(*grower) splitter, error) {
	columns := make([]ranking, s.width)
	err := s.eachSorted(ctx, func(feature int, values []float64, order []uint64) {
		c, tied := &columns[feature], false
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
		return &exact{
			grower: g, columns: columns,
			few: few{
				member: make([]uint8, s.len()), ranks: make([][fewPlaces]uint8, s.width), tried: make([]int64, trees.Few*width),
			},
		}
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
	room    int         // the most rows that lists and left can take
	few     few
}

func (e *exact) list(feature int32, from, to int) []uint32 {
	return e.lists[int(feature)*len(e.rows):][from:to]
}

func (e *exact) start() {
	all, drawn := e.data.len(), len(e.rows)
	if drawn > e.room {
		// The number of distinct rows drawn has a standard deviation below a third of this root.
		e.room = min(all, drawn+2*int(math.Sqrt(float64(all))))
		e.lists = make([]uint32, (len(e.columns)-1)*e.room+all)
		e.left = make([]trees.Sum, max(e.room, len(e.few.tried))+trees.Stride)
	}
	for j := 0; j < len(e.columns) && e.ctx.Err() == nil; j++ {
		list := e.lists[j*drawn:][:all] // the next list overwrites the rows that were not drawn
		if e.columns[j].order.unpack(list); drawn < all {
			trees.Partition(list, e.spare, e.side, 0, 0)
		}
	}
	e.few.end = 0
}

func (e *exact) best(from, to int, features []int32) choice {
	best := choice{score: -1}
	if to-from <= trees.Few {
		return e.bestOfFew(from, to, features)
	}
	for _, feature := range features {
		if e.ctx.Err() != nil {
			return choice{score: -1}
		}
		list, ranks := e.list(feature, from, to), e.columns[feature].ranks
		if ranks != nil && ranks[list[e.MinLeaf-1]] == ranks[list[len(list)-e.MinLeaf]] {
			continue
		}
		var score float32
		var at int
		for slot := range e.rules {
			score, at = e.score(slot, e.left, runningSums(e.left, e.sums[slot], list, ranks, e.MinLeaf))
		}
		if score > best.score {
			best = choice{score, feature, uint64(e.left[at].Weight())}
		}
	}
	return best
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
	for feature := range int32(len(e.columns)) {
		if feature != c.feature && e.ctx.Err() == nil {
			trees.Partition(e.list(feature, from, to), e.spare, e.side, 0, 0)
		}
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
