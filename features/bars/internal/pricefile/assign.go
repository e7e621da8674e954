package pricefile

import (
	"slices"
	"strings"
)

// nameColumns gives roles to headers, and returns nil if none is a close.
// Tickers, if not nil, gives each column's asset.
func nameColumns(headers, tickers []string) *layout {
	names := expandLetters(headers)
	l := &layout{
		headers: headers, date: bestColumn(names, roleDate), clock: bestColumn(names, roleClock),
		symbol: bestColumn(names, roleSymbol), series: bestColumn(names, roleSeries),
	}
	if tickers != nil {
		l.symbol = -1
		names[0] = ""
	} else if bestColumn(headers, roleClose) < 0 || bestColumn(headers, roleOpen) < 0 {
		split := make([]string, len(headers))
		extras := make([]string, len(headers))
		closes := 0
		for c, header := range headers {
			split[c], extras[c] = splitHeader(header)
			if isNamed(split[c], "close") {
				closes++
			}
		}
		if closes > 1 && !slices.ContainsFunc(headers, func(header string) bool { return isNamed(header, "close") }) {
			names = split
			tickers = extras
		}
	}
	if tickers == nil {
		tickers = make([]string, len(headers))
	}
	columnsOf := map[string][]int{}
	for c, ticker := range tickers {
		columnsOf[ticker] = append(columnsOf[ticker], c)
	}
	for c, ticker := range tickers {
		if columnsOf[ticker][0] == c {
			if g := newGroup(ticker, names, columnsOf[ticker]); g.column[roleClose] >= 0 {
				l.groups = append(l.groups, g)
			}
		}
	}
	if l.groups == nil {
		return nil
	}
	return l
}

// expandLetters replaces the letters whose meaning depends on the other headers.
func expandLetters(headers []string) []string {
	names := slices.Clone(headers)
	if c := slices.Index(names, "T"); c >= 0 && slices.Contains(names, "t") { // Polygon
		names[c] = "symbol"
	}
	if c := slices.Index(names, "y"); c >= 0 && slices.Contains(names, "ds") && bestColumn(names, roleSymbol) >= 0 { // Nixtla
		names[c] = "close"
	}
	return names
}

// closeGroup is an asset that has only a column of closes.
func closeGroup(symbol string, column int) group {
	g := newGroup(symbol, nil, nil)
	g.column[roleClose] = column
	return g
}

func newGroup(symbol string, headers []string, columns []int) group {
	own := make([]string, len(columns))
	for k, c := range columns {
		own[k] = headers[c]
	}
	g := group{symbol: symbol}
	for r := range assetRoles {
		g.column[r] = bestColumn(own, r)
		if g.column[r] >= 0 {
			g.column[r] = columns[g.column[r]]
		}
	}
	if c := g.column[roleClose]; c >= 0 && g.column[roleVolume] >= 0 && isNamed(headers[c], "value") {
		g.column[roleClose] = -1 // beside a volume, it is the turnover
	}
	if g.column[roleClose] < 0 || g.column[roleClose] == g.column[roleAdjClose] {
		g.column[roleClose] = g.column[roleAdjClose]
		g.column[roleAdjClose] = -1
		// An adjusted close belongs with an adjusted open, high and low.
		for r := range roleClose {
			if k := slices.IndexFunc(own, func(header string) bool { return mentionsAdjustment(header) && mentions(header, roleNames[r]) }); k >= 0 {
				g.column[r] = columns[k]
			}
		}
	}
	return g
}

// bestColumn returns the first of the headers that best fit a role, or -1.
func bestColumn(headers []string, r role) int {
	const partial = 4 // "Close (USD)" ranks below "Close", but above "Last" or "Value"
	best, bestRank := -1, 0
	for c, header := range headers {
		name := plainName(header)
		if len(name) == 1 && len(header) > 1 {
			continue // "52 H" and "C %" are not prices
		}
		rank, found := headerRanks()[r][name]
		if !found {
			name, _ = splitHeader(header)
			rank, found = headerRanks()[r][plainName(name)]
			rank += partial
		}
		rank *= 2
		if strings.ContainsAny(header, "0123456789%") {
			rank++ // "Close-1" and "Close %" give way to "Close"
		}
		if found && (best < 0 || rank < bestRank) {
			best = c
			bestRank = rank
		}
	}
	return best
}
