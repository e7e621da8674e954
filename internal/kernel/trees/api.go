package trees

// BestSplit returns the highest score among the splits that r allows, and the first
// index that has it. The score is -1 if none is allowed. With G and H the
// gradient and weight of a side, it is the sum over both sides of
//
//	max(|G|-L1, 0)² / (H+L2)
//
// If carry is not nil, carry[i] is added to score i and then replaced by it, so
// that several calls add up several targets. len(left) is a positive multiple of
// Stride: pad it with zeros, which no rule allows.
func BestSplit(left []Sum, carry []float32, r *Rule) (score float32, at int) {
	_ = left[(len(left)-1)|(Stride-1)]
	if carry != nil {
		_ = carry[len(left)-1]
	}
	return best(left, carry, r)
}

// PrefixSumsByRank scores every split of a few rows without sorting them:
//
//	for i, j over sums, and lane below width:
//		if ranks[j*width+lane] <= ranks[i*width+lane] { dst[i*width+lane] += sums[j] }
//
// with dst starting at zero. Ranks are below MaxSmallRows, and Lanes divides width.
func PrefixSumsByRank(dst []Sum, ranks []int64, sums []Sum, width int) {
	_, _ = dst[len(sums)*width-1], ranks[len(sums)*width-1]
	prefixSumsByRank(dst, ranks, sums, width)
}

// AddToHistogram adds rows to a histogram:
//
//	for i, row := range rows, and lane below lanes:
//		h[bins[row*Lanes+lane]*Lanes+lane] += sums[i]
//
// Every row must lie within bins, and lanes is from 1 to Lanes.
func AddToHistogram(h *Histogram, bins []uint8, rows []uint32, sums []Sum, lanes int) {
	addToHistogram(h, bins, rows, sums[:len(rows)], lanes)
}

// Cumulate turns the leading bins of a histogram into running sums, and takes
// those from parent unless it is nil. A lane is zeroed where keep is 0, and kept
// where it is -1. len(h) is a positive multiple of Lanes.
func Cumulate(h, parent []Sum, keep *[Lanes]Sum) {
	_ = h[(len(h)-1)|(Lanes-1)]
	if parent != nil {
		_ = parent[len(h)-1]
	}
	cumulate(h, parent, keep)
}

// Partition moves the rows with keys[row<<shift] <= cut to the front, keeps the
// order on both sides, and returns how many there are. shift is 0 or LaneShift. Every
// row's key must lie within keys, and spare is at least as long as rows.
func Partition(rows, spare []uint32, keys []uint8, shift uint, cut uint8) (left int) {
	left = partition(rows, spare[:len(rows)], keys, shift, cut)
	copy(rows[left:], spare)
	return left
}

// Traverse sends a block of rows down a complete tree, whose node i has the children
// 2i+1 and 2i+2, and writes the number of the exit that each reaches, from the
// left. len(tests) is 1<<Shallow-1 or 1<<Deep-1, and every test's column must lie
// within bins.
func Traverse(exits *[Block]uint8, bins []uint8, tests []Test) { traverse(exits, bins, tests) }

// TreesPerBatch divides the number of trees given to TraverseOne.
const TreesPerBatch = 4

// TraverseOne is Traverse for one row and many trees, each of size tests. The row's bin in
// a column is bins[column], and there is at least one tree.
func TraverseOne(exits, bins []uint8, tests []Test, size int) {
	_, _ = exits[(len(exits)-1)|(TreesPerBatch-1)], tests[len(exits)*size-1]
	traverseOne(exits, bins, tests, size)
}

// AddExits adds values[exits[i]] to dst[i]. Every exit is below 1<<Deep.
func AddExits(dst *[Block]float64, exits *[Block]uint8, values *[1 << Deep]float64) {
	addExits(dst, exits, values)
}
