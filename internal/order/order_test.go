package order

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSelectAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for trial := range 600 {
		x := make([]float64, 1+random.IntN(1500))
		for i := range x {
			x[i] = []float64{random.NormFloat64(), float64(random.IntN(3) - 1), float64(-i), math.MaxFloat64}[trial%4]
		}
		sorted, ranks := slices.Sorted(slices.Values(x)), []int{random.IntN(len(x)), random.IntN(len(x)), random.IntN(len(x))}
		slices.Sort(ranks)
		selectRanks(x, 0, len(x), ranks, []int{2, selectionDepth, selectionDepth}[trial%3])
		for _, rank := range ranks {
			require.Equal(t, sorted[rank], x[rank])
			require.Equal(t, x[rank], slices.Min(x[rank:]))
		}
		require.Equal(t, sorted, slices.Sorted(slices.Values(x)))
	}
	require.Equal(t, []float64{1.75, 3, 7}, Quantiles([]float64{7, 1, 4, 2}, 0.25, 0.5, 1))
	require.Equal(t, []float64{0}, Quantiles([]float64{-math.MaxFloat64, math.MaxFloat64}, 0.5))
}

func TestSelectTakesIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, levels := range []int32{1, 3, math.MaxInt32} {
		x := make([]int32, 500)
		for i := range x {
			x[i] = math.MaxInt32 - random.Int32N(levels)
		}
		sorted := slices.Sorted(slices.Values(x))
		Select(x, 17, 300)
		assert.Equal(t, []int32{sorted[17], sorted[300]}, []int32{x[17], x[300]})
	}
}

// awkward has ties, both zeros, infinities, and values that differ only in their low bits.
func awkward(random *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		kinds := []float64{random.NormFloat64(), 1 + float64(random.IntN(99))*0x1p-50, math.Copysign(0, random.NormFloat64()), math.Inf(random.IntN(2) - 1)}
		x[i] = kinds[random.IntN(len(kinds))]
	}
	return x
}

func TestKeysOrderAsTheirValuesDo(t *testing.T) {
	x := awkward(rand.New(rand.NewPCG(1, 2)), 500)
	for i, value := range x[1:] {
		require.Equal(t, cmp.Compare(x[i], value), cmp.Compare(Key(x[i]), Key(value)))
		require.Equal(t, value, Value(Key(value)))
	}
}

func TestArgsortIsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, n := range []int{0, 1, 63, 64, 2000} {
		x := awkward(random, n)
		want, got := make([]uint64, n), make([]uint64, n)
		for i := range want {
			want[i] = uint64(i)
		}
		slices.SortStableFunc(want, func(a, b uint64) int { return cmp.Compare(x[a], x[b]) })
		require.NoError(t, Argsort(t.Context(), got, make([]uint64, n), x))
		assert.Equal(t, want, got)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, Argsort(cancelled, make([]uint64, 99), make([]uint64, 99), awkward(random, 99)), context.Canceled)
}

func TestRanksAgreeWithCounting(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	var ranker Ranker
	for _, n := range []int{300, 0, 5, 70} {
		x := awkward(random, n)
		ranks := slices.Clone(x)
		ranker.Rank(ranks)
		for i, value := range x {
			want := -0.5
			for _, other := range x {
				want += float64(1+cmp.Compare(value, other)) / 2
			}
			require.Equal(t, want, ranks[i])
		}
	}
}
