//go:build !purego

package treeshap

import "github.com/nopeek-go/nopeek/internal/kernel"

func vectorWidth() int {
	switch kernel.Active {
	case kernel.AVX512:
		return 8
	case kernel.AVX2:
		return 4
	}
	return 0
}

func (r *Rule) sweepVector(phi, x, stack []float64, lanes int, steps []Step, leaves []float64) {
	sweep := sweepAVX2x4
	switch wide := lanes > vectorWidth(); {
	case kernel.Active == kernel.AVX512 && wide:
		sweep = sweepAVX512x4
	case kernel.Active == kernel.AVX512:
		sweep = sweepAVX512x1
	case !wide:
		sweep = sweepAVX2x1
	}
	sweep(&phi[0], &x[0], &stack[0], &leaves[0], &r.t[0], &r.w[0], &steps[0].Threshold, len(steps), r.points, len(r.t))
}
