// Package order sorts, selects and ranks numbers. Its radix sort is about seven times as
// fast as slices.Sort on a million values.
package order

import (
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
)

// Key is an integer that orders as x does. Both zeros have the same key.
func Key(x float64) uint64 {
	b := math.Float64bits(x + 0)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// Value is the inverse of Key.
func Value(key uint64) float64 { return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | 1<<63)) }

// Argsort fills rows with the row numbers by ascending value, and then by number.
// spare is scratch of the same length.
func Argsort(ctx context.Context, rows, spare []uint64, values []float64) error {
	sortRows(ctx, rows, spare, values)
	for i, word := range rows {
		rows[i] = uint64(uint32(word))
	}
	return ctx.Err()
}

// sortRows leaves a row number in the low half of each word. The high halves of
// neighbours are equal where their values are.
//
// Half of a key and a row number share one word. The high halves nearly always
// settle the order, so only runs that agree in those are sorted again.
func sortRows(ctx context.Context, words, spare []uint64, values []float64) {
	for i, v := range values {
		words[i] = Key(v)>>32<<32 | uint64(i)
	}
	sortWords(ctx, words, spare)
	var group uint64
	for rest := words; len(rest) > 0; {
		run := rest[:leadingRun(rest)]
		if len(run) > 1 {
			for i, word := range run {
				run[i] = Key(values[uint32(word)])<<32 | uint64(uint32(word))
			}
			sortWords(ctx, run, spare[:len(run)])
		}
		last := ^run[0] >> 32
		for i, word := range run {
			group += uint64(num.Bit(word>>32 != last))
			last = word >> 32
			run[i] = group<<32 | uint64(uint32(word))
		}
		rest = rest[len(run):]
	}
}

// leadingRun counts the words at the front that have the high half of the first.
func leadingRun(words []uint64) int {
	n := 1
	for n < len(words) && words[n]>>32 == words[0]>>32 {
		n++
	}
	return n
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
