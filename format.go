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
			table[i+1] = append(table[i+1], cell(&r.Models[i]))
		}
	}
	var scored, judged string
	if len(r.Task.Targets) > 1 {
		scored = " of " + r.ScoredTarget
		judged = scored
	}
	if len(r.JudgedTargets) > 1 {
		judged = " of all"
	}
	classes, traded := r.Task.Classes != nil, r.Models[0].Trading != nil
	column(true, "model", func(m *Model) string { return m.Name })
	column(true, "role", func(m *Model) string { return string(m.Role) })
	column(classes || r.Task.Priced, "precision", func(m *Model) string { return percent(m.Precision) })
	column(classes || r.Task.Priced, "MCC", func(m *Model) string { return fmt.Sprintf("%.3f", m.MCC) })
	column(classes, "log loss", func(m *Model) string { return fmt.Sprintf("%.4f", m.LogLoss) })
	column(!classes, "RMSE"+scored, func(m *Model) string { return fmt.Sprintf("%.5g", m.RMSE) })
	column(!classes, "MAE"+scored, func(m *Model) string { return fmt.Sprintf("%.5g", m.MAE) })
	column(r.Best().BySeed != nil, "seed spread", func(m *Model) string { return fmt.Sprintf("±%.2g", m.seedSpread(classes)) })
	column(true, "skill"+judged, func(m *Model) string { return fmt.Sprintf("%.3f", m.Skill.Estimate) })
	column(true, "p", func(m *Model) string {
		if m.PValue < leastShown {
			return fmt.Sprint("<", leastShown)
		}
		return fmt.Sprintf("%.3f", m.PValue)
	})
	column(r.Ranking != "", "rank corr.", func(m *Model) string { return fmt.Sprintf("%.3f", m.Ranking.Estimate) })
	column(traded, "trades", func(m *Model) string { return strconv.Itoa(m.Trading.Trades) })
	column(traded, "net a year", func(m *Model) string {
		if m.Trading.Ruined {
			return "ruined"
		}
		return percent(m.Trading.Net)
	})
	return table
}

// TargetTable has a row for each of several targets, with each model's RMSE on it and, but
// for a baseline, its skill. It is nil for a single target.
func (r *Result) TargetTable() [][]string {
	if len(r.Task.Targets) < 2 {
		return nil
	}
	table := [][]string{{"target"}}
	for _, name := range r.Task.Targets {
		table = append(table, []string{name})
	}
	for _, m := range r.Models {
		heading := m.Name + " RMSE"
		if m.Role != Baseline {
			heading += " (skill)"
		}
		table[0] = append(table[0], heading)
		for k, scores := range m.ByTarget {
			cell := fmt.Sprintf("%.5g", scores.RMSE)
			if m.Role != Baseline {
				cell += fmt.Sprintf(" (%.3f)", scores.Skill.Estimate)
			}
			table[k+1] = append(table[k+1], cell)
		}
	}
	return table
}

func percent(fraction metrics.Value) string {
	if math.IsNaN(float64(fraction)) {
		return "n/a"
	}
	return fmt.Sprintf("%.1f%%", 100*fraction)
}

// seedSpread is the standard deviation over seeds of the MCC, or else the RMSE.
func (m *Model) seedSpread(classes bool) metrics.Value {
	var values []float64
	for _, s := range m.BySeed {
		value := s.RMSE
		if classes {
			value = s.MCC
		}
		values = append(values, float64(value))
	}
	if values == nil {
		return 0
	}
	return metrics.Value(stat.StdDev(values, nil))
}

// String is the tables, with the baselines first, then the summary, and then the first few findings.
func (r *Result) String() string {
	if len(r.Models) == 0 {
		return "no result"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%d test rows from %v; folds: %d\n\n", r.Rows, r.Span, len(r.Folds))
	writeTable(&text, r.Table())
	writeTable(&text, r.TargetTable())
	text.WriteString(strings.Join(r.Summary, "\n"))
	if len(r.Findings) > 0 {
		text.WriteString("\n\nDoubts about the data, which may undo the verdict:")
	}
	const shown = 5
	for _, finding := range r.Findings[:min(len(r.Findings), shown)] {
		text.WriteString("\n- " + finding)
	}
	if len(r.Findings) > shown {
		fmt.Fprintf(&text, "\n- and %d more, which the JSON lists", len(r.Findings)-shown)
	}
	return text.String()
}

func writeTable(text *strings.Builder, table [][]string) {
	if table == nil {
		return
	}
	columns := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	for _, row := range table {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // a strings.Builder accepts every write
	text.WriteByte('\n')
}

// WriteCSV writes a line for each model, test row and target: the label, the
// forecast, any class probabilities, the realised return behind a first target of prices,
// and any mark of cheating. A name that a spreadsheet would run as a formula gets an apostrophe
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
		assets, at := o.Assets(), o.At()
		outputs, returns := o.Outputs(), o.Market().Return
		cheats, classes := strings.Join(o.Cheats(), "; "), len(r.Task.Classes)
		for target, name := range r.Task.Targets {
			actual, predicted := o.Actual(target), o.Predicted(target)
			until := o.TargetUntil(target)
			for i := range o.Len() {
				line := []string{
					asText(m.Name), asText(assets[i]), at[i].Format(time.RFC3339Nano), until[i].Format(time.RFC3339Nano),
					asText(name), number(actual[i]), number(predicted[i]),
				}
				for _, p := range outputs[i*classes:][:classes] {
					line = append(line, number(p))
				}
				realised := math.NaN()
				if returns != nil && target == 0 {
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
