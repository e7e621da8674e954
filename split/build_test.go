package split

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestMergingRunsEqualsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, rows := range []int{1, 2, 7, 100, 5 * buildBlock} {
		for _, run := range []int{1, 3, 700, rows} {
			keys := make([]rowKey, rows)
			for i := range keys {
				keys[i] = rowKey{int64(i%run*2 + random.IntN(1+50/run)), int32(random.IntN(3)), int32(i)}
			}
			want := slices.SortedStableFunc(slices.Values(keys), func(a, b rowKey) int {
				return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.asset, b.asset))
			})
			got, err := mergeRuns(t.Context(), 0, keys)
			require.NoError(t, err)
			require.True(t, slices.Equal(want, got), "%d rows in runs of %d", rows, run)
		}
	}
}

func TestBuildingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	one := []float64{1}
	_, err := NewContext(ctx, Table{Features: FromColumns(one), Targets: [][]float64{one}, At: []time.Time{time.Unix(0, 0)}, Until: []time.Time{time.Unix(1, 0)}})
	require.ErrorIs(t, err, context.Canceled)
}
