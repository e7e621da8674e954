package bars

import (
	"math"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// shock is a normal draw times a random scale. Its symmetric part is symmetric with
// variance 1. Its skewed part is the scale less its mean: adding some of it skews
// the shock and leaves the mean at 0.
type shock struct{ symmetric, skewed float64 }

// scaleTable holds equally likely scales whose mean square is 1.
type scaleTable struct {
	scales         [256]float64
	mean, variance float64
}

// studentScales tabulates the scales that turn a normal draw into Student's t. A table
// is quick to draw from, bounded, and has exactly known moments.
var studentScales = sync.OnceValue(func() *scaleTable {
	var table scaleTable
	scales := table.scales[:]
	n := float64(len(scales))
	for i := range scales {
		scales[i] = 1 / math.Sqrt(distuv.ChiSquared{K: 5}.Quantile((float64(i)+0.5)/n))
	}
	floats.Scale(math.Sqrt(n)/floats.Norm(scales, 2), scales)
	for i, scale := range scales {
		scales[i] = truncateMantissa(scale)
		table.mean += float64(scales[i] / n)
	}
	table.variance = 1 - float64(table.mean*table.mean)
	return &table
})

func drawShock(rng *rand.Rand) shock {
	table := studentScales()
	scale := table.scales[uint8(rng.Uint64())]
	return shock{scale * normal(rng), scale - table.mean}
}

// truncateMantissa drops the last 16 bits of x, in which the results of package math differ
// between processors.
func truncateMantissa(x float64) float64 {
	return math.Float64frombits(math.Float64bits(x) &^ (1<<16 - 1))
}

func normal(rng *rand.Rand) float64 { return truncateMantissa(rng.NormFloat64()) }

func exponential(rng *rand.Rand) float64 { return truncateMantissa(rng.ExpFloat64()) }
