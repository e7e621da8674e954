package bars

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

// New makes a series from bars in rising order of End. A bar may leave Open,
// High and Low all zero to give a close alone.
//
// Each End is taken as the instant at which the bar closed. For bars that have
// only a date, use [NewDaily]. Two or more bars that all end at midnight, or all
// at 23:59:59 UTC, are dates too, and give a date-only series.
func New(symbol string, bars []Bar) (*Series, error) {
	allAt := func(clock int64, zone func(time.Time) time.Time) bool {
		return len(bars) > 1 && bars[1].End.Sub(bars[0].End) > time.Second && !slices.ContainsFunc(bars, func(b Bar) bool {
			hours, minutes, seconds := zone(b.End).Clock()
			return int64((hours*60+minutes)*60+seconds)*int64(time.Second) != clock
		})
	}
	switch {
	case allAt(0, func(t time.Time) time.Time { return t }):
		return NewDaily(symbol, bars)
	case allAt(0, time.Time.UTC), allAt(ohlcv.DateEnd, time.Time.UTC):
		bars = slices.Clone(bars)
		for i := range bars {
			bars[i].End = bars[i].End.UTC()
		}
		return NewDaily(symbol, bars)
	}
	return newSeries(symbol, bars, false)
}

// NewDaily is like [New] for bars whose closing time is unknown. It uses only
// the date of each End.
func NewDaily(symbol string, bars []Bar) (*Series, error) { return newSeries(symbol, bars, true) }

func newSeries(symbol string, bars []Bar, dateOnly bool) (*Series, error) {
	s := &ohlcv.Data{Symbol: symbol, Columns: ohlcv.MakeColumns(len(bars)), Zone: time.UTC, Uncertainty: ohlcv.Uncertainty{DateOnly: dateOnly}, Period: ohlcv.Period{Length: ohlcv.Day}}
	if len(bars) > 0 && !dateOnly {
		s.Zone = bars[0].End.Location()
	}
	for i, given := range bars {
		b := ohlcv.Bar{Open: given.Open, High: given.High, Low: given.Low, Close: given.Close, Volume: given.Volume}
		if b.Open == 0 && b.High == 0 && b.Low == 0 {
			b.Open = b.Close
			b.High = b.Close
			b.Low = b.Close
		}
		end := given.End.UnixNano()
		if dateOnly {
			end = ohlcv.EndOfDate(given.End).UnixNano()
		}
		switch year := given.End.Year(); {
		case year < ohlcv.MinYear || year > ohlcv.MaxYear:
			return nil, fmt.Errorf("%w: %q bar %d: year %d is outside %d to %d", ErrData, symbol, i, year, ohlcv.MinYear, ohlcv.MaxYear)
		case !ohlcv.HasPrices(b):
			return nil, fmt.Errorf("%w: %q bar %d: prices must be positive and finite, not open %v, high %v, low %v, close %v",
				ErrData, symbol, i, b.Open, b.High, b.Low, b.Close)
		case b.Volume < 0 || math.IsInf(b.Volume, 0):
			return nil, fmt.Errorf("%w: %q bar %d: volume is %v", ErrData, symbol, i, b.Volume)
		}
		s.Set(i, end, b)
	}
	if err := s.CheckOrder(); err != nil {
		return nil, err
	}
	s.DropLateRanges(s.Note)
	s.NoteContents()
	return seal(s), nil
}

// Join merges parts of one asset's history, such as monthly files, given in any
// order. Parts may overlap where their bars are equal. The result has the first
// part's symbol.
func Join(parts ...*Series) (*Series, error) {
	if len(parts) == 0 || slices.Contains(parts, nil) {
		return nil, fmt.Errorf("%w: Join needs one or more series, none of them nil", ErrSetting)
	}
	contents := make([]*ohlcv.Data, len(parts))
	for i, part := range parts {
		contents[i] = part.data()
	}
	joined, err := ohlcv.Join(contents...)
	if err != nil {
		return nil, err
	}
	return seal(joined), nil
}
