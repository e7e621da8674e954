package bars

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader reads delimited price files. The zero value works out the delimiter,
// the columns and the spelling of dates and numbers, and adjusts whole bars by
// the adjusted close. Most fields are needed only when an error asks for them.
//
// A file may hold up to 2 GiB, 50 million bars and 20,000 columns, and its
// header must come within the first 200 lines and 1 MiB.
type Reader struct {
	// Raw keeps prices as the file has them: it ignores an adjusted close and
	// leaves changes of unit in place.
	Raw bool
	// UndoSplits rescales the bars before each jump that looks like a split. It
	// is off by default because a real crash can look the same.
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
}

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
	return r.read(ctx, src, name, 0)
}

func (r Reader) read(ctx context.Context, src io.Reader, name string, size int) ([]*Series, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	text, err := readText(ctx, src, size)
	var assets []*Series
	if err == nil {
		assets, err = r.parse(ctx, text, name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(name, "prices"), err)
	}
	return assets, nil
}

func (r Reader) check() error {
	if r.Interval < 0 || r.Interval > time.Duration(366*day) {
		return fmt.Errorf("%w: Reader.Interval is %v, outside 0 to 366 days", ErrSetting, r.Interval)
	}
	if r.Raw && r.UndoSplits {
		return fmt.Errorf("%w: Reader.Raw and Reader.UndoSplits contradict each other", ErrSetting)
	}
	return cmp.Or(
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

var errTooManyBytes = fmt.Errorf("%w: the limit is 2 GiB", ErrTooLarge)

// readText returns all of src as UTF-8. The size is a hint.
func readText(ctx context.Context, src io.Reader, size int) (string, error) {
	const readBytes = 64 << 10
	decoded := transform.NewReader(bufio.NewReaderSize(src, readBytes), unicode.BOMOverride(transform.Nop))
	var text strings.Builder
	text.Grow(size)
	block := make([]byte, readBytes)
	for unbroken := 0; ctx.Err() == nil; {
		n, err := decoded.Read(block)
		if unbroken += n; bytes.ContainsAny(block[:n], "\r\n") {
			unbroken = 0
		}
		switch {
		case n > maxBytes-text.Len():
			return "", errTooManyBytes
		case unbroken > headBytes:
			return "", fmt.Errorf("%w: a line is longer than 1 MiB", ErrTooLarge)
		}
		text.Write(block[:n])
		if errors.Is(err, io.EOF) {
			return text.String(), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}

// parse settles how the file is written, reads its rows, and builds each asset.
func (r Reader) parse(ctx context.Context, text, name string) ([]*Series, error) {
	if !strings.Contains(strings.TrimSuffix(text, "\n"), "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	layout, err := findLayout(text, r.Columns)
	if err != nil {
		return nil, err
	}
	f := &file{Reader: r, layout: layout, name: name}
	if err := f.settle(ctx); err != nil {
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
}

func lineError(kind error, line int, format string, args ...any) error {
	return fmt.Errorf("%w: line %d: %s", kind, line, fmt.Sprintf(format, args...))
}
