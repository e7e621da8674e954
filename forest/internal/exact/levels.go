package exact

import (
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/num"
)

// levels is a column of at most [trees.MaxSmallRows] distinct values. A histogram of
// a node's rows costs less than keeping them in order, so it has no list.
type levels struct {
	of       []uint8  // each row's rank
	examples []uint32 // a row of each rank
}

// newLevels returns no levels for a column of too many.
func newLevels(values []float64, order []uint64) levels {
	var examples []uint32
	for i, row := range order {
		if i == 0 || values[row] != values[order[i-1]] {
			if len(examples) == trees.MaxSmallRows {
				return levels{}
			}
			examples = append(examples, uint32(row))
		}
	}
	l, rank := levels{make([]uint8, len(order)), examples}, 0
	for _, row := range order {
		rank += num.Bit(values[row] != values[examples[rank]])
		l.of[row] = uint8(rank)
	}
	return l
}

// bestLevel is bestIn for levels. Its cut holds the ranks on both sides of the threshold.
func (s *sortedSplitter) bestLevel(worker *sortedSplitter, feature int32, rows []uint32) (c candidate) {
	type bin struct {
		sum  trees.Sum
		rows int
	}
	g, l := s.g, s.columns[feature].levels
	for slot, sums := range g.sums[:len(g.rules)] {
		var bins [smallPlaces]bin
		for _, row := range rows {
			b := &bins[l.of[row]%smallPlaces]
			b.sum += sums[row]
			b.rows++
		}
		var cuts [smallPlaces]uint16
		var left bin
		n, last := 0, 0
		for rank, b := range bins[:len(l.examples)] {
			if b.rows == 0 {
				continue
			}
			worker.left[n] = left.sum
			cuts[n] = uint16(last<<8 | rank)
			n += num.Bit(min(left.rows, len(rows)-left.rows) >= g.job.settings.MinLeaf)
			left = bin{left.sum + b.sum, left.rows + b.rows}
			last = rank
		}
		if n == 0 {
			return noSplit
		}
		score, at := worker.g.score(g.rules, slot, worker.left, n)
		c = candidate{score, feature, uint64(cuts[at])}
	}
	return c
}

func (l levels) mark(side []uint8, rows []uint32, c candidate) float64 {
	low, high := uint8(c.cut>>8), uint8(c.cut)
	for _, row := range rows {
		side[row] = uint8(num.Bit(l.of[row] > low))
	}
	return packRowPair(l.examples[low], l.examples[high])
}
