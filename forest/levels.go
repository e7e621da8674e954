package forest

import "github.com/nopeek-go/nopeek/internal/kernel/trees"

// levels is a column of at most [trees.Few] distinct values. Adding up a node's rows
// by value costs less than keeping them in order, so it has no list.
type levels struct {
	of       []uint8  // each row's rank
	examples []uint32 // a row of each rank
}

// newLevels returns no levels for a column of too many.
func newLevels(values []float64, order []uint64) levels {
	var examples []uint32
	for i, row := range order {
		if i == 0 || values[row] != values[order[i-1]] {
			if examples = append(examples, uint32(row)); len(examples) > trees.Few {
				return levels{}
			}
		}
	}
	l, rank := levels{make([]uint8, len(order)), examples}, 0
	for _, row := range order {
		rank += trees.Bit(values[row] != values[examples[rank]])
		l.of[row] = uint8(rank)
	}
	return l
}

// bestLevel is bestIn for levels. Its cut holds the ranks on both sides of the threshold.
func (e *exact) bestLevel(hand *exact, feature int32, rows []uint32) (c choice) {
	l := e.columns[feature].levels
	for slot, sums := range e.sums[:len(e.rules)] {
		var bins [fewPlaces]struct {
			sum  trees.Sum
			rows int
		}
		for _, row := range rows {
			bin := &bins[l.of[row]%fewPlaces]
			bin.sum, bin.rows = bin.sum+sums[row], bin.rows+1
		}
		var cuts [fewPlaces]uint16
		n, below, sum, last := 0, 0, trees.Sum(0), 0
		for rank, bin := range bins[:len(l.examples)] {
			if bin.rows == 0 {
				continue
			}
			hand.left[n], cuts[n] = sum, uint16(last<<8|rank)
			n += trees.Bit(min(below, len(rows)-below) >= e.MinLeaf)
			below, sum, last = below+bin.rows, sum+bin.sum, rank
		}
		if n == 0 {
			return choice{score: -1}
		}
		score, at := hand.score(e.rules, slot, hand.left, n)
		c = choice{score, feature, uint64(cuts[at])}
	}
	return c
}

func (l levels) mark(side []uint8, rows []uint32, c choice) float64 {
	low, high := uint8(c.cut>>8), uint8(c.cut)
	for _, row := range rows {
		side[row] = uint8(trees.Bit(l.of[row] > low))
	}
	return pending(l.examples[low], l.examples[high])
}
