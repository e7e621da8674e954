package grow

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"golang.org/x/exp/constraints"
)

// Seed starts the stream of one tree or round. The index is scrambled because
// streams that start close together stay alike.
func Seed(source *rand.PCG, seed uint64, index int) {
	source.Seed(seed, uint64(index))
	source.Seed(source.Uint64(), source.Uint64())
}

// IntN draws a number below n by Lemire's multiply and shift, with no rejection:
// the bias, n/2^64, is beyond detection.
func IntN(source *rand.PCG, n int) int {
	drawn, _ := bits.Mul64(source.Uint64(), uint64(n))
	return int(drawn)
}

// Shuffle moves a random choice of the items into the first n places: the first n
// steps of a Fisher-Yates shuffle.
func Shuffle(source *rand.PCG, items []int32, n int) {
	for i := range items[:n] {
		j := i + IntN(source, len(items)-i)
		items[i], items[j] = items[j], items[i]
	}
}

// Count is how many of n things a share covers: at least one.
func Count(share float64, n int) int { return max(1, int(math.Round(share*float64(n)))) }

// Iota sets each item to its index, and returns them.
func Iota[T constraints.Integer](items []T) []T {
	for i := range items {
		items[i] = T(i)
	}
	return items
}
