package cadence

import (
	"math"
	"slices"
	"time"
)

const (
	day          = 24 * time.Hour
	calendarDays = 365.25
	tradingDays  = 252
)

// PerYear returns the number of bars in a year, from the n rising times at which they
// end, or NaN if there are fewer than two. Over a quarter or more, that is n-1 over the
// years from the first to the last. A shorter sample lacks its share of nights and
// weekends, so there it is the bars of a usual date times the trading days of a year.
func PerYear(n int, end func(bar int) time.Time) float64 {
	if n < 2 {
		return math.NaN()
	}
	first, last := end(0), end(n-1)
	span := float64(last.UnixNano()) - float64(first.UnixNano())
	observed := float64(n-1) * calendarDays * float64(day) / span
	if span > float64(91*day) {
		return observed
	}
	var perDate []int
	var traded [7]bool
	shortest, longest := time.Duration(span), time.Duration(0)
	previous := first
	for i := range n {
		at := end(i)
		weekday := at.Add(-time.Nanosecond).Weekday() // a bar that ends at midnight is of the day before
		if gap := at.Sub(previous); i > 0 {
			shortest, longest = min(shortest, gap), max(longest, gap)
		}
		if i == 0 || weekday != previous.Add(-time.Nanosecond).Weekday() || at.Sub(previous) > day {
			perDate = append(perDate, 0)
		}
		perDate[len(perDate)-1]++
		traded[weekday] = true
		previous = at
	}
	neverStops := traded[time.Saturday] && traded[time.Sunday] || longest < 2*shortest && span < float64(4*day) && shortest < day
	if neverStops || shortest > day+day/2 {
		return observed
	}
	slices.Sort(perDate)
	return float64(perDate[len(perDate)/2] * tradingDays)
}
