package trees

import (
	"math"
	"math/bits"

	"github.com/nopeek-go/nopeek/internal/num"
)

// sortKey orders as x does, with -0 just below 0 and every NaN above all numbers.
// Flipping the sign, or all bits of a negative, orders the floats. Taking away the
// key of -Inf then wraps the NaNs with a sign bit, which lie below it, around to the top.
func sortKey(x float64) uint64 {
	const minusInfinity = 1<<52 - 1
	word := math.Float64bits(x)
	return (word ^ (uint64(int64(word)>>63) | 1<<63)) - minusInfinity
}

// Cuts is a binary search tree of keys in Eytzinger's layout: entry i has the
// children 2i and 2i+1. NaN counts as above every cut.
type Cuts [Bins]uint64

// NewCuts arranges fewer than Bins ascending values.
func NewCuts(ascending []float64) *Cuts {
	c := new(Cuts)
	for i := 1; i < Bins; i++ {
		key, height := uint64(math.MaxUint64), bits.TrailingZeros(uint(i))
		if i <= len(ascending) {
			key = sortKey(ascending[i-1] + 0) // a cut at -0 is one at 0
		}
		c[(Bins+i)>>(height+1)] = key
	}
	return c
}

// Bin sets dst[i] to the number of cuts below values[i*stride], for i below n.
// It may change the rest of dst.
func (c *Cuts) Bin(dst *[Block]uint8, values []float64, stride, n int) {
	var keys [Block]uint64
	for i := range keys[:n] {
		keys[i] = sortKey(values[i*stride])
	}
	bin(dst, &keys, c)
}

// BinOne returns the number of cuts below value.
func (c *Cuts) BinOne(value float64) uint8 {
	at, key := uint8(1), sortKey(value)
	for range 8 {
		at = 2*at + uint8(num.Bit(c[at] < key))
	}
	return at
}

func binGo(dst *[Block]uint8, values *[Block]uint64, cuts *Cuts) {
	for i := range dst {
		dst[i] = 1
	}
	for range 8 {
		for i, at := range dst {
			dst[i] = 2*at + uint8(num.Bit(cuts[at] < values[i]))
		}
	}
}
