package pricefile

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

// timestamp is a time as a file gives it.
type timestamp struct {
	// wall is the clock's reading, in nanoseconds since its own 1970.
	wall int64
	// offset is the clock's lead on UTC in seconds, or noZone.
	offset int32
}

const noZone = math.MinInt32

// dateFormat is how a whole column writes its dates: as text in some order, or
// as a count of units since an origin.
type dateFormat struct {
	order DateOrder
	unit  int64 // in nanoseconds; 0 for text
}

func (f dateFormat) parse(cell string) (timestamp, bool) {
	if f.unit != 0 {
		at, ok := parseCount(cell, f.unit)
		if ok || f.unit == ohlcv.Day {
			return at, ok
		}
		// Binance went from milliseconds to microseconds in 2025.
		finer := countUnit(countSize(cell))
		if finer == 0 || finer >= f.unit {
			return at, false
		}
		return parseCount(cell, finer)
	}
	date, rest, ok := parseDate(cell, f.order)
	if !ok || rest == "" {
		return timestamp{date, noZone}, ok
	}
	for rest != "" && (rest[0] == ' ' || rest[0] == 'T' || rest[0] == ',' || rest[0] == '_') {
		rest = rest[1:]
	}
	clock, ok := parseClock(rest)
	if !ok {
		return parseInZone(date, rest)
	}
	return timestamp{date + clock.wall, clock.offset}, ok
}

// countUnit returns the unit of a count of the given size, or 0 if no date is
// written so. Spreadsheets count days, and everything else parts of seconds.
func countUnit(size float64) int64 {
	switch {
	case size >= 1e4 && size < 8e4:
		return ohlcv.Day
	case !(size >= 1e8):
		return 0
	case size < 1e10:
		return 1e9
	case size < 1e13:
		return 1e6
	case size < 1e16:
		return 1e3
	}
	return 1
}

func parseCount(cell string, unit int64) (timestamp, bool) {
	const limit = 9.1e18 // nanoseconds on either side of 1970
	whole, err := strconv.ParseInt(cell[:indexOrEnd(cell, '.')], 10, 64)
	if rest := cell[indexOrEnd(cell, '.'):]; err == nil && unit != ohlcv.Day && strings.Trim(rest, ".0") == "" {
		return timestamp{whole * unit, 0}, math.Abs(float64(whole)*float64(unit)) < limit
	}
	count, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	at, step := timestamp{}, 1e3
	if unit == ohlcv.Day {
		const spreadsheet1970 = 25569
		count -= spreadsheet1970
		at.offset = noZone
		step = 1e9
	}
	at.wall = int64(math.Round(count*(float64(unit)/step))) * int64(step)
	return at, err == nil && math.Abs(count*float64(unit)) < limit
}

func looksLikeDate(cell string) bool { return isWrittenDate(cell) || countUnit(countSize(cell)) != 0 }

// isWrittenDate leaves out counts, which a code or a row number can pass for.
func isWrittenDate(cell string) bool {
	for _, order := range []DateOrder{YearFirst, DayFirst, MonthFirst} {
		if _, ok := (dateFormat{order: order}).parse(cell); ok {
			return true
		}
	}
	return false
}

// isTextDate also leaves out dates such as 20240313.
func isTextDate(cell string) bool { return isWrittenDate(cell) && !isNumber(cell) }

// countSize returns the size of a date written as one number, or 0.
func countSize(cell string) float64 {
	count, err := strconv.ParseFloat(cell, 64)
	if err != nil || !hasDigit(cell) || cell[0] == '0' { // 050103 is no count of days
		return 0
	}
	return math.Abs(count)
}

// cutDigits returns the value and number of up to limit leading digits.
func cutDigits(text string, limit int) (value, n int, rest string) {
	for n < min(len(text), limit) && isDigit(text[n]) {
		value = value*10 + int(text[n]-'0')
		n++
	}
	return value, n, text[n:]
}

// parseDate reads the date at the start of a cell. The order applies only where
// no month name or leading four-digit year settles it, and is then needed.
// A year and month alone give the month's first day.
func parseDate(cell string, order DateOrder) (wall int64, rest string, ok bool) {
	switch v, n, rest := cutDigits(cell, 8); {
	case n == 4 && isISOMonthAndDay(rest): // most large files
		twoDigits := func(i int) int { return int(rest[i]-'0')*10 + int(rest[i+1]-'0') }
		wall, ok = midnight(v, twoDigits(1), twoDigits(4))
		return wall, rest[6:], ok
	case n == 8:
		wall, ok = midnight(v/10000, v/100%100, v%100)
		if rest == ".0" { // pandas writes a column with gaps as floats
			rest = ""
		}
		return wall, rest, ok && v >= 1800_00_00 && v < 2100_00_00
	case n == 6 && rest == "":
		wall, ok = midnight(v/100, v%100, 1)
		return wall, rest, ok && v >= 1800_00 && v < 2100_00
	}
	var parts dateParts
	rest, ok = parts.scan(cell)
	if !ok {
		return 0, "", false
	}
	wall, ok = parts.date(cell, order)
	if rest != "" && !isDigit(rest[len(rest)-1]) {
		rest = strings.TrimLeft(rest, ".日일")
	}
	return wall, rest, ok
}

// isISOMonthAndDay reports whether text is like "-03-13", alone or before a time.
func isISOMonthAndDay(text string) bool {
	return (len(text) == 6 || len(text) > 6 && (text[6] == ' ' || text[6] == 'T')) &&
		text[0] == '-' && isDigit(text[1]) && isDigit(text[2]) && text[3] == '-' && isDigit(text[4]) && isDigit(text[5])
}

// dateParts holds the numbers of a date as they were written, and the month if it was named.
type dateParts struct {
	values, widths    [3]int
	count, namedMonth int
}

func (p *dateParts) scan(cell string) (rest string, ok bool) {
	rest = cell
	for rest != "" && p.count+min(p.namedMonth, 1) < 3 {
		switch b := rest[0]; {
		case isDigit(b):
			p.values[p.count], p.widths[p.count], rest = cutDigits(rest, 5)
			p.count++
		case isLetter(b):
			n := 1
			for n < len(rest) && (isLetter(rest[n]) || rest[n] >= 0x80) {
				n++
			}
			month, known := dateWord(rest[:n])
			if !known {
				return "", false
			}
			p.namedMonth = max(p.namedMonth, month)
			rest = rest[n:]
		case b == '-', b == '/', b == '.', b == ',', b == ' ', b >= 0x80: // 年 and 月 separate too
			rest = rest[1:]
		default:
			return "", false
		}
	}
	return rest, true
}

func (p *dateParts) date(cell string, order DateOrder) (wall int64, ok bool) {
	isNamed, startsWithYear := p.namedMonth > 0, p.widths[0] == 4
	switch v := &p.values; {
	case isNamed && p.count == 1 && startsWithYear: // Mar 2024
		return midnight(v[0], p.namedMonth, 1)
	case isNamed && p.count == 2 && (startsWithYear || order == YearFirst && p.widths[1] == 2 && isDigit(cell[0])): // 2024-Mar-13
		return midnight(p.year(0), p.namedMonth, v[1])
	case isNamed && p.count == 2: // 13-Mar-2024
		return midnight(p.year(1), p.namedMonth, v[0])
	case p.count == 2 && startsWithYear && p.widths[1] == 2 && strings.IndexByte("-/M", cell[4]) >= 0: // 2024-03
		return midnight(v[0], v[1], 1)
	case p.count == 2 && p.widths[1] == 4 && cell[p.widths[0]] == '/': // 3/2024
		return midnight(v[1], v[0], 1)
	case p.count < 3:
	case startsWithYear, order == YearFirst:
		return midnight(p.year(0), v[1], v[2])
	case order == MonthFirst:
		return midnight(p.year(2), v[0], v[1])
	case order == DayFirst:
		return midnight(p.year(2), v[1], v[0])
	}
	return 0, false
}

// year reads a part as a year. Two digits stand for 1950 to 2049.
func (p *dateParts) year(part int) int {
	if p.widths[part] == 2 {
		return 1950 + (p.values[part]+50)%100
	}
	return p.values[part]
}

// monthStarts holds the start of every month from MinYear on, and of the one after the last.
var monthStarts = sync.OnceValue(func() []int64 {
	starts := make([]int64, 12*(ohlcv.MaxYear-ohlcv.MinYear+1)+1)
	for i := range starts {
		starts[i] = time.Date(ohlcv.MinYear, time.Month(1+i), 1, 0, 0, 0, 0, time.UTC).UnixNano()
	}
	return starts
})

// midnight returns the start of a date, and whether that date exists.
func midnight(year, month, day int) (int64, bool) {
	if year < ohlcv.MinYear || year > ohlcv.MaxYear || month < 1 || month > 12 || day < 1 || day > 31 {
		return 0, false
	}
	starts := monthStarts()[12*(year-ohlcv.MinYear)+month-1:]
	wall := starts[0] + int64(day-1)*ohlcv.Day
	return wall, wall < starts[1]
}

func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }

// dateWords maps how words in dates begin to their month, or to 0 for weekdays
// and ordinal endings. It has English and the commoner other spellings.
var dateWords = map[string]int{
	"jan": 1, "feb": 2, "mar": 3, "apr": 4, "may": 5, "jun": 6, "jul": 7, "aug": 8, "sep": 9, "oct": 10, "nov": 11, "dec": 12,
	"ene": 1, "fev": 2, "mä": 3, "mrz": 3, "abr": 4, "mai": 5, "mei": 5, "ago": 8, "agu": 8, "okt": 10, "des": 12, "dez": 12, "dic": 12,
	"mon": 0, "tue": 0, "wed": 0, "thu": 0, "fri": 0, "sat": 0, "sun": 0, "st": 0, "nd": 0, "rd": 0, "th": 0,
	"m": 0, // 2024M03
}

func dateWord(word string) (month int, known bool) {
	var start [3]byte
	n := copy(start[:], word)
	for i := range n {
		if isLetter(start[i]) {
			start[i] |= 0x20
		}
	}
	month, known = dateWords[string(start[:n])]
	return month, known
}
