package dense

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"gonum.org/v1/gonum/floats"
)

// Eigen returns the eigenvalues of a finite, positive semi-definite matrix, largest
// first, and a unit eigenvector for each. It overwrites a.
//
// Householder reflections make the matrix tridiagonal, and implicit QR steps with
// Wilkinson's shift make that diagonal.
func Eigen(ctx context.Context, workers int, a linear.Matrix) (values []float64, vectors [][]float64, err error) {
	n, size := a.Rows, math.SmallestNonzeroFloat64
	for i := range n {
		size = max(size, a.Row(i)[i])
	}
	for i := range n { // so that no square overflows
		for j, value := range a.Row(i) {
			a.Row(i)[j] = value / size
		}
	}
	t := tridiagonal{diagonal: make([]float64, n), beside: make([]float64, n), basis: linear.Padded(n, n)}
	if err := t.reduce(ctx, a); err != nil {
		return nil, nil, err
	}
	if err := t.diagonalise(ctx, workers); err != nil {
		return nil, nil, err
	}
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(t.diagonal[j], t.diagonal[i]) })
	for _, i := range order {
		values, vectors = append(values, max(t.diagonal[i], 0)*size), append(vectors, t.basis.Row(i))
	}
	return values, vectors, nil
}

// tridiagonal is basis·A·basisᵀ, once the pending rotations have turned basis.
type tridiagonal struct {
	diagonal, beside []float64
	basis            linear.Matrix
	pending          []rotation
}

type rotation struct {
	row      int // and the next
	cos, sin float64
}

// negligible is far below the rounding of a matrix scaled to 1, and far above underflow.
const negligible = Epsilon * Epsilon

func (t *tridiagonal) reduce(ctx context.Context, a linear.Matrix) error {
	n := a.Rows
	work := make([]float64, 3*n)
	for k := range n {
		if err := ctx.Err(); err != nil {
			return err
		}
		t.diagonal[k], t.basis.Row(k)[k] = a.Row(k)[k], 1
		// Row k becomes the v of the reflection I - v·vᵀ.
		v, m := a.Row(k)[k+1:], n-k-1
		norm := math.Sqrt(linear.Dot(v, v))
		if norm < negligible {
			clear(v)
			continue
		}
		t.beside[k] = -math.Copysign(norm, v[0])
		v[0] -= t.beside[k]
		floats.Scale(1/math.Sqrt(norm*math.Abs(v[0])), v)
		rest, three := a.Part(k+1, k+1, m, m), linear.View(work, 3, m)
		w := three.Row(1)
		clear(w)
		linear.AddDots(w, rest, v)
		linear.AddScaled(w, -linear.Dot(w, v)/2, v)
		floats.Scale(-1, w)
		copy(three.Row(0), v)
		copy(three.Row(2), v)
		addOuter(rest, three.Top(2), three.Part(1, 0, 2, m))
	}
	for k := n - 2; k >= 0; k-- {
		if err := ctx.Err(); err != nil {
			return err
		}
		v, m := a.Row(k)[k+1:], n-k-1
		rest, u := t.basis.Part(k+1, k+1, m, m), work[:m]
		clear(u)
		linear.AddDots(u, rest, v)
		for i, along := range u {
			linear.AddScaled(rest.Row(i), -along, v)
		}
	}
	return nil
}

// addOuter adds leftᵀ·right to c a strip at a time, which walks c in memory order.
func addOuter(c, left, right linear.Matrix) {
	const strip = 8
	for i := 0; i < c.Rows; i += strip {
		rows := min(strip, c.Rows-i)
		linear.AddTransposedProduct(c.Part(i, 0, rows, c.Cols), left.Part(0, i, left.Rows, rows), right)
	}
}

func (t *tridiagonal) diagonalise(ctx context.Context, workers int) error {
	const batch = 1 << 14
	d, e := t.diagonal, t.beside
	for last := len(d) - 1; last > 0; {
		first := last
		for first > 0 && math.Abs(e[first-1]) > Epsilon*(math.Abs(d[first-1])+math.Abs(d[first]))+negligible {
			first--
		}
		if first > 0 {
			e[first-1] = 0
		}
		if first == last {
			last--
			continue
		}
		if t.step(first, last); len(t.pending) >= batch {
			if err := t.turnBasis(ctx, workers); err != nil {
				return err
			}
		}
	}
	return t.turnBasis(ctx, workers)
}

// step chases one bulge from row first to row last.
func (t *tridiagonal) step(first, last int) {
	d, e := t.diagonal, t.beside
	half, corner := (d[last-1]-d[last])/2, e[last-1]
	shift := d[last] - corner*corner/(half+math.Copysign(math.Hypot(half, corner), half))
	x, bulge := d[first]-shift, e[first]
	for k := first; k < last; k++ {
		r := math.Hypot(x, bulge)
		if r == 0 {
			return
		}
		c, s := x/r, bulge/r
		if k > first {
			e[k-1] = r
		}
		moved := s * (s*(d[k+1]-d[k]) + 2*c*e[k])
		e[k] = c*s*(d[k+1]-d[k]) + (c*c-s*s)*e[k]
		d[k], d[k+1] = d[k]+moved, d[k+1]-moved
		if k+1 < last {
			x, bulge, e[k+1] = e[k], s*e[k+1], c*e[k+1]
		}
		t.pending = append(t.pending, rotation{k, c, s})
	}
}

// turnBasis applies the pending rotations to slabs of columns that stay in cache.
func (t *tridiagonal) turnBasis(ctx context.Context, workers int) error {
	const slab = 128
	pending, data, stride := t.pending, t.basis.Data, t.basis.Stride
	t.pending = t.pending[:0]
	return parallel.Blocks(ctx, workers, t.basis.Cols, slab, func(_, from, to int) error {
		for _, r := range pending {
			at := r.row * stride
			linear.Rotate(data[at+from:at+to], data[at+stride+from:], r.cos, r.sin)
		}
		return nil
	})
}
