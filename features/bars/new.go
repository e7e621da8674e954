package bars

import (
	"fmt"
	"math"
	"slices"
	"time"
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
	case allAt(0, time.Time.UTC), allAt(dateEnd, time.Time.UTC):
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
	s := &Series{symbol: symbol, columns: makeColumns(len(bars)), zone: time.UTC, uncertainty: Uncertainty{DateOnly: dateOnly}, period: period{length: day}}
	if len(bars) > 0 && !dateOnly {
		s.zone = bars[0].End.Location()
	}
	for i, b := range bars {
		if b.Open == 0 && b.High == 0 && b.Low == 0 {
			b.Open = b.Close
			b.High = b.Close
			b.Low = b.Close
		}
		year, month, day := b.End.Date()
		end := b.End.UnixNano()
		if dateOnly {
			end = time.Date(year, month, day, 0, 0, 0, 0, time.UTC).UnixNano() + dateEnd
		}
		switch {
		case year < minYear || year > maxYear:
			return nil, fmt.Errorf("%w: %q bar %d: year %d is outside %d to %d", ErrData, symbol, i, year, minYear, maxYear)
		case !hasPrices(b):
			return nil, fmt.Errorf("%w: %q bar %d: prices must be positive and finite, not open %v, high %v, low %v, close %v",
				ErrData, symbol, i, b.Open, b.High, b.Low, b.Close)
		case b.Volume < 0 || math.IsInf(b.Volume, 0):
			return nil, fmt.Errorf("%w: %q bar %d: volume is %v", ErrData, symbol, i, b.Volume)
		}
		s.set(i, end, b)
	}
	if err := s.checkOrder(); err != nil {
		return nil, err
	}
	s.dropLateRanges()
	s.noteContents()
	return s, nil
}

func hasPrices(b Bar) bool {
	return isPrice(b.Open) && isPrice(b.High) && isPrice(b.Low) && isPrice(b.Close)
}

func isPrice(v float64) bool { return v > 0 && v <= math.MaxFloat64 }

func (s *Series) checkOrder() error {
	for i := 1; i < s.Len(); i++ {
		if s.end[i] <= s.end[i-1] {
			return fmt.Errorf("%w: %q bar %d (%s) does not end after the bar before it", ErrData, s.symbol, i, s.Format(s.End(i)))
		}
	}
	return nil
}

// noteContents works out whether a new series has ranges and volume.
func (s *Series) noteContents() {
	s.closeOnly = slices.Equal(s.open, s.close) && slices.Equal(s.high, s.close) && slices.Equal(s.low, s.close)
	s.hasVolume = slices.ContainsFunc(s.volume, func(v float64) bool { return v > 0 })
	if !s.hasVolume {
		clear(s.volume)
	}
}

// Format prints t as a date if the series is date-only, and otherwise in the
// form of RFC 3339.
func (s *Series) Format(t time.Time) string {
	if s.DateOnly() {
		return t.Format(time.DateOnly)
	}
	return t.Format(time.RFC3339Nano)
}
