//go:build !purego

package treeshap

import "github.com/nopeek-go/nopeek/internal/kernel"

func (r *Rule) sweepVector(phi, x, stack []float64, lanes int, steps []Step, leaves []float64) {
	sweep := sweep4AVX2
	switch wide := lanes > vectorWidth(); {
	case kernel.Active == kernel.AVX512 && wide:
		sweep = sweep4AVX512
	case kernel.Active == kernel.AVX512:
		sweep = sweep1AVX512
	case !wide:
		sweep = sweep1AVX2
	}
	sweep(&phi[0], &x[0], &stack[0], &leaves[0], &r.t[0], &r.w[0], &steps[0], len(steps), r.points, len(r.t))
}
