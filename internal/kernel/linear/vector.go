package linear

import "math"

// AddScaled adds factor * x[i] to dst[i].
func AddScaled(dst []float64, factor float64, x []float64) {
	x = x[:len(dst)]
	if vectorised() && len(dst) > 0 {
		addScaledVector(&dst[0], &x[0], len(dst), factor)
		return
	}
	for i, value := range x {
		dst[i] += factor * value
	}
}

// Rotate turns each pair (x[i], y[i]) by a plane rotation.
func Rotate(x, y []float64, cos, sin float64) {
	y = y[:len(x)]
	if vectorised() && len(x) > 0 {
		rotateVector(&x[0], &y[0], len(x), cos, sin)
		return
	}
	for i := range x {
		x[i], y[i] = cos*x[i]+sin*y[i], cos*y[i]-sin*x[i]
	}
}

// Mul multiplies dst[i] by x[i].
func Mul(dst, x []float64) {
	x = x[:len(dst)]
	if vectorised() && len(dst) > 0 {
		mulVector(&dst[0], &x[0], len(dst))
		return
	}
	for i, value := range x {
		dst[i] *= value
	}
}

// Div divides dst[i] by x[i].
func Div(dst, x []float64) {
	x = x[:len(dst)]
	if vectorised() && len(dst) > 0 {
		divVector(&dst[0], &x[0], len(dst))
		return
	}
	for i, value := range x {
		dst[i] /= value
	}
}

// Max raises dst[i] to x[i]. Neither may be NaN.
func Max(dst, x []float64) {
	x = x[:len(dst)]
	if vectorised() && len(dst) > 0 {
		maxVector(&dst[0], &x[0], len(dst))
		return
	}
	for i, value := range x {
		dst[i] = max(dst[i], value)
	}
}

// Exp replaces each x by e^x, with x held within ±600 so that no later product
// is denormal. NaN counts as -600.
func Exp(x []float64) {
	if vectorised() && len(x) > 0 {
		expVector(&x[0], len(x))
		return
	}
	for i, value := range x {
		if !(value > -600) {
			value = -600
		}
		x[i] = math.Exp(min(value, 600))
	}
}

// Log replaces each x, which must be positive, finite and not denormal, by its logarithm.
func Log(x []float64) {
	if vectorised() && len(x) > 0 {
		logVector(&x[0], len(x))
		return
	}
	for i, value := range x {
		x[i] = math.Log(value)
	}
}

// Dot returns the sum of x[i] * y[i], with the bits that AddDots gives.
func Dot(x, y []float64) float64 {
	var sum [1]float64
	AddDots(sum[:], View(y, 1, len(x)), x)
	return sum[0]
}

// AffineRow is Affine for one row.
func AffineRow(dst, x, shift, factor []float64) {
	dst = dst[:len(shift)]
	x = x[:len(shift)]
	factor = factor[:len(shift)]
	if vectorised() && len(shift) > 0 {
		affineVector(&dst[0], 0, &x[0], 0, 1, len(shift), &shift[0], &factor[0])
		return
	}
	for j, value := range x {
		dst[j] = (value - shift[j]) * factor[j]
	}
}

// AtLeast lists each i with x[i] >= limit. It may write to len(x)+8 places of space.
func AtLeast(space []int32, x []float64, limit float64) []int32 {
	space, count := space[:len(x)+8], 0
	if vectorised() && len(x) > 0 {
		count = atLeastVector(&space[0], &x[0], len(x), limit)
		for count > 0 && int(space[count-1]) >= len(x) { // the assembly may list lanes past the end
			count--
		}
		return space[:count]
	}
	for i, value := range x {
		if value >= limit {
			space[count] = int32(i)
			count++
		}
	}
	return space[:count]
}

// Fill sets every element to value.
func Fill(x []float64, value float64) {
	const seed = 16
	for i := range x[:min(seed, len(x))] {
		x[i] = value
	}
	for done := seed; done < len(x); done *= 2 {
		copy(x[done:], x[:done])
	}
}
