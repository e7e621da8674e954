//go:build !purego

package linear

import "github.com/nopeek-go/nopeek/internal/kernel"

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
