package ohlcv

import (
	"math"
	"slices"
	"time"
)

const (
	Day = int64(24 * time.Hour)
	// DateEnd is how long after midnight a date-only bar ends.
	DateEnd = Day - int64(time.Second)
	// Nanoseconds since 1970 reach a little beyond these years.
	MinYear, MaxYear = 1680, 2260
)

// Bar is a bar without its end.
type Bar struct{ Open, High, Low, Close, Volume float64 }

// ScaledTo returns a bar in proportion to b with the given close. A price that
// equalled the close still does, exactly.
func (b Bar) ScaledTo(closing float64) Bar {
	if closing == b.Close {
		return b
	}
	return Bar{b.Open / b.Close * closing, b.High / b.Close * closing, b.Low / b.Close * closing, closing, b.Volume}
}

// EndOfDate is the end of a date-only bar of t's own date.
func EndOfDate(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 23, 59, 59, 0, time.UTC)
}

// Columns stores bars field by field, with ends in nanoseconds since 1970.
type Columns struct {
	Ends                                []int64
	Opens, Highs, Lows, Closes, Volumes []float64
}

// MakeColumns returns room for n bars.
func MakeColumns(n int) Columns {
	column := func() []float64 { return make([]float64, n) }
	return Columns{make([]int64, n), column(), column(), column(), column(), column()}
}

func (c *Columns) slice(i, j int) Columns {
	return Columns{c.Ends[i:j:j], c.Opens[i:j:j], c.Highs[i:j:j], c.Lows[i:j:j], c.Closes[i:j:j], c.Volumes[i:j:j]}
}

// Set replaces bar i.
func (c *Columns) Set(i int, end int64, b Bar) {
	c.Ends[i] = end
	c.Opens[i] = b.Open
	c.Highs[i] = b.High
	c.Lows[i] = b.Low
	c.Closes[i] = b.Close
	c.Volumes[i] = b.Volume
}

// Bar returns bar i.
func (c *Columns) Bar(i int) Bar {
	return Bar{Open: c.Opens[i], High: c.Highs[i], Low: c.Lows[i], Close: c.Closes[i], Volume: c.Volumes[i]}
}

// Gather returns the rows in the given slots, sharing memory if they are a run.
func (c *Columns) Gather(slots []int32) Columns {
	first, n := int(slots[0]), len(slots)
	if int(slots[n-1]) == first+n-1 && slices.IsSorted(slots) {
		return c.slice(first, first+n)
	}
	picked := MakeColumns(n)
	for i, slot := range slots {
		picked.Set(i, c.Ends[slot], c.Bar(int(slot)))
	}
	return picked
}

// HasPrices reports whether all four prices are valid.
func HasPrices(b Bar) bool {
	return IsPrice(b.Open) && IsPrice(b.High) && IsPrice(b.Low) && IsPrice(b.Close)
}

// IsPrice reports whether v is positive and finite.
func IsPrice(v float64) bool { return v > 0 && v <= math.MaxFloat64 }

// Within reports whether neither of two positive numbers is factor times the other or more.
func Within(a, b, factor float64) bool { return a < b*factor && b < a*factor }
