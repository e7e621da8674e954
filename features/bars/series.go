package bars

import (
	"fmt"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
	"github.com/nopeek-go/nopeek/internal/cadence"
)

// Bar is one period of trading.
type Bar struct {
	// End is when the bar closed. A bar that has only a date ends at
	// 23:59:59 UTC on that date.
	End time.Time
	// In a close-only series, Open, High and Low equal Close.
	Open, High, Low, Close float64
	// Volume is 0 throughout a series that has none, and NaN where a series
	// that has volume lacks one bar's.
	Volume float64
}

// Series is one asset's bars, in strictly rising order of their ends. Every
// price is positive and finite. A Series is immutable and safe for concurrent
// use.
type Series ohlcv.Series

func (s *Series) data() *ohlcv.Data { return (*ohlcv.Series)(s).Data() }

func seal(d *ohlcv.Data) *Series { return (*Series)(d.Seal()) }

// Symbol returns the asset's name.
func (s *Series) Symbol() string { return s.data().Symbol }

// Len returns the number of bars.
func (s *Series) Len() int { return s.data().Len() }

// DateOnly reports whether the bars have dates but no known closing time. Such
// a bar may have closed before or after another market's bar of the same date.
func (s *Series) DateOnly() bool { return s.data().DateOnly() }

// Uncertainty says how far the bars' true ends may lie from those that they give.
func (s *Series) Uncertainty() Uncertainty { return Uncertainty(s.data().Uncertainty) }

// LevelsKnown reports whether prices and volumes are known to be as they were traded,
// and not adjusted for later splits or dividends. See [Series.AsTraded].
func (s *Series) LevelsKnown() bool { return s.data().AsTraded }

// CloseOnly reports whether the series has one price a bar, as a fund does.
func (s *Series) CloseOnly() bool { return s.data().CloseOnly }

// HasVolume reports whether any bar has a volume above zero.
func (s *Series) HasVolume() bool { return s.data().HasVolume }

// Delisted reports whether the last bar is the asset's last ever. See
// [Series.AsDelisted].
func (s *Series) Delisted() bool { return s.data().Delisted }

// End returns the time at which bar i closed.
func (s *Series) End(i int) time.Time { return s.data().End(i) }

// Bar returns bar i. Like an index into a slice, i must be below Len.
func (s *Series) Bar(i int) Bar {
	b := s.data().Bar(i)
	return Bar{End: s.End(i), Open: b.Open, High: b.High, Low: b.Low, Close: b.Close, Volume: b.Volume}
}

// Ends returns a copy of the bars' closing times.
func (s *Series) Ends() []time.Time {
	ends := make([]time.Time, s.Len())
	for i := range ends {
		ends[i] = s.End(i)
	}
	return ends
}

// Opens returns a copy of the opening prices.
func (s *Series) Opens() []float64 { return slices.Clone(s.data().Opens) }

// Highs returns a copy of the highest prices.
func (s *Series) Highs() []float64 { return slices.Clone(s.data().Highs) }

// Lows returns a copy of the lowest prices.
func (s *Series) Lows() []float64 { return slices.Clone(s.data().Lows) }

// Closes returns a copy of the closing prices.
func (s *Series) Closes() []float64 { return slices.Clone(s.data().Closes) }

// Volumes returns a copy of the volumes.
func (s *Series) Volumes() []float64 { return slices.Clone(s.data().Volumes) }

// Slice returns bars i to j-1, without copying them. It needs 0 <= i <= j <= Len.
func (s *Series) Slice(i, j int) *Series { return seal(s.data().Slice(i, j)) }

// Between returns the bars from the date of from to the date of to, both
// included. Times of day are ignored, and a zero time leaves that side open.
func (s *Series) Between(from, to time.Time) *Series { return seal(s.data().Between(from, to)) }

// PeriodsPerYear returns the number of bars in a year: near 252 for daily stock bars
// and 365 for daily crypto bars. It is Len-1 over the years from the first end to the
// last or, for under a quarter of a market that closes, the bars of a usual date times
// 252. It is NaN with fewer than two bars.
func (s *Series) PeriodsPerYear() float64 { return cadence.PerYear(s.Len(), s.End) }

// Named returns the same bars under another symbol.
func (s *Series) Named(symbol string) *Series {
	named := *s.data()
	named.Symbol = symbol
	return seal(&named)
}

// AsDelisted returns the same bars, marked as the asset's whole remaining life.
// Labels then end at the last price, so that a final fall is not dropped as
// unfinished.
func (s *Series) AsDelisted() *Series {
	marked := *s.data()
	marked.Delisted = true
	return seal(&marked)
}

// AsTraded returns the same bars, with your word that their prices and volumes are those
// of their day. A panel may then have features of their level, such as a rank by price.
// No file shows this: many vendors adjust even their plain close for splits.
func (s *Series) AsTraded() *Series {
	marked := *s.data()
	marked.AsTraded = true
	return seal(&marked)
}

// ClosingAt gives date-only bars their true ends: the given time on each date,
// in the exchange's zone.
func (s *Series) ClosingAt(hour, minute int, zone *time.Location) (*Series, error) {
	switch {
	case !s.DateOnly():
		return nil, fmt.Errorf("%w: the bars of %q already have times", ErrSetting, s.Symbol())
	case zone == nil || hour < 0 || hour > 23 || minute < 0 || minute > 59:
		return nil, fmt.Errorf("%w: a closing time needs a zone and a time from 00:00 to 23:59, not %02d:%02d", ErrSetting, hour, minute)
	}
	timed := *s.data()
	timed.Uncertainty.DateOnly = false
	timed.Zone = zone
	timed.Ends = make([]int64, s.Len())
	for i := range timed.Ends {
		year, month, day := s.End(i).Date()
		timed.Ends[i] = time.Date(year, month, day, hour, minute, 0, 0, zone).UnixNano()
	}
	return seal(&timed), timed.CheckOrder()
}

// Format prints t as a date if the series is date-only, and otherwise in the
// form of RFC 3339.
func (s *Series) Format(t time.Time) string { return s.data().Format(t) }
