package main

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/split"
)

func TestShufflingFindsSkillInAMarketThatHasNone(t *testing.T) {
	var out bytes.Buffer
	html := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, run(t.Context(), []string{"-json", "-folds", "1", "-html", html}, &out, io.Discard))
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

func TestTrailingFiguresAreThoseOfTheLatestBars(t *testing.T) {
	closes, returns := make([]float64, 50), make([]float64, 49)
	for i := range closes {
		closes[i] = math.Pow(1.01, float64(i))
	}
	for i := range returns {
		returns[i] = float64(i)
	}
	got := summarise(closes, returns)
	assert.InDeltaSlice(t, []float64{math.Pow(1.01, 12) - 1, math.Pow(1.01, 36) - 1, math.Pow(1.01, 49) - 1}, got.persistence[:], 1e-12)
	assert.Equal(t, 30.5, got.windowMean)
	assert.Equal(t, 24.0, got.mean)
}

func TestBadCommandLinesAreRefused(t *testing.T) {
	fail := func(args ...string) error { return run(t.Context(), args, io.Discard, io.Discard) }
	assert.ErrorIs(t, fail("-epochs", "0"), cli.ErrUsage)
	assert.ErrorIs(t, fail("-from", "2030-01-01"), split.ErrTooFew)
	assert.ErrorContains(t, fail("-folds", "100"), "fewer -folds")
	assert.Error(t, fail(filepath.Join(t.TempDir(), "missing")))
}
