// Package linear holds the float64 loops under the scalers and the linear,
// neighbour and kernel models.
//
// Each function equals the Go loop in its body, but for rounding: the assembly
// fuses multiplications with additions. At any one level, an element's bits do
// not depend on its position or on how many elements share the call.
package linear

import (
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel"
)

// Only the products have assembly on arm64.
func vectorised() bool         { return kernel.Active >= kernel.AVX2 }
func productsVectorised() bool { return kernel.Active != kernel.Portable }

// Matrix is a row-major view of Data.
type Matrix struct {
	Data               []float64
	Rows, Cols, Stride int
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix { return View(make([]float64, rows*cols), rows, cols) }

// View lays a matrix without gaps over the start of data.
func View(data []float64, rows, cols int) Matrix { return Matrix{data[:rows*cols], rows, cols, cols} }

// Padded returns a matrix of zeros whose stride is an odd number of cache
// lines, so that a walk down a column does not keep evicting itself.
func Padded(rows, cols int) Matrix {
	stride := (cols+7)&^7 | 8
	return Matrix{make([]float64, rows*stride), rows, cols, stride}
}

// Row returns row i, sharing its memory.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.Stride:][:m.Cols] }

// Part returns the rows x cols view whose first element is (i, j).
func (m Matrix) Part(i, j, rows, cols int) Matrix {
	if rows == 0 || cols == 0 {
		return Matrix{Rows: rows, Cols: cols}
	}
	return Matrix{m.Data[i*m.Stride+j:], rows, cols, m.Stride}
}

// Top returns the first rows.
func (m Matrix) Top(rows int) Matrix { return Matrix{m.Data, rows, m.Cols, m.Stride} }

// require panics unless m has memory for the shape, which the assembly takes on trust.
func (m *Matrix) require(rows, cols int) {
	if m.Rows != rows || m.Cols != cols || len(m.Data) < (rows-1)*m.Stride+cols {
		panic("linear: matrix shapes do not agree")
	}
}

// AddProduct adds a·x to c.
func AddProduct(c, a, x Matrix) {
	if c.Rows > 0 && c.Cols > 0 && x.Rows > 0 {
		a.require(c.Rows, x.Rows)
		addProduct(&c, a.Data, a.Stride, 1, &x)
	}
}

// AddTransposedProduct adds aᵀ·x to c.
func AddTransposedProduct(c, a, x Matrix) {
	if c.Rows > 0 && c.Cols > 0 && x.Rows > 0 {
		a.require(x.Rows, c.Rows)
		addProduct(&c, a.Data, 1, a.Stride, &x)
	}
}

func addProduct(c *Matrix, a []float64, down, along int, x *Matrix) {
	c.require(c.Rows, x.Cols)
	x.require(x.Rows, c.Cols)
	if productsVectorised() {
		productVector(c, a, down, along, x)
		return
	}
	for i := range c.Rows {
		sums := c.Row(i)
		left := a[i*down:]
		k := 0
		for ; k+4 <= x.Rows; k += 4 {
			a0, a1 := left[k*along], left[(k+1)*along]
			a2, a3 := left[(k+2)*along], left[(k+3)*along]
			x0, x1 := x.Row(k)[:len(sums)], x.Row(k + 1)[:len(sums)]
			x2, x3 := x.Row(k + 2)[:len(sums)], x.Row(k + 3)[:len(sums)]
			for j, sum := range sums {
				sums[j] = sum + a0*x0[j] + a1*x1[j] + a2*x2[j] + a3*x3[j]
			}
		}
		for ; k < x.Rows; k++ {
			AddScaled(sums, left[k*along], x.Row(k))
		}
	}
}

// productDepth is how many rows of x a tile of c takes in at a time.
func productDepth(c, x *Matrix) int {
	if c.Rows <= 4 && x.Rows > 48 { // x is read once, probably from memory: keep close to its order
		return 16
	}
	return 160
}

// AddGram adds xᵀ·x to the lower triangle of c, and spoils the upper one.
func AddGram(c, x Matrix) {
	const panel = 24 // the widest tile
	for j := 0; j < x.Cols; j += panel {
		below, width := x.Cols-j, min(panel, x.Cols-j)
		AddTransposedProduct(c.Part(j, j, below, width), x.Part(0, j, x.Rows, below), x.Part(0, j, x.Rows, width))
	}
}

// AddDots adds a·x to dst.
func AddDots(dst []float64, a Matrix, x []float64) {
	if a.Rows == 0 || a.Cols == 0 {
		return
	}
	a.require(len(dst), len(x))
	if productsVectorised() {
		dotsVector(&dst[0], &a.Data[0], a.Stride, a.Rows, &x[0], len(x))
		return
	}
	for i := range dst {
		var even, odd float64
		row := a.Row(i)[:len(x)]
		for j := 1; j < len(x); j += 2 {
			even += row[j-1] * x[j-1]
			odd += row[j] * x[j]
		}
		if last := len(x) - 1; last%2 == 0 {
			even += row[last] * x[last]
		}
		dst[i] += even + odd
	}
}

// Affine sets dst[i][j] to (x[i][j] - shift[j]) * factor[j]. dst may be x.
func Affine(dst, x Matrix, shift, factor []float64) {
	if x.Rows == 0 || x.Cols == 0 {
		return
	}
	dst.require(x.Rows, len(shift))
	x.require(dst.Rows, len(shift))
	factor = factor[:len(shift)]
	if vectorised() {
		affineVector(&dst.Data[0], dst.Stride, &x.Data[0], x.Stride, x.Rows, len(shift), &shift[0], &factor[0])
		return
	}
	for i := range x.Rows {
		AffineRow(dst.Row(i), x.Row(i), shift, factor)
	}
}

// AddMoments updates five runs of x.Cols values in sums from the elements of x
// that are not NaN: with d = x[i][j] - shift[j], the sums of w[i], w[i] d and
// w[i] d², and the least and the greatest x[i][j].
func AddMoments(sums []float64, x Matrix, shift, w []float64) {
	n := len(shift)
	if x.Rows == 0 || n == 0 {
		return
	}
	x.require(len(w), n)
	sums = sums[:5*n]
	if vectorised() {
		momentsVector(&sums[0], &shift[0], &x.Data[0], x.Stride, x.Rows, x.Cols, &w[0])
		return
	}
	for i, weight := range w {
		for j, value := range x.Row(i) {
			if math.IsNaN(value) {
				continue
			}
			d := value - shift[j]
			sums[j] += weight
			sums[n+j] += weight * d
			sums[2*n+j] += weight * d * d
			sums[3*n+j] = min(sums[3*n+j], value)
			sums[4*n+j] = max(sums[4*n+j], value)
		}
	}
}

// Transpose sets dst to xᵀ.
func Transpose(dst, x Matrix) {
	i := 0
	for ; i+4 <= x.Rows; i += 4 {
		x0 := x.Row(i)
		x1, x2 := x.Row(i + 1)[:len(x0)], x.Row(i + 2)[:len(x0)]
		x3 := x.Row(i + 3)[:len(x0)]
		for j := range x0 {
			at := j*dst.Stride + i
			out := dst.Data[at : at+4 : at+4]
			out[0], out[1] = x0[j], x1[j]
			out[2], out[3] = x2[j], x3[j]
		}
	}
	for ; i < x.Rows; i++ {
		for j, value := range x.Row(i) {
			dst.Data[j*dst.Stride+i] = value
		}
	}
}
