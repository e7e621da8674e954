package scratch

import (
	"math"
	"strings"
	"unsafe"
)

// Fresh returns n new values of any content, for the caller to fill and keep. A large
// make clears them first, which takes time and cannot be cancelled.
func Fresh(n int) []float64 {
	const size, large = 8, 1 << 17
	if n < large || n > math.MaxInt/size {
		return make([]float64, n)
	}
	var b strings.Builder // the one allocation in the standard library that is left as it is
	b.Grow(n * size)
	b.WriteByte(0)
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.StringData(b.String()))), n)
}
