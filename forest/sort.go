package forest

import (
	"context"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
)

// sortRows fills order with the row numbers by ascending value, and then by number.
//
// Half of a key and a row number share one word. The high halves nearly always
// settle the order, so only runs that agree in those are sorted again.
func sortRows(ctx context.Context, order, spare []uint64, values []float64) error {
	for i, v := range values {
		order[i] = trees.Key(v)>>32<<32 | uint64(i)
	}
	sortWords(ctx, order, spare)
	for rest := order; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n]>>32 == rest[0]>>32 {
			n++
		}
		if run := rest[:n]; n > 1 {
			for i, word := range run {
				run[i] = trees.Key(values[uint32(word)])<<32 | uint64(uint32(word))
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

// sortWords is a stable radix sort by the high halves of words whose low halves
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
		next, start, by := &counts[digit], uint32(0), uint(32+8*digit)&63
		for value, count := range next {
			next[value], start = start, start+count
		}
		for _, w := range words {
			at := &next[uint8(w>>by)]
			spare[*at] = w
			*at++
		}
		words, spare = spare, words // an even number of passes ends where it began
	}
}

// packed is an order of n rows in as many bits each as n needs. The orders of all
// columns would otherwise take half as much memory as the table.
type packed []byte

func pack(order []uint64) packed {
	width := bits.Len(uint(len(order)))
	p := make(packed, int64(len(order))*int64(width)/8+9)
	rest, word, filled := p, uint64(0), 0
	for _, row := range order {
		word, filled = word|row<<filled, filled+width
		binary.LittleEndian.PutUint64(rest, word)
		rest, word, filled = rest[filled/8:], word>>(filled&^7), filled%8
	}
	return p
}

// unpack fills order with a stretch of the n rows that were packed.
func (p packed) unpack(order []uint32, from, n int) {
	width := uint64(bits.Len(uint(n)))
	mask, at := uint32(1)<<width-1, uint64(from)*width
	for i := range order {
		order[i] = uint32(binary.LittleEndian.Uint64(p[at/8:at/8+8])>>(at%8)) & mask
		at += width
	}
}
