// Package pricefile reads delimited price files for bars.Reader. It finds a file's layout,
// detects how dates and numbers are written, reads the rows in parallel, infers when each bar
// ends, and then audits and adjusts each asset's prices.
package pricefile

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

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
	"github.com/nopeek-go/nopeek/internal/fault"
)

// The errors that package bars documents.
var (
	ErrData      = fault.ErrData
	ErrSetting   = fault.ErrSetting
	ErrAmbiguous = errors.New("ambiguous price file")
	ErrTooLarge  = errors.New("price file too large")
)

// Reader is bars.Reader, which documents it.
type Reader struct {
	Raw         bool
	UndoSplits  bool
	Columns     []string
	Dates       DateOrder
	Decimal     DecimalMark
	Times       ohlcv.Timing
	Interval    time.Duration
	Zone        *time.Location
	Encoding    string
	Repeats     Keep
	SkipBadRows bool
	From, To    time.Time
}

// The choices that package bars documents.
type (
	Keep        string
	DateOrder   string
	DecimalMark string
)

const (
	KeepFirst    Keep        = "first"
	KeepLast     Keep        = "last"
	DayFirst     DateOrder   = "dmy"
	MonthFirst   DateOrder   = "mdy"
	YearFirst    DateOrder   = "ymd"
	DecimalPoint DecimalMark = "point"
	DecimalComma DecimalMark = "comma"
)

const (
	maxBytes   = 1<<31 - 1
	maxRows    = 50_000_000
	maxColumns = 20_000
	headLines  = 200
	headBytes  = 1 << 20
)

// Read reads every asset in one file's text.
func (r Reader) Read(ctx context.Context, src io.Reader, name string) ([]*ohlcv.Data, error) {
	assets, err := r.read(ctx, src, name, 0)
	if err != nil {
		return nil, err
	}
	return r.keepRange(assets)
}

func (r Reader) read(ctx context.Context, src io.Reader, name string, size int) ([]*ohlcv.Data, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	f := &file{Reader: r, name: name}
	assets, err := f.parse(ctx, src, size)
	if f.guessedEncoding != "" && (errors.Is(err, ErrData) || errors.Is(err, ErrAmbiguous)) {
		err = fmt.Errorf("the text is not UTF-8 and was read as %s; if it is not that, %s: %w", f.guessedEncoding, encodingAdvice, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(name, "prices"), err)
	}
	return assets, nil
}

// keepRange cuts assets to the reader's dates, and leaves out those with no bar there.
func (r Reader) keepRange(assets []*ohlcv.Data) ([]*ohlcv.Data, error) {
	var kept []*ohlcv.Data
	var leftOut ohlcv.Findings
	for _, s := range assets {
		if part := s.Between(r.From, r.To); part.Len() > 0 {
			kept = append(kept, part)
		} else {
			leftOut = append(leftOut, ohlcv.Finding{Kind: ohlcv.LeftOut, File: s.Origin(), Message: fmt.Sprintf("%.40q has no bars between Reader.From and Reader.To", s.Symbol)})
		}
	}
	if s := assets[0]; kept == nil {
		return nil, fmt.Errorf("%w: no bars lie between Reader.From and Reader.To; %.40q runs from %s to %s", ErrData, s.Symbol, s.Format(s.End(0)), s.Format(s.End(s.Len()-1)))
	}
	kept[0].Findings = append(kept[0].Findings, leftOut...)
	return kept, nil
}

// isOutside reports whether a row's wall time is on a date that is not wanted.
func (r Reader) isOutside(wall int64) bool {
	date := time.Unix(0, wall).UTC().Format(time.DateOnly)
	return date < r.From.Format(time.DateOnly) || !r.To.IsZero() && date > r.To.Format(time.DateOnly)
}

func (r Reader) check() error {
	if r.Interval < 0 || r.Interval > time.Duration(366*ohlcv.Day) {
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
		checkChoice("Times", r.Times, ohlcv.AtOpen, ohlcv.AtClose))
}

func checkChoice[T ~string](field string, value T, choices ...T) error {
	if value != "" && !slices.Contains(choices, value) {
		return fmt.Errorf("%w: Reader.%s is %q, not one of %q", ErrSetting, field, value, choices)
	}
	return nil
}

// parse detects how the file is written, reads its rows, and builds each asset.
func (f *file) parse(ctx context.Context, src io.Reader, size int) ([]*ohlcv.Data, error) {
	text, err := f.readText(ctx, src, size)
	if err != nil {
		return nil, err
	}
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
