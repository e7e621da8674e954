package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
)

func TestTheVerdictIsCalibrated(t *testing.T) {
	if testing.Short() {
		t.Skip("a simulation")
	}
	var out bytes.Buffer
	args := []string{"-json", "-seeds", "20", "planted-0.20", "clusters", "drift", "skew", "overlap", "panel"}
	require.NoError(t, run(t.Context(), args, &out, io.Discard))
	var tallies []tally
	require.NoError(t, json.Unmarshal(out.Bytes(), &tallies))
	require.Len(t, tallies, 6)
	assert.GreaterOrEqual(t, tallies[0].Edges, 18)
	falseEdges := 0
	for _, count := range tallies[1:] {
		falseEdges += count.Edges
	}
	assert.LessOrEqual(t, falseEdges, 10, "of 100 markets with no edge")
}

func TestAnUnknownCaseIsRefused(t *testing.T) {
	assert.ErrorIs(t, run(t.Context(), []string{"bull"}, io.Discard, io.Discard), cli.ErrUsage)
}

func TestAnInterruptSkipsTheRemainingSeeds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, run(ctx, []string{"-seeds", "2000000000"}, io.Discard, io.Discard), context.Canceled)
}
