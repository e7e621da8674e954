package bars

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/nopeek-go/nopeek/internal/parallel"
)

// table holds a file's rows in slots that follow from their line and group, so
// that blocks of lines fill it at once and no row needs its line stored. Until
// bars get their ends, end holds the wall times that the file gives.
type table struct {
	columns
	offset []int32
}

// asset lists the slots of one asset's rows, in the file's order.
type asset struct {
	symbol string
	group  *group
	slots  []int32
	notes  findings
}

// block is a run of whole lines that one worker reads.
type block struct {
	*file
	scanner  scanner
	lines    int
	assets   []*asset
	bySymbol map[string]*asset
	notes    findings
}

const blockBytes = 256 << 10

var errUnclosed = errors.New("a quote is never closed")

func (f *file) lineOf(slot int32) int { return f.body.lastLine + 1 + int(slot)/len(f.groups) }

// readRows fills the table and returns its assets.
func (f *file) readRows(ctx context.Context) ([]*asset, error) {
	blocks, lines := f.cutBlocks(blockBytes)
	if lines > maxRows/len(f.groups) {
		return nil, fmt.Errorf("%w: the limit is %d bars", ErrTooLarge, maxRows)
	}
	f.rows = table{makeColumns(lines * len(f.groups)), make([]int32, lines*len(f.groups))}
	assets, err := f.readBlocks(ctx, blocks)
	if errors.Is(err, errUnclosed) && len(blocks) > 1 {
		// A block ended inside a quoted cell of several lines.
		blocks, _ = f.cutBlocks(len(f.body.text))
		return f.readBlocks(ctx, blocks)
	}
	return assets, err
}

func (f *file) cutBlocks(size int) (blocks []*block, lines int) {
	for text := f.body.text; text != ""; {
		end := min(size, len(text))
		end = min(end+indexOrEnd(text[end:], '\n')+1, len(text))
		b := &block{file: f, lines: strings.Count(text[:end-1], "\n") + 1, bySymbol: map[string]*asset{}}
		b.scanner = scanner{text: text[:end], delimiter: f.body.delimiter, lastLine: f.body.lastLine + lines}
		blocks, lines, text = append(blocks, b), lines+b.lines, text[end:]
	}
	return blocks, lines
}

func (f *file) readBlocks(ctx context.Context, blocks []*block) ([]*asset, error) {
	if err := parallel.For(ctx, 0, len(blocks), func(_, i int) error { return blocks[i].read(ctx) }); err != nil {
		return nil, err
	}
	all := block{file: f, lines: len(f.rows.end) / len(f.groups), bySymbol: map[string]*asset{}}
	for _, b := range blocks {
		f.notes.merge(b.notes)
		for _, part := range b.assets {
			whole := all.asset(part.symbol, part.group)
			whole.slots = append(whole.slots, part.slots...)
			whole.notes.merge(part.notes)
		}
	}
	return all.assets, nil
}

func (b *block) asset(symbol string, g *group) *asset {
	if n := len(b.assets); n > 0 && b.assets[n-1].symbol == symbol {
		return b.assets[n-1]
	}
	a := b.bySymbol[symbol]
	if a == nil {
		a = &asset{symbol: symbol, group: g}
		if b.symbol < 0 {
			a.slots = make([]int32, 0, b.lines)
		}
		b.assets, b.bySymbol[symbol] = append(b.assets, a), a
	}
	return a
}

func (b *block) read(ctx context.Context) error {
	s := &b.scanner
	for n := 0; s.next(); n++ {
		if n%256 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if s.unclosed {
			return fmt.Errorf("%w: line %d: %w", ErrData, s.line, errUnclosed)
		}
		if err := b.readRecord(s); err != nil {
			return err
		}
	}
	return nil
}

func (b *block) readRecord(s *scanner) error {
	at, ok := b.dates.parse(s.cell(b.date))
	if !ok {
		return b.passOver(s)
	}
	if b.clock >= 0 {
		clock, ok := parseClockOf(s.cell(b.clock), b.clockDigits)
		if !ok {
			return lineError(ErrData, s.line, "%.40q is not a time of day", s.cell(b.clock))
		}
		if at.wall = floorDay(at.wall) + clock.wall; clock.offset != noZone {
			at.offset = clock.offset
		}
	}
	if len(s.cells) > len(b.headers) && s.width() > len(b.headers) {
		return lineError(ErrData, s.line, "it has %d cells for %d columns; a number that holds the delimiter needs quotes", s.width(), len(b.headers))
	}
	for k := range b.groups {
		slot := (s.line-b.body.lastLine-1)*len(b.groups) + k
		if err := b.readBar(s, &b.groups[k], slot, at); err != nil {
			return err
		}
	}
	return nil
}

// passOver lets a record without a date go if it is blank or text, such as a
// footer, a total or a repeated header.
func (b *block) passOver(s *scanner) error {
	if s.width() == 0 {
		return nil
	}
	cell := s.cell(b.date)
	isSummary := isNamed(cell, summaryNames) || isNamed(s.cell(0), summaryNames) && !hasDigit(cell)
	for _, g := range b.groups {
		if !isSummary && isNumber(s.cell(g.column[roleClose])) {
			return lineError(ErrData, s.line, "%.40q is not a date like the others in its column", cell)
		}
	}
	b.notes.add(TextLine, s.line, "a line with no date was skipped")
	return nil
}

func (b *block) readBar(s *scanner, g *group, slot int, at stamp) error {
	var v [numberRoles]float64
	for r, c := range &g.column {
		if uint(c) >= uint(len(s.cells)) {
			v[r] = math.NaN()
			continue
		}
		var ok bool
		if v[r], ok = parseNumber(s.cells[c], b.decimal[r]); !ok {
			if s.width() <= 2 && len(b.headers) > 3 && c != g.column[roleClose] {
				b.notes.add(TextLine, s.line, "a line with no prices was skipped") // such as "0.24 Dividend"
				return nil
			}
			if isNumber(s.cells[c]) {
				return lineError(ErrData, s.line, "%s %.40q does not have the file's decimal mark, %q", roleNames[r], s.cells[c], b.decimal[r])
			}
			return lineError(ErrData, s.line, "%s %.40q is not a number", roleNames[r], s.cells[c])
		}
		if v[r] <= 0 && (v[r] < 0 || !role(r).isVolume()) {
			return lineError(ErrData, s.line, "%s %.40q is not positive", roleNames[r], s.cells[c])
		}
	}
	symbol := g.symbol
	if b.symbol >= 0 {
		if symbol = s.cell(b.symbol); symbol != "" && len(b.groups) > 1 {
			symbol += "." + g.symbol
		}
	}
	a := b.asset(symbol, g)
	adjusted := g.column[roleAdjClose] >= 0
	if math.IsNaN(v[roleClose]) || adjusted && math.IsNaN(v[roleAdjClose]) {
		a.notes.add(NoPrice, s.line, "a row with no close was skipped")
		return nil
	}
	if len(s.cells) < len(b.headers) && b.headers[len(s.cells)] != "" {
		a.notes.add(Incomplete, s.line, "a row has fewer cells than the header, and may have been cut short")
	}
	bar := Bar{Open: v[roleOpen], High: v[roleHigh], Low: v[roleLow], Close: v[roleClose], Volume: v[roleVolume]}
	if math.IsNaN(bar.Open + bar.High + bar.Low) {
		for r := range roleClose {
			if math.IsNaN(v[r]) && g.column[r] >= 0 {
				a.notes.add(Incomplete, s.line, "a missing open, high or low was taken from the bar's other prices")
			}
		}
		bar.Open = orElse(bar.Open, bar.Close)
		bar.High, bar.Low = orElse(bar.High, max(bar.Open, bar.Close)), orElse(bar.Low, min(bar.Open, bar.Close))
	}
	if adjusted {
		bar = scaled(bar, v[roleAdjClose])
		bar.Volume = orElse(v[roleAdjVolume], bar.Volume)
		if !hasPrices(bar) {
			return lineError(ErrData, s.line, "adjusting by %v/%v overflows", v[roleAdjClose], v[roleClose])
		}
	}
	b.rows.set(slot, at.wall, bar)
	b.rows.offset[slot] = at.offset
	a.slots = append(a.slots, int32(slot))
	return nil
}

// scaled returns a bar in proportion to b with the given close. A price that
// equalled the close still does, exactly.
func scaled(b Bar, to float64) Bar {
	if to != b.Close {
		b.Open, b.High, b.Low, b.Close = b.Open/b.Close*to, b.High/b.Close*to, b.Low/b.Close*to, to
	}
	return b
}

func orElse(v, fallback float64) float64 {
	if math.IsNaN(v) {
		return fallback
	}
	return v
}

func floorDay(wall int64) int64 { return wall - (wall%day+day)%day }
