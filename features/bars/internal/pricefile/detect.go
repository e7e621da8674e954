package pricefile

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

// detectFormat makes the decisions that hold for the whole file. Each reads only as
// far as its first proof; a later row that disagrees is then an error.
func (f *file) detectFormat(ctx context.Context) error {
	f.chooseAdjustment(ctx)
	f.detectClockDigits(ctx)
	f.detectZone(ctx)
	err := cmp.Or(f.noteUnusedPrices(ctx), f.refuseThirtySeconds(ctx), f.detectDecimalMarks(ctx), f.detectDateFormat(ctx))
	return cmp.Or(ctx.Err(), err)
}

// records runs over the rows of data until the context ends.
func (f *file) records(ctx context.Context) iter.Seq[*scanner] {
	return func(yield func(*scanner) bool) {
		for s := f.body.fork(); s.next() && ctx.Err() == nil; {
			if hasDigit(s.cell(f.date)) && !yield(s) {
				return
			}
		}
	}
}

// detectClockDigits finds the width of times written as numbers, where 100 is 01:00
// beside 1600 but 00:01:00 beside 160000.
func (f *file) detectClockDigits(ctx context.Context) {
	for s := range f.records(ctx) {
		cell := s.cell(f.clock)
		_, width, rest := cutDigits(cell, 6)
		if width == 0 || rest != "" {
			return
		}
		f.clockDigits = max(f.clockDigits, width+width%2)
		if f.clockDigits == 6 || width > 1 && cell[0] == '0' {
			return
		}
	}
}

// detectZone makes a zone that the first time names the series' own.
func (f *file) detectZone(ctx context.Context) {
	for s := range f.records(ctx) {
		_, f.namedZone = cutZoneName(s.cell(f.date))
		f.Zone = cmp.Or(f.Zone, f.namedZone)
		break
	}
}

// noteUnusedPrices points out columns that were not read though they stay near the close.
// It refuses one whose name may have been garbled, if the bars lack a price.
func (f *file) noteUnusedPrices(ctx context.Context) error {
	if f.Columns != nil || len(f.groups) > 1 {
		return nil
	}
	const sample, near = 20, 1.1
	g := f.groups[0]
	counts := make([]int, len(f.headers))
	rows := 0
	for s := range f.records(ctx) {
		closing := anyNumber(s.cell(g.column[roleClose]))
		if !(closing > 0) {
			continue
		}
		for c := range counts {
			if ohlcv.Within(anyNumber(s.cell(c)), closing, near) {
				counts[c]++
			}
		}
		rows++
		if rows == sample {
			break
		}
	}
	var unused []string
	for c, header := range f.headers {
		if 5*counts[c] <= 4*rows || c == f.date || c == f.symbol || slices.Contains(g.column[:], c) || mentionsAdjustment(header) {
			continue
		}
		if f.guessedEncoding != "" && utf8.RuneCountInString(header) < len(header) && slices.Contains(g.column[:roleClose], -1) {
			return lineError(ErrAmbiguous, f.body.lastLine, "the column %.40q holds prices under an unknown name", header)
		}
		unused = append(unused, fmt.Sprintf("%.40q", header))
	}
	if unused != nil {
		const listed = 8
		f.notes.Add(ohlcv.UnusedColumn, f.body.lastLine, fmt.Sprintf("columns that look like prices were not used: %s; Reader.Columns can choose them",
			strings.Join(unused[:min(len(unused), listed)], ", ")))
	}
	return nil
}

// thirtySeconds is how bond prices are quoted: 112'165 is 112 and 16.5/32.
var thirtySeconds = regexp.MustCompile(`^\d{1,3}['’]([0-2]\d|3[01])\d?$`)

// refuseThirtySeconds refuses closes that could all be in 32nds as well as grouped digits.
func (f *file) refuseThirtySeconds(ctx context.Context) (doubt error) {
	for s := range f.records(ctx) {
		switch cell := s.cell(f.groups[0].column[roleClose]); {
		case isMissing(cell):
		case f.Decimal != "" || !thirtySeconds.MatchString(cell):
			return nil
		case doubt == nil:
			doubt = lineError(ErrAmbiguous, s.line, "%.40q may be a bond price in 32nds, which must be converted first; if it is a whole number, set Reader.Decimal to %q", cell, DecimalPoint)
		}
	}
	return doubt
}

// detectDecimalMarks finds the decimal mark of the prices and of the volumes. Either
// follows the other unless it shows a mark of its own.
func (f *file) detectDecimalMarks(ctx context.Context) error {
	var prices byte
	var priceDoubt error
	switch {
	case f.Decimal == DecimalComma:
		prices = ','
	case f.Decimal == DecimalPoint, f.body.delimiter == ',' && !strings.Contains(f.body.text, `"`):
		prices = '.' // a comma file that quotes nothing can hold no decimal commas
	default:
		prices, priceDoubt = f.findMark(ctx, maxRows, roleOpen, roleHigh, roleLow, roleClose, roleAdjClose)
	}
	volumeRows := headLines
	if prices == 0 {
		volumeRows = maxRows
	}
	volumes, volumeDoubt := f.findMark(ctx, volumeRows, roleVolume, roleAdjVolume)
	if doubt := cmp.Or(priceDoubt, volumeDoubt); prices == 0 && volumes == 0 && doubt != nil {
		return doubt
	}
	for r := range numberRoles {
		if r.isVolume() {
			f.decimal[r] = cmp.Or(volumes, prices, '.')
		} else {
			f.decimal[r] = cmp.Or(prices, volumes, '.')
		}
	}
	return nil
}

// findMark returns the decimal mark that some cell of the given roles proves. If
// none does it returns 0, with an error if the choice would matter.
func (f *file) findMark(ctx context.Context, rows int, roles ...role) (mark byte, doubt error) {
	isMetaTrader := strings.HasPrefix(f.headers[0], "<") // which never groups digits
	for s := range f.records(ctx) {
		for _, g := range f.groups {
			for _, r := range roles {
				cell := s.cell(g.column[r])
				if !strings.ContainsAny(cell, ".,") {
					continue
				}
				point, isPoint := parseNumber(cell, '.')
				comma, isComma := parseNumber(cell, ',')
				switch {
				case isPoint && (!isComma || point > 0 && (isMetaTrader || s.delimiter == ',' && !s.quoted)):
					return '.', nil
				case isComma && !isPoint:
					return ',', nil
				case doubt == nil && point > 0:
					doubt = lineError(ErrAmbiguous, s.line, "%.40q may be %v or %v; set Reader.Decimal to %q or %q", cell, point, comma, DecimalPoint, DecimalComma)
				}
			}
		}
		rows--
		if rows == 0 {
			break
		}
	}
	return 0, doubt
}

var fourDigits = regexp.MustCompile(`\d{4}`)

func (f *file) detectDateFormat(ctx context.Context) error {
	// Counts are told from compact dates like 20240102, and their unit is found,
	// on many rows: a count near 1970 is small in any unit.
	size := 0.0
	counts := 0
	texts := 0
	for s := range f.records(ctx) {
		cell := s.cell(f.date)
		if _, isText := (dateFormat{}).parse(cell); isText || countSize(cell) == 0 {
			texts++
		} else {
			size = max(size, countSize(cell))
			counts++
		}
		if counts+texts == 1 && texts == 1 && !fourDigits.MatchString(cell) {
			f.notes.Add(ohlcv.Assumed, s.line, "years of two digits were read as 1950 to 2049")
		}
		if counts+texts == headLines {
			break
		}
	}
	f.dates.order = f.Dates
	if counts > texts {
		f.dates.unit = countUnit(size)
	}
	if f.dates != (dateFormat{}) {
		return nil
	}
	return f.detectDateOrder(ctx)
}

// orderCandidate follows a column's dates under one order.
type orderCandidate struct {
	order DateOrder
	valid bool
	last  int64
	// turns counts changes between rising and falling dates.
	direction, turns int
}

func (r *orderCandidate) observe(cell string) {
	at, valid := dateFormat{order: r.order}.parse(cell)
	r.valid = valid
	if !valid {
		return
	}
	if direction := cmp.Compare(at.wall, r.last); direction != 0 {
		if direction != r.direction {
			r.turns++
		}
		r.direction = direction
	}
	r.last = at.wall
}

// detectDateOrder keeps the orders under which every date exists. If several are
// left, one under which the rows are plainly sorted wins.
func (f *file) detectDateOrder(ctx context.Context) error {
	candidates := []orderCandidate{{order: DayFirst}, {order: MonthFirst}, {order: YearFirst}}
	var doubt error
	started := false
	for s := range f.records(ctx) {
		cell := s.cell(f.date)
		for i := range candidates {
			candidates[i].observe(cell)
		}
		if !slices.ContainsFunc(candidates, func(r orderCandidate) bool { return r.valid }) {
			continue
		}
		candidates = slices.DeleteFunc(candidates, func(r orderCandidate) bool { return !r.valid })
		if _, isPlain := (dateFormat{}).parse(cell); isPlain && !started {
			return nil // with no order, a later date that needs one is an error
		}
		if len(candidates) == 1 {
			doubt = nil
			break
		}
		for i := range candidates {
			if !started {
				candidates[i].direction = 0
				candidates[i].turns = -1
			}
			if doubt == nil && candidates[i].last != candidates[0].last {
				doubt = lineError(ErrAmbiguous, s.line, "no date shows which part of %.40q is the day; set Reader.Dates to %q or %q", cell, candidates[0].order, candidates[i].order)
			}
		}
		started = true
	}
	if doubt != nil {
		slices.SortStableFunc(candidates, func(a, b orderCandidate) int { return cmp.Compare(a.turns, b.turns) })
		if candidates[1].turns < 4*max(candidates[0].turns, 0)+2 {
			return doubt
		}
	}
	f.dates.order = candidates[0].order
	return nil
}
