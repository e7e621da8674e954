package forest

import "github.com/nopeek-go/nopeek/internal/kernel/trees"

// fewPlaces is a power of two above trees.Few, which spares bounds checks.
const fewPlaces = 64

// few serves the subtree below a node of few rows. Most nodes of a full tree are
// so small that comparing every pair of rows, several columns at a time, costs less
// than keeping them in order.
type few struct {
	rows   span               // of the subtree
	member []uint8            // each row's number within the subtree
	ranks  [][fewPlaces]uint8 // by column and member
	tried  []int64            // the ranks of one node, by row and then by tried column
	sums   [trees.Few]trees.Sum
}

// enter ranks the rows of a subtree among themselves.
func (e *exact) enter(from, to int) {
	member := e.few.member
	for i, row := range e.rows[from:to] {
		member[row] = uint8(i)
	}
	for feature := range e.columns {
		c := &e.columns[feature]
		list, ranks := e.list(int32(feature), from, to), &e.few.ranks[feature]
		if !c.listed() {
			for i, row := range e.rows[from:to] {
				ranks[i%fewPlaces] = c.levels.of[row]
			}
			continue
		}
		if c.ranks == nil {
			for i, row := range list {
				ranks[member[row]%fewPlaces] = uint8(i)
			}
			continue
		}
		rank, last := 0, c.ranks[list[0]]
		for _, row := range list {
			rank += trees.Bit(c.ranks[row] != last)
			ranks[member[row]%fewPlaces], last = uint8(rank), c.ranks[row]
		}
	}
	e.few.rows = span{from, to}
}

func (e *exact) bestOfFew(from, to int, features []int32) choice {
	f, rows := &e.few, e.rows[from:to]
	if from < f.rows.from || from >= f.rows.to {
		e.enter(from, to)
	}
	all := f.ranks
	if len(rows) == 2 { // every column that parts them is as good
		a, b := f.member[rows[0]], f.member[rows[1]]
		for len(features) > 1 && all[features[0]][a] == all[features[0]][b] {
			features = features[1:]
		}
		features = features[:1]
	}
	width := roundUp(len(features), trees.Lanes)
	clear(f.tried[:len(rows)*width]) // a lane of equal ranks offers no split
	for i, row := range rows {
		member, tried := f.member[row]%fewPlaces, f.tried[i*width:][:len(features)]
		for lane, feature := range features {
			tried[lane] = int64(all[feature][member])
		}
	}
	var score float32
	var at int
	for slot := range e.rules {
		for i, row := range rows {
			f.sums[i] = e.sums[slot][row]
		}
		trees.Below(e.left, f.tried, f.sums[:len(rows)], width)
		score, at = e.score(e.rules, slot, e.left, len(rows)*width)
	}
	return choice{score, features[uint32(at)%uint32(width)], uint64(rows[uint32(at)/uint32(width)])}
}

func (e *exact) markFew(from, to int, c choice) float64 {
	ranks, member, low := &e.few.ranks[c.feature], e.few.member, uint32(c.cut)
	cut, next := uint64(ranks[member[low]]), ^uint64(0)
	for _, row := range e.rows[from:to] {
		above := uint64(ranks[member[row]%fewPlaces]) - cut - 1 // wraps around on the left
		e.side[row] = uint8(^above >> 63)
		next = min(next, above<<32|uint64(row))
	}
	return pending(low, uint32(next))
}
