package exact

import (
	"math"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/num"
)

// copyColumns prepares for randomSplitters, which need the table by column.
func copyColumns(j job) (equipper, error) {
	columns := make([][]float64, j.sample.Width)
	err := j.sample.EachColumns(j.ctx, func(first int, group [][]float64) error {
		for k, column := range group {
			columns[first+k] = make([]float64, len(column))
			for i, v := range column {
				columns[first+k][i] = v + 0 // one zero, so that every vector level finds the same bounds
			}
		}
		return nil
	})
	return func(growers []*grower) {
		for _, g := range growers {
			g.splitter = &randomSplitter{
				g: g, columns: columns, values: make([]float64, len(g.spare)), cuts: make([]float64, g.tries),
				left: make([]trees.Sum, len(j.targets)*grow.RoundUp(g.tries, trees.Stride)),
			}
		}
	}, err
}

// randomSplitter tries one uniformly drawn threshold in each column.
type randomSplitter struct {
	g       *grower
	columns [][]float64
	values  []float64   // one column of one node
	sums    []trees.Sum // by slot and place in the node
	cuts    []float64   // by tried column
	left    []trees.Sum // by slot and tried column
}

func (r *randomSplitter) start() {}

func (r *randomSplitter) partition(int, int, candidate) {}

// pad fills out a node to whole vectors with its first row, whose copies have no
// sums. It returns those rows, and lays their sums side by side.
func (r *randomSplitter) pad(rows []uint32) []uint32 {
	padded := r.g.spare[:grow.RoundUp(len(rows), trees.Lanes)]
	r.sums = num.Resize(r.sums, len(r.g.rules)*len(padded))
	last := len(padded) - trees.Lanes
	for i := range trees.Lanes {
		padded[last+i] = rows[0]
	}
	copy(padded, rows)
	for slot, sums := range r.g.sums[:len(r.g.rules)] {
		own := r.sums[slot*len(padded):][:len(padded)]
		*(*[trees.Lanes]trees.Sum)(own[last:]) = [trees.Lanes]trees.Sum{}
		for i, row := range rows {
			own[i] = sums[row]
		}
	}
	return padded
}

func (r *randomSplitter) best(from, to int, features []int32) candidate {
	g, count := r.g, to-from
	rows := r.pad(g.rows[from:to])
	width := grow.RoundUp(len(features), trees.Stride)
	clear(r.left[:len(g.rules)*width])
	for lane, feature := range features {
		if !isSmall(count) && g.job.ctx.Err() != nil {
			return noSplit
		}
		low, high := trees.Gather(r.values, r.columns[feature], rows)
		if low == high {
			continue
		}
		uniform := float64(float64(g.source.Uint64()>>11) * 0x1p-53) // in [0, 1), from 53 bits
		cut := grow.ThresholdAt(low, high, uniform)
		r.cuts[lane] = cut
		paddingOnLeft := (len(rows) - count) * num.Bit(r.values[0] <= cut)
		for slot := range g.rules {
			sum, n := trees.SumUpTo(cut, r.values, r.sums[slot*len(rows):][:len(rows)])
			n -= paddingOnLeft
			r.left[slot*width+lane] = sum * trees.Sum(num.Bit(min(n, count-n) >= g.job.settings.MinLeaf))
		}
	}
	var score float32
	var at int
	for slot := range g.rules {
		score, at = g.score(g.rules, slot, r.left[slot*width:], width)
	}
	return candidate{score, features[at], math.Float64bits(r.cuts[at] + 0)}
}

func (r *randomSplitter) mark(from, to int, c candidate) float64 {
	n := tree.Node{Threshold: math.Float64frombits(c.cut)}
	column, side := r.columns[c.feature], r.g.side
	for _, row := range r.g.rows[from:to] {
		side[row] = uint8(num.Bit(!n.GoesLeft(column[row])))
	}
	return n.Threshold
}
