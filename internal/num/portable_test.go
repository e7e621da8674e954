package num_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/num"
)

// The digests are those of package math's results on amd64 without fused multiply-adds.
func TestElementaryFunctionsHaveTheSameBitsEverywhere(t *testing.T) {
	for name, c := range map[string]struct {
		ours, theirs func(float64) float64
		digest       string
	}{
		"log": {num.Log, math.Log, "51cdb0b8b8b1be26"},
		"sin": {num.Sin, math.Sin, "152eac21af5d6c2d"},
		"cos": {num.Cos, math.Cos, "6d5829fe08fa6c8c"},
	} {
		random, hash := rand.New(rand.NewPCG(1, 2)), sha256.New()
		for i := range 20_000 {
			x := math.Ldexp(random.Float64(), random.IntN(40)-12)
			if i < 1000 {
				x = float64(i+1) * (2 * math.Pi / 24)
			}
			if name != "log" && i%3 == 0 {
				x = -x
			}
			want, got := c.theirs(x), c.ours(x)
			require.LessOrEqual(t, math.Abs(got-want), 1e-15*max(1, math.Abs(want)), "%s(%v)", name, x)
			hash.Write(binary.LittleEndian.AppendUint64(nil, math.Float64bits(got)))
		}
		assert.Equal(t, c.digest, fmt.Sprintf("%.8x", hash.Sum(nil)), name)
	}
}

func TestElementaryFunctionsAtTheirLimits(t *testing.T) {
	inf := math.Inf(1)
	for _, y := range []float64{num.Log(0), num.Log(-1), num.Log(math.NaN()), num.Sin(inf), num.Cos(-inf), num.Sin(math.NaN())} {
		assert.True(t, math.IsNaN(y))
	}
	assert.Equal(t, inf, num.Log(inf))
	assert.Zero(t, num.Log(1))
	assert.InEpsilon(t, -1074*math.Ln2, num.Log(0x1p-1074), 1e-15)
	assert.InEpsilon(t, 1024*math.Ln2, num.Log(math.MaxFloat64), 1e-15)
	for _, x := range []float64{1<<29 - 1, 1 << 29, 1.7e9, -3e12} {
		assert.InDelta(t, math.Sin(x), num.Sin(x), 1e-16*math.Abs(x))
		assert.InDelta(t, math.Cos(x), num.Cos(x), 1e-16*math.Abs(x))
	}
}
