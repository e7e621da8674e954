package num_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/nopeek-go/nopeek/internal/num"
)

func TestAnInexactProductIsFinite(t *testing.T) {
	for _, x := range []float64{0.1, 1.0 / 3, math.Pi} {
		assert.True(t, num.Finite(x*math.Sqrt(252)))
		assert.True(t, num.Finite(float32(x)*0.7))
	}
}

func TestFirstNotFiniteEqualsAPlainSearch(t *testing.T) {
	pool := []float64{0, 1, -2.5, 5e-324, math.MaxFloat64, math.MaxFloat64, -math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()}
	rapid.Check(t, func(t *rapid.T) {
		kinds := rapid.IntRange(1, len(pool)).Draw(t, "kinds")
		values := rapid.SliceOfN(rapid.SampledFrom(pool[:kinds]), 0, 40).Draw(t, "values")
		want := slices.IndexFunc(values, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
		assert.Equal(t, want, num.FirstNotFinite(values))
		assert.Equal(t, want < 0, num.AllFinite(values))
	})
	assert.Equal(t, 2, num.FirstNotFinite([]float32{math.MaxFloat32, math.MaxFloat32, float32(math.Inf(1))}))
}

func TestSumsOfEveryLength(t *testing.T) {
	var values []float64
	for n := range 20 {
		assert.Equal(t, float64(n*(n+1)/2), num.Sum(values))
		assert.Equal(t, float64(n*(n+1)/2), num.SumInLanes(values))
		values = append(values, float64(n+1))
	}
}
