package cli

import (
	"context"
	"errors"
	"flag"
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

	"github.com/nopeek-go/nopeek/features/bars"
)

func TestErrorsTakeOneCleanLine(t *testing.T) {
	for _, c := range []struct {
		err    error
		status int
		text   string
	}{
		{nil, 0, ""},
		{flag.ErrHelp, 0, ""},
		{errors.New("a\nb\x1b[2J\u202e"), 1, "p: a; b\ufffd[2J\ufffd\n"},
		{fmt.Errorf("%w: p FILE", ErrUsage), 2, "p: usage: p FILE\n"},
		{fmt.Errorf("fit: %w", context.Canceled), 130, "p: interrupted\n"},
	} {
		var stderr strings.Builder
		assert.Equal(t, c.status, report("p", c.err, &stderr))
		assert.Equal(t, c.text, stderr.String())
	}
}

func TestFlagsMayFollowFiles(t *testing.T) {
	var stderr strings.Builder
	flags := NewFlags("p", "FILE...", &stderr)
	seed := flags.Int("seed", 0, "")
	rest, err := Parse(flags, []string{"a", "-seed", "3", "b", "--", "-c", "-d"})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "-c", "-d"}, rest)
	assert.Equal(t, 3, *seed)

	_, err = Parse(flags, []string{"a", "-sed"})
	assert.ErrorIs(t, err, ErrUsage)
	assert.Empty(t, stderr.String())

	_, err = Parse(flags, []string{"-h"})
	assert.ErrorIs(t, err, flag.ErrHelp)
	assert.Contains(t, stderr.String(), "usage: p FILE...\n  -seed")
}

func TestJSONWritesUndefinedNumbersAsNull(t *testing.T) {
	type inner struct{ Score float64 }
	type outer struct {
		inner
		List    []float64
		ByName  map[string]any
		Pointer *float32
		When    time.Time
		Text    string
		Left    float64 `json:"-"`
	}
	infinite := float32(math.Inf(1))
	value := outer{inner{math.NaN()}, []float64{1, math.Inf(-1)}, map[string]any{"a": math.NaN()}, &infinite, time.Time{}, "\u009b -3.4028235e+38", math.NaN()}
	var out strings.Builder
	require.NoError(t, JSON(&out, &value))
	assert.JSONEq(t, `{"Score":null,"List":[1,null],"ByName":{"a":null},"Pointer":null,"When":"0001-01-01T00:00:00Z","Text":"\u009b -3.4028235e+38"}`, out.String())
	assert.NotContains(t, out.String(), "\u009b")
	assert.True(t, math.IsNaN(value.Score) && math.IsInf(value.List[1], -1) && infinite > math.MaxFloat32, "the caller's value is unchanged")
}

func load(t *testing.T, text string, args ...string) (assets []*bars.Series, notices string, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "Z.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	flags := NewFlags("p", "", io.Discard)
	prices := PriceFlags(flags)
	prices.RangeFlags(flags)
	paths, err := Parse(flags, append(args, path))
	require.NoError(t, err)
	var stderr strings.Builder
	assets, err = prices.Load(t.Context(), &stderr, paths...)
	return assets, stderr.String(), err
}

func TestLoad(t *testing.T) {
	const text = "date,symbol,close\n01/02/2024,A\x1b,40\n02/02/2024,A\x1b,10\n03/02/2024,A\x1b,11\n"
	_, _, err := load(t, text)
	assert.ErrorIs(t, err, bars.ErrAmbiguous)
	assert.ErrorContains(t, err, "set -dates to")

	assets, notices, err := load(t, text, "-dates", "dmy", "-to", "2024-02-02")
	require.NoError(t, err)
	assert.Equal(t, []float64{40, 10}, assets[0].Closes())
	assert.Equal(t, "A\ufffd", assets[0].Symbol())
	assert.Regexp(t, "^note: .*line 3: .*-undo-splits.*\n$", notices)

	_, _, err = load(t, text, "-dates", "dmy", "-from", "2025-01-01")
	assert.ErrorContains(t, err, "runs from 2024-02-01 to 2024-02-03")
}

func TestProgressDrawsOnlyOnATerminal(t *testing.T) {
	work := func(p *Progress) {
		p.Step(1, 2)
		p.Describe("scoring")
		p.Close()
		p.Set(1)
		p.Close()
	}
	var piped, terminal strings.Builder
	work(NewProgress(&piped, "fitting"))
	work(drawProgress(&terminal, "fitting"))
	assert.Empty(t, piped.String())
	assert.Contains(t, terminal.String(), "fitting")
	assert.True(t, strings.HasSuffix(terminal.String(), " \r"), "the bar is wiped: %q", terminal.String())
}
