package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/nopeek-go/nopeek/metrics/report"
)

func (l *lesson) table() report.Table {
	table := report.Table{
		Columns: []string{"forecast", "RMSE", "R² of price", "R² of change", "hit rate", "inputs out of range", "leak mark"}, Baselines: 1,
	}
	for _, v := range append([]variant{l.Naive}, l.Variants...) {
		table.Rows = append(table.Rows, []string{
			v.Name, fmt.Sprintf("%.4g", v.RMSE), report.Number(v.PriceR2, 3), report.Number(v.ChangeR2, 3),
			report.Percent(v.HitRate, 1), report.Percent(v.Outside, 1), strings.Join(v.Cheats, "; "),
		})
	}
	return table
}

// worth says what each cheat was worth.
func (l *lesson) worth() []string {
	taught := l.Variants[0]
	unscaled := l.Variants[1]
	honest := l.Variants[3]
	lines := []string{
		fmt.Sprintf("Scoring the level: the tutorial's R² is %.3f on the price, where copying today's close gets %.3f. On the day's change it is %.3f.",
			taught.PriceR2, l.Naive.PriceR2, taught.ChangeR2),
		fmt.Sprintf("The scaler: fitted on every row it gives an RMSE of %.4g. Fitted on the training rows it gives %.4g, with %s of the test's closes outside its range.",
			taught.RMSE, unscaled.RMSE, report.Percent(unscaled.Outside, 0)),
		fmt.Sprintf("With neither cheat the RMSE is %.4g, against %.4g for copying today's close.", honest.RMSE, l.Naive.RMSE),
	}
	if taught.Lag.Copies {
		lines[0] += fmt.Sprintf(" Its curve trails the price, with a lag in bars of %d.", taught.Lag.Steps)
	}
	return lines
}

func (l *lesson) print(w io.Writer) error {
	fmt.Fprintf(w, "%s: tomorrow's close from the last %d, on the last %d bars\n\n", l.Title, window, len(l.times))
	table, columns := l.table(), tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{table.Columns}, table.Rows...) {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	if err := columns.Flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "\n%s\n\n%s\n", strings.Join(l.worth(), "\n"), strings.Join(l.honest.Summary, "\n"))
	return err
}

// page is the report on the honest run, followed by the marked one on the cheats.
func (l *lesson) page() *report.Page {
	page, worth := report.Comparison(l.Title+", with neither cheat", l.honest), l.worth()
	cheats := &report.Page{Title: l.Title + ", as taught", Verdict: "What the cheats were worth", Reason: worth[0], Cheats: l.Variants[0].Cheats}
	cheats.Section("Four ways to run the tutorial", l.table(), report.Text(worth[1]), report.Text(worth[2]))
	for _, v := range []variant{l.Variants[0], l.Variants[3]} {
		cheats.Section("The forecast: "+v.Name, report.Lag(l.times, l.tomorrow, v.closes, 1))
	}
	page.Append(cheats)
	return page
}
