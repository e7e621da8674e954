//go:build purego || !amd64

package linear

// Without assembly the functions below are never called.
func vectorised() bool { return false }

func affineVector(dst []float64, ldd int, x []float64, ldx, rows int, shift, factor []float64) {}
func momentsVector(sums []float64, x *Matrix, shift, w []float64)                              {}
func atLeastVector(dst []int32, x []float64, limit float64) int                                { return 0 }
func addScaledVector(dst []float64, factor float64, x []float64)                               {}
func rotateVector(x, y []float64, cos, sin float64)                                            {}
func mulVector(dst, x []float64)                                                               {}
func divVector(dst, x []float64)                                                               {}
func maxVector(dst, x []float64)                                                               {}
func expVector(x []float64)                                                                    {}
func logVector(x []float64)                                                                    {}
