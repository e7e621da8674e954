package scratch

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
)

func TestFreshMemoryIsTheCallersAlone(t *testing.T) {
	var kept [][]float64
	for k, n := range []int{0, 5, 1 << 17, 1<<17 + 1, 1 << 17, 300_001} {
		values := Fresh(n)
		require.Len(t, values, n)
		for i := range values {
			values[i] = float64(k)
		}
		kept = append(kept, values)
		runtime.GC()
	}
	for k, values := range kept {
		require.InDelta(t, float64(k*len(values)), floats.Sum(values), 0)
	}
}
