//go:build purego || !(amd64 || arm64)

package quad

func vectorWidth() int { return 0 }

func (r *rule) sweepVector(phi, x, stack []float64, lanes int, steps []step, leaves []float64) {
	r.sweep(phi, x, stack, lanes, steps, leaves)
}
