package forest

import (
	"context"
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
)

// keyColumns stores values as integers, which compare without branches.
func keyColumns(ctx context.Context, s *sample) (func(*grower) splitter, error) {
	keys := make([][]uint64, s.width)
	err := s.eachGroup(ctx, func(first int, columns [][]float64) error {
		for j, column := range columns {
			keys[first+j] = make([]uint64, len(column))
			for i, v := range column {
				keys[first+j][i] = trees.Key(v)
			}
		}
		return nil
	})
	return func(g *grower) splitter {
		return &randomCuts{
			grower: g, keys: keys, own: make([]uint64, s.len()), cuts: make([]uint64, g.tries),
			left: make([]trees.Sum, len(g.targets)*roundUp(g.tries, trees.Stride)),
		}
	}, err
}

// randomCuts tries one random threshold in each column.
type randomCuts struct {
	*grower
	keys [][]uint64 // by column and row
	own  []uint64   // one column of one node
	cuts []uint64
	left []trees.Sum // by slot and tried column
}

func (r *randomCuts) start() {}

func (r *randomCuts) follow(int, int, choice) {}

func (r *randomCuts) best(from, to int, features []int32) choice {
	rows, width := r.rows[from:to], roundUp(len(features), trees.Stride)
	clear(r.left[:len(r.rules)*width])
	for lane, feature := range features {
		if len(rows) > trees.Few && r.ctx.Err() != nil {
			return choice{score: -1}
		}
		low, high := gatherKeys(r.own, r.keys[feature], rows)
		if low == high {
			continue
		}
		r.cuts[lane] = trees.Key(within(trees.Value(low), trees.Value(high), float64(float64(r.source.Uint64()>>11)*0x1p-53)))
		for slot := range r.rules {
			if sum, n := sumUpTo(r.cuts[lane], r.own, r.sums[slot], rows); min(n, len(rows)-n) >= r.MinLeaf {
				r.left[slot*width+lane] = sum
			}
		}
	}
	var score float32
	var at int
	for slot := range r.rules {
		score, at = r.score(slot, r.left[slot*width:], width)
	}
	return choice{score, features[at], r.cuts[at]}
}

func gatherKeys(own, keys []uint64, rows []uint32) (low, high uint64) {
	own, low = own[:len(rows)], math.MaxUint64
	for i, row := range rows {
		key := keys[row]
		own[i], low, high = key, min(low, key), max(high, key)
	}
	return low, high
}

func sumUpTo(cut uint64, own []uint64, sums []trees.Sum, rows []uint32) (sum trees.Sum, n int) {
	own = own[:len(rows)]
	for i, row := range rows {
		left := trees.Bit(own[i] <= cut)
		sum += sums[row] & trees.Sum(-left)
		n += left
	}
	return sum, n
}

func (r *randomCuts) mark(from, to int, c choice) float64 {
	keys := r.keys[c.feature]
	for _, row := range r.rows[from:to] {
		r.side[row] = uint8(trees.Bit(keys[row] > c.cut))
	}
	return trees.Value(c.cut)
}
