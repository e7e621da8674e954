//go:build !purego

package each

import "github.com/nopeek-go/nopeek/internal/kernel"

// stride is the number of elements that one turn of an assembly loop handles.
const stride = 32

type loop func(dst, a, b, c *float64, n int)

var (
	avx2 = [Ops]loop{addAVX2, subAVX2, mulAVX2, mulAddAVX2, divOrAVX2, minAVX2, maxAVX2,
		absAVX2, sqrtAVX2, aboveAVX2, elseAVX2}
	avx512 = [Ops]loop{addAVX512, subAVX512, mulAVX512, mulAddAVX512, divOrAVX512, minAVX512, maxAVX512,
		absAVX512, sqrtAVX512, aboveAVX512, elseAVX512}
)

// vector does as many leading elements as it can, and returns their number.
func vector(op Op, dst, a, b, c []float64) int {
	n := len(dst) &^ (stride - 1)
	if n == 0 || kernel.Active < kernel.AVX2 {
		return 0
	}
	run := avx2[op]
	if kernel.Active == kernel.AVX512 {
		run = avx512[op]
	}
	run(&dst[0], &a[0], &b[0], &c[0], n)
	return n
}
