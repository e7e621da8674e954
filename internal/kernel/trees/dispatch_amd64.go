//go:build !purego

package trees

import "github.com/nopeek-go/nopeek/internal/kernel"

func best(left []Sum, carry []float32, r *Rule) (float32, int) {
	switch kernel.Active {
	case kernel.AVX512:
		return bestAVX512(left, carry, r)
	case kernel.AVX2:
		return bestAVX2(left, carry, r)
	}
	return bestGo(left, carry, r)
}

func prefixSumsByRank(dst []Sum, ranks []int64, sums []Sum, width int) {
	switch kernel.Active {
	case kernel.AVX512:
		prefixSumsByRankAVX512(dst, ranks, sums, width)
	case kernel.AVX2:
		prefixSumsByRankAVX2(dst, ranks, sums, width)
	default:
		prefixSumsByRankGo(dst, ranks, sums, width)
	}
}

func addToHistogram(h *Histogram, bins []uint8, rows []uint32, sums []Sum, lanes int) {
	if kernel.Active >= kernel.AVX2 {
		addToHistogramBMI2(h, bins, rows, sums, lanes)
	} else {
		addToHistogramGo(h, bins, rows, sums, lanes)
	}
}

func cumulate(h, parent []Sum, keep *[Lanes]Sum) {
	switch kernel.Active {
	case kernel.AVX512:
		cumulateAVX512(h, parent, keep)
	case kernel.AVX2:
		cumulateAVX2(h, parent, keep)
	default:
		cumulateGo(h, parent, keep)
	}
}

func partition(rows, spare []uint32, keys []uint8, shift uint, cut uint8) int {
	switch kernel.Active {
	case kernel.AVX512:
		return partitionAVX512(rows, spare, keys, shift, cut)
	case kernel.AVX2:
		return partitionAVX2(rows, spare, keys, shift, cut)
	}
	return partitionGo(rows, spare, keys, shift, cut)
}

func traverse(exits *[Block]uint8, bins []uint8, tests []Test) {
	switch kernel.Active {
	case kernel.AVX512:
		traverseAVX512(exits, bins, tests)
	case kernel.AVX2:
		traverseAVX2(exits, bins, tests)
	default:
		traverseGo(exits, bins, tests)
	}
}

func addExits(dst *[Block]float64, exits *[Block]uint8, values *[1 << Deep]float64) {
	switch kernel.Active {
	case kernel.AVX512:
		addExitsAVX512(dst, exits, values)
	case kernel.AVX2:
		addExitsAVX2(dst, exits, values)
	default:
		addExitsGo(dst, exits, values)
	}
}

func bin(dst *[Block]uint8, values *[Block]uint64, cuts *Cuts) {
	switch kernel.Active {
	case kernel.AVX512:
		binAVX512(dst, values, cuts)
	case kernel.AVX2:
		binScalar(dst, values, cuts)
	default:
		binGo(dst, values, cuts)
	}
}

func traverseOne(exits, bins []uint8, tests []Test, size int) {
	if kernel.Active >= kernel.AVX2 {
		traverseOneScalar(exits, bins, tests, size)
	} else {
		traverseOneGo(exits, bins, tests, size)
	}
}

func gather(dst, column []float64, rows []uint32) (low, high float64) {
	if kernel.Active >= kernel.AVX2 {
		return gatherAVX2(dst, column, rows)
	}
	return gatherGo(dst, column, rows)
}

func sumUpTo(cut float64, values []float64, sums []Sum) (sum Sum, n int) {
	switch kernel.Active {
	case kernel.AVX512:
		return sumUpToAVX512(cut, values, sums)
	case kernel.AVX2:
		return sumUpToAVX2(cut, values, sums)
	}
	return sumUpToGo(cut, values, sums)
}
