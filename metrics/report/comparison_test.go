package report_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics/report"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/leaky"
)

func market(m bars.Market, assets int, labeler label.Labeler) *split.Dataset {
	return fixture.Must(features.Dataset(features.Standard(), labeler, fixture.Must(m.Panel(assets))...))
}

func TestAComparisonShowsItsVerdictAndItsEvidence(t *testing.T) {
	rows := fixture.Normal(1, 600, 2)
	var demand []float64
	for _, row := range rows {
		demand = append(demand, 50+row[0]*row[1])
	}
	for name, c := range map[string]struct {
		study      nopeek.Study
		has, lacks []string
	}{
		"planted": {
			study: nopeek.Study{Data: market(bars.Market{Bars: 2500, Autocorrelation: 0.3}, 1, label.Direction{Horizon: 2})},
			has:   []string{"<h1>Edge</h1>", `<header class="good">`, "95% interval", "Equity of ", "MCC by fold", "purged"},
			lacks: []string{"copy the last value", "Ranking the assets", "by seed"},
		},
		"returns": {
			study: nopeek.Study{Data: market(bars.Market{Bars: 2500, Seed: 1}, 1, label.Return{}), Seeds: 2},
			has:   []string{"<h1>No edge</h1>", "follows the series 1 bar late", "RMSE by seed"},
		},
		"panel": {
			study: nopeek.Study{Data: market(bars.Market{Bars: 600}, 4, label.Return{})},
			has:   []string{"4 assets", "Ranking the assets: "},
		},
		"short": {
			study: nopeek.Study{Data: market(bars.Market{Bars: 400}, 1, label.Direction{Horizon: 20}), Splitter: split.Holdout{}},
			has:   []string{"<h1>Too little data</h1>", "could not be tested"},
			lacks: []string{"95% interval"},
		},
		"leaky": {
			study: nopeek.Study{Data: market(bars.Market{Bars: 700}, 1, label.Direction{}), Splitter: leaky.Shuffled{}},
			has:   []string{"<h1>Cheated</h1>", `<div class="leak">`},
		},
		"unpriced": {
			study: nopeek.Study{Data: fixture.Must(split.New(fixture.Table(rows, demand)))},
			has:   []string{"share of the best baseline", "not just a copy"},
			lacks: []string{"Trading"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.study.Entries = []nopeek.Entry{nopeek.Use("<boosted>", forest.Boosted{Rounds: 40})}
			result := fixture.Must(c.study.Run(t.Context()))

			var decoded nopeek.Result
			require.NoError(t, json.Unmarshal(fixture.Must(json.Marshal(result)), &decoded))
			assert.Contains(t, html(t, report.Comparison(name, &decoded)), "&lt;boosted&gt;")

			text := html(t, report.Comparison(name, result))
			for _, want := range append(c.has, "&lt;boosted&gt;") {
				assert.Contains(t, text, want)
			}
			for _, unwanted := range append(c.lacks, "NaN", "<boosted>") {
				assert.NotContains(t, text, unwanted)
			}
		})
	}
	assert.Contains(t, html(t, report.Comparison("nothing", nil)), "No result")
}
