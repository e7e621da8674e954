package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
)

// gram has at most the given rank. With sparse, most of its elements are 0.
func gram(random *rand.Rand, n, rank int, size float64, sparse bool) linear.Matrix {
	x, g := linear.New(rank, n), linear.New(n, n)
	for i := range x.Data {
		if !sparse {
			x.Data[i] = random.NormFloat64() * size
		} else if random.IntN(n) == 0 {
			x.Data[i] = size
		}
	}
	linear.AddTransposedProduct(g, x, x)
	return g
}

func TestEigenMatchesGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 150 {
		n, size := 1+random.IntN(30), []float64{1, 1e-100, 1e100}[trial%3]
		if trial == 1 {
			n = 420 // enough for a second stage of rotations
		}
		g := gram(random, n, max(random.IntN(2*n+1), n/420*2*n), size, trial%4 == 0)
		original := mat.NewSymDense(n, slices.Clone(g.Data))
		var peer mat.EigenSym
		require.True(t, peer.Factorize(original, true))
		want := peer.Values(nil)
		slices.Reverse(want)

		spectrum, err := Eigen(t.Context(), g)
		require.NoError(t, err)
		values := spectrum.Values
		vectors, err := spectrum.Vectors(t.Context(), 0, []int{n, n / 3}[trial%2])
		require.NoError(t, err)
		within := 1e-13 * want[0]
		require.InDeltaSlice(t, want, values, within)
		for k, v := range vectors {
			var image mat.VecDense
			image.MulVec(original, mat.NewVecDense(n, v))
			floats.AddScaled(image.RawVector().Data, -values[k], v)
			require.LessOrEqual(t, floats.Norm(image.RawVector().Data, math.Inf(1)), within)
			require.InDelta(t, 1, floats.Dot(v, v), 1e-13)
			if k > 0 {
				require.InDelta(t, 0, floats.Dot(v, vectors[k-1]), 1e-13)
			}
		}
	}
}

func TestCholeskySolvesTheSystem(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for n := 1; n < 40; n++ {
		g, want, x := gram(random, n, n/2+1, 1, false), make([]float64, n), make([]float64, n)
		for i := range want {
			want[i] = random.NormFloat64()
		}
		for i := range x {
			x[i] = 2*floats.Dot(g.Row(i), want) + 0.5*want[i]
		}
		factor, err := Factor(t.Context(), g, 2, 0.5)
		require.NoError(t, err)
		factor.Solve(x)
		require.InDeltaSlice(t, want, x, 1e-11)
	}
}
