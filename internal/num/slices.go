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
