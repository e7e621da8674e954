package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/examples/internal/ahead"
	"github.com/nopeek-go/nopeek/examples/internal/plain"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/report"
)

func (r *result) subject() string {
	kind := "assets"
	if r.Synthetic {
		kind = "synthetic assets that cannot be forecast"
	}
	return fmt.Sprintf("%d %s: %d windows that end from %s to %s",
		r.Assets, kind, r.Samples, r.Dates.From.Format(time.DateOnly), r.Dates.To.Format(time.DateOnly))
}

func (r *result) verdict() (heading, reason string) {
	heading, beats := "No edge under a purged walk-forward", "there is no horizon"
	if r.Edge {
		heading, beats = "Edge under a purged walk-forward", "there is a horizon"
	}
	if !slices.ContainsFunc(r.Purged.PValue[:], func(p float64) bool { return p >= 0 }) {
		heading = "Too little data under a purged walk-forward"
	}
	return heading, fmt.Sprintf("The mean hit rate is %s on the shuffled split, which leaks, and %s when purged, where always saying \"up\" gets %s. "+
		"Purged, %s at which the network beats all the baselines (p = %s).",
		meanRate(r.Shuffled.Hit), meanRate(r.Purged.Hit), meanRate(r.Purged.AlwaysUp), beats, three(r.Purged.PValue, fixed(2)))
}

func meanRate(rates [3]float64) string { return percent(stat.Mean(rates[:], nil)) }

func percent(x float64) string { return report.Percent(x, 1) }

func fixed(decimals int) func(float64) string {
	return func(x float64) string { return report.Number(x, decimals) }
}

func three(values [3]float64, format func(float64) string) string {
	return format(values[0]) + ", " + format(values[1]) + ", " + format(values[2])
}

const byHorizon = "at 12, 36 and 60 days"

func (s scores) row(name string) []string {
	return []string{name, three(s.Hit, percent), three(s.R2, fixed(2)), three(s.RMSE, fixed(3))}
}

func (p *protocol) table(title string) report.Table {
	against := func(name string, b rival) []string { return append(b.row(name), three(b.DM, fixed(2))) }
	return report.Table{
		Title: fmt.Sprintf("%s: %d test rows, %s", title, p.Rows, byHorizon),
		Note: "DM is Diebold-Mariano by date, positive when the network is better. A paired t, which takes the rows as independent, gives " +
			three(p.Persistence.PairedT, fixed(1)) + " against persistence.",
		Columns: []string{"Forecast", "Hit rate", "R²", "RMSE", "DM"},
		Rows: [][]string{
			{"Always up", three(p.AlwaysUp, percent), "", "", ""},
			against("No change", p.NoChange), against("Persistence", p.Persistence), against("Rolling mean", p.RollingMean),
			append(p.row("Network"), ""),
			append(p.Ablations.Full.row("Simulation"), ""),
			append(p.Ablations.WithoutNetwork.row("Simulation, no network"), ""),
			append(p.Ablations.WithoutBounds.row("Simulation, no bounds"), ""),
		},
		Baselines: 4,
	}
}

func (h healthCheck) table() report.Table {
	t := report.Table{
		Title:   fmt.Sprintf("Mean return after a health score of 70 or more, on %d dates", h.Dates),
		Columns: []string{"Horizon", "70 or more", "The rest", "t", "p"},
	}
	for k, horizon := range ahead.Horizons {
		t.Rows = append(t.Rows, []string{
			fmt.Sprint(horizon, " days"), report.Percent(h.High[k], 2), report.Percent(h.Rest[k], 2), report.Number(h.T[k], 2), report.Number(h.PValue[k], 2),
		})
	}
	return t
}

func (t trading) table() report.Table {
	row := func(name string, a account) []string {
		return []string{name, report.Percent(a.Total, 1), percent(a.Risk.CAGR), report.Number(a.Risk.Sharpe, 2), percent(a.Risk.MaxDrawdown)}
	}
	return report.Table{
		Title: "Holding the assets that score 70 or more and have a positive 12-day forecast",
		Note: fmt.Sprintf("%d trades at %s a side, filled at the next open. For beating buy and hold, p = %s.",
			t.Trades, report.Percent(t.Costs.Commission+t.Costs.Slippage, 2), report.Number(t.PValue, 2)),
		Columns: []string{"Account", "Total", "CAGR", "Sharpe", "Drawdown"},
		Rows: [][]string{
			row("Buy and hold", t.BuyAndHold), row("Score alone, after costs", t.ScoreAlone),
			row("Rule, before costs", t.Gross), row("Rule, after costs", t.Net),
		},
		Baselines: 2,
	}
}

func (r *result) print(w io.Writer) error {
	var text strings.Builder
	verdict, reason := r.verdict()
	fmt.Fprintf(&text, "%s\n", r.subject())
	for _, table := range []report.Table{
		r.Shuffled.table("Shuffled, as published (LEAKY)"), r.Purged.table("Purged walk-forward"), r.Health.table(), r.Trading.table(),
	} {
		text.WriteString("\n" + plain.Table(table))
	}
	_, err := fmt.Fprintf(w, "%s\n%s.\n%s\n", &text, verdict, reason)
	return err
}

func (r *result) page() *report.Page {
	page := &report.Page{Title: "Shuffled against purged", Subtitle: r.subject(), Figures: report.Figures{
		{Name: "Shuffled hit rate", Value: meanRate(r.Shuffled.Hit), Note: "leaks"},
		{Name: "Purged hit rate", Value: meanRate(r.Purged.Hit)},
		{Name: "Always up", Value: meanRate(r.Purged.AlwaysUp), Note: "on the purged rows"},
	}}
	page.Verdict, page.Reason = r.verdict()
	if r.Edge {
		page.Tone = report.Good
	}
	page.Section("Scores", r.Purged.chart(), r.Purged.table("Purged walk-forward"))
	page.Section("Training", report.FoldsOf(r.Purged.splits), r.Purged.losses())
	page.Section("Health score", r.Health.table())
	page.Section("Trading rule", report.Equity(r.Trading.backtest), r.Trading.table())

	published := &report.Page{
		Title: "The published protocol", Subtitle: r.subject(), Tone: report.Warning, Cheats: r.Shuffled.Cheats,
		Verdict: "These scores are not forecasts",
		Reason:  "A shuffled split puts each test row's neighbours, which share nearly all of its future, among the training rows.",
	}
	published.Section("Scores", r.Shuffled.chart(), r.Shuffled.table("Shuffled"), r.Shuffled.losses())
	page.Append(published)
	return page
}

func (p *protocol) chart() report.Scores {
	chart := report.Scores{Title: "Hit rate", Note: "Intervals are 95%, with each date as one observation.", NoSkill: 0.5, Percent: true}
	for k, horizon := range ahead.Horizons {
		chart.Scores = append(chart.Scores,
			report.Score{Name: fmt.Sprintf("Always up, %d days", horizon), Interval: metrics.Interval{Estimate: metrics.Value(p.AlwaysUp[k])}, Baseline: true},
			report.Score{Name: fmt.Sprintf("Network, %d days", horizon), Interval: metrics.Interval{
				Estimate: metrics.Value(p.Hit[k]), Low: metrics.Value(p.HitInterval[k][0]), High: metrics.Value(p.HitInterval[k][1]),
			}})
	}
	return chart
}

func (p *protocol) losses() report.Lines {
	chart := report.Lines{Title: "Training loss", Step: "epoch"}
	for i, fold := range p.Folds {
		chart.Series = append(chart.Series, report.Line{Name: fmt.Sprint("fold ", i+1), Values: fold.Loss})
	}
	return chart
}
