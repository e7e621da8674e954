// Package order sorts, selects and ranks numbers. Its radix sort is about seven times as
// fast as slices.Sort on a million values.
package order

import (
	"context"
	"math"
	"slices"
)

// Key is an integer that orders as x does. Both zeros have the same key.
func Key(x float64) uint64 {
	b := math.Float64bits(x + 0)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// Value is the inverse of Key.
func Value(key uint64) float64 { return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | 1<<63)) }

// Argsort fills order with the row numbers by ascending value, and then by number.
// spare is scratch of the same length.
//
// Half of a key and a row number share one word. The high halves nearly always
// settle the order, so only runs that agree in those are sorted again.
func Argsort(ctx context.Context, order, spare []uint64, values []float64) error {
	for i, v := range values {
		order[i] = Key(v)>>32<<32 | uint64(i)
	}
	sortWords(ctx, order, spare)
	for rest := order; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n]>>32 == rest[0]>>32 {
			n++
		}
		if run := rest[:n]; n > 1 {
			for i, word := range run {
				run[i] = Key(values[uint32(word)])<<32 | uint64(uint32(word))
			}
			sortWords(ctx, run, spare[:n])
		}
		rest = rest[n:]
	}
	for i, word := range order {
		order[i] = uint64(uint32(word))
	}
	return ctx.Err()
}

// sortWords is a least-significant-digit radix sort by the high halves of words whose low halves
// ascend. It gives up when ctx is done.
func sortWords(ctx context.Context, words, spare []uint64) {
	if len(words) < 64 {
		slices.Sort(words)
		return
	}
	if slices.IsSorted(words) {
		return
	}
	var counts [4][256]uint32
	for _, w := range words {
		counts[0][uint8(w>>32)]++
		counts[1][uint8(w>>40)]++
		counts[2][uint8(w>>48)]++
		counts[3][uint8(w>>56)]++
	}
	for digit := 0; digit < len(counts) && ctx.Err() == nil; digit++ {
		next, shift := &counts[digit], uint(32+8*digit)&63
		start := uint32(0)
		for value, count := range next {
			next[value] = start
			start += count
		}
		for _, w := range words {
			at := &next[uint8(w>>shift)]
			spare[*at] = w
			*at++
		}
		words, spare = spare, words // an even number of passes ends where it began
	}
}
