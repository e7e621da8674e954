package exact

import (
	"math"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/num"
)

// smallPlaces is a power of two above trees.MaxSmallRows. An index modulo it needs
// no bounds check.
const smallPlaces = 64

func isSmall(rows int) bool { return rows <= trees.MaxSmallRows }

// smallNode splits the subtree below a small node. Most nodes of a full tree are so
// small that comparing every pair of rows, several columns at a time, costs less
// than keeping them in order.
type smallNode struct {
	rows   grow.Span            // of the subtree
	member []uint8              // each row's number within the subtree
	ranks  [][smallPlaces]uint8 // by column and member
	tried  []int64              // the ranks of one node, by row and then by tried column
	sums   [trees.MaxSmallRows]trees.Sum
}

func newSmallNode(s *grow.Sample, tries int) smallNode {
	return smallNode{
		member: make([]uint8, s.Len()), ranks: makePadded[[smallPlaces]uint8](s.Width),
		tried: make([]int64, trees.MaxSmallRows*grow.RoundUp(tries, trees.Lanes)),
	}
}

// rank ranks the rows of a new subtree among themselves.
func (n *smallNode) rank(s *sortedSplitter, from, to int) {
	n.rows = grow.Span{From: from, To: to}
	member, rows := n.member, s.g.rows[from:to]
	for i, row := range rows {
		member[row] = uint8(i)
	}
	for feature := range s.columns {
		list, ranks := s.list(int32(feature), from, to), &n.ranks[feature]
		switch c := &s.columns[feature]; {
		case !c.hasList():
			for i, row := range rows {
				ranks[i%smallPlaces] = c.levels.of[row]
			}
		case c.ranks == nil:
			for i, row := range list {
				ranks[member[row]%smallPlaces] = uint8(i)
			}
		default:
			rank, last := 0, c.ranks[list[0]]
			for _, row := range list {
				rank += num.Bit(c.ranks[row] != last)
				last = c.ranks[row]
				ranks[member[row]%smallPlaces] = uint8(rank)
			}
		}
	}
}

// best is s.best for a small node. Its cut is a row of the highest rank on the left.
func (n *smallNode) best(s *sortedSplitter, from, to int, features []int32) candidate {
	if from < n.rows.From || from >= n.rows.To {
		n.rank(s, from, to)
	}
	rows, ranks := s.g.rows[from:to], n.ranks
	if len(rows) == 2 { // every column that parts them is as good
		a, b := n.member[rows[0]], n.member[rows[1]]
		for len(features) > 1 && ranks[features[0]][a] == ranks[features[0]][b] {
			features = features[1:]
		}
		features = features[:1]
	}
	width := grow.RoundUp(len(features), trees.Lanes)
	clear(n.tried[:len(rows)*width]) // a lane of equal ranks offers no split
	for i, row := range rows {
		member, tried := n.member[row]%smallPlaces, n.tried[i*width:][:len(features)]
		for lane, feature := range features {
			tried[lane] = int64(ranks[feature][member])
		}
	}
	var score float32
	var at int
	for slot, sums := range s.g.sums[:len(s.g.rules)] {
		for i, row := range rows {
			n.sums[i] = sums[row]
		}
		trees.PrefixSumsByRank(s.left, n.tried, n.sums[:len(rows)], width)
		score, at = s.g.score(s.g.rules, slot, s.left, len(rows)*width)
	}
	return candidate{score, features[uint32(at)%uint32(width)], uint64(rows[uint32(at)/uint32(width)])}
}

func (n *smallNode) mark(side []uint8, rows []uint32, c candidate) float64 {
	ranks, member := &n.ranks[c.feature], n.member
	cut := ranks[member[c.cut]]
	lowestRight := uint64(math.MaxUint64) // a rank, and then a row
	for _, row := range rows {
		rank := ranks[member[row]%smallPlaces]
		side[row] = uint8(num.Bit(rank > cut))
		key := uint64(rank)<<32 | uint64(row)
		if rank <= cut {
			key = math.MaxUint64
		}
		lowestRight = min(lowestRight, key)
	}
	return packRowPair(uint32(c.cut), uint32(lowestRight))
}
