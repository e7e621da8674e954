// Package cadence finds the length of a series' bars from their times.
package cadence

import (
	"slices"
	"time"
)

// Of returns the usual gap between rows, from an even sample of n. A row with no gap,
// such as the first, gives 0. So does Of, if the gaps are few or have no usual length.
//
// Nights and weekends only lengthen gaps, so the usual one is at the lower quartile.
func Of(n int, gap func(row int) time.Duration) time.Duration {
	const least, most = 8, 101
	gaps := make([]time.Duration, 0, most)
	for k := range min(n, most) {
		// The wobble keeps the sample from falling on the same weekday or hour each time.
		stride := max(n/most, 1)
		if g := gap(k*stride + k*k%stride); g > 0 {
			gaps = append(gaps, g)
		}
	}
	if len(gaps) < least {
		return 0
	}
	slices.Sort(gaps)
	usual, all := gaps[len(gaps)/4], len(gaps)
	if near := slices.DeleteFunc(gaps, func(g time.Duration) bool { return (g - usual).Abs() > usual/8 }); 5*len(near) < 2*all {
		return 0
	}
	return usual
}

// Differ reports whether two results of [Of] are known, and of different lengths of bar.
func Differ(a, b time.Duration) bool { return min(a, b) > 0 && max(a, b)-min(a, b) > min(a, b)/3 }
