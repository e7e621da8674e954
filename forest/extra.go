package forest

import (
	"context"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/radix"
)

// copyColumns stores the table by column.
func copyColumns(ctx context.Context, s *sample) (func(*grower) splitter, error) {
	columns := make([][]float64, s.width)
	err := s.eachGroup(ctx, func(first int, group [][]float64) error {
		for j, column := range group {
			columns[first+j] = make([]float64, len(column))
			for i, v := range column {
				columns[first+j][i] = v + 0 // one zero, so that every vector level finds the same bounds
			}
		}
		return nil
	})
	return func(g *grower) splitter {
		return &randomCuts{
			grower: g, columns: columns, own: make([]float64, len(g.spare)), cuts: make([]float64, g.tries),
			left: make([]trees.Sum, len(g.targets)*roundUp(g.tries, trees.Stride)),
		}
	}, err
}

// randomCuts tries one random threshold in each column.
type randomCuts struct {
	*grower
	columns [][]float64
	own     []float64   // one column of one node
	ownSums []trees.Sum // by slot and place in the node
	cuts    []float64   // by tried column
	left    []trees.Sum // by slot and tried column
}

func (r *randomCuts) start() {}

func (r *randomCuts) follow(int, int, choice) {}

// pad fills out a node to whole vectors with its first row, whose copies have no
// sums. It returns those rows, and lays their sums side by side.
func (r *randomCuts) pad(rows []uint32) []uint32 {
	padded := r.spare[:roundUp(len(rows), trees.Lanes)]
	r.ownSums = resized(r.ownSums, len(r.rules)*len(padded))
	last := len(padded) - trees.Lanes
	for i := range (*[trees.Lanes]uint32)(padded[last:]) {
		padded[last+i] = rows[0]
	}
	copy(padded, rows)
	for slot, sums := range r.sums[:len(r.rules)] {
		own := r.ownSums[slot*len(padded):][:len(padded)]
		*(*[trees.Lanes]trees.Sum)(own[last:]) = [trees.Lanes]trees.Sum{}
		for i, row := range rows {
			own[i] = sums[row]
		}
	}
	return padded
}

func (r *randomCuts) best(from, to int, features []int32) choice {
	count, rows, width := to-from, r.pad(r.rows[from:to]), roundUp(len(features), trees.Stride)
	clear(r.left[:len(r.rules)*width])
	for lane, feature := range features {
		if count > trees.Few && r.ctx.Err() != nil {
			return choice{score: -1}
		}
		low, high := trees.Gather(r.own, r.columns[feature], rows)
		if low == high {
			continue
		}
		cut := within(low, high, float64(float64(r.source.Uint64()>>11)*0x1p-53))
		r.cuts[lane] = cut
		copies := (len(rows) - count) * trees.Bit(r.own[0] <= cut)
		for slot := range r.rules {
			sum, n := trees.SumUpTo(cut, r.own, r.ownSums[slot*len(rows):][:len(rows)])
			r.left[slot*width+lane] = sum & -trees.Sum(trees.Bit(min(n-copies, count-n+copies) >= r.MinLeaf))
		}
	}
	var score float32
	var at int
	for slot := range r.rules {
		score, at = r.score(r.rules, slot, r.left[slot*width:], width)
	}
	return choice{score, features[at], radix.Key(r.cuts[at])}
}

func (r *randomCuts) mark(from, to int, c choice) float64 {
	column, cut := r.columns[c.feature], radix.Value(c.cut)
	for _, row := range r.rows[from:to] {
		r.side[row] = uint8(trees.Bit(column[row] > cut))
	}
	return cut
}
