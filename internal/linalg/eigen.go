package linalg

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// Eigen returns the eigenvalues of a finite, positive semi-definite matrix, largest
// first. It takes a for its own.
//
// Householder reflections make the matrix tridiagonal, and implicit QR steps with
// Wilkinson's shift make that diagonal.
func Eigen(ctx context.Context, a linear.Matrix) (*Spectrum, error) {
	n, size := a.Rows, math.SmallestNonzeroFloat64
	for i := range n {
		size = max(size, a.Row(i)[i])
	}
	for i := range n { // so that no square overflows
		for j, value := range a.Row(i) {
			a.Row(i)[j] = value / size
		}
	}
	t := tridiagonal{diagonal: make([]float64, n), offDiagonal: make([]float64, n), last: n - 1}
	if err := t.reduce(ctx, a); err != nil {
		return nil, err
	}
	s := &Spectrum{reflections: a, order: make([]int, n)}
	for t.last > 0 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.stages = append(s.stages, t.clone())
		s.final = t.advance(s.final[:0])
	}
	for i := range s.order {
		s.order[i] = i
	}
	slices.SortStableFunc(s.order, func(i, j int) int { return cmp.Compare(t.diagonal[j], t.diagonal[i]) })
	for _, i := range s.order {
		s.Values = append(s.Values, max(t.diagonal[i], 0)*size)
	}
	return s, nil
}

// A Spectrum holds eigenvalues, and what it takes to find their vectors.
type Spectrum struct {
	Values      []float64
	order       []int // of the values on the diagonal
	reflections linear.Matrix
	// The rotations would outgrow the matrix, so only the last stage's are kept. The
	// others are found again from the state in which their stage began.
	stages []tridiagonal
	final  []rotation
}

// Vectors returns a unit eigenvector for each of the first count values. It undoes
// the rotations and reflections on those alone, so a few cost little.
func (s *Spectrum) Vectors(ctx context.Context, workers, count int) ([][]float64, error) {
	n := len(s.Values)
	columns := linear.Padded(n, count)
	for k, i := range s.order[:count] {
		columns.Row(i)[k] = 1
	}
	var spare []rotation
	for i, stage := range slices.Backward(s.stages) {
		rotations := s.final
		if i < len(s.stages)-1 {
			again := stage.clone()
			spare = again.advance(spare[:0])
			rotations = spare
		}
		if err := undoRotations(ctx, workers, columns, rotations); err != nil {
			return nil, err
		}
	}
	const together = 16
	vectors := make([][]float64, count)
	return vectors, parallel.Blocks(ctx, workers, count, together, func(_, from, to int) error {
		block := linear.Padded(to-from, n)
		for k := range block.Rows {
			vectors[from+k] = block.Row(k)
			for i := range n {
				vectors[from+k][i] = columns.Row(i)[from+k]
			}
		}
		along := make([]float64, block.Rows)
		for k := n - 2; k >= 0 && ctx.Err() == nil; k-- {
			v := s.reflections.Row(k)[k+1:]
			rest := block.Part(0, k+1, block.Rows, len(v))
			clear(along)
			linear.AddDots(along, rest, v)
			for i, length := range along {
				linear.AddScaled(rest.Row(i), -length, v)
			}
		}
		return ctx.Err()
	})
}

type tridiagonal struct {
	diagonal, offDiagonal []float64
	last                  int // the rows after it are already diagonal
}

func (t *tridiagonal) clone() tridiagonal {
	return tridiagonal{slices.Clone(t.diagonal), slices.Clone(t.offDiagonal), t.last}
}

type rotation struct {
	row      int // and the next
	cos, sin float64
}

// negligible is far below the rounding of a matrix scaled to 1, and far above underflow.
const negligible = num.Epsilon * num.Epsilon

func (t *tridiagonal) reduce(ctx context.Context, a linear.Matrix) error {
	n := a.Rows
	work := make([]float64, 3*n)
	for k := range n {
		if err := ctx.Err(); err != nil {
			return err
		}
		t.diagonal[k] = a.Row(k)[k]
		// Row k becomes the v of the reflection I - v·vᵀ.
		v, m := a.Row(k)[k+1:], n-k-1
		norm := math.Sqrt(linear.Dot(v, v))
		if norm < negligible {
			clear(v)
			continue
		}
		t.offDiagonal[k] = -math.Copysign(norm, v[0])
		v[0] -= t.offDiagonal[k]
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

// advance takes one stage of QR steps, and appends their rotations.
func (t *tridiagonal) advance(rotations []rotation) []rotation {
	d, e := t.diagonal, t.offDiagonal
	stage := min(2*len(d)*len(d), 1<<17)
	for rotations = slices.Grow(rotations, stage+len(d)); t.last > 0 && len(rotations) < stage; {
		first := t.last
		for first > 0 && math.Abs(e[first-1]) > num.Epsilon*(math.Abs(d[first-1])+math.Abs(d[first]))+negligible {
			first--
		}
		if first > 0 {
			e[first-1] = 0
		}
		if first == t.last {
			t.last--
		} else {
			rotations = t.step(rotations, first, t.last)
		}
	}
	return rotations
}

// step chases one bulge from row first to row last.
func (t *tridiagonal) step(rotations []rotation, first, last int) []rotation {
	d, e := t.diagonal, t.offDiagonal
	half, corner := (d[last-1]-d[last])/2, e[last-1]
	shift := d[last] - corner*corner/(half+math.Copysign(math.Hypot(half, corner), half))
	x, bulge := d[first]-shift, e[first]
	for k := first; k < last; k++ {
		r := math.Hypot(x, bulge)
		if r == 0 {
			break
		}
		c, s := x/r, bulge/r
		if k > first {
			e[k-1] = r
		}
		moved := s * (s*(d[k+1]-d[k]) + 2*c*e[k])
		e[k] = c*s*(d[k+1]-d[k]) + (c*c-s*s)*e[k]
		d[k] += moved
		d[k+1] = d[k+1] - moved
		if k+1 < last {
			x, bulge = e[k], s*e[k+1]
			e[k+1] *= c
		}
		rotations = append(rotations, rotation{k, c, s})
	}
	return rotations
}

// undoRotations works on slabs of columns that stay in cache.
func undoRotations(ctx context.Context, workers int, m linear.Matrix, rotations []rotation) error {
	const slab = 128
	return parallel.Blocks(ctx, workers, m.Cols, slab, func(_, from, to int) error {
		for _, r := range slices.Backward(rotations) {
			at := r.row * m.Stride
			linear.Rotate(m.Data[at+from:at+to], m.Data[at+m.Stride+from:], r.cos, -r.sin)
		}
		return nil
	})
}
