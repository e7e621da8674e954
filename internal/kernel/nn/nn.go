// Package nn holds the float32 loops of a recurrent network: matrix products,
// LSTM gates, Adam and dropout.
//
// Each function is a plain Go loop, which is also the portable path, plus
// assembly that equals it but for fused multiply-adds. All the vector levels give
// the same bits as each other. A slice that is too short causes a panic.
package nn

import (
	"unsafe"

	"github.com/nopeek-go/nopeek/internal/kernel"
)

const (
	// Block is the number of values that kernels work on at once. Widths and
	// lengths are multiples of it.
	Block = 16
	// Panel is the number of columns of a Matrix that are always adjacent.
	Panel = 4 * Block

	size    = 4 // bytes in a value
	tallest = 6 // rows in a tile
)

// Pad rounds n up to whole blocks.
func Pad(n int) int { return (n + Block - 1) &^ (Block - 1) }

// Stride is a row length for n columns that is an odd number of cache lines, so
// that a column is spread over all the cache's sets.
func Stride(n int) int { return Pad(n) | Block }

// Make returns n zeros that start on a cache line.
func Make(n int) []float32 {
	room := make([]float32, n+Block)
	skip := int(-uintptr(unsafe.Pointer(&room[0])) / size % Block)
	return room[skip : skip+n : skip+n]
}

// In assembly, strides are in bytes and counts are above zero.
type (
	tile func(c, start, b, a0, a1 *float32,
		cStride, cPanel, startStride, startPanel, bStride, bPanel, row0, step0, len0, row1, step1, len1, top, tiles int)
	cellLoop func(table, gates, state0, state1, state2, state3 *float32, rows, blocks, gatesSkip, stateSkip int)
)

// assembly is the kernels of one level.
type assembly struct {
	tiles             [tallest + 1][]tile // by rows, then by blocks less one
	side              int                 // of the squares that transpose turns
	transpose         func(dst, src *float32, dstStride, srcStride, squares int)
	forward, backward cellLoop
	add               func(dst, src *float32, blocks int)
	addSquares        func(src, sums *float32, blocks int)
	adam              func(weights, gradient, mean, variance, step *float32, blocks int)
	drop              func(dst, src, mask *float32, blocks int)
}

// active returns nil on the portable path.
func active() *assembly { return levels[kernel.Active] }

// first returns the address of values, which must have at least n > 0 of them.
func first(values []float32, n int) *float32 {
	_ = values[n-1]
	return &values[0]
}

func blocks(n int) int {
	if n%Block != 0 {
		panic("nn: a length is not a whole number of blocks")
	}
	return n / Block
}
