package paths

import (
	"math"
	"math/bits"
	"runtime"
)

const (
	oneBits      = 0x3ff0000000000000
	rootHalfBits = 0x3fe6a09e667f3bcd
	mantissaMask = 1<<52 - 1
	// Adding rounder rounds to an integer and leaves it, biased as an exponent, in the low bits.
	rounder = 3<<51 + 1023
)

// fma is x*y + z, rounded once except where that would be emulated in software.
func fma(x, y, z float64) float64 {
	if runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" {
		return math.FMA(x, y, z)
	}
	return x*y + z
}

func (s *Streams) next(lane int) uint64 {
	s0, s1 := s[0][lane], s[1][lane]
	s2, s3 := s[2][lane], s[3][lane]
	s[0][lane], s[1][lane] = s0^s3^s1, s1^s2^s0
	s[2][lane], s[3][lane] = s2^s0^s1<<17, bits.RotateLeft64(s3^s1, 45)
	return bits.RotateLeft64(s0+s3, 23) + s0
}

// oneToTwo is uniform on [1, 2).
func oneToTwo(random uint64) float64 { return math.Float64frombits(random>>12 | oneBits) }

// squaredRadius is -2 ln U for U uniform on (0, 1], to twelve digits. With
// U = m 2^k and m within a factor sqrt 2 of one, ln m = 2 atanh((m-1)/(m+1)).
func squaredRadius(random uint64) float64 {
	shifted := math.Float64bits(2-oneToTwo(random)) + (oneBits - rootHalfBits)
	mantissa := math.Float64frombits(shifted&mantissaMask + rootHalfBits)
	s := (mantissa - 1) / (mantissa + 1)
	z := s * s
	p := fma(fma(fma(-4./13, z, -4./11), z, -4./9), z, -4./7)
	p = fma(fma(fma(p, z, -4./5), z, -4./3), z, -4)
	return fma(float64(int(shifted>>52)-1023), -2*math.Ln2, s*p)
}

// angle is uniform on [-pi/2, pi/2), where sine and cosine are good to twelve places.
func angle(random uint64) float64 { return (oneToTwo(random) - 1.5) * math.Pi }

func sine(x float64) float64 {
	z := x * x
	p := fma(fma(fma(1./355687428096000, z, -1./1307674368000), z, 1./6227020800), z, -1./39916800)
	return x * fma(fma(fma(fma(fma(p, z, 1./362880), z, -1./5040), z, 1./120), z, -1./6), z, 1)
}

func cosine(x float64) float64 {
	z := x * x
	p := fma(fma(fma(1./20922789888000, z, -1./87178291200), z, 1./479001600), z, -1./3628800)
	return fma(fma(fma(fma(fma(p, z, 1./40320), z, -1./720), z, 1./24), z, -1./2), z, 1)
}

// expm1 uses e^x - 1 = 2^k (e^r - 1) + 2^k - 1, where x = k ln 2 + r.
func expm1(x float64) float64 {
	x = min(max(x, -36), 700)
	rounded := fma(x, math.Log2E, rounder)
	r := fma(rounded-rounder, -math.Ln2, x)
	power := math.Float64frombits(math.Float64bits(rounded) << 52)
	p := fma(fma(fma(1./479001600, r, 1./39916800), r, 1./3628800), r, 1./362880)
	p = fma(fma(fma(fma(p, r, 1./40320), r, 1./5040), r, 1./720), r, 1./120)
	p = fma(fma(fma(fma(p, r, 1./24), r, 1./6), r, 1./2), r, 1)
	return fma(r*p, power, power-1)
}
