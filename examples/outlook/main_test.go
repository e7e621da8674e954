package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/split"
)

func simulated(t *testing.T, market bars.Market) *bars.Series {
	series, err := market.Series()
	require.NoError(t, err)
	return series
}

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// fundFile has closes only, each multiplied by its factor.
func fundFile(t *testing.T, series *bars.Series, factor func(i int) float64) string {
	var text strings.Builder
	text.WriteString("date,nav\n")
	for i, price := range series.Closes() {
		fmt.Fprintf(&text, "%s,%.8f\n", series.End(i).Format(time.DateOnly), price*factor(i))
	}
	return write(t, "FUND.csv", text.String())
}

type printed struct {
	Symbol string
	Health struct {
		Score float64
		Label string
	}
	CAGR    struct{ P05, P50, P95 float64 }
	Loss    float64 `json:"loss_probability"`
	Preset  struct{ Clipped, Unclipped, Simulated, Untilted float64 }
	Network *struct {
		Forecast, Contributions []float64
		Base                    float64
		Tilted                  struct{ P50 float64 } `json:"tilted_cagr"`
	}
	Episodes []struct{ Text string }
	Notes    []string
}

func outlookOf(t *testing.T, args ...string) printed {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, run(t.Context(), append(args, "-json"), &out, io.Discard))
	var got struct{ Assets []printed }
	require.NoError(t, json.Unmarshal(out.Bytes(), &got))
	return got.Assets[0]
}

func TestAssetThatHalvedShowsALossThatThePresetHides(t *testing.T) {
	for _, length := range []int{253, barsForNetwork} {
		series := simulated(t, bars.Market{Seed: 4, Bars: length, Drift: 0.05})
		peak := length - 253
		bend := 0.5 * series.Bar(peak).Close / series.Bar(length-1).Close
		file := fundFile(t, series, func(i int) float64 { return math.Pow(bend, float64(max(0, i-peak))/252) })
		events := write(t, "events.csv", series.End(length-100).Format(time.DateOnly)+",Plant <b>closed</b>\n")
		html := filepath.Join(t.TempDir(), "report.html")
		got := outlookOf(t, "-years", "1", "-events", events, "-html", html, file)

		assert.Equal(t, "FUND", got.Symbol)
		assert.Equal(t, "Underperforming", got.Health.Label)
		assert.InDelta(t, -0.5, got.Preset.Untilted, 0.03)
		assert.Greater(t, got.CAGR.P50, got.Preset.Untilted+0.1)
		assert.Equal(t, 0.04, got.Preset.Clipped)
		assert.Negative(t, got.Preset.Unclipped)
		assert.Contains(t, got.Episodes[0].Text, "Plant <b>closed</b>")
		page, err := os.ReadFile(html)
		require.NoError(t, err)
		assert.Contains(t, string(page), "Plant &lt;b&gt;closed")

		require.Equal(t, length == barsForNetwork, got.Network != nil)
		if n := got.Network; n != nil {
			assert.Len(t, n.Contributions, 36)
			assert.InDelta(t, n.Forecast[0], n.Base+floats.Sum(n.Contributions), 1e-4)
			assert.NotEqual(t, got.Preset.Untilted, got.Preset.Simulated)
		}
	}
}

func TestChangeOfUnitIsUndoneAndNoted(t *testing.T) {
	series := simulated(t, bars.Market{Seed: 5, Bars: 300, Volatility: 0.0005, Drift: 0.5})
	changed := fundFile(t, series, func(i int) float64 { return math.Pow(100, float64(i/200)) })
	want := outlookOf(t, "-class", "debt-fund", fundFile(t, series, func(int) float64 { return 1 }))
	got := outlookOf(t, "-class", "debt-fund", changed)
	assert.InDelta(t, want.CAGR.P50, got.CAGR.P50, 1e-6)
	assert.Len(t, got.Notes, len(want.Notes)+1)
	assert.ErrorIs(t, run(t.Context(), []string{"-raw", changed}, io.Discard, io.Discard), split.ErrData)
	assert.ErrorContains(t, run(t.Context(), []string{"-raw", changed}, io.Discard, io.Discard), "-from")
}

func TestAHorizonFarBeyondThePastIsNoted(t *testing.T) {
	file := fundFile(t, simulated(t, bars.Market{Bars: 41}), func(int) float64 { return 1 })
	assert.Contains(t, outlookOf(t, file).Notes[0], "times as long as the returns")
	assert.NotContains(t, outlookOf(t, "-years", "1", file).Notes[0], "times as long")
}

func TestBandsAreCheckedWithWhatWasKnownThen(t *testing.T) {
	// Every start precedes a crash that nothing foretold, so every band must miss.
	calm := simulated(t, bars.Market{Seed: 6, Bars: 400})
	crashed, err := bars.ReadFile(fundFile(t, calm, func(i int) float64 { return 1 - 0.7*float64(i/350) }))
	require.NoError(t, err)
	checks, err := settings{years: 0.4}.checkBands(t.Context(), crashed)
	require.NoError(t, err)
	assert.Equal(t, []montecarlo.Coverage{{Years: 0.4, Starts: 43, Separate: 1, Below: 1, Pinball: checks[0].Pinball}}, checks)
}

func TestOneGoodYearIsCarriedForwardOnlyByThePreset(t *testing.T) {
	series := simulated(t, bars.Market{Seed: 7, Bars: 700, Volatility: 0.015})
	bend := 1.6 * series.Bar(447).Close / series.Bar(699).Close
	got := outlookOf(t, "-years", "2", fundFile(t, series, func(i int) float64 { return math.Pow(bend, float64(max(0, i-447))/252) }))
	assert.InDelta(t, 0.08, got.CAGR.P50, 0.05)
	assert.InDelta(t, 0.08, got.Network.Tilted.P50, 0.07)
	assert.InDelta(t, 0.6, got.Preset.Untilted, 0.1)
}

func TestWithNoFileItSaysThatThePricesAreSynthetic(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, run(t.Context(), []string{"-years", "0.5", "-to", "2001-09-01"}, &out, io.Discard))
	for _, want := range []string{"RISING: synthetic stock", "FALLING", "such bands held", "12-day forecast", "unclipped"} {
		assert.Contains(t, out.String(), want)
	}
}

func TestBadCommandLinesAreRefused(t *testing.T) {
	fail := func(args ...string) error { return run(t.Context(), args, io.Discard, io.Discard) }
	assert.ErrorIs(t, fail("-years", "0"), cli.ErrUsage)
	events := write(t, "events.csv", "2001-01-01,Opened\n")
	assert.ErrorIs(t, fail("-events", events, "-html", events), cli.ErrUsage)
	assert.ErrorIs(t, fail("-class", "bond"), cli.ErrUsage)
	assert.ErrorIs(t, fail(fundFile(t, simulated(t, bars.Market{Bars: 10}), func(int) float64 { return 1 })), split.ErrTooFew)
	assert.ErrorIs(t, fail("-events", filepath.Join(t.TempDir(), "missing")), os.ErrNotExist)
}
