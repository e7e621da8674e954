package pricefile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// table holds a file's rows in slots that follow from their line and group, so
// that blocks of lines fill it at once and no row needs its line stored. Until
// bars get their ends, end holds the wall times that the file gives.
type table struct {
	ohlcv.Columns
	offset []int32
	// These are nil unless the file has them: the cells of the columns of that name, and
	// the close before it was adjusted.
	series                        []string
	splits, dividends, unadjusted []float64
}

func (f *file) makeTable(slots int) table {
	t := table{Columns: ohlcv.MakeColumns(slots), offset: make([]int32, slots)}
	optional := func(r role) []float64 {
		if !slices.ContainsFunc(f.groups, func(g group) bool { return g.column[r] >= 0 }) {
			return nil
		}
		return make([]float64, slots)
	}
	t.splits = optional(roleSplit)
	t.dividends = optional(roleDividends)
	t.unadjusted = optional(roleAdjClose)
	if f.series >= 0 {
		t.series = make([]string, slots)
	}
	return t
}

// asset lists the slots of one asset's rows, in the file's order.
type asset struct {
	symbol string
	group  *group
	slots  []int32
	zeros  []int32 // the slots of rows whose close is 0
	notes  ohlcv.Findings
}

// block is a run of whole lines that one worker reads.
type block struct {
	*file
	scanner  scanner
	lines    int
	assets   []*asset
	bySymbol map[string]*asset
	notes    ohlcv.Findings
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
	f.rows = f.makeTable(lines * len(f.groups))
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
		blocks = append(blocks, b)
		lines += b.lines
		text = text[end:]
	}
	return blocks, lines
}

func (f *file) readBlocks(ctx context.Context, blocks []*block) ([]*asset, error) {
	if err := parallel.For(ctx, 0, len(blocks), func(_, i int) error { return blocks[i].read(ctx) }); err != nil {
		return nil, err
	}
	all := block{file: f, lines: len(f.rows.Ends) / len(f.groups), bySymbol: map[string]*asset{}}
	for _, b := range blocks {
		f.notes.Merge(b.notes)
		for _, part := range b.assets {
			whole := all.asset(part.symbol, part.group)
			whole.slots = append(whole.slots, part.slots...)
			whole.zeros = append(whole.zeros, part.zeros...)
			whole.notes.Merge(part.notes)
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
		b.assets = append(b.assets, a)
		b.bySymbol[symbol] = a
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
