//go:build !purego

package linear

import "math/bits"

// productVector walks c in tiles of up to 4 rows, and of 12, 8, 4, 2 or 1 columns.
func productVector(c *Matrix, a []float64, down, along int, x *Matrix) {
	depth := productDepth(c, x)
	for k := 0; k < x.Rows; k += depth {
		for j, width := 0, 12; j < c.Cols; j += width {
			if rest := c.Cols - j; rest < width {
				width = 1 << (bits.Len(uint(rest)) - 1)
			}
			for i := 0; i < c.Rows; i += 4 {
				tileNEON(16*min(4, c.Rows-i)+width, &c.Data[i*c.Stride+j], c.Stride,
					&a[i*down+k*along], down, along, &x.Data[k*x.Stride+j], x.Stride, min(depth, x.Rows-k))
			}
		}
	}
}
