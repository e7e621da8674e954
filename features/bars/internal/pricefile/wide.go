package pricefile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

// tickerRowNames start a header row that gives each column's asset.
const tickerRowNames = "ticker symbol symbols"

// tickersBeside returns the asset of each column of a header, from a row near it, or
// nil. The row either says that it holds tickers, or tells repeated closes apart.
func (h *head) tickersBeside(header int) []string {
	record := h.records[header]
	for _, i := range []int{header + 1, header - 1} {
		if isNamed(h.cell(i, 0), tickerRowNames) && len(h.records[i]) == len(record) {
			return append([]string{""}, h.records[i][1:]...)
		}
	}
	closing := h.cell(header, bestColumn(record, roleClose))
	for _, i := range []int{header - 1, header - 2, header + 1} {
		if closing == "" || slices.ContainsFunc(h.record(i), isTextDate) {
			continue
		}
		tickers := make([]string, len(record))
		ticker := ""
		closes := 0
		distinct := map[string]bool{}
		for c := range record {
			ticker = cmp.Or(h.cell(i, c), ticker) // Bloomberg names only an asset's first column
			tickers[c] = ticker
			if record[c] == closing {
				closes++
				distinct[ticker] = true
			}
		}
		isData := i > header && looksLikeDate(h.cell(i, 0))
		if closes > 1 && len(distinct) == closes && !distinct[""] && !isData {
			return tickers
		}
	}
	return nil
}

// byAssetNames reads a header of a date and one column of closes for each asset.
func (h *head) byAssetNames() (*layout, error) {
	for i, record := range h.records {
		if looksLikeDate(record[0]) {
			break
		}
		l := &layout{headers: record, date: bestColumn(record, roleDate), clock: bestColumn(record, roleClock), symbol: -1, series: -1, isGuessed: true}
		// Assets with dates of their own are often named above those.
		isPairs := record[0] != "" && record[1] == "" && isTextDate(h.cell(i+1, 0))
		if namesBars(record) || l.date < 0 && record[0] != "" && !isPairs || !looksLikeDate(h.cell(i+1, max(l.date, 0))) {
			continue
		}
		named := map[string]int{}
		for c, name := range record {
			if name == "" && isPairs {
				name = record[c-1]
			}
			isDate := c == max(l.date, 0) || c == l.clock || isPairs && record[c] != "" || h.holdsDates(record, i+1, c)
			if name != "" && !isDate && h.holdsNumbers(i+1, c) {
				l.groups = append(l.groups, closeGroup(name, c))
				named[name]++
			}
		}
		if len(l.groups) > 0 && h.locateBody(l, i+1, 1) != nil {
			if k := slices.IndexFunc(l.groups, func(g group) bool { return named[g.symbol] > 1 }); k >= 0 {
				return nil, lineError(ErrAmbiguous, h.starts[i].lastLine+1, "two columns are named %.40q; give each asset its own name in the line above the prices", l.groups[k].symbol)
			}
			l.notes.Add(ohlcv.Assumed, h.starts[i].lastLine+1, "no column is named like a close, so each column of numbers was read as one asset's closes")
			return l, nil
		}
	}
	return nil, nil
}

// holdsNumbers reports whether a column has a number, or nothing but gaps, from the given record on.
func (h *head) holdsNumbers(from, column int) bool {
	hasText := false
	for i := from; i < len(h.records); i++ {
		cell := h.cell(i, column)
		if isNumber(cell) {
			return true
		}
		hasText = hasText || !isMissing(cell)
	}
	return !hasText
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

// isTickerList spots a header of tickers, one of which (C) reads as a close.
func (l *layout) isTickerList() bool {
	const mostFields = 20 // H, L and O are tickers too
	g := l.groups[0]
	closing := l.headers[g.column[roleClose]]
	return len(l.headers) > 2 && len(closing) == 1 && closing != "y" &&
		(g.column[roleHigh] < 0 || g.column[roleLow] < 0 || len(l.headers) > mostFields)
}

// holdsDates reports whether a column has dates, from the given record on. A number,
// which could as well be a price, needs a header that says so.
func (h *head) holdsDates(headers []string, from, column int) bool {
	for i := from; i < len(h.records); i++ {
		if cell := h.cell(i, column); cell != "" {
			return isTextDate(cell) || looksLikeDate(cell) && mentions(headers[column], "date datum fecha tanggal timestamp")
		}
	}
	return false
}

// assignDates gives each asset its column of dates: the nearest on the side where the
// first asset has its own. The rows start at the given record.
func (h *head) assignDates(l *layout, from int) {
	owners := map[int]*group{}
	for k := range l.groups {
		g := &l.groups[k]
		g.date = l.date
		g.clock = l.clock
		owners[g.column[roleClose]] = g
	}
	if len(l.groups) == 1 {
		return
	}
	columns := slices.All(l.headers)
	datesFollow := l.date > l.groups[0].column[roleClose]
	if datesFollow {
		columns = slices.Backward(l.headers)
	}
	date, clock := l.date, l.clock
	isUsed := false
	for c, header := range columns {
		switch g := owners[c]; {
		case g != nil:
			g.date = date
			g.clock = clock
			isUsed = true
		case (isUsed || datesFollow) && h.holdsDates(l.headers, from, c):
			date = c
			clock = -1
			isUsed = false
		case l.clock >= 0 && c == date+1 && plainName(header) == plainName(l.headers[l.clock]):
			clock = c
		}
	}
}
