//go:build !amd64 || purego

package each

func vector(Op, []float64, []float64, []float64, []float64) int { return 0 }
