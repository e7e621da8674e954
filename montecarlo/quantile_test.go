package montecarlo

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSelectionAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 600 {
		x := make([]float64, 1+random.IntN(1500))
		for i := range x {
			x[i] = float64(random.IntN(1<<(trial%13)) - 3)
		}
		sorted := slices.Sorted(slices.Values(x))
		if trial%5 == 0 {
			copy(x, sorted)
		}
		ranks := make([]int, 1+trial%9)
		for i := range ranks {
			ranks[i] = random.IntN(len(x))
		}
		slices.Sort(ranks)
		selectRanks(x, 0, len(x), ranks, []int{2, selectionDepth}[trial%2])
		for _, rank := range ranks {
			require.Equal(t, sorted[rank], x[rank])
		}
	}
}
