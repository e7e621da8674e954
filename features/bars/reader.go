package bars

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/nopeek-go/nopeek/features/bars/internal/pricefile"
	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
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
type Keep = pricefile.Keep

// The rows to keep.
const (
	KeepFirst Keep = pricefile.KeepFirst // "first"
	KeepLast  Keep = pricefile.KeepLast  // "last"
)

// DateOrder is the order of the parts of a date that is written in numbers.
type DateOrder = pricefile.DateOrder

// The orders of a date's parts.
const (
	DayFirst   DateOrder = pricefile.DayFirst   // "dmy"
	MonthFirst DateOrder = pricefile.MonthFirst // "mdy"
	YearFirst  DateOrder = pricefile.YearFirst  // "ymd"
)

// DecimalMark is the sign between a number's whole part and its fraction.
type DecimalMark = pricefile.DecimalMark

// The decimal marks.
const (
	DecimalPoint DecimalMark = pricefile.DecimalPoint // "point"
	DecimalComma DecimalMark = pricefile.DecimalComma // "comma"
)

// Timing is the end of a bar that a file's time marks.
type Timing = ohlcv.Timing

// The two ends of a bar.
const (
	AtOpen  Timing = ohlcv.AtOpen  // "open"
	AtClose Timing = ohlcv.AtClose // "close"
)

// ReadFile reads the one asset in a price file, adjusted if the file has an
// adjusted close. For options or many assets, use a [Reader].
func ReadFile(path string) (*Series, error) {
	assets, err := Reader{}.Load(context.Background(), path)
	if err != nil {
		return nil, err
	}
	if len(assets) > 1 {
		return nil, fmt.Errorf("%s: %w: it holds %d assets, starting with %q and %q; read them with Reader.Load",
			path, ErrAmbiguous, len(assets), assets[0].Symbol(), assets[1].Symbol())
	}
	return assets[0], nil
}

// Read reads every asset in one file's text, in order of first appearance. The
// name appears in errors and findings, and without its folder and extension is
// the symbol of an asset that the text does not name.
func (r Reader) Read(ctx context.Context, src io.Reader, name string) ([]*Series, error) {
	assets, err := pricefile.Reader(r).Read(ctx, src, name)
	return sealAll(assets), err
}

// Load reads every asset in the given files, and in the .csv, .tsv and .txt
// files directly inside the given folders, in order of first appearance. A folder
// with none of those gives its .gz and .zip files.
//
// Parts with the same symbol are merged as by [Join]. So are files whose names
// differ only in a final month or date, like BTC-2023-01.csv and
// BTC-2023-02.csv.
func (r Reader) Load(ctx context.Context, paths ...string) ([]*Series, error) {
	assets, err := pricefile.Reader(r).Load(ctx, paths...)
	return sealAll(assets), err
}

func sealAll(assets []*ohlcv.Data) (series []*Series) {
	for _, d := range assets {
		series = append(series, seal(d))
	}
	return series
}
