package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
)

func inspect(t *testing.T, text string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "Z.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	var stdout strings.Builder
	require.NoError(t, run(t.Context(), append([]string{path}, flags...), &stdout, io.Discard))
	return stdout.String()
}

func TestJSONGivesStampsAndCloses(t *testing.T) {
	const text = "open_time,close,adj close\n1704067200000,10,5\n1704070800000,12,6\n"
	for raw, want := range map[string][2]float64{"-raw=false": {5, 6}, "-raw": {10, 12}} {
		var got struct{ Assets []map[string]any }
		require.NoError(t, json.Unmarshal([]byte(inspect(t, text, "-json", raw)), &got))
		require.Len(t, got.Assets, 1)
		assert.Subset(t, got.Assets[0], map[string]any{
			"symbol": "Z", "bars": 2.0, "first": "2024-01-01T00:00:00Z", "last": "2024-01-01T01:00:00Z",
			"last_end": "2024-01-01T02:00:00Z", "first_close": want[0], "last_close": want[1],
		})
	}
}

func TestTextListsFindingsWithoutControlCharacters(t *testing.T) {
	out := inspect(t, "date,ticker,close\x07\n2024-03-04,\x1b[31mZ,40\n2024-03-05,\x1b[31mZ,10\n")
	assert.Contains(t, out, "serious   line 3: on 2024-03-05 the close goes from 40 to 10, which looks like a split")
	assert.False(t, strings.ContainsAny(out, "\x1b\x07"))
}

func TestAFileIsNeeded(t *testing.T) {
	assert.ErrorIs(t, run(t.Context(), nil, io.Discard, io.Discard), cli.ErrUsage)
	assert.ErrorIs(t, run(t.Context(), []string{"missing.csv"}, io.Discard, io.Discard), os.ErrNotExist)
}
