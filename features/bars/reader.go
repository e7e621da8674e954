package bars

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html/charset"
)

// Reader reads delimited price files. The zero value works out the delimiter,
// the columns and the spelling of dates and numbers, and adjusts whole bars by
// the adjusted close. Most fields are needed only when an error asks for them.
//
// A file may hold up to 2 GiB, 50 million bars and 20,000 columns, and its
// header must come within the first 200 lines and 1 MiB.
type Reader struct {
	// Raw keeps prices as the file has them: it ignores an adjusted close, and
	// leaves splits, changes of unit and bad prices in place.
	Raw bool
	// UndoSplits rescales the bars before each jump that looks like a split. By
	// default, one that could as well be a real crash is kept.
	UndoSplits bool
	// Columns names the file's columns in order, in place of its header: "date",
	// "time", "symbol", "open", "high", "low", "close", "adj close", "volume",
	// or "-" to pass over one.
	Columns []string
	// Dates settles dates such as 01/02/2024.
	Dates DateOrder
	// Decimal settles numbers such as 1,234.
	Decimal DecimalMark
	// Times says which end of a bar the file's times mark. By default they mark
	// the open, unless the column is named like "close time".
	Times Timing
	// Interval is the length of a bar that is stamped at its open. The default
	// is the median time between bars.
	Interval time.Duration
	// Zone is the zone of times that name none, and of the series. The default is UTC.
	Zone *time.Location
	// Encoding names the encoding of the text, such as "shift_jis". UTF-8,
	// Windows-1252, and UTF-16 with a byte-order mark need no name.
	Encoding string
	// Repeats says which of two different bars with one time to keep.
	Repeats Keep
	// SkipBadRows leaves out, with a finding, the rows that would be refused.
	SkipBadRows bool
	// From and To, if set, keep the bars on and between their dates, as
	// [Series.Between] does. A bad row outside them is no error.
	From, To time.Time
}

// Keep chooses among rows by their order in the file.
type Keep string

// The rows to keep.
const (
	KeepFirst Keep = "first"
	KeepLast  Keep = "last"
)

// DateOrder is the order of the parts of a date that is written in numbers.
type DateOrder string

// The orders of a date's parts.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd"
)

// DecimalMark is the sign between a number's whole part and its fraction.
type DecimalMark string

// The decimal marks.
const (
	DecimalPoint DecimalMark = "point"
	DecimalComma DecimalMark = "comma"
)

// Timing is the end of a bar that a file's time marks.
type Timing string

// The two ends of a bar.
const (
	AtOpen  Timing = "open"
	AtClose Timing = "close"
)

const (
	maxBytes   = 1<<31 - 1
	maxRows    = 50_000_000
	maxColumns = 20_000
	headLines  = 200
	headBytes  = 1 << 20
)

// Read reads every asset in one file's text, in order of first appearance. The
// name appears in errors and findings, and without its folder and extension is
// the symbol of an asset that the text does not name.
func (r Reader) Read(ctx context.Context, src io.Reader, name string) ([]*Series, error) {
	assets, err := r.read(ctx, src, name, 0)
	if err != nil {
		return nil, err
	}
	return r.keepRange(assets)
}

func (r Reader) read(ctx context.Context, src io.Reader, name string, size int) ([]*Series, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	f := &file{Reader: r, name: name}
	assets, err := f.parse(ctx, src, size)
	if err != nil {
		if f.guessedEncoding != "" && (errors.Is(err, ErrData) || errors.Is(err, ErrAmbiguous)) {
			err = fmt.Errorf("the text is not UTF-8 and was read as %s; if it is not that, %s: %w", f.guessedEncoding, encodingAdvice, err)
		}
		return nil, fmt.Errorf("%s: %w", cmp.Or(name, "prices"), err)
	}
	return assets, nil
}

// keepRange cuts assets to the reader's dates, and leaves out those with no bar there.
func (r Reader) keepRange(assets []*Series) ([]*Series, error) {
	var kept []*Series
	var leftOut findings
	for _, s := range assets {
		if part := s.Between(r.From, r.To); part.Len() > 0 {
			kept = append(kept, part)
		} else {
			leftOut = append(leftOut, Finding{Kind: LeftOut, File: s.origin(), Message: fmt.Sprintf("%.40q has no bars between Reader.From and Reader.To", s.symbol)})
		}
	}
	if s := assets[0]; kept == nil {
		return nil, fmt.Errorf("%w: no bars lie between Reader.From and Reader.To; %.40q runs from %s to %s", ErrData, s.symbol, s.Format(s.End(0)), s.Format(s.End(s.Len()-1)))
	}
	kept[0].findings = append(kept[0].findings, leftOut...)
	return kept, nil
}

// isOutside reports whether a row's wall time is on a date that is not wanted.
func (r Reader) isOutside(wall int64) bool {
	date := time.Unix(0, wall).UTC().Format(time.DateOnly)
	return date < r.From.Format(time.DateOnly) || !r.To.IsZero() && date > r.To.Format(time.DateOnly)
}

func (r Reader) check() error {
	if r.Interval < 0 || r.Interval > time.Duration(366*day) {
		return fmt.Errorf("%w: Reader.Interval is %v, outside 0 to 366 days", ErrSetting, r.Interval)
	}
	if r.Raw && r.UndoSplits {
		return fmt.Errorf("%w: Reader.Raw and Reader.UndoSplits contradict each other", ErrSetting)
	}
	if encoding, _ := charset.Lookup(r.Encoding); encoding == nil && r.Encoding != "" {
		return fmt.Errorf(`%w: Reader.Encoding is %q, not the name of an encoding such as "shift_jis"`, ErrSetting, r.Encoding)
	}
	return cmp.Or(
		checkChoice("Repeats", r.Repeats, KeepFirst, KeepLast),
		checkChoice("Dates", r.Dates, DayFirst, MonthFirst, YearFirst),
		checkChoice("Decimal", r.Decimal, DecimalPoint, DecimalComma),
		checkChoice("Times", r.Times, AtOpen, AtClose))
}

func checkChoice[T ~string](field string, value T, choices ...T) error {
	if value != "" && !slices.Contains(choices, value) {
		return fmt.Errorf("%w: Reader.%s is %q, not one of %q", ErrSetting, field, value, choices)
	}
	return nil
}

// parse detects how the file is written, reads its rows, and builds each asset.
func (f *file) parse(ctx context.Context, src io.Reader, size int) ([]*Series, error) {
	text, guess, err := f.readText(ctx, src, size)
	if err != nil {
		return nil, err
	}
	f.guessedEncoding = guess
	if !strings.Contains(strings.TrimSuffix(text, "\n"), "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	f.layout, err = findLayout(text, f.Columns)
	if err != nil {
		return nil, err
	}
	if err := f.detectFormat(ctx); err != nil {
		return nil, err
	}
	assets, err := f.readRows(ctx)
	if err != nil {
		return nil, err
	}
	return f.build(ctx, assets)
}

// file is one file on its way to becoming series.
type file struct {
	Reader
	*layout
	name    string
	dates   dateFormat
	decimal [numberRoles]byte
	rows    table
	// clockDigits is the full width of times that are plain numbers, or 0.
	clockDigits int
	// namedZone is the zone that the times themselves name, if any.
	namedZone       *time.Location
	guessedEncoding string
	// isCRSP is set where a minus marks a price as the midpoint of bid and ask, and 0 as missing.
	isCRSP bool
}

func lineError(kind error, line int, format string, args ...any) error {
	return fmt.Errorf("%w: line %d: %s", kind, line, fmt.Sprintf(format, args...))
}
