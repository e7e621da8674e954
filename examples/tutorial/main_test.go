package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/features/bars"
)

func TestTheCheatsFlatterAndAreMarked(t *testing.T) {
	if testing.Short() {
		t.Skip("trains four networks")
	}
	var out bytes.Buffer
	page := filepath.Join(t.TempDir(), "tutorial.html")
	require.NoError(t, run(t.Context(), []string{"-json", "-epochs", "2", "-html", page}, &out, io.Discard))
	var l lesson
	require.NoError(t, json.Unmarshal(out.Bytes(), &l))
	require.Len(t, l.Variants, 4)
	for _, v := range l.Variants {
		assert.Equal(t, v.LeakyScaler, len(v.Cheats) > 0, v.Name)
		assert.Less(t, float64(v.ChangeR2), 0.02, "%s has no skill on a market with no edge", v.Name)
	}
	taught, unscaled, honest := l.Variants[0], l.Variants[1], l.Variants[3]
	assert.Zero(t, taught.Outside)
	assert.Greater(t, float64(unscaled.Outside), 0.1)
	assert.Greater(t, taught.RMSE, l.Naive.RMSE)
	assert.InEpsilon(t, float64(l.Naive.RMSE), float64(honest.RMSE), 0.02)
	assert.True(t, l.Naive.Lag.Copies)
	assert.NotEqual(t, nopeek.Edge, l.Verdict)
	html, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Contains(t, string(html), "fitted on every row")
}

func TestAShortSeriesIsRefused(t *testing.T) {
	prices, err := bars.Market{Bars: 100}.Series()
	require.NoError(t, err)
	_, err = teach(t.Context(), prices, 1, 1, nil)
	assert.ErrorContains(t, err, "has 100 bars, and the tutorial needs at least 250")
}
