package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/examples/internal/plain"
	"github.com/nopeek-go/nopeek/metrics/report"
)

func percent(x float64) string { return report.Percent(x, 1) }

func years(n float64) string {
	if n == 1 {
		return "1 year"
	}
	return fmt.Sprint(n, " years")
}

func (r *result) subject(o *outlook) string {
	kind, _ := r.Class.MarshalText()
	if r.Synthetic {
		kind = append([]byte("synthetic "), kind...)
	}
	return fmt.Sprintf("%s, %d bars from %s to %s", kind, o.Bars, o.From.Format(time.DateOnly), o.To.Format(time.DateOnly))
}

func (r *result) verdict(o *outlook) (verdict, reason string) {
	verdict = fmt.Sprintf("%s of paths end in a loss after %s", percent(o.LossProbability), years(r.Years))
	reason = fmt.Sprintf("With the past's drift shrunk toward a prior, the median path makes %s a year, and nine in ten make from %s to %s.",
		percent(o.CAGR.P50), percent(o.CAGR.P05), percent(o.CAGR.P95))
	for _, c := range o.Coverage {
		if c.Starts == 0 {
			reason += fmt.Sprintf(" The past is too short to check such bands over %s.", years(c.Years))
			continue
		}
		reason += fmt.Sprintf(" Over %s such bands held from %s of %d earlier starts (separate spans: %d).",
			years(c.Years), report.Percent(c.Held, 0), c.Starts, c.Separate)
		if c.Held < 0.75 {
			reason += " That is well short of nine in ten."
		}
	}
	return verdict, reason
}

func (r rating) String() string { return fmt.Sprintf("%s (%s)", report.Number(r.Score, 0), r.Label) }

func (o *outlook) table() report.Table {
	ratio := func(x float64) string { return report.Number(x, 2) }
	row := func(name string, past float64, b band, format func(float64) string) []string {
		return []string{name, format(past), format(b.P05), format(b.P50), format(b.P95)}
	}
	return report.Table{
		Title:   fmt.Sprintf("Health of the past %v; score of the median future %v", o.Health, o.Scenario),
		Note:    fmt.Sprintf("The worst 5%% of paths return %s on average, over the whole horizon.", percent(-o.ExpectedShortfall)),
		Columns: []string{"Figure", "Past", "5%", "Median", "95%"},
		Rows: [][]string{
			row("CAGR", o.Past.CAGR, o.CAGR, percent), row("Volatility", o.Past.Volatility, o.Volatility, percent),
			row("Sharpe", o.Past.Sharpe, o.Sharpe, ratio), row("Sortino", o.Past.Sortino, o.Sortino, ratio),
			row("Drawdown", o.Past.MaxDrawdown, o.MaxDrawdown, percent),
		},
	}
}

func (n *network) table() report.Table {
	t := report.Table{
		Title: fmt.Sprintf("The network's forecast, and its record on the last %d days with labels, purged", n.TestRows),
		Note: fmt.Sprintf("Skill is the R² against the training mean. Tilting %d of the outlook's paths by this network moves their median CAGR from %s to %s.",
			tiltedPaths, percent(n.Untilted.P50), percent(n.Tilted.P50)),
		Columns: []string{"Horizon", "Forecast", "Hit rate", "Always up", "Skill"},
	}
	for k, horizon := range n.Horizons {
		t.Rows = append(t.Rows, []string{fmt.Sprint(horizon, " days"), percent(n.Forecast[k]), percent(n.Hit[k]), percent(n.AlwaysUp[k]), report.Number(n.Skill[k], 2)})
	}
	return t
}

func (p *preset) table() report.Table {
	return report.Table{
		Title:   "The published preset, whose headline cannot show a loss",
		Note:    fmt.Sprintf("Of its own paths, %s end in a loss.", report.Percent(p.LossProbability, 0)),
		Columns: []string{"Step", "CAGR"},
		Rows: [][]string{
			{"The trailing year carried forward", percent(p.Untilted)}, {"The same, tilted by the network", percent(p.Simulated)},
			{"Blended with the past, unclipped", percent(p.Unclipped)}, {"Clipped headline", percent(p.Clipped)},
		},
	}
}

func (r *result) print(w io.Writer) error {
	var text strings.Builder
	list := func(sentences []report.Sentence) {
		for _, sentence := range sentences {
			fmt.Fprintln(&text, "  -", cli.Clean(sentence.Text))
		}
	}
	for i, o := range r.Assets {
		if i > 0 {
			text.WriteString("\n")
		}
		verdict, reason := r.verdict(o)
		fmt.Fprintf(&text, "== %s: %s\n\n%s.\n%s\n", o.Symbol, r.subject(o), verdict, strings.ReplaceAll(reason, ". ", ".\n"))
		for _, note := range o.Notes {
			fmt.Fprintln(&text, "Note:", cli.Clean(note))
		}
		text.WriteString("\n" + plain.Table(o.table()))
		list(o.Episodes)
		if o.Network != nil {
			text.WriteString("\n" + plain.Table(o.Network.table()))
			list(o.Network.Drivers)
		}
		if o.Preset != nil {
			text.WriteString("\n" + plain.Table(o.Preset.table()))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (r *result) page() *report.Page {
	first := r.pageOf(r.Assets[0])
	for _, o := range r.Assets[1:] {
		first.Append(r.pageOf(o))
	}
	return first
}

func (r *result) pageOf(o *outlook) *report.Page {
	page := &report.Page{Title: o.Symbol + " outlook", Subtitle: r.subject(o), Figures: report.Figures{
		{Name: "Median CAGR", Value: percent(o.CAGR.P50), Note: percent(o.CAGR.P05) + " to " + percent(o.CAGR.P95)},
		{Name: "Median drawdown", Value: percent(o.MaxDrawdown.P50)},
		{Name: "Health of the past", Value: report.Number(o.Health.Score, 0), Note: string(o.Health.Label)},
	}}
	page.Verdict, page.Reason = r.verdict(o)
	if o.LossProbability > 0.5 {
		page.Tone = report.Warning
	}
	blocks := []report.Block{report.FanOf(o.paths, o.closes), o.table()}
	for _, note := range o.Notes {
		blocks = append(blocks, report.Text("Note: "+note))
	}
	page.Section("The outlook", blocks...)
	if len(o.Episodes) > 0 {
		page.Section("The past", report.Sentences(o.Episodes))
	}
	if n := o.Network; n != nil {
		page.Section("The network", n.table(), report.Sentences(n.Drivers), report.HeatMapOf(n.attribution, 0, 0),
			report.FoldsOf(n.folds), report.Loss("epoch", n.training, n.validation))
	}
	if p := o.Preset; p != nil {
		page.Section("The published preset", p.table(), report.Lines{
			Title: "Its median path", Step: "month", Log: p.Simulated > -1,
			Series: []report.Line{{Name: "unclipped", Values: p.UnclippedPath[1:]}, {Name: "clipped and rescaled", Values: p.ClippedPath[1:], Baseline: true}},
		})
	}
	return page
}
