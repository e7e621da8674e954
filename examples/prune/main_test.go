package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/split"
)

var tiny = settings{Trees: 10, ForestSeeds: 2, Layers: []int{8}, Window: 3, Epochs: 2, Seeds: 2, Folds: 2}

func output(t *testing.T, s settings, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	require.NoError(t, runWith(t.Context(), s, s, args, &stdout, &stderr))
	require.Contains(t, stderr.String(), "the published part took")
	require.Contains(t, stderr.String(), "the checks took")
	return stdout.String()
}

func parse(t *testing.T, text string) (r result) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &r))
	return r
}

// writePanel writes SYN1.csv and so on to a new folder.
func writePanel(t *testing.T, market bars.Market, assets int) (folder string, panel []*bars.Series) {
	t.Helper()
	panel, err := market.Panel(assets)
	require.NoError(t, err)
	folder = t.TempDir()
	for _, series := range panel {
		var text strings.Builder
		text.WriteString("date,open,high,low,close,volume\n")
		for i := range series.Len() {
			b := series.Bar(i)
			fmt.Fprintf(&text, "%s,%v,%v,%v,%v,%.0f\n", b.End.Format(time.DateOnly), b.Open, b.High, b.Low, b.Close, b.Volume)
		}
		require.NoError(t, os.WriteFile(filepath.Join(folder, series.Symbol()+".csv"), []byte(text.String()), 0o600))
	}
	return folder, panel
}

func TestTheSyntheticRunSaysThatItsForestHasNoSkill(t *testing.T) {
	html := filepath.Join(t.TempDir(), "report.html")
	text := output(t, tiny, "-html", html)
	page, err := os.ReadFile(html)
	require.NoError(t, err)
	require.Contains(t, strings.Split(string(page), "<svg")[0], "No LSTM is significantly better than the last price")
	require.GreaterOrEqual(t, strings.Count(string(page), "<svg"), 8)
	for _, want := range []string{"Synthetic data", "significance test in 0 of 2", "skill on the validation block for 0 of 1"} {
		require.Contains(t, text, want)
	}
	require.NotRegexp(t, `NaN|%!`, text+output(t, tiny, "-seeds", "1"))
}

func TestJSONHasThePublishedSchemesAndParameterCounts(t *testing.T) {
	s := tiny
	s.Layers, s.Window, s.Epochs, s.Folds = published.Layers, 2, 1, 1
	var r struct {
		Assets []struct {
			Symbol  string
			Forest  map[string]float64
			Schemes []struct {
				Name       string
				Features   []string
				Parameters int
				MAPE       float64
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(output(t, s, "-json", "-seeds", "1", "-to", "2000-10-01")), &r))
	a := r.Assets[0]
	require.Equal(t, "SYN1", a.Symbol)
	require.Greater(t, a.Forest["train_r2"], 0.7)
	require.Negative(t, a.Forest["oob_r2"])
	require.Len(t, a.Schemes[0].Features, 20)
	for i, name := range []string{"all", "impurity", "shap"} {
		require.Equal(t, name, a.Schemes[i].Name)
		require.Equal(t, 125_761-512*(20-len(a.Schemes[i].Features)), a.Schemes[i].Parameters)
		require.Positive(t, a.Schemes[i].MAPE)
	}
}

func TestFilesGiveTheSameJSONOnAnyNumberOfCores(t *testing.T) {
	folder, panel := writePanel(t, bars.Market{Bars: 300}, 3)
	args := []string{"-json", "-index", filepath.Join(folder, "SYN3.csv"), folder}
	text := output(t, tiny, args...)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	require.Equal(t, text, output(t, tiny, args...))

	r := parse(t, text)
	require.Len(t, r.Assets, 2)
	for k, a := range r.Assets {
		closes := panel[k].Closes()
		mape, mse := 0.0, 0.0
		for i := len(closes) - a.Rows.Test; i < len(closes); i++ {
			miss := closes[i] - closes[i-1]
			mape, mse = mape+100*math.Abs(miss)/closes[i]/float64(a.Rows.Test), mse+miss*miss/float64(a.Rows.Test)
		}
		require.InDelta(t, mape, a.Naive.MAPE, 1e-9)
		require.InDelta(t, math.Sqrt(mse), a.Naive.RMSE, 1e-9)
		require.Len(t, a.Checks.WalkForward, 2)
	}
}

func TestTheChecksFindAPlantedEdge(t *testing.T) {
	folder, _ := writePanel(t, bars.Market{Bars: 1500, Autocorrelation: 0.6}, 1)
	s := tiny
	s.Trees, s.Layers, s.Epochs, s.Folds = 20, []int{16}, 60, 1
	r := parse(t, output(t, s, "-json", "-seeds", "1", folder))
	a := r.Assets[0]
	require.Len(t, a.Schemes[0].Features, 15)
	require.Contains(t, r.Survivors, "stock_return")
	require.True(t, a.Checks.Permutation.Skill)
	require.Less(t, a.Schemes[2].Checks.PNaive, significance)
	require.True(t, r.edge())
	require.Contains(t, strings.Join(r.verdict(), " "), "with no such gain in 0 of 3")
}

func TestEarlierBarsServeAsWarmUpUntilTheStudyHasItsRows(t *testing.T) {
	folder, panel := writePanel(t, bars.Market{Bars: 400}, 2)
	from := panel[0].End(100)
	// The range has 299 bars with a label, and the warm-up takes 33.
	for wanted, rows := range map[int]int{100: 266, 280: 280, 1179: 299} {
		s := study{settings: tiny}
		s.Rows = wanted
		require.NoError(t, s.load(t.Context(), cli.Prices{From: cli.Date{Time: from}}, []string{folder}, filepath.Join(folder, "SYN2.csv"), io.Discard))
		a, err := s.prepare(t.Context(), s.series[0])
		require.NoError(t, err)
		require.Equal(t, rows, a.data.Len())
		require.False(t, a.data.At(0).Before(from))
	}
}

func TestBadCommandsAreRefused(t *testing.T) {
	folder, _ := writePanel(t, bars.Market{Bars: 100}, 2)
	index := filepath.Join(folder, "SYN2.csv")
	for _, args := range [][]string{{"-seeds", "-1"}, {"-index", index, "-html", index, filepath.Join(folder, "SYN1.csv")}, {"-index", folder}, {"-index", folder, folder}} {
		require.ErrorIs(t, run(t.Context(), args, io.Discard, io.Discard), cli.ErrUsage, args)
	}
	err := run(t.Context(), []string{folder}, io.Discard, io.Discard)
	require.ErrorIs(t, err, split.ErrTooFew)
	require.ErrorContains(t, err, "SYN1")
	require.ErrorContains(t, err, "it has 100 bars, and the study needs 194")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, run(cancelled, nil, io.Discard, io.Discard), context.Canceled)
}
