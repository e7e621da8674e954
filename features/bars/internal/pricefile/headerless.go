package pricefile

import (
	"math"
	"slices"
	"strings"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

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
	line := h.starts[i].lastLine + 1
	usual := h.usualColumns(i, len(names))
	hasHeader := i > 0 && len(h.records[i-1]) == len(h.records[i])
	if usual == nil || hasHeader {
		return nil, lineError(ErrAmbiguous, line, "no header says which of its %d columns is the close; %s", len(h.records[i]), columnsAdvice)
	}
	names = append(names, usual...)
	l := h.byGivenNames(names)
	if l != nil {
		l.isPositional = true
		l.notes.Add(ohlcv.Assumed, line, "there is no header, so the columns were read as "+strings.Join(names, ", "))
	}
	return l, nil
}

// usualColumns names the columns of numbers, which start at the given one, or returns nil.
func (h *head) usualColumns(from, first int) []string {
	value := func(record int, r role) float64 { return anyNumber(h.cell(record, first+int(r))) }
	fitsRange := func(i int) bool {
		open, closing := value(i, roleOpen), value(i, roleClose)
		return value(i, roleHigh) >= max(open, closing) && value(i, roleLow) <= min(open, closing)
	}
	// An average price or an adjusted close keeps its ratio to the close; a volume does not.
	fifthIsPrice := func(i int) bool {
		ratio := func(i int) float64 { return value(i, roleVolume) / value(i, roleClose) }
		return math.Abs(ratio(i)-1) < 0.1 || i > from && math.Abs(ratio(i)/ratio(i-1)-1) < 0.001
	}
	prices := []string{"open", "high", "low", "close"}
	switch count := len(h.records[from]) - first; {
	case count == 1:
		return []string{"close"}
	case !h.mostly(from, fitsRange):
	case count == 4:
		return prices
	case count == 5, count == 11: // Binance
		return append(prices, "volume")
	case (count == 6 || count == 7) && !h.mostly(from, fifthIsPrice): // Kraken's downloads, and MetaTrader 5
		return append(prices, "volume")
	case count == 7: // Kraken's API
		return append(prices, "-", "volume")
	}
	return nil
}
