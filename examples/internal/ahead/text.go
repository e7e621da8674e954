package ahead

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/nopeek-go/nopeek/metrics/report"
)

// Text lays out a report's table for the terminal.
func Text(table report.Table) string {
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
