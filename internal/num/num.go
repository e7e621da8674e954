// Package num holds the small numeric helpers that many packages share.
package num

import (
	"math"

	"golang.org/x/exp/constraints"
)

// A Number is an integer or a float.
type Number interface {
	constraints.Integer | constraints.Float
}

// Epsilon is the gap between 1 and the next float64.
const Epsilon = 0x1p-52

// Bit is 1 for true and 0 for false. It compiles without a branch.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Finite reports whether x is neither NaN nor infinite.
//
// It only compares. The shorter x-x == 0 is wrong where x is a product: the
// compiler may fuse it into the subtraction, which then gives its rounding error.
func Finite[F constraints.Float](x F) bool { return math.Abs(float64(x)) <= math.MaxFloat64 }

// AllFinite reports whether values has neither NaN nor an infinity.
func AllFinite[F constraints.Float](values []F) bool { return FirstNotFinite(values) < 0 }

// FirstNotFinite returns the index of the first NaN or infinity, or -1.
func FirstNotFinite[F constraints.Float](values []F) int {
	// A finite sum proves every term finite, and needs no branch for each.
	if Finite(SumInLanes(values)) {
		return -1
	}
	for i, x := range values {
		if !Finite(x) {
			return i
		}
	}
	return -1
}

// Tie is the relative gap up to which two prices count as equal. It is some hundreds
// of roundings, which sums and adjustments stay within, and far below any tick.
const Tie = 0x1p-44
