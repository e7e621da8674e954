// Package ohlcv holds a series' columns, and what is done to them wherever they come from.
// Package bars builds series here, and package features reads them without copying.
package ohlcv

import (
	"fmt"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/internal/fault"
)

// Series is the underlying type of bars.Series. Its one field is unexported and its
// methods are not inherited, so users cannot reach the data.
type Series struct{ data Data }

// Data returns the series' contents, which must not be changed.
func (s *Series) Data() *Data { return &s.data }

// Seal returns d as a series. Nothing may change its columns afterwards.
func (d *Data) Seal() *Series { return &Series{*d} }

// Data is a series that may still be under construction. The methods of bars.Series document its fields.
type Data struct {
	Symbol string
	Columns
	Zone                                     *time.Location
	Uncertainty                              Uncertainty
	Period                                   Period // of date-only bars
	CloseOnly, HasVolume, Delisted, AsTraded bool
	Raw                                      bool // nothing in it is to be mended
	Findings                                 Findings
	Sources                                  []Source
}

// Len returns the number of bars.
func (d *Data) Len() int { return len(d.Ends) }

// DateOnly reports whether the bars have no known closing time.
func (d *Data) DateOnly() bool { return d.Uncertainty.DateOnly }

// End returns the time at which bar i closed.
func (d *Data) End(i int) time.Time { return time.Unix(0, d.Ends[i]).In(d.Zone) }

// Slice returns bars i to j-1, without copying them. It needs 0 <= i <= j <= Len.
func (d *Data) Slice(i, j int) *Data {
	part := *d
	part.Columns = d.slice(i, j)
	part.Delisted = d.Delisted && j == d.Len()
	return &part
}

// Between returns the bars from the date of from to the date of to, both
// included. Times of day are ignored, and a zero time leaves that side open.
func (d *Data) Between(from, to time.Time) *Data {
	firstOn := func(date time.Time, daysLater int) int {
		year, month, day := date.Date()
		midnight := time.Date(year, month, day+daysLater, 0, 0, 0, 0, d.Zone)
		i, _ := slices.BinarySearchFunc(d.Ends, midnight, func(end int64, t time.Time) int {
			return time.Unix(0, end).Compare(t)
		})
		return i
	}
	i, j := 0, d.Len()
	if !from.IsZero() {
		i = firstOn(from, 0)
	}
	if !to.IsZero() {
		j = firstOn(to, 1)
	}
	return d.Slice(i, max(i, j))
}

// CheckOrder refuses ends that do not rise.
func (d *Data) CheckOrder() error {
	for i := 1; i < d.Len(); i++ {
		if d.Ends[i] <= d.Ends[i-1] {
			return fmt.Errorf("%w: %q bar %d (%s) does not end after the bar before it", fault.ErrData, d.Symbol, i, d.Format(d.End(i)))
		}
	}
	return nil
}

// NoteContents works out whether a new series has ranges and volume.
func (d *Data) NoteContents() {
	d.CloseOnly = slices.Equal(d.Opens, d.Closes) && slices.Equal(d.Highs, d.Closes) && slices.Equal(d.Lows, d.Closes)
	d.HasVolume = slices.ContainsFunc(d.Volumes, func(v float64) bool { return v > 0 })
	if !d.HasVolume {
		clear(d.Volumes)
	}
}

// Format prints t as a date if the series is date-only, and otherwise in the
// form of RFC 3339.
func (d *Data) Format(t time.Time) string {
	if d.DateOnly() {
		return t.Format(time.DateOnly)
	}
	return t.Format(time.RFC3339Nano)
}

// Origin names the series' file, or else the series.
func (d *Data) Origin() string {
	if len(d.Sources) > 0 {
		return d.Sources[0].File
	}
	return d.Symbol
}
