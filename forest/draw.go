package forest

import (
	"math/bits"
	"math/rand/v2"
)

// seed starts the stream of one tree or round. The index is scrambled because
// streams that start close together stay alike.
func seed(source *rand.PCG, seed uint64, index int) {
	source.Seed(seed, uint64(index))
	source.Seed(source.Uint64(), source.Uint64())
}

// below draws a number below n. Its bias, n/2^64, is beyond detection.
func below(source *rand.PCG, n int) int {
	drawn, _ := bits.Mul64(source.Uint64(), uint64(n))
	return int(drawn)
}

// draw moves a random choice of the items into the first n places.
func draw(source *rand.PCG, items []int32, n int) {
	for i := range items[:n] {
		j := i + below(source, len(items)-i)
		items[i], items[j] = items[j], items[i]
	}
}
