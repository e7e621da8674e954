package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/fixture"
)

func compare(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	require.NoError(t, run(t.Context(), args, &stdout, &stderr))
	assert.Empty(t, stderr.String(), "progress is drawn only on a terminal")
	return stdout.String()
}

// priceFile writes a close-only file of a market with a strong edge.
func priceFile(t *testing.T, name string, seed uint64, count int) string {
	series, err := bars.Market{Seed: seed, Bars: count, Autocorrelation: 0.5}.Series()
	require.NoError(t, err)
	text := "Date,Close\n"
	for i, price := range series.Closes() {
		text += fmt.Sprintf("%s,%v\n", series.End(i).Format(time.DateOnly), price)
	}
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTheSyntheticMarketsAreToldApart(t *testing.T) {
	var output struct {
		nopeek.Result
		Synthetic bool
		Control   nopeek.Result
	}
	require.NoError(t, json.Unmarshal([]byte(compare(t, "-json", "-models", "boosted")), &output))
	assert.True(t, output.Edge && output.Synthetic)
	assert.Equal(t, nopeek.NoEdge, output.Control.Verdict)
	assert.Greater(t, output.Model("boosted").MCC, output.Control.Model("boosted").MCC)
}

func TestEveryLabelAndLearnerRunsOnAPanel(t *testing.T) {
	files := []string{priceFile(t, "A.csv", 1, 320), priceFile(t, "B.csv", 2, 340), priceFile(t, "<b>.csv", 3, 200)}
	for label, floor := range map[string]string{"barrier": "logistic", "return": "ridge"} {
		page, table := filepath.Join(t.TempDir(), "report.html"), filepath.Join(t.TempDir(), "forecasts.csv")
		text := compare(t, append(files, "-label", label, "-models", "all", "-pca", "4", "-folds", "1", "-cost", "20", "-html", page, "-csv", table)...)
		assert.Regexp(t, `(?s)A panel of 3 assets.*baseline.*\n`+floor+` +floor.*\nsvm +model`, text)
		written, err := os.ReadFile(page)
		require.NoError(t, err)
		assert.Contains(t, string(written), "Inside lstm")
		forecasts, err := os.ReadFile(table)
		require.NoError(t, err)
		assert.Contains(t, string(forecasts), "\nlstm,B,")
	}
}

func TestOutputIsTheSameOnEveryRunAndAfterResuming(t *testing.T) {
	args := []string{"-json", "-models", "boosted", priceFile(t, "A.csv", 1, 700)}
	want, folder := compare(t, args...), t.TempDir()
	assert.Equal(t, want, compare(t, append(args, "-resume", folder)...))
	assert.Equal(t, want, compare(t, append(args, "-resume", folder)...))
	assert.NotEqual(t, want, compare(t, append(args, "-seed", "2")...))
}

func TestErrorsSayWhatIsNeeded(t *testing.T) {
	short, empty := priceFile(t, "short.csv", 1, 100), filepath.Join(t.TempDir(), "empty.csv")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	for want, args := range map[string][]string{
		"short has 100 bars, and a comparison at horizon 2 needs at least 308": {short},
		"empty.csv":        {empty},
		"missing.csv":      {"missing.csv"},
		"choose among":     {"-models", "oracle"},
		"-horizon must":    {"-horizon", "0"},
		"give direction":   {"-label", "price"},
		"would be written": {short, "-csv", short},
	} {
		err := run(t.Context(), args, io.Discard, io.Discard)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "\n")
		assert.Equal(t, strings.HasPrefix(args[len(args)-min(2, len(args))], "-"), errors.Is(err, cli.ErrUsage), want)
	}
	compare(t, priceFile(t, "enough.csv", 1, 308))
}

func TestFindingsAreShownOnceInEveryOutput(t *testing.T) {
	var files []string
	for k := range 12 {
		path := priceFile(t, fmt.Sprint("S", k, ".csv"), uint64(k), 320)
		lines := strings.Split(string(fixture.Must(os.ReadFile(path))), "\n")
		for i := 250; i < len(lines)-1; i++ {
			date, price, _ := strings.Cut(lines[i], ",")
			lines[i] = fmt.Sprint(date, ",", fixture.Must(strconv.ParseFloat(price, 64))/7.3)
		}
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
		files = append(files, path)
	}
	page := filepath.Join(t.TempDir(), "report.html")
	args := append(files, "-models", "logistic", "-folds", "1")
	var result nopeek.Result
	require.NoError(t, json.Unmarshal([]byte(compare(t, append(args, "-json")...)), &result))
	require.Len(t, result.Findings, 12)

	text := compare(t, append(args, "-html", page)...)
	assert.Equal(t, 1, strings.Count(text, result.Findings[0]))
	assert.Contains(t, text, "and 7 more")
	assert.NotContains(t, text, "Reader.")
	shown := html.UnescapeString(string(fixture.Must(os.ReadFile(page))))
	assert.Equal(t, 1, strings.Count(shown, result.Findings[0]))
	assert.Contains(t, shown, "12 serious findings")
}
