package num

import "math"

// The functions of package math round differently from one build to another, since
// some have assembly and the compiler fuses the multiply-adds of the rest. Those here
// give the same bits everywhere: a conversion to float64 forbids fusing. They keep the
// coefficients and the order of operations that math has on plain amd64, as a saved
// tree may split between two values that differ by rounding alone.

// MulAdd is a*b + c, rounded twice.
func MulAdd(a, b, c float64) float64 { return float64(a*b) + c }

// Log is the natural logarithm by the method of fdlibm's e_log.c. With x = 2^k (1+f)
// and s = f/(2+f), it is k ln 2 + f - f²/2 + s (f²/2 + R(s²)) for a minimax polynomial R.
// It is NaN where x is not positive.
func Log(x float64) float64 {
	const (
		ln2High, ln2Low = 0x1.62e42feep-1, 0x1.a39ef35793c76p-33
		fractionBits    = 52
		leastNormal     = 0x1p-1022
	)
	k := int64(0)
	if !(x >= leastNormal && x <= math.MaxFloat64) {
		switch {
		case !(x > 0):
			return math.NaN()
		case x > 1:
			return x
		}
		x *= 1 << fractionBits
		k = -fractionBits
	}
	// Taking this power of two out of x leaves it above √½, and at most √2.
	bits := int64(math.Float64bits(x))
	power := (bits - int64(math.Float64bits(math.Sqrt2/2)) - 1) >> fractionBits
	f := math.Float64frombits(uint64(bits-power<<fractionBits)) - 1
	exponent := float64(k + power)

	s := f / (2 + f)
	z := float64(s * s)
	w := z * z
	odd := MulAdd(w, MulAdd(w, MulAdd(w, 0x1.2f112df3e5244p-3, 0x1.7466496cb03dep-3), 0x1.2492494229359p-2), 0x1.5555555555593p-1)
	even := MulAdd(w, MulAdd(w, 0x1.39a09d078c69fp-3, 0x1.c71c51d8e78afp-3), 0x1.999999997fa04p-2)
	r := MulAdd(z, odd, float64(w*even))
	halfSquare := float64(0.5 * f * f)
	small := MulAdd(s, halfSquare+r, float64(exponent*ln2Low))
	return float64(exponent*ln2High) - (halfSquare - small - f)
}

// Sin is the sine by the method of Cephes' sin.c.
func Sin(x float64) float64 { return math.Copysign(1, x) * shiftedSine(math.Abs(x), 0) }

// Cos is the cosine, likewise.
func Cos(x float64) float64 { return shiftedSine(math.Abs(x), 1) }

// The minimax coefficients of (sin(r) - r)/r³ and (cos(r) - 1 + r²/2)/r⁴ in r², highest first.
var (
	sineTerms   = [6]float64{0x1.5d8fd1fd19ccdp-33, -0x1.ae5e5a9291f5dp-26, 0x1.71de3567d48a1p-19, -0x1.a01a019bfdf03p-13, 0x1.111111110f7d0p-7, -0x1.5555555555548p-3}
	cosineTerms = [6]float64{-0x1.8fa49a0861a9bp-37, 0x1.1ee9d7b4e3f05p-29, -0x1.27e4f7eac4bc6p-22, 0x1.a01a019c844f5p-16, -0x1.6c16c16c14f91p-10, 0x1.555555555554bp-5}
)

// shiftedSine is sin(x + quarters·π/2) for x >= 0, by Cody and Waite's reduction.
func shiftedSine(x float64, quarters int) float64 {
	const exactBelow = 1 << 29 // where a multiple of each part of π/2 is exact enough
	if !Finite(x) {
		return math.NaN()
	}
	if x >= exactBelow {
		x = math.Mod(x, 2*math.Pi) // which errs by less than the rounding of x itself
	}
	nearest := (int(x*(4/math.Pi)) + 1) / 2
	n := float64(nearest)
	r := x - float64(n*0x1.921fb4p0) - float64(n*0x1.4442dp-24) - float64(n*0x1.8469898cc517p-48)
	quadrant := uint(nearest+quarters) % 4
	square := float64(r * r)
	var y float64
	if quadrant%2 == 0 {
		y = MulAdd(r*square, horner(&sineTerms, square), r)
	} else {
		y = MulAdd(square*square, horner(&cosineTerms, square), MulAdd(-0.5, square, 1))
	}
	if quadrant >= 2 {
		return -y
	}
	return y
}

func horner(terms *[6]float64, x float64) float64 {
	sum := MulAdd(MulAdd(terms[0], x, terms[1]), x, terms[2])
	return MulAdd(MulAdd(MulAdd(sum, x, terms[3]), x, terms[4]), x, terms[5])
}
