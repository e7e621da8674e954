//go:build purego || !(amd64 || arm64)

package treeshap

func (r *Rule) sweepVector(phi, x, stack []float64, lanes int, steps []Step, leaves []float64) {
	r.sweep(phi, x, stack, lanes, steps, leaves)
}
