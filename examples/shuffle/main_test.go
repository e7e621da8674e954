package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/examples/internal/ahead"
	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/split"
)

func TestShufflingFindsSkillInAMarketThatHasNone(t *testing.T) {
	if testing.Short() {
		t.Skip("trains four networks")
	}
	var out bytes.Buffer
	html := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, run(t.Context(), []string{"-json", "-folds", "3", "-html", html}, &out, io.Discard))
	var got struct {
		Samples          int
		Synthetic, Edge  bool
		Shuffled, Purged struct {
			Hit, R2  []float64
			AlwaysUp []float64 `json:"always_up"`
			Cheats   []string
		}
		Trading struct{ Gross, Net struct{ Total float64 } }
	}
	require.NoError(t, json.Unmarshal(out.Bytes(), &got))
	assert.Equal(t, 8*(600-36-60), got.Samples)
	assert.True(t, got.Synthetic)
	assert.False(t, got.Edge)
	assert.NotEmpty(t, got.Shuffled.Cheats)
	assert.Empty(t, got.Purged.Cheats)
	assert.Len(t, got.Purged.AlwaysUp, 3)
	assert.Greater(t, got.Shuffled.R2[1], 0.1)
	assert.Less(t, got.Purged.R2[1], 0.0)
	assert.Less(t, got.Trading.Net.Total, got.Trading.Gross.Total)

	page, err := os.ReadFile(html)
	require.NoError(t, err)
	assert.Contains(t, string(page), "No edge under a purged walk-forward")
	assert.Contains(t, string(page), got.Shuffled.Cheats[0])
}

func TestPlantedEdgeSurvivesThePurge(t *testing.T) {
	assets, err := bars.Market{Seed: 2, Bars: 2000, Autocorrelation: 0.9}.Panel(4)
	require.NoError(t, err)
	r, err := settings{epochs: 2, folds: 1, synthetic: true}.study(t.Context(), assets, func(float64) {})
	require.NoError(t, err)
	assert.True(t, r.Edge, r.Purged.PValue)
	var text bytes.Buffer
	require.NoError(t, r.print(&text))
	assert.Contains(t, text.String(), "\nEdge under a purged walk-forward.")
}

func TestTrailingFiguresEndAtTheForecastAndFeedTheHealthCheck(t *testing.T) {
	var assets []*bars.Series
	for i, drift := range []float64{0.5, -0.5} {
		asset, err := bars.Market{Seed: uint64(i), Bars: 1000, Drift: drift}.Series()
		require.NoError(t, err)
		assets = append(assets, asset.Named(fmt.Sprint(i)))
	}
	data, err := ahead.Dataset(t.Context(), assets...)
	require.NoError(t, err)
	folds, err := split.Holdout{Test: 0.5}.Split(data)
	require.NoError(t, err)
	model, err := baseline.Mean{}.Fit(t.Context(), folds[0].Train)
	require.NoError(t, err)
	outcome, err := folds[0].Test.Evaluate(t.Context(), model)
	require.NoError(t, err)
	known, err := newHistories(assets).at(t.Context(), outcome)
	require.NoError(t, err)

	closes := assets[0].Between(time.Time{}, outcome.At()[0]).Closes()
	now, returns := len(closes)-1, metrics.Returns(closes)
	assert.Equal(t, closes[now]/closes[now-60]-1, known[0].persistence[2])
	assert.InDelta(t, stat.Mean(returns[now-36:], nil), known[0].windowMean, 1e-15)
	assert.InDelta(t, stat.Mean(returns[now-252:], nil), known[0].mean, 1e-15)

	check, err := checkHealth(outcome, known)
	require.NoError(t, err)
	assert.Equal(t, outcome.Len()/2, check.Dates)
	assert.InDelta(t, 0.06, check.High[0], 0.02)
	assert.InDelta(t, -0.06, check.Rest[0], 0.02)
	assert.Less(t, check.PValue[0], 0.01)
}

func TestBadCommandLinesAreRefused(t *testing.T) {
	fail := func(args ...string) error { return run(t.Context(), args, io.Discard, io.Discard) }
	assert.ErrorIs(t, fail("-epochs", "0"), cli.ErrUsage)
	assert.ErrorIs(t, fail("-from", "2030-01-01"), split.ErrTooFew)
	assert.ErrorContains(t, fail("-folds", "100"), "fewer -folds")
	assert.Error(t, fail(filepath.Join(t.TempDir(), "missing")))
}
