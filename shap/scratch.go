package shap

import (
	"slices"
	"sync"
)

var scratch = sync.Pool{New: func() any { return new([]float64) }}

// borrow returns a buffer of n stale values, to be put back in scratch.
func borrow(n int) *[]float64 {
	buffer := scratch.Get().(*[]float64)
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return buffer
}
