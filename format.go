package nopeek

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/metrics"
)

// Table returns the result's main figures as text cells, under a row of headings.
func (r *Result) Table() [][]string {
	table := make([][]string, 1+len(r.Models))
	column := func(shown bool, heading string, cell func(*Model) string) {
		if !shown {
			return
		}
		table[0] = append(table[0], heading)
		for i := range r.Models {
			table[i+1] = append(table[i+1], strings.Replace(cell(&r.Models[i]), "n/a%", "n/a", 1))
		}
	}
	classes, traded := r.Task.Classes != nil, r.Models[0].Trading != nil
	column(true, "model", func(m *Model) string { return m.Name })
	column(true, "role", func(m *Model) string { return string(m.Role) })
	column(classes || r.Task.Priced, "precision", func(m *Model) string { return fmt.Sprintf("%.1f%%", 100*m.Precision) })
	column(classes || r.Task.Priced, "MCC", func(m *Model) string { return fmt.Sprintf("%.3f", m.MCC) })
	column(classes, "log loss", func(m *Model) string { return fmt.Sprintf("%.4f", m.LogLoss) })
	column(!classes, "RMSE", func(m *Model) string { return fmt.Sprintf("%.5g", m.RMSE) })
	column(!classes, "MAE", func(m *Model) string { return fmt.Sprintf("%.5g", m.MAE) })
	column(r.Best().BySeed != nil, "seed spread", func(m *Model) string { return fmt.Sprintf("±%.2g", m.spread(classes)) })
	column(true, "skill", func(m *Model) string { return fmt.Sprintf("%.3f", m.Skill.Estimate) })
	column(true, "p", func(m *Model) string { return strings.NewReplacer("p = ", "", "p < ", "<").Replace(pValue(m.PValue)) })
	column(r.Ranking != "", "rank corr.", func(m *Model) string { return fmt.Sprintf("%.3f", m.Ranking.Estimate) })
	column(traded, "trades", func(m *Model) string { return strconv.Itoa(m.Trading.Trades) })
	column(traded, "net a year", func(m *Model) string { return fmt.Sprintf("%.1f%%", 100*m.Trading.Net) })
	return table
}

// spread is the standard deviation over seeds of the MCC, or else the RMSE.
func (m *Model) spread(classes bool) metrics.Value {
	var values []float64
	for _, s := range m.BySeed {
		if values = append(values, float64(s.RMSE)); classes {
			values[len(values)-1] = float64(s.MCC)
		}
	}
	if values == nil {
		return 0
	}
	return metrics.Value(stat.StdDev(values, nil))
}

// String is the table, with the baselines first, and then the summary.
func (r *Result) String() string {
	if len(r.Models) == 0 {
		return "no result"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%d test rows from %v; folds: %d\n\n", r.Rows, r.Span, len(r.Folds))
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range r.Table() {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // a strings.Builder accepts every write
	return text.String() + "\n" + strings.Join(r.Summary, "\n")
}

// WriteCSV writes a line for each model, test row and target: the label, the
// forecast, any class probabilities, the realised return of a price, and any mark of
// cheating. A name that a spreadsheet would run as a formula gets an apostrophe
// before it.
func (r *Result) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	heading := []string{"model", "asset", "at", "until", "target", "actual", "predicted"}
	for _, class := range r.Task.Classes {
		heading = append(heading, "probability_"+number(class))
	}
	_ = out.Write(append(heading, "return", "cheats")) // Error reports any failure
	for _, m := range r.Models {
		o := m.Outcome
		assets, at, until, outputs, returns := o.Assets(), o.At(), o.Until(), o.Outputs(), o.Market().Return
		cheats, classes := strings.Join(o.Cheats(), "; "), len(r.Task.Classes)
		for target, name := range r.Task.Targets {
			actual, predicted := o.Actual(target), o.Predicted(target)
			for i := range o.Len() {
				line := []string{
					asText(m.Name), asText(assets[i]), at[i].Format(time.RFC3339Nano), until[i].Format(time.RFC3339Nano),
					asText(name), number(actual[i]), number(predicted[i]),
				}
				for _, p := range outputs[i*classes:][:classes] {
					line = append(line, number(p))
				}
				realised := math.NaN()
				if returns != nil {
					realised = returns[i]
				}
				_ = out.Write(append(line, number(realised), cheats))
			}
		}
	}
	out.Flush()
	return out.Error()
}

func number(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

func asText(name string) string {
	if first := strings.TrimLeftFunc(name, unicode.IsSpace); first != name || strings.IndexAny(first, "=+-@") == 0 {
		return "'" + name
	}
	return name
}
