package order

import (
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
)

// Quantiles returns the quantile of x at each share, interpolated between the two
// values nearest to rank share·(n-1). It reorders x, which is finite and not empty.
func Quantiles(x []float64, shares ...float64) []float64 {
	var ranks []int
	for _, share := range shares {
		rank := share * float64(len(x)-1)
		ranks = append(ranks, int(rank), int(math.Ceil(rank)))
	}
	Select(x, slices.Sorted(slices.Values(ranks))...)
	quantiles := make([]float64, len(shares))
	for k, share := range shares {
		low, high := x[ranks[2*k]], x[ranks[2*k+1]]
		part := share*float64(len(x)-1) - float64(ranks[2*k])
		quantiles[k] = low + part*(high/2-low/2)*2 // halved, since the gap may overflow
	}
	return quantiles
}

// Select is quickselect. It reorders x, which has no NaN, so that each of the rising
// ranks holds the value that sorting would put there. It takes linear time on average.
func Select[T num.Number](x []T, ranks ...int) { selectRanks(x, 0, len(x), ranks, selectionDepth) }

// selectionDepth bounds the work on values arranged against the pivots.
const selectionDepth = 64

// selectRanks puts in place the values that sorting x[from:to] would put at the
// rising ranks. It sorts once it has split depth times.
func selectRanks[T num.Number](x []T, from, to int, ranks []int, depth int) {
	for ; len(ranks) > 0; depth-- {
		part := x[from:to]
		if len(part) <= 12 || depth == 0 {
			slices.Sort(part)
			return
		}
		pivot := choosePivot(part, ranks[len(ranks)/2]-from)
		cut := from + moveBelow(part, pivot)
		if cut == from {
			// The pivot is the least value, so all its copies are in place at the front.
			cut += moveEqual(part, pivot)
		} else {
			left, _ := slices.BinarySearch(ranks, cut)
			selectRanks(x, from, cut, ranks[:left], depth-1)
		}
		done, _ := slices.BinarySearch(ranks, cut)
		from, ranks = cut, ranks[done:]
	}
}

// choosePivot aims, from a sample, a little to the inner side of rank, which then
// tends to fall in the smaller part.
func choosePivot[T num.Number](x []T, rank int) T {
	if len(x) < 256 {
		first, middle := x[0], x[len(x)/2]
		return max(min(first, middle), min(max(first, middle), x[len(x)-1])) // the median of three
	}
	var sample [15]T
	stride := len(x) / len(sample)
	for i := range sample {
		sample[i] = x[i*stride]
	}
	slices.Sort(sample[:])
	at := min(rank/stride, len(sample)-1)
	return sample[at+(len(sample)/2-at)/4]
}

// moveBelow is Lomuto's partition: it moves the values below pivot to the front and counts
// them. Random values would mispredict a branch half of the time, so it has none.
func moveBelow[T num.Number](x []T, pivot T) (n int) {
	for i, value := range x {
		x[i], x[n] = x[n], value
		n += num.Bit(value < pivot)
	}
	return n
}

// moveEqual does the same for the values that equal pivot.
func moveEqual[T num.Number](x []T, pivot T) (n int) {
	for i, value := range x {
		x[i], x[n] = x[n], value
		n += num.Bit(value == pivot)
	}
	return n
}
