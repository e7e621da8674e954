package exact

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/order"
)

func TestSortRowsEqualsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 63, 64, 1000} {
		for _, value := range []func() float64{
			random.NormFloat64,
			func() float64 { return 1e8 + float64(random.IntN(300))*1e-7 },
			func() float64 { return math.Copysign(float64(random.IntN(2)), random.NormFloat64()) },
		} {
			values, want, got := make([]float64, n), make([]uint64, n), make([]uint64, n)
			for i := range values {
				values[i], want[i] = value(), uint64(i)
			}
			slices.SortStableFunc(want, func(a, b uint64) int { return cmp.Compare(values[a], values[b]) })
			require.NoError(t, order.Argsort(t.Context(), got, make([]uint64, n), values))
			require.Equal(t, want, got)
			unpacked := make([]uint32, n)
			pack(got).unpack(unpacked[:n/3], 0, n)
			pack(got).unpack(unpacked[n/3:], n/3, n)
			require.True(t, slices.EqualFunc(want, unpacked, func(a uint64, b uint32) bool { return a == uint64(b) }))
		}
	}
}
