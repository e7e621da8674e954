package num

import (
	"slices"

	"golang.org/x/exp/constraints"
)

// Resize returns n items of any content, in the memory of s if that has room.
func Resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Sum adds values in order. The last bit of gonum's sum depends on their alignment.
func Sum[F constraints.Float](values []F) (sum F) {
	for _, x := range values {
		sum += x
	}
	return sum
}

// SumInLanes is quicker than [Sum], as it keeps four running sums. Its order is fixed too.
func SumInLanes[F constraints.Float](values []F) F {
	var a, b, c, d F
	for ; len(values) >= 8; values = values[8:] {
		a += values[0] + values[4]
		b += values[1] + values[5]
		c += values[2] + values[6]
		d += values[3] + values[7]
	}
	for _, x := range values {
		a += x
	}
	return a + b + c + d
}
