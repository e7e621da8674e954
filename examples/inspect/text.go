package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
)

// text lays an asset out for the terminal.
func (a asset) text() string {
	var b strings.Builder
	row := func(label, format string, args ...any) {
		fmt.Fprintf(&b, "  %-9s %s\n", label, cli.Clean(fmt.Sprintf(format, args...)))
	}
	fmt.Fprintln(&b, a.Symbol)
	if math.IsNaN(a.PeriodsPerYear) {
		row("bars", "%d", a.Bars)
	} else {
		row("bars", "%d, about %.0f a year", a.Bars, a.PeriodsPerYear)
	}
	edge := func(label, stamp, end string, price float64) {
		if end != stamp {
			stamp += " (ends " + end + ")"
		}
		row(label, "%s, close %.10g", stamp, price)
	}
	edge("first", a.First, a.FirstEnd, a.FirstClose)
	edge("last", a.Last, a.LastEnd, a.LastClose)
	row("prices", "%s, %s, %s", either(a.CloseOnly, "close only", "open, high, low and close"),
		either(a.HasVolume, "with volume", "no volume"), either(a.Adjusted, "adjusted by the file's own columns", "no adjusted close used"))
	var columns []string
	for _, field := range []string{"date", "time", "symbol", "open", "high", "low", "close", "adj close", "volume", "adj volume", "adj factor", "total return factor", "series"} {
		if header, ok := a.Columns[field]; ok {
			columns = append(columns, either(strings.EqualFold(header, field), field, fmt.Sprintf("%s from %q", field, header)))
		}
	}
	row("columns", "%s", strings.Join(columns, ", "))
	if len(a.Findings) == 0 {
		row("findings", "none")
	}
	for _, f := range a.Findings {
		row(either(f.Serious, "serious", "finding"), "%s%s%s", either(len(a.Files) > 1, f.File+": ", ""), listLines(f.Lines), f.Message)
	}
	return b.String()
}

func listLines(lines []int) string {
	const shown = 5
	if len(lines) == 0 {
		return ""
	}
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(lines[:min(len(lines), shown)]), "[]"), " ", ", ")
	if len(lines) > shown {
		list += fmt.Sprintf(" and %d more", len(lines)-shown)
	}
	return either(len(lines) == 1, "line ", "lines ") + list + ": "
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
