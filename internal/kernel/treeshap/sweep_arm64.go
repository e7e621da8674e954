//go:build !purego

package treeshap

func (r *Rule) sweepVector(phi, x, stack []float64, lanes int, steps []Step, leaves []float64) {
	sweep := sweep1NEON
	if lanes > vectorWidth() {
		sweep = sweep4NEON
	}
	sweep(&phi[0], &x[0], &stack[0], &leaves[0], &r.t[0], &r.w[0], &steps[0], len(steps), r.points, len(r.t))
}

//go:noescape
func sweep1NEON(phi, x, stack, leaves, t, w *float64, steps *Step, count, points, padded int)

//go:noescape
func sweep4NEON(phi, x, stack, leaves, t, w *float64, steps *Step, count, points, padded int)
