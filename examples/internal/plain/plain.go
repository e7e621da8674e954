// Package plain lays out parts of a report for the terminal.
package plain

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/nopeek-go/nopeek/metrics/report"
)

// Table lines up a table between its title and its note.
func Table(table report.Table) string {
	var text strings.Builder
	fmt.Fprintln(&text, table.Title)
	columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range append([][]string{table.Columns}, table.Rows...) {
		fmt.Fprintln(columns, " ", strings.Join(row, "\t"))
	}
	columns.Flush()
	if table.Note != "" {
		fmt.Fprintln(&text, " ", table.Note)
	}
	return text.String()
}
