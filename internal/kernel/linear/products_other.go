//go:build purego || !(amd64 || arm64)

package linear

// Without assembly the functions below are never called.
func productsVectorised() bool { return false }

func productVector(*Matrix, []float64, int, int, *Matrix) {}
func dotsVector(dst []float64, a *Matrix, x []float64)    {}
