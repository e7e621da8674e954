package pricefile

import (
	"fmt"
	"math"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

// readRecord puts a record's bars into the table.
func (b *block) readRecord(s *scanner) error {
	var at timestamp
	var isDated bool
	var timeErr error
	for k := range b.groups {
		g := &b.groups[k]
		if k == 0 || g.date != b.groups[k-1].date {
			at, isDated, timeErr = b.readTime(s, g)
		}
		err := timeErr
		if !isDated {
			err = b.skipUndated(s, g)
		} else if err == nil {
			err = b.readBar(s, g, (s.line-b.body.lastLine-1)*len(b.groups)+k, at)
		}
		switch {
		case err == nil:
		case b.SkipBadRows, isDated && b.isOutside(at.wall):
			b.notes.Add(ohlcv.BadRow, s.line, "a row that could not be read was skipped")
		default:
			return fmt.Errorf("%w; Reader.SkipBadRows leaves such rows out", err)
		}
	}
	return nil
}

func (b *block) readTime(s *scanner, g *group) (at timestamp, isDated bool, err error) {
	at, isDated = b.dates.parse(s.cell(g.date))
	if !isDated || g.clock < 0 {
		return at, isDated, nil
	}
	clock, ok := parseClockOf(s.cell(g.clock), b.clockDigits)
	if !ok {
		clock, ok = parseInZone(floorDay(at.wall), s.cell(g.clock))
		clock.wall -= floorDay(at.wall)
	}
	if !ok {
		return at, true, lineError(ErrData, s.line, "%.40q is not a time of day", s.cell(g.clock))
	}
	at.wall = floorDay(at.wall) + clock.wall
	if clock.offset != noZone {
		at.offset = clock.offset
	}
	return at, true, nil
}

// skipUndated lets a record without a date go if it is blank or text, such as a
// footer, a total or a repeated header.
func (b *block) skipUndated(s *scanner, g *group) error {
	date, closing := s.cell(g.date), s.cell(g.column[roleClose])
	hasOwnDates := b.groups[0].date != b.groups[len(b.groups)-1].date
	if s.width() == 0 || hasOwnDates && date == "" && closing == "" {
		return nil
	}
	isSummary := isNamed(date, summaryNames) || isNamed(s.cell(0), summaryNames) && !hasDigit(date)
	if !isSummary && isNumber(closing) {
		return lineError(ErrData, s.line, "%.40q is not a date like the others in its column", date)
	}
	b.notes.Add(ohlcv.TextLine, s.line, "a line with no date was skipped")
	return nil
}

// numbers holds a row's prices and volumes by role. A missing one is NaN.
type numbers [numberRoles]float64

func (b *block) readBar(s *scanner, g *group, slot int, at timestamp) error {
	if len(s.cells) > len(b.headers) && s.width() > len(b.headers) {
		return lineError(ErrData, s.line, "it has %d cells for %d columns; a number that holds the delimiter needs quotes", s.width(), len(b.headers))
	}
	var v numbers
	hasMarkers := false
	for r, c := range g.column[:numberRoles] {
		if uint(c) >= uint(len(s.cells)) {
			v[r] = math.NaN()
			continue
		}
		var ok bool
		v[r], ok = parseNumber(s.cells[c], b.decimal[r])
		if !ok {
			return b.notNumber(s, g, role(r))
		}
		if v[r] <= 0 && (v[r] < 0 || !role(r).isVolume()) {
			hasMarkers = true
		}
	}
	symbol := g.symbol
	if b.symbol >= 0 {
		symbol = s.cell(b.symbol)
		if symbol != "" && len(b.groups) > 1 {
			symbol += "." + g.symbol
		}
	}
	a := b.asset(symbol, g)
	b.rows.Ends[slot] = at.wall
	b.rows.offset[slot] = at.offset
	if hasMarkers {
		if err := b.readMarkers(s, a, slot, &v); err != nil {
			return err
		}
	}
	adjusted := g.column[roleAdjClose] >= 0
	if math.IsNaN(v[roleClose]) || adjusted && math.IsNaN(v[roleAdjClose]) {
		a.notes.Add(ohlcv.NoPrice, s.line, "a row with no close was skipped")
		return nil
	}
	if len(s.cells) < len(b.headers) && b.headers[len(s.cells)] != "" {
		a.notes.Add(ohlcv.Incomplete, s.line, "a row has fewer cells than the header, and may have been cut short")
	}
	bar := ohlcv.Bar{Open: v[roleOpen], High: v[roleHigh], Low: v[roleLow], Close: v[roleClose], Volume: v[roleVolume]}
	if math.IsNaN(bar.Open + bar.High + bar.Low) {
		for r := range roleClose {
			if math.IsNaN(v[r]) && g.column[r] >= 0 {
				a.notes.Add(ohlcv.Incomplete, s.line, "a missing open, high or low was taken from the bar's other prices")
			}
		}
		bar = completed(bar)
	}
	if c := g.column[roleSplit]; c >= 0 {
		b.rows.splits[slot] = parseRatio(s.cell(c), b.decimal[roleClose])
	}
	if c := g.column[roleDividends]; c >= 0 {
		b.rows.dividends[slot] = parseRatio(s.cell(c), b.decimal[roleClose])
	}
	if adjusted {
		b.rows.unadjusted[slot] = bar.Close
		bar = bar.ScaledTo(v[roleAdjClose])
		bar.Volume = orElse(v[roleAdjVolume], bar.Volume)
		if !ohlcv.HasPrices(bar) || math.IsInf(bar.Volume, 0) {
			return lineError(ErrData, s.line, "adjusting by %v/%v overflows", v[roleAdjClose], v[roleClose])
		}
	}
	if b.series >= 0 {
		b.rows.series[slot] = s.cell(b.series)
	}
	b.rows.Set(slot, at.wall, bar)
	a.slots = append(a.slots, int32(slot))
	return nil
}

// notNumber returns the error for a cell that is no number, unless its line is only a note.
func (b *block) notNumber(s *scanner, g *group, r role) error {
	switch cell := s.cell(g.column[r]); {
	case s.width() <= 2 && len(b.headers) > 3 && r != roleClose:
		b.notes.Add(ohlcv.TextLine, s.line, "a line with no prices was skipped") // such as "0.24 Dividend"
		return nil
	case isNumber(cell):
		return lineError(ErrData, s.line, "%s %.40q does not have the file's decimal mark, %q", roleNames[r], cell, b.decimal[r])
	default:
		return lineError(ErrData, s.line, "%s %.40q is not a number", roleNames[r], cell)
	}
}

// readMarkers gives their meaning to the zeros and negative numbers that vendors write.
func (b *block) readMarkers(s *scanner, a *asset, slot int, v *numbers) error {
	const missingInBrokers, missingInCRSP = -1, -99
	for r := range numberRoles {
		switch {
		case !(v[r] <= 0), r.isVolume() && v[r] == 0:
		case r.isVolume() && (v[r] == missingInBrokers || v[r] == missingInCRSP):
			v[r] = math.NaN()
		case v[r] == 0:
			v[r] = math.NaN()
			if (r == roleClose || r == roleAdjClose) && !b.isCRSP {
				a.zeros = append(a.zeros, int32(slot))
			}
		case b.isCRSP && !r.isVolume():
			v[r] = -v[r]
			a.notes.Add(ohlcv.Assumed, s.line, "a minus was taken to mark a bid, an ask or their midpoint, on a day without trades")
		default:
			return lineError(ErrData, s.line, "%s %.40q is negative, so it is no price or volume", roleNames[r], s.cell(a.group.column[r]))
		}
	}
	return nil
}

// completed fills a bar's missing open, high and low from its other prices.
func completed(b ohlcv.Bar) ohlcv.Bar {
	b.Open = orElse(b.Open, b.Close)
	b.High = orElse(b.High, max(b.Open, b.Close))
	b.Low = orElse(b.Low, min(b.Open, b.Close))
	return b
}

func orElse(v, fallback float64) float64 {
	if math.IsNaN(v) {
		return fallback
	}
	return v
}

func floorDay(wall int64) int64 { return wall - (wall%ohlcv.Day+ohlcv.Day)%ohlcv.Day }
