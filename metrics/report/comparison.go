package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/metrics"
)

// Comparison is the whole page for a result of [nopeek.Compare]: the verdict, the
// scores beside the baselines, trading after costs, and the folds. The title says
// what was studied. More sections can be added.
func Comparison(title string, r *nopeek.Result) *Page {
	if r == nil || r.Best() == nil {
		return &Page{Title: title, Verdict: "No result", Tone: Warning}
	}
	c := comparison{r, r.Best()}
	page := &Page{
		Title:    title,
		Subtitle: fmt.Sprintf("%s tested from %s to %s", plural(r.Assets, "asset"), dateText(r.Span.From), dateText(r.Span.To)),
		Verdict:  capital(string(r.Verdict)), Tone: Warning, Figures: c.figures(), Cheats: r.Cheats,
	}
	switch r.Verdict {
	case nopeek.Edge:
		page.Tone = Good
	case nopeek.NoEdge:
		page.Tone = Plain
	}
	// The heading has already said the summary's first words.
	page.Reason = strings.TrimPrefix(strings.Join(r.Summary, " "), page.Verdict+": ")
	if r.Verdict == nopeek.NoEdge {
		page.Reason = capital(page.Reason)
	}
	if len(r.Findings) > 0 {
		page.Tone = Warning
		page.Reason += fmt.Sprintf(" The data has %s, listed below, which may undo this.", plural(len(r.Findings), "serious finding"))
		page.Section("Doubts about the data", c.findings())
	}
	page.Section("Scores", c.scores()...)
	if c.best.Trading != nil {
		page.Section("Trading", c.trading()...)
	}
	if lag := c.lag(); lag != nil {
		page.Section("Does it only copy the last value?", lag)
	}
	page.Section("How it was tested", c.folds()...)
	return page
}

// capital is for this package's own words, which are ASCII.
func capital(words string) string {
	first := min(len(words), 1)
	return strings.ToUpper(words[:first]) + words[first:]
}

type comparison struct {
	*nopeek.Result
	best *nopeek.Model
}

func (c comparison) findings() (list Sentences) {
	const shown = 10
	for _, finding := range c.Findings[:min(len(c.Findings), shown)] {
		list = append(list, Sentence{Text: finding})
	}
	if len(c.Findings) > shown {
		list = append(list, Sentence{Text: "And " + thousands(len(c.Findings)-shown) + " more, which the result's JSON lists."})
	}
	return list
}

// covered names the targets behind a figure, if the task has several.
func (c comparison) covered(targets ...string) string {
	switch {
	case len(c.Task.Targets) < 2:
		return ""
	case len(targets) == 1:
		return " on " + targets[0]
	}
	return " on all " + plural(len(targets), "target")
}

func netAYear(t *nopeek.Trading) string {
	if t.Ruined {
		return "ruined"
	}
	return Percent(t.Net, 1)
}

func (c comparison) skill(v metrics.Value) string {
	if c.Task.Priced {
		return Number(v, 3)
	}
	return Percent(v, 1)
}

func pValue(p metrics.Value) string {
	if p < 0.001 {
		return "< 0.001"
	}
	return Number(p, 3)
}

// breakEven is in basis points. A backtest looks no higher than 1,000.
func breakEven(cost metrics.Value) string {
	if cost >= 0.1 {
		return "≥ 1,000"
	}
	return Number(1e4*cost, 1)
}

func (c comparison) figures() Figures {
	skill := c.best.Skill
	interval := "could not be tested"
	if num.Finite(float64(skill.Low)) {
		interval = c.skill(skill.Low) + " to " + c.skill(skill.High)
	}
	figures := Figures{
		{"Skill of " + c.best.Name + c.covered(c.JudgedTargets...), c.skill(skill.Estimate), interval},
		{"p-value", pValue(c.best.PValue), fmt.Sprintf("an edge needs ≤\u00a0%g", c.Level)},
		{"Test rows", thousands(c.Rows), fmt.Sprintf("%s, %s ahead", plural(len(c.Folds), "fold"), plural(c.Horizon, "bar"))},
	}
	if t := c.best.Trading; t != nil {
		figures = append(figures, Figure{"A year, after costs", netAYear(t), "buy and hold " + Percent(t.BuyAndHold, 1)})
	}
	return figures
}

// table has a row for each model, with the baselines in grey.
func (c comparison) table(title string, columns []string, cells func(*nopeek.Model) []string) Table {
	t := Table{Title: title, Columns: append([]string{"model"}, columns...)}
	for i := range c.Models {
		m := &c.Models[i]
		t.Rows = append(t.Rows, append([]string{m.Name}, cells(m)...))
		if m.Role == nopeek.Baseline {
			t.Baselines++
		}
	}
	return t
}

// intervals charts one test of each model that has it, and is nil if none could be made.
func (c comparison) intervals(chart Scores, test func(*nopeek.Model) *nopeek.Test) Block {
	for i := range c.Models {
		m := &c.Models[i]
		if t := test(m); t != nil {
			chart.Scores = append(chart.Scores, Score{m.Name, t.Interval, m.Role == nopeek.Baseline})
		}
	}
	if !slices.ContainsFunc(chart.Scores, func(s Score) bool { return num.Finite(float64(s.Estimate)) }) {
		return nil
	}
	return chart
}

func (c comparison) scores() []Block {
	meaning := "Skill is the share of the best baseline's loss that a model saves."
	if c.Task.Priced {
		meaning = "Skill is the correlation of a model's signal with the returns that follow, once volatility and drift are taken out."
	}
	cells := c.Table()
	table := c.table("", cells[0][1:], func(m *nopeek.Model) []string {
		cells = cells[1:]
		return cells[0][1:]
	})
	table.Note = "All are scored on the same rows. The p-values allow for the number of models; the intervals do not."
	return []Block{
		c.intervals(Scores{Title: "Skill" + c.covered(c.JudgedTargets...) + ", with its 95% interval", Note: meaning, Percent: !c.Task.Priced},
			func(m *nopeek.Model) *nopeek.Test { return &m.Skill }),
		table,
		c.byTarget(),
		c.intervals(Scores{Title: "Skill beyond the linear floor", Percent: !c.Task.Priced},
			func(m *nopeek.Model) *nopeek.Test { return m.OverFloor }),
		c.intervals(Scores{Title: "Ranking the assets: " + string(c.Ranking), Note: "The mean rank correlation of signals and returns across the assets of a date."},
			func(m *nopeek.Model) *nopeek.Test { return m.Ranking }),
	}
}

func (c comparison) byTarget() Block {
	cells := c.TargetTable()
	if cells == nil {
		return nil
	}
	return Table{Title: "Each target alone", Columns: cells[0], Rows: cells[1:]}
}

func (c comparison) trading() []Block {
	var equity Block
	if run := c.best.Trading.Backtest; run != nil { // JSON does not keep it
		chart := Equity(run)
		chart.Title = "Equity of " + c.best.Name
		equity = chart
	}
	columns := []string{"trades", "net a year", "Sharpe", "break-even, bp", "p before costs", "p after costs"}
	table := c.table("", columns, func(m *nopeek.Model) []string {
		t := m.Trading
		if t == nil {
			return slices.Repeat([]string{undefined}, len(columns))
		}
		return []string{thousands(t.Trades), netAYear(t), Number(t.Sharpe, 2), breakEven(t.BreakEven), pValue(t.AfterDelay.P), pValue(t.AfterCosts.P)}
	})
	table.Note = "Break-even is the cost on each side that would use up the profit. The p-values test the return beyond a model's share of buy-and-hold."
	return []Block{equity, table}
}

// lag is nil unless there are enough forecasts of one series' numbers.
func (c comparison) lag() Block {
	o := c.best.Outcome
	// Shuffled rows are not consecutive, and of several targets only the last has a known horizon.
	if c.Task.Classes != nil || c.Assets != 1 || o.Len() == 0 || c.Cheats != nil || len(c.Task.Targets) > 1 {
		return nil
	}
	actual, predicted := o.Actual(0), o.Predicted(0)
	if c.Task.Priced {
		market := o.Market()
		if market.Close == nil {
			return nil
		}
		for i, price := range market.Close {
			actual[i] = price * (1 + actual[i])
			predicted[i] = price * (1 + predicted[i])
		}
	}
	chart := Lag(o.At(), actual, predicted, c.Horizon)
	if chart.err != nil {
		return nil
	}
	chart.Title = "The last forecasts of " + c.best.Name + ", by when they were made"
	return chart
}

func (c comparison) folds() []Block {
	const most = 12
	name, cell := "MCC", func(s nopeek.Scores) string { return Number(s.MCC, 3) }
	if c.Task.Classes == nil {
		name, cell = "RMSE", func(s nopeek.Scores) string { return fmt.Sprintf("%.5g", s.RMSE) }
	}
	by := func(unit string, scores func(*nopeek.Model) []nopeek.Scores) Block {
		all := len(scores(c.best))
		if all < 2 {
			return nil
		}
		var columns []string
		for i := range min(all, most) {
			columns = append(columns, fmt.Sprint(unit, " ", i+1))
		}
		table := c.table(name+c.covered(c.ScoredTarget)+" by "+unit, columns, func(m *nopeek.Model) []string {
			cells := slices.Repeat([]string{undefined}, len(columns))
			for i, s := range scores(m)[:min(len(scores(m)), len(columns))] {
				cells[i] = cell(s)
			}
			return cells
		})
		if all > most {
			table.Note = fmt.Sprintf("The first %d of %d.", most, all)
		}
		return table
	}
	return []Block{
		Folds{Title: "Folds", Parts: c.Folds},
		by("fold", func(m *nopeek.Model) []nopeek.Scores { return m.ByFold }),
		by("seed", func(m *nopeek.Model) []nopeek.Scores { return m.BySeed }),
	}
}
