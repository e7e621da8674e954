package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/testsuite"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/examples/internal/lineup"
)

func TestAKilledWorkerChangesNothing(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	temporal, err := exec.LookPath("temporal")
	require.NoError(t, err, "this test needs the Temporal command line")
	t.Setenv("TEMPORAL_VERSION_CHECK_DISABLED", "1") // keeps the server off the network
	server, err := testsuite.StartDevServer(ctx, testsuite.DevServerOptions{ExistingPath: temporal, LogLevel: "never"})
	require.NoError(t, err)
	defer func() { assert.NoError(t, server.Stop()) }()

	program := filepath.Join(t.TempDir(), "cluster")
	output, err := exec.CommandContext(ctx, "go", "build", "-o", program, ".").CombinedOutput()
	require.NoError(t, err, "%s", output)
	// startWorker returns a worker, and a channel that closes when it logs the text.
	startWorker := func(text string) (*exec.Cmd, <-chan struct{}) {
		worker := exec.CommandContext(ctx, program, "worker", "-server", server.FrontendHostPort())
		log, err := worker.StderrPipe()
		require.NoError(t, err)
		require.NoError(t, worker.Start())
		t.Cleanup(func() { _ = worker.Wait() }) // it ends by being killed
		logged := make(chan struct{})
		go func() {
			for lines := bufio.NewScanner(log); lines.Scan(); {
				if strings.Contains(lines.Text(), text) {
					close(logged)
					_, _ = io.Copy(io.Discard, log)
					return
				}
			}
		}()
		return worker, logged
	}
	victim, midJob := startWorker("learner=lstm")
	_, retried := startWorker("attempt=2")
	go func() {
		select {
		case <-midJob:
			assert.NoError(t, victim.Process.Kill())
		case <-ctx.Done():
		}
	}()

	settings, folder := []string{"-seeds", "2"}, t.TempDir()
	var spread, local bytes.Buffer
	require.NoError(t, run(ctx, append([]string{"run", "-json", "-server", server.FrontendHostPort(), "-folder", folder}, settings...), &spread, io.Discard))
	select {
	case <-retried:
	default:
		t.Error("the surviving worker did not take over a job")
	}

	flags := cli.NewFlags("local", "", io.Discard)
	choices := lineup.Flags(flags)
	require.NoError(t, flags.Parse(settings))
	study, _, err := Spec{Choices: *choices}.plan(ctx, io.Discard)
	require.NoError(t, err)
	result, err := study.Run(ctx)
	require.NoError(t, err)
	require.NoError(t, cli.JSON(&local, result))
	assert.Equal(t, local.String(), spread.String())
	assert.True(t, result.Edge)
}
