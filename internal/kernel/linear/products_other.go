//go:build purego || !(amd64 || arm64)

package linear

// productVector is never called without assembly.
func productVector(*Matrix, []float64, int, int, *Matrix) {}
