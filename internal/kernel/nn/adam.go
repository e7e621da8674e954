package nn

import "math"

// Add adds src to dst.
func Add(dst, src []float32) {
	if asm := active(); asm != nil {
		asm.add(&dst[0], first(src, len(dst)), blocks(len(dst)))
		return
	}
	for i := range dst {
		dst[i] += src[i]
	}
}

// AddSquares adds the square of src[i] to sums[i%Block].
func AddSquares(sums *[Block]float32, src []float32) {
	if asm := active(); asm != nil {
		asm.addSquares(&src[0], &sums[0], blocks(len(src)))
		return
	}
	for i, x := range src {
		sums[i%Block] += x * x
	}
}

// Adam is one step of that optimiser, with decoupled weight decay and PyTorch's
// default constants. The assembly reads its fields in order.
type Adam struct {
	scale, keep, rate, epsilon float32
	meanGain, varianceGain     float32
	floor, leastVariance       float32 // keep denormals out, far below epsilon
}

// NewAdam returns step number t, from 1, for a gradient that is to be multiplied
// by scale.
func NewAdam(t int, rate, decay, scale float64) Adam {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-8
	spread := math.Sqrt(1 - math.Pow(beta2, float64(t)))
	return Adam{
		scale: float32(scale), keep: float32(1 - rate*decay),
		rate: float32(rate * spread / (1 - math.Pow(beta1, float64(t)))), epsilon: float32(epsilon * spread),
		meanGain: 1 - beta1, varianceGain: 1 - beta2,
		floor: 0x1p-28, leastVariance: 0x1p-100,
	}
}

// Update moves the weights, and the running moments of their gradient.
func (a *Adam) Update(weights, gradient, mean, variance []float32) {
	if asm, n := active(), len(weights); asm != nil {
		asm.adam(&weights[0], first(gradient, n), first(mean, n), first(variance, n), &a.scale, blocks(n))
		return
	}
	for i, w := range weights {
		g := flush(gradient[i]*a.scale, a.floor)
		m := flush(mean[i]+(g-mean[i])*a.meanGain, a.floor)
		v := max(variance[i]+(g*g-variance[i])*a.varianceGain, a.leastVariance)
		mean[i], variance[i] = m, v
		weights[i] = w*a.keep - m/(float32(math.Sqrt(float64(v)))+a.epsilon)*a.rate
	}
}
