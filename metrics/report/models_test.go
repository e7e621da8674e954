package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics/report"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/shap"
)

func TestAttributionsAreChartedByFeature(t *testing.T) {
	rows := fixture.Normal(1, 300, 3)
	var target []float64
	for _, row := range rows {
		target = append(target, 3*row[2]-row[0])
	}
	train := fixture.Train(fixture.Table(rows, target))
	model := fixture.Must(forest.Boosted{Rounds: 60}.Fit(t.Context(), train))
	a := fixture.Must(fixture.Must(shap.Trees{}.Explainer(model)).Explain(t.Context(), train))

	for _, block := range []report.Block{report.BarsOf(a, 0), report.BeeswarmOf(a, 0)} {
		text := html(t, only(block))
		assert.IsIncreasing(t, []int{0, strings.Index(text, ">x2<"), strings.Index(text, ">x0<"), strings.Index(text, ">x1<")})
	}
	assert.Equal(t, rows[7], report.BeeswarmOf(a, 0).Features[21:24])
	assert.Equal(t, a.Row(7, 0), report.HeatMapOf(a, 7, 0).Values)
	stated := fixture.Must(report.ExplanationOf(a, 7, 0).Drivers())[0].Figures["forecast"]
	assert.InDelta(t, fixture.Predict(model, train)[7], stated, 1e-9)
}

func TestAFanKeepsItsSimulationsLeakMark(t *testing.T) {
	prices := fixture.Must(bars.Market{Bars: 600}.Series())
	result := fixture.Must(montecarlo.Simulation{Paths: 200, Steps: 252}.Run(t.Context(), prices))
	fan := report.FanOf(result, prices.Closes())
	assert.Len(t, fan.History, 253)
	assert.Contains(t, html(t, only(fan)), "5% to 95%")

	result.Leaky = true
	page := only(fan)
	page.Append(only(report.FanOf(result, nil)))
	text := html(t, page)
	assert.IsIncreasing(t, []int{0, strings.Index(text, "Leak mark: none"), strings.Index(text, `<div class="leak">`)}, "each page has its own mark")
}
