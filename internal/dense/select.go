package dense

import (
	"math"
	"math/rand/v2"
	"slices"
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

// Select reorders x, which has no NaN, so that each of the rising ranks holds the
// value that sorting would put there. It takes linear time.
func Select(x []float64, ranks ...int) { selectIn(x, 0, len(x), ranks, rand.NewPCG(1, 1)) }

func selectIn(x []float64, from, to int, ranks []int, random *rand.PCG) {
	const few = 6
	for len(ranks) > 0 {
		part := x[from:to]
		if len(part) <= few {
			for i := 1; i < len(part); i++ {
				for j := i; j > 0 && part[j] < part[j-1]; j-- {
					part[j], part[j-1] = part[j-1], part[j]
				}
			}
			return
		}
		draw := func() float64 { return part[random.Uint64()>>32*uint64(len(part))>>32] }
		a, b, c := draw(), draw(), draw()
		pivot := max(min(a, b), min(max(a, b), c))
		cut := from + partition(part, pivot)
		tied := cut == from
		if tied { // the pivot is the least value: set all of its ties aside
			cut += partition(part, math.Nextafter(pivot, math.Inf(1)))
		}
		below, _ := slices.BinarySearch(ranks, cut)
		if !tied {
			selectIn(x, from, cut, ranks[:below], random)
		}
		from, ranks = cut, ranks[below:]
	}
}

// partition moves the values below pivot to the front, without a branch on the
// data, and counts them.
func partition(x []float64, pivot float64) (below int) {
	for i, value := range x {
		x[i], x[below] = x[below], value
		step := 0
		if value < pivot {
			step = 1
		}
		below += step
	}
	return below
}
