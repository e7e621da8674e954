// Package cadence finds the length of a series' bars from their times.
package cadence

import (
	"slices"
	"time"
)

const (
	least, most = 8, 101 // gaps in a sample
	// A gap is usual if it is within an eighth of the quartile, and two in five must be.
	nearParts, usualShare = 8, 0.4
	// Lengths differ if they are more than a third apart, which months are not.
	differParts = 3
)

// Of returns the usual gap between rows, from an even sample of n. A row with no gap,
// such as the first, gives 0. So does Of, if the gaps are few or have no usual length.
//
// Nights and weekends only lengthen gaps, so the usual one is at the lower quartile.
func Of(n int, gap func(row int) time.Duration) time.Duration {
	gaps := make([]time.Duration, 0, most)
	for k := range min(n, most) {
		stride := max(n/most, 1)
		jitter := k * k % stride // keeps the sample off the same weekday or hour
		if g := gap(k*stride + jitter); g > 0 {
			gaps = append(gaps, g)
		}
	}
	if len(gaps) < least {
		return 0
	}
	slices.Sort(gaps)
	usual, all := gaps[len(gaps)/4], len(gaps)
	near := slices.DeleteFunc(gaps, func(g time.Duration) bool { return (g - usual).Abs() > usual/nearParts })
	if float64(len(near))/float64(all) < usualShare {
		return 0
	}
	return usual
}

// Differ reports whether two results of [Of] are known, and of different lengths of bar.
func Differ(a, b time.Duration) bool {
	return min(a, b) > 0 && max(a, b)-min(a, b) > min(a, b)/differParts
}
