package scratch

import (
	"strings"
	"unsafe"
)

// Fresh returns n new values of any content, for the caller to fill and keep. A large
// make spends as long clearing them as it takes to fill them, and cannot be cancelled.
func Fresh(n int) []float64 {
	const size, large, limit = 8, 1 << 17, int(^uint(0) >> 1)
	if n < large || n > limit/size {
		return make([]float64, n)
	}
	var b strings.Builder // the one allocation in the standard library that is left as it is
	b.Grow(n * size)
	b.WriteByte(0)
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.StringData(b.String()))), n)
}
