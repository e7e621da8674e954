//go:build purego || !amd64

package trees

func prefixSumsByRank(dst []Sum, ranks []int64, sums []Sum, width int) {
	prefixSumsByRankGo(dst, ranks, sums, width)
}

func addToHistogram(h *Histogram, bins []uint8, rows []uint32, sums []Sum, lanes int) {
	addToHistogramGo(h, bins, rows, sums, lanes)
}

func partition(rows, spare []uint32, keys []uint8, shift uint, cut uint8) int {
	return partitionGo(rows, spare, keys, shift, cut)
}

func addExits(dst *[Block]float64, exits *[Block]uint8, values *[1 << Deep]float64) {
	addExitsGo(dst, exits, values)
}

func bin(dst *[Block]uint8, values *[Block]uint64, cuts *Cuts) { binGo(dst, values, cuts) }

func traverseOne(exits, bins []uint8, tests []Test, size int) {
	traverseOneGo(exits, bins, tests, size)
}

func gather(dst, column []float64, rows []uint32) (low, high float64) {
	return gatherGo(dst, column, rows)
}

func sumUpTo(cut float64, values []float64, sums []Sum) (sum Sum, n int) {
	return sumUpToGo(cut, values, sums)
}
