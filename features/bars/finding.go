package bars

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

// Finding is something odd in a price file that did not stop it being read.
type Finding struct {
	Kind FindingKind
	// File is the name of the file.
	File string
	// Lines lists the lines concerned, counting from 1. Like findings are
	// gathered into one.
	Lines   []int
	Message string
}

// FindingKind sorts findings. It is a string, such as "unit-change".
type FindingKind = ohlcv.FindingKind

// The kinds of finding.
const (
	// UnitChange is a jump by a factor of 100, 1,000 or 10,000. Earlier bars are
	// rescaled to the later unit, unless [Reader.Raw] is set.
	UnitChange FindingKind = ohlcv.UnitChange
	// Split is a gap by nearly a usual split ratio. Earlier bars are rescaled if
	// the trading around it shows that it is no crash, or [Reader.UndoSplits] is set.
	Split FindingKind = ohlcv.Split
	// BadPrice is a price, or a short run of them, 7 or more times off those around
	// it. It is mended or its bar left out, unless [Reader.Raw] is set.
	BadPrice FindingKind = ohlcv.BadPrice
	// LateRange is a stretch of bars whose highs and lows hold later prices than
	// their closes. Only the closes are kept.
	LateRange FindingKind = ohlcv.LateRange
	// Jump is any other move by a factor of 2 or more in one bar.
	Jump FindingKind = ohlcv.Jump
	// NearSymbol is a symbol that differs from another only in case, in a final
	// dot or in how its letters are encoded. It is a separate asset.
	NearSymbol FindingKind = ohlcv.NearSymbol
	// BadRange is an open or close outside the bar's low and high. The bar is kept.
	BadRange FindingKind = ohlcv.BadRange
	// MixedPrices is a stretch of bars that close outside their range, as when an
	// adjusted close stands beside a raw open, high and low. Only the closes are
	// kept, unless [Reader.Raw] is set.
	MixedPrices FindingKind = ohlcv.MixedPrices
	// Doubtful is a reading that may well be wrong: weekly dates that could start
	// or end their weeks, or closes beside an adjustment that was not understood.
	Doubtful FindingKind = ohlcv.Doubtful
	// ZeroVolume is a bar with no volume in a series that has some.
	ZeroVolume FindingKind = ohlcv.ZeroVolume
	// Incomplete is a bar that has a close but lacks another cell.
	Incomplete FindingKind = ohlcv.Incomplete
	// NoPrice is a dated row that was skipped for want of a close.
	NoPrice FindingKind = ohlcv.NoPrice
	// BadRow is a row that was skipped under [Reader.SkipBadRows], or outside
	// [Reader.From] and [Reader.To].
	BadRow FindingKind = ohlcv.BadRow
	// LeftOut is an asset or a file with no price, or none on the dates asked for.
	LeftOut FindingKind = ohlcv.LeftOut
	// UnusedColumn is a column that looks like prices and was not read.
	UnusedColumn FindingKind = ohlcv.UnusedColumn
	// Adjusted is a split or a dividend that the file states, and for which earlier
	// prices or volumes were rescaled.
	Adjusted FindingKind = ohlcv.Adjusted
	// TextLine is a line among or after the rows that was skipped as text.
	TextLine FindingKind = ohlcv.TextLine
	// Duplicate is a second row for one time. One of them was kept.
	Duplicate FindingKind = ohlcv.Duplicate
	// OutOfOrder is a row out of the order of time. The bars were sorted.
	OutOfOrder FindingKind = ohlcv.OutOfOrder
	// Gap is an unusually long time since the bar before.
	Gap FindingKind = ohlcv.Gap
	// Assumed is a reading of columns or times that the file does not spell out.
	Assumed FindingKind = ohlcv.Assumed
)

// Serious reports whether the finding can change a study's result by itself. One
// false return of -50% outweighs years of real ones in a volatility, a drawdown
// or a squared loss.
func (f Finding) Serious() bool {
	return slices.Contains([]FindingKind{UnitChange, Split, BadPrice, LateRange, Jump, NearSymbol, MixedPrices, Doubtful}, f.Kind)
}

// String gives the finding on one line.
func (f Finding) String() string {
	switch len(f.Lines) {
	case 0:
		return fmt.Sprintf("%s: %s", f.File, f.Message)
	case 1:
		return fmt.Sprintf("%s: line %d: %s", f.File, f.Lines[0], f.Message)
	}
	return fmt.Sprintf("%s: line %d and %d more: %s", f.File, f.Lines[0], len(f.Lines)-1, f.Message)
}

// Source describes a file that a series was read from.
type Source struct {
	File string
	// Columns maps each field that was read, such as "close", to its header.
	Columns map[string]string
	// Adjusted reports whether bars were scaled by an adjusted close, or by the
	// file's own splits or factors.
	Adjusted bool
	// First and Last are the earliest and latest of the file's own times, in the
	// form of ISO 8601. Where those mark the open, bars end later.
	First, Last string
	// Skipped counts the dated rows that had no close.
	Skipped int
}

// Findings returns what was odd in the files that the series was read from,
// serious findings first. A slice of a series keeps them all.
func (s *Series) Findings() []Finding {
	var serious, others []Finding
	for _, found := range s.data().Findings {
		f := Finding(found)
		f.Lines = slices.Clone(f.Lines)
		if f.Serious() {
			serious = append(serious, f)
		} else {
			others = append(others, f)
		}
	}
	return append(serious, others...)
}

// Sources returns the files that the series was read from, earliest first.
func (s *Series) Sources() []Source {
	var sources []Source
	for _, source := range s.data().Sources {
		source.Columns = maps.Clone(source.Columns)
		sources = append(sources, Source(source))
	}
	return sources
}
