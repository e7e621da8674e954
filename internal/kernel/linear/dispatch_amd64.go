//go:build !purego

package linear

import "github.com/nopeek-go/nopeek/internal/kernel"

func vectorised() bool         { return kernel.Active >= kernel.AVX2 }
func productsVectorised() bool { return vectorised() }

// productVector walks c in tiles. A panel of x stays in the first cache while
// every row of a passes over it.
func productVector(c *Matrix, a []float64, down, along int, x *Matrix) {
	depth := productDepth(c, x)
	wide, shift := kernel.Active == kernel.AVX512, 2
	if wide {
		shift = 3
	}
	for k := 0; k < x.Rows; k += depth {
		steps := min(depth, x.Rows-k)
		for j := 0; j < c.Cols; {
			width := min(3<<shift, c.Cols-j)
			if !wide && width < 12 {
				width = min(width, 8) // the three-vector tile has no mask
			}
			vectors := (width-1)>>shift + 1
			last, right := width-(vectors-1)<<shift, &x.Data[k*x.Stride+j]
			for i := 0; i < c.Rows; {
				rows := min(4, c.Rows-i)
				out, left := &c.Data[i*c.Stride+j], &a[i*down+k*along]
				if wide && c.Rows-i >= 8 {
					rows = 8
				}
				if wide {
					tileAVX512(4*rows+vectors, last, out, c.Stride, left, down, along, right, x.Stride, steps)
				} else {
					tileAVX2(4*rows+vectors, last, out, c.Stride, left, down, along, right, x.Stride, steps)
				}
				i += rows
			}
			j += width
		}
	}
}

func dotsVector(dst []float64, a *Matrix, x []float64) {
	if kernel.Active == kernel.AVX512 {
		dotsAVX512(&dst[0], &a.Data[0], a.Stride, a.Rows, &x[0], len(x))
	} else {
		dotsAVX2(&dst[0], &a.Data[0], a.Stride, a.Rows, &x[0], len(x))
	}
}

func affineVector(dst []float64, ldd int, x []float64, ldx, rows int, shift, factor []float64) {
	if kernel.Active == kernel.AVX512 {
		affineAVX512(&dst[0], ldd, &x[0], ldx, rows, len(shift), &shift[0], &factor[0])
	} else {
		affineAVX2(&dst[0], ldd, &x[0], ldx, rows, len(shift), &shift[0], &factor[0])
	}
}

func momentsVector(sums []float64, x *Matrix, shift, w []float64) {
	if kernel.Active == kernel.AVX512 {
		momentsAVX512(&sums[0], &shift[0], &x.Data[0], x.Stride, x.Rows, x.Cols, &w[0])
	} else {
		momentsAVX2(&sums[0], &shift[0], &x.Data[0], x.Stride, x.Rows, x.Cols, &w[0])
	}
}

func atLeastVector(dst []int32, x []float64, limit float64) int {
	if kernel.Active == kernel.AVX512 {
		return atLeastAVX512(&dst[0], &x[0], len(x), limit)
	}
	return atLeastAVX2(&dst[0], &x[0], len(x), limit)
}

func addScaledVector(dst []float64, factor float64, x []float64) {
	if kernel.Active == kernel.AVX512 {
		addScaledAVX512(&dst[0], &x[0], len(dst), factor)
	} else {
		addScaledAVX2(&dst[0], &x[0], len(dst), factor)
	}
}

func rotateVector(x, y []float64, cos, sin float64) {
	if kernel.Active == kernel.AVX512 {
		rotateAVX512(&x[0], &y[0], len(x), cos, sin)
	} else {
		rotateAVX2(&x[0], &y[0], len(x), cos, sin)
	}
}

func mulVector(dst, x []float64) {
	if kernel.Active == kernel.AVX512 {
		mulAVX512(&dst[0], &x[0], len(dst))
	} else {
		mulAVX2(&dst[0], &x[0], len(dst))
	}
}

func divVector(dst, x []float64) {
	if kernel.Active == kernel.AVX512 {
		divAVX512(&dst[0], &x[0], len(dst))
	} else {
		divAVX2(&dst[0], &x[0], len(dst))
	}
}

func maxVector(dst, x []float64) {
	if kernel.Active == kernel.AVX512 {
		maxAVX512(&dst[0], &x[0], len(dst))
	} else {
		maxAVX2(&dst[0], &x[0], len(dst))
	}
}

func expVector(x []float64) {
	if kernel.Active == kernel.AVX512 {
		expAVX512(&x[0], len(x))
	} else {
		expAVX2(&x[0], len(x))
	}
}

func logVector(x []float64) {
	if kernel.Active == kernel.AVX512 {
		logAVX512(&x[0], len(x))
	} else {
		logAVX2(&x[0], len(x))
	}
}
