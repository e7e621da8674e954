// Package scratch lends working space, so that a live prediction allocates nothing.
package scratch

import (
	"slices"
	"sync"
)

// A Buffer is space from a pool.
type Buffer struct{ values []float64 }

var buffers = sync.Pool{New: func() any { return new(Buffer) }}

// Borrow returns n values of any content, and the buffer to release after use.
func Borrow(n int) ([]float64, *Buffer) {
	b := buffers.Get().(*Buffer)
	if cap(b.values) < n {
		b.values = slices.Grow(b.values, n)
	}
	return b.values[:n], b
}

// Release returns the buffer to the pool.
func (b *Buffer) Release() { buffers.Put(b) }
