package bars

import (
	"fmt"
	"slices"
	"strings"
)

// layout says where a file's rows start and what each column holds.
type layout struct {
	body    scanner  // placed before the first row of data
	headers []string // one for each column
	// The columns that all assets share, or -1.
	date, clock, symbol int
	// groups has one entry, or one for each asset where they stand side by side.
	groups []group
	notes  findings
}

// group gives the column, or -1, of each of one asset's numbers.
type group struct {
	symbol string
	column [numberRoles]int
}

// tickerRowNames start a header row that gives each column's asset.
const tickerRowNames = "ticker symbol symbols"

const columnsAdvice = `name the columns in order with Reader.Columns, such as "date,open,high,low,close,volume"`

// findLayout tries each delimiter on the head of the text. The first row of data
// is the first that has a date and, above it, a header that explains it.
func findLayout(text string, given []string) (*layout, error) {
	if strings.TrimSpace(text) == "" {
		return nil, fmt.Errorf("%w: the file is empty; it needs a header and rows with a date and a close", ErrData)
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
	return nil, fmt.Errorf("%w: found no rows with a date and a close in text that starts %.60q; if there are some, %s", ErrData, first, columnsAdvice)
}

// head is a file's first records under one delimiter, without blank ones.
type head struct {
	records [][]string
	starts  []scanner // placed before each record
	oddDate error     // why the rows under a good header were not taken
}

func readHead(text string, delimiter byte) (*head, error) {
	h := &head{}
	for s := (scanner{text: text, delimiter: delimiter}); s.lastLine < headLines && len(text)-len(s.text) < headBytes; {
		start := *s.fork()
		if !s.next() {
			break
		}
		if len(s.cells) > maxColumns {
			return nil, lineError(ErrTooLarge, s.line, "it has more than %d columns", maxColumns)
		}
		if s.width() > 0 && len(s.cells) > 1 {
			h.records, h.starts = append(h.records, slices.Clone(s.cells)), append(h.starts, start)
		}
	}
	return h, nil
}

func (h *head) cell(record, column int) string {
	if record < 0 || record >= len(h.records) || column < 0 || column >= len(h.records[record]) {
		return ""
	}
	return h.records[record][column]
}

// place starts the layout's body at the first record from the given one that
// has a date, and returns nil if there is none close by.
func (h *head) place(l *layout, from, within int) *layout {
	named := l.date >= 0
	l.date = max(l.date, 0) // pandas leaves its index unnamed, or calls it "Price"
	for i := from; i < min(from+within, len(h.records)); i++ {
		if !named {
			l.date = max(slices.IndexFunc(h.records[i], func(cell string) bool { return isWrittenDate(cell) && !isNumber(cell) }), 0)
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
		// A row with a mistyped date is data, and must not pass for a header.
		for i > from && !isNamed(h.cell(i-1, 0), tickerRowNames) && (from > 0 || hasDigit(h.cell(i-1, l.date))) &&
			isNumber(h.cell(i-1, l.groups[0].column[roleClose])) {
			i--
		}
		l.body = h.starts[i]
		return l
	}
	return nil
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
		var tickers []string
		for _, j := range []int{i + 1, i - 1} {
			if isNamed(h.cell(j, 0), tickerRowNames) && len(h.records[j]) == len(record) {
				tickers = h.records[j]
			}
		}
		l := nameColumns(record, tickers)
		if l == nil || h.place(l, i+1, 5) == nil {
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

// isTickerList spots a header of tickers, one of which (C) reads as a close.
func (l *layout) isTickerList() bool {
	const mostFields = 20 // H, L and O are tickers too
	g := l.groups[0]
	return len(l.headers) > 2 && len(l.headers[g.column[roleClose]]) == 1 &&
		(g.column[roleHigh] < 0 || g.column[roleLow] < 0 || len(l.headers) > mostFields)
}

func (h *head) byGivenNames(names []string) *layout {
	l := h.place(nameColumns(names, nil), 0, len(h.records))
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

// byAssetNames reads a header of a date and one column of closes for each asset.
func (h *head) byAssetNames() (*layout, error) {
	for i, record := range h.records {
		if looksLikeDate(record[0]) {
			break
		}
		l := &layout{headers: record, date: bestColumn(record, roleDate), clock: bestColumn(record, roleClock), symbol: -1}
		if namesBars(record) || l.date < 0 && record[0] != "" || !looksLikeDate(h.cell(i+1, max(l.date, 0))) {
			continue
		}
		for c, header := range record {
			isText := func(row []string) bool { return c < len(row) && !isMissing(row[c]) && !isNumber(row[c]) }
			if c != max(l.date, 0) && c != l.clock && header != "" && !isText(h.records[i+1]) {
				l.groups = append(l.groups, group{header, [numberRoles]int{-1, -1, -1, c, -1, -1, -1}})
			}
		}
		if len(l.groups) > 0 && h.place(l, i+1, 1) != nil {
			l.notes.add(Assumed, h.starts[i].lastLine+1, "no column is named like a close, so each column of numbers was read as one asset's closes")
			return l, nil
		}
	}
	return nil, nil
}

// namesBars tells the fields of a bar, such as BidOpen and BidHigh, from tickers.
func namesBars(headers []string) bool {
	// Single capitals are tickers: O, H and V.
	headers = slices.DeleteFunc(slices.Clone(headers), func(header string) bool { return len(header) == 1 && header == strings.ToUpper(header) })
	has := func(r role) bool {
		return bestColumn(headers, r) >= 0 || slices.ContainsFunc(headers, func(header string) bool { return mentions(header, roleNames[r]) })
	}
	return has(roleOpen) && has(roleHigh) || has(roleVolume)
}

// headerless gives the usual columns after the date and time, by their number.
// Eleven are those of Binance's candles.
var headerless = map[int]string{1: "close", 4: "open,high,low,close", 5: "open,high,low,close,volume", 11: "open,high,low,close,volume"}

// byPosition reads a file with no known header, if its bars fit the usual order.
func (h *head) byPosition() (*layout, error) {
	i := slices.IndexFunc(h.records, func(record []string) bool {
		return looksLikeDate(record[0]) && slices.ContainsFunc(record[1:], isNumber)
	})
	if i < 0 {
		return nil, nil
	}
	names := []string{"date"}
	if strings.Contains(h.cell(i, 1), ":") {
		names = append(names, "time")
	}
	first, line := len(names), h.starts[i].lastLine+1
	usual := headerless[len(h.records[i])-first]
	names = append(names, strings.Split(usual, ",")...)
	hasHeader := i > 0 && len(h.records[i-1]) == len(h.records[i])
	if usual == "" || hasHeader || usual != "close" && !h.fitsRanges(i, first) {
		return nil, lineError(ErrAmbiguous, line, "no header says which of its %d columns is the close; %s", len(h.records[i]), columnsAdvice)
	}
	l := h.byGivenNames(names)
	if l != nil {
		l.notes.add(Assumed, line, "there is no header, so the columns were read as "+strings.Join(names, ", "))
	}
	return l, nil
}

// fitsRanges reports whether four columns mostly behave as open, high, low and close.
func (h *head) fitsRanges(from, column int) bool {
	fits := 0
	for i := from; i < len(h.records); i++ {
		var v [4]float64
		for k := range v {
			v[k] = anyNumber(h.cell(i, column+k))
		}
		if v[1] >= max(v[0], v[3]) && v[2] <= min(v[0], v[3]) {
			fits++
		}
	}
	return fits*10 >= (len(h.records)-from)*8
}
