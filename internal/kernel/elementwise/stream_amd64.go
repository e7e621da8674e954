//go:build !purego

package elementwise

import (
	"unsafe"

	"github.com/nopeek-go/nopeek/internal/kernel"
)

// CopyPastCache is copy(dst, src) for a dst that is at least as long, does not overlap
// src, and will not be read soon. Non-temporal stores spare reading its old contents.
func CopyPastCache(dst, src []float64) {
	const line = 8 // values in a cache line
	dst = dst[:len(src)]
	if kernel.Active < kernel.AVX2 || len(src) < 2*line {
		copy(dst, src)
		return
	}
	head := int(-uintptr(unsafe.Pointer(&dst[0])) / 8 % line)
	whole := (len(src) - head) &^ (line - 1)
	copy(dst[:head], src)
	streamAVX2(&dst[head], &src[head], whole)
	copy(dst[head+whole:], src[head+whole:])
}
