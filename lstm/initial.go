package lstm

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/nn"
)

// initial draws weights that predict about the base rate.
func (f *fit) initial(source *rand.PCG) net {
	base := f.baseScores()
	return f.shape.newNet(func(r run) {
		switch l := &f.shape.layers[r.layer]; {
		case r.row > l.inputs:
			drawWeights(r.values, l.feedback, source)
		case r.row > 0 && r.layer == 0:
			// Small, so that a weak signal need not first undo a random function.
			drawWeights(r.values, 16*l.inputs, source)
		case r.row > 0:
			drawWeights(r.values, l.inputs, source)
		case r.layer == len(f.shape.layers)-1:
			copy(r.values, base[r.unit:])
		case l.feedback > 0:
			for k := range r.values {
				r.values[k] = gateBias(r.gate, (float64(r.unit+k)+0.5)/float64(l.units), f.Window)
			}
		}
	})
}

// drawWeights is uniform within one over the root of fanIn.
func drawWeights(dst []float32, fanIn int, source *rand.PCG) {
	scale := float32(0x1p-31 / math.Sqrt(float64(fanIn)))
	for i := range dst {
		dst[i] = scale * float32(int32(source.Uint64()))
	}
}

// gateBias gives most units a short memory, which fits less noise, and those with a
// rank near 1 a memory that carries a gradient across the whole window.
func gateBias(gate int, rank float64, window int) float32 {
	forget := float32(rank*rank*rank*(math.Log(float64(window))+2) - 1)
	switch gate {
	case nn.ForgetGate:
		return forget
	case nn.InGate:
		return min(0, -forget) // a long memory averages its inputs
	}
	return 0
}

// baseScores are the scores that predict the training rows' mean or class shares.
func (f *fit) baseScores() []float32 {
	scores := make([]float32, f.shape.outputs())
	if !f.objective.classes {
		if f.Raw { // standardised targets have a mean of 0
			for k, mean := range standardising(f.train.targets, f.train.weights, len(scores)).shift {
				scores[k] = float32(mean)
			}
		}
		return scores
	}
	counts := slices.Repeat([]float64{0.5}, len(scores)) // an absent class stays possible
	for i, class := range f.train.targets {
		counts[int(class)] += f.train.weights[i]
	}
	for k, count := range counts {
		scores[k] = float32(math.Log(count / slices.Max(counts)))
	}
	return scores
}
