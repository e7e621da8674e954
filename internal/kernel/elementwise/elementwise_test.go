package elementwise

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nopeek-go/nopeek/internal/kernel"
)

func TestEveryLevelEqualsOneAtEveryAlignment(t *testing.T) {
	const guard = 12345.0
	random := rand.New(rand.NewPCG(1, 2))
	special := []float64{0, math.Copysign(0, -1), 1, -1, math.NaN(), math.Inf(1), math.Inf(-1), 5e-324}
	draw := func(n int) []float64 {
		values := make([]float64, n)
		for i := range values {
			if values[i] = random.NormFloat64(); random.IntN(2) == 0 {
				values[i] = special[random.IntN(len(special))]
			}
		}
		return values
	}
	kernel.Each(func(level kernel.Level) {
		for op := range Ops {
			for _, n := range []int{0, 1, 31, 32, 33, 64, 205} {
				for shift := 1; shift <= 8; shift++ {
					a, b, c := draw(n + 8)[shift:], draw(n + 8)[8-shift:], draw(n + 8)[shift/2:]
					buffer := slices.Repeat([]float64{guard}, shift+n+stride)
					Do(op, buffer[shift:shift+n], a, b, c)
					for j, got := range buffer {
						want := guard
						if i := j - shift; i >= 0 && i < n {
							want = One(op, a[i], b[i], c[i])
						}
						if math.Float64bits(got) != math.Float64bits(want) && (!math.IsNaN(got) || !math.IsNaN(want)) {
							t.Fatalf("%v, op %d, length %d, element %d: got %v, want %v", level, op, n, j-shift, got, want)
						}
					}
				}
			}
		}
	})
}

func TestCopyPastCacheEqualsCopyAtEveryAlignment(t *testing.T) {
	src := make([]float64, 70)
	for i := range src {
		src[i] = float64(i + 1)
	}
	kernel.Each(func(level kernel.Level) {
		for offset := range 9 {
			for n := range src {
				got, want := make([]float64, 90), make([]float64, 90)
				CopyPastCache(got[offset:], src[1:][:n])
				copy(want[offset:], src[1:][:n])
				if !slices.Equal(got, want) {
					t.Fatalf("%v: %d values at offset %d give %v", level, n, offset, got)
				}
			}
		}
	})
}
