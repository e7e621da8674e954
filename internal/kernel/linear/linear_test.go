package linear

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

// arena cuts operands out of one array of random values. What lies between
// them is a guard: the whole array is compared after a kernel has run.
type arena struct {
	all        []float64
	used, skew int
}

func (a *arena) vector(n int) []float64 {
	a.used += 8 + a.skew + n
	return a.all[a.used-n : a.used : a.used]
}

func (a *arena) matrix(rows, cols int) Matrix {
	return Matrix{a.vector(rows * (cols + 3)), rows, cols, cols + 3}
}

func random(n int) []float64 {
	r, x := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
	for i := range x {
		x[i] = r.NormFloat64()
	}
	return x
}

func TestEveryLevelEqualsTheGoLoop(t *testing.T) {
	kernels := map[string]func(a *arena, m, n int){
		"product":    func(a *arena, m, n int) { AddProduct(a.matrix(m, n), a.matrix(m, 5), a.matrix(5, n)) },
		"transposed": func(a *arena, m, n int) { AddTransposedProduct(a.matrix(m, n), a.matrix(6, m), a.matrix(6, n)) },
		"dots":       func(a *arena, m, n int) { AddDots(a.vector(m), a.matrix(m, n), a.vector(n)) },
		"affine":     func(a *arena, m, n int) { Affine(a.matrix(m, n), a.matrix(m, n), a.vector(n), a.vector(n)) },
		"add scaled": func(a *arena, _, n int) { AddScaled(a.vector(n), 0.3, a.vector(n)) },
		"rotate":     func(a *arena, _, n int) { Rotate(a.vector(n), a.vector(n), 0.6, 0.8) },
		"mul":        func(a *arena, _, n int) { Mul(a.vector(n), a.vector(n)) },
		"div":        func(a *arena, _, n int) { Div(a.vector(n), a.vector(n)) },
		"max":        func(a *arena, _, n int) { Max(a.vector(n), a.vector(n)) },
		"exp":        func(a *arena, _, n int) { Exp(a.vector(n)) },
		"log":        func(a *arena, _, n int) { x := a.vector(n); Mul(x, x); Log(x) },
		"affine row": func(a *arena, _, n int) { AffineRow(a.vector(n), a.vector(n), a.vector(n), a.vector(n)) },
		"at least": func(a *arena, m, n int) {
			space := slices.Repeat([]int32{-7}, n+16)
			x := a.vector(n)
			for place, i := range AtLeast(space, x, float64(m)/4-1) {
				x[i] = float64(100 + place)
			}
			a.all[0] = float64(slices.Max(space[n+8:]))
		},
		"moments": func(a *arena, m, n int) {
			x := a.matrix(m, n)
			x.Data[n/2] = math.NaN()
			AddMoments(a.vector(5*n), x, a.vector(n), a.vector(m))
			x.Data[n/2] = 0
		},
	}
	start := random(1200)
	for name, run := range kernels {
		for m := 1; m <= 13; m++ {
			for n := range 36 {
				var want []float64
				kernel.Each(func(level kernel.Level) {
					a := arena{all: slices.Clone(start), skew: (m + n) % 8}
					run(&a, m, n)
					if level == kernel.Portable {
						want = a.all
					}
					for i, got := range a.all {
						if !(math.Abs(got-want[i]) <= 1e-13*(1+math.Abs(got))) {
							t.Fatalf("%s at %v, %d x %d: element %d is %v, not %v", name, level, m, n, i, got, want[i])
						}
					}
				})
			}
		}
	}
}

func TestProductsMatchGonumAndOneRowMatchesTheBatch(t *testing.T) {
	const m, k, n = 21, 333, 53
	a, x := View(random(m*k), m, k), View(random(k*n), k, n)
	var product, gram mat.Dense
	right := mat.NewDense(k, n, x.Data)
	product.Mul(mat.NewDense(m, k, a.Data), right)
	gram.Mul(right.T(), right)
	kernel.Each(func(kernel.Level) {
		c, g, flipped, dots := New(m, n), New(n, n), New(n, k), make([]float64, m)
		AddProduct(c, a, x)
		AddGram(g, x)
		Transpose(flipped, x)
		AddDots(dots, a, flipped.Row(n-1))
		require.InDeltaSlice(t, product.RawMatrix().Data, c.Data, 1e-11)
		require.InDeltaSlice(t, mat.Col(nil, n-1, &product), dots, 1e-11)
		for i := range n {
			require.InDeltaSlice(t, gram.RawRowView(i)[:i+1], g.Row(i)[:i+1], 1e-11)
		}
		for i := range m {
			alone := New(1, n)
			AddProduct(alone, a.Part(i, 0, 1, k), x)
			require.Equal(t, c.Row(i), alone.Data)
			require.Equal(t, dots[i], Dot(flipped.Row(n-1), a.Row(i)))
		}
	})
}

func TestExpAndLogAreAccurateOverTheirRange(t *testing.T) {
	kernel.Each(func(kernel.Level) {
		for x := -600.0; x < 600; x += 0.37 {
			y := []float64{x}
			Exp(y)
			require.InEpsilon(t, math.Exp(x), y[0], 1e-15)
			want := math.Log(y[0])
			Log(y)
			require.InEpsilon(t, want, y[0], 1e-15)
		}
		y := []float64{math.Inf(-1), math.NaN(), 1e300}
		Exp(y)
		require.InEpsilonSlice(t, []float64{math.Exp(-600), math.Exp(-600), math.Exp(600)}, y, 1e-15)
	})
}

func BenchmarkGram(b *testing.B) {
	for _, n := range []int{20, 500} {
		kernel.Each(func(level kernel.Level) {
			b.Run(fmt.Sprint(n, level), func(b *testing.B) {
				c, x := Padded(n, n), Padded(128, n)
				for b.Loop() {
					AddGram(c, x)
				}
			})
		})
	}
}
