package pricefile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

// layout says where a file's rows start and what each column holds.
type layout struct {
	body    scanner  // placed before the first row of data
	headers []string // one for each column
	// The columns that all assets share, or -1. The date and clock are the first asset's.
	date, clock, symbol, series int
	// groups has one entry, or one for each asset where they stand side by side.
	groups []group
	notes  ohlcv.Findings
	// isPositional is set if the columns were known by their order alone.
	isPositional bool
	// isGuessed is set if columns were taken for closes only because they hold numbers.
	isGuessed bool
}

// group gives the column, or -1, of each of one asset's cells.
type group struct {
	symbol      string
	column      [assetRoles]int
	date, clock int
}

const columnsAdvice = `name the columns in order with Reader.Columns, such as "date,open,high,low,close,volume"`

// findLayout tries each delimiter on the head of the text. The first row of data
// is the first that has a date and, above it, a header that explains it.
func findLayout(text string, given []string) (*layout, error) {
	if strings.TrimSpace(text) == "" {
		return nil, noPrices{fmt.Errorf("%w: the file is empty; it needs a header and rows with a date and a close", ErrData)}
	}
	if given != nil {
		if l := nameColumns(given, nil); l == nil || l.date < 0 {
			return nil, fmt.Errorf("%w: Reader.Columns needs a date and a close, not %q", ErrSetting, given)
		}
	}
	// Weaker readings get their turn only when no delimiter gives a better one.
	readings := []func(*head) (*layout, error){(*head).byNames, (*head).byAssetNames, (*head).byPosition}
	if given != nil {
		readings = []func(*head) (*layout, error){func(h *head) (*layout, error) { return h.byGivenNames(given), nil }}
	}
	var heads []*head
	for _, delimiter := range []byte("\t;|, ") {
		h, err := readHead(text, delimiter)
		if err != nil {
			return nil, err
		}
		heads = append(heads, h)
	}
	for _, read := range readings {
		for _, h := range heads {
			if l, err := read(h); l != nil || err != nil {
				return l, err
			}
		}
	}
	for _, h := range heads {
		if h.oddDate != nil {
			return nil, h.oddDate
		}
	}
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	err := fmt.Errorf("%w: found no rows with a date and a close in text that starts %.60q; if there are some, %s", ErrData, first, columnsAdvice)
	const mostHeaderLines = 3
	if strings.Count(strings.TrimSpace(text), "\n") < mostHeaderLines && slices.ContainsFunc(heads, (*head).isBareHeader) {
		err = noPrices{err}
	}
	return nil, err
}

// head is a file's first records under one delimiter, without blank ones.
type head struct {
	records [][]string
	starts  []scanner // placed before each record
	oddDate error     // why the rows under a good header were not taken
}

func readHead(text string, delimiter byte) (*head, error) {
	h := &head{}
	s := scanner{text: text, delimiter: delimiter}
	for s.lastLine < headLines && len(text)-len(s.text) < headBytes {
		start := *s.fork()
		if !s.next() {
			break
		}
		if len(s.cells) > maxColumns {
			return nil, lineError(ErrTooLarge, s.line, "it has more than %d columns", maxColumns)
		}
		if s.width() > 0 && len(s.cells) > 1 {
			h.records = append(h.records, slices.Clone(s.cells))
			h.starts = append(h.starts, start)
		}
	}
	return h, nil
}

func (h *head) isBareHeader() bool {
	return bestColumn(h.record(0), roleClose) >= 0 && !slices.ContainsFunc(slices.Concat(h.records...), looksLikeDate)
}

func (h *head) record(i int) []string {
	if i < 0 || i >= len(h.records) {
		return nil
	}
	return h.records[i]
}

func (h *head) cell(record, column int) string {
	if column < 0 || column >= len(h.record(record)) {
		return ""
	}
	return h.records[record][column]
}

// mostly reports whether four in five of the records from the given one pass a test.
func (h *head) mostly(from int, passes func(record int) bool) bool {
	count := 0
	for i := from; i < len(h.records); i++ {
		if passes(i) {
			count++
		}
	}
	return count*5 >= (len(h.records)-from)*4
}

// locateBody starts the layout's body at the first record from the given one that
// has a date, and returns nil if there is none close by.
func (h *head) locateBody(l *layout, from, records int) *layout {
	named := l.date >= 0
	l.date = max(l.date, 0) // pandas leaves its index unnamed, or calls it "Price"
	for i := from; i < min(from+records, len(h.records)); i++ {
		if !named {
			l.date = max(slices.IndexFunc(h.records[i], isTextDate), 0)
			if isWrittenDate(h.cell(i, 0)) {
				l.date = 0
			}
		}
		cell := h.cell(i, l.date)
		if !looksLikeDate(cell) {
			if h.oddDate == nil && named && hasDigit(cell) && isNumber(h.cell(i, l.groups[0].column[roleClose])) {
				h.oddDate = lineError(ErrData, h.starts[i].lastLine+1, "%.40q is not a date in a known form, such as 2024-03-13 or 2024-03-13 09:30-04:00", cell)
			}
			continue
		}
		if _, isClock := parseClock(h.cell(i, l.clock)); !isClock || l.clock == l.date {
			l.clock = -1
		}
		first := i
		for first > from && h.isMistypedRow(l, first-1, from > 0) {
			first--
		}
		l.body = h.starts[first]
		h.assignDates(l, first)
		return l
	}
	return nil
}

// isMistypedRow reports whether a record without a valid date is data, which must not pass for a header.
func (h *head) isMistypedRow(l *layout, record int, isBelowHeader bool) bool {
	date := h.cell(record, l.date)
	if isNamed(h.cell(record, 0), tickerRowNames) || len(l.groups) > 1 && date == "" {
		return false
	}
	return (isBelowHeader || hasDigit(date)) && isNumber(h.cell(record, l.groups[0].column[roleClose]))
}

// byNames looks for a header that names a close.
func (h *head) byNames() (*layout, error) {
	for i, record := range h.records {
		if looksLikeDate(record[0]) && slices.ContainsFunc(record[1:], isNumber) {
			break
		}
		if isNamed(h.cell(i+1, 0), "price") && isNamed(record[0], "ticker") {
			continue // a ticker may be spelled like a column, as C and LOW are
		}
		tickers := h.tickersBeside(i)
		if tickers == nil {
			record = h.completeHeader(i)
		}
		l := nameColumns(record, tickers)
		if l == nil || h.locateBody(l, i+1, 5) == nil {
			continue
		}
		for _, g := range l.groups {
			closing := record[g.column[roleClose]]
			if tickers == nil && slices.Contains(record[g.column[roleClose]+1:], closing) {
				return nil, lineError(ErrAmbiguous, h.starts[i].lastLine+1, "two columns are named %.40q; %s", closing, columnsAdvice)
			}
		}
		if tickers != nil || !l.isTickerList() {
			return l, nil
		}
	}
	return nil, nil
}

// completeHeader adds the name that a header lacks if the row below is one cell wider:
// that of a time after the date, or of the dates that R writes as row names.
func (h *head) completeHeader(i int) []string {
	header, date := h.records[i], bestColumn(h.records[i], roleDate)
	_, isClock := parseClock(h.cell(i+1, date+1))
	switch {
	case len(h.record(i+1)) != len(header)+1 || h.cell(i+1, len(header)) == "":
	case date < 0 && header[0] != "" && isTextDate(h.cell(i+1, 0)):
		return slices.Concat([]string{"date"}, header)
	case date >= 0 && isClock && strings.Contains(h.cell(i+1, date+1), ":"):
		return slices.Concat(header[:date], []string{"date", "time"}, header[date+1:])
	}
	return header
}

func (h *head) byGivenNames(names []string) *layout {
	l := h.locateBody(nameColumns(names, nil), 0, len(h.records))
	if l != nil {
		first := l.body.fork()
		first.next()
		if len(first.cells) < len(names) && first.width() <= l.groups[0].column[roleClose] {
			return nil
		}
		// Unnamed columns at the end are passed over.
		l.headers = slices.Concat(names, make([]string, max(first.width()-len(names), 0)))
	}
	return l
}
