package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/testsuite"

	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/examples/internal/lineup"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/fixture"
)

func startServer(t *testing.T) *testsuite.DevServer {
	temporal, err := exec.LookPath("temporal")
	require.NoError(t, err, "this test needs the Temporal command line")
	t.Setenv("TEMPORAL_VERSION_CHECK_DISABLED", "1") // keeps the server off the network
	server, err := testsuite.StartDevServer(t.Context(), testsuite.DevServerOptions{ExistingPath: temporal, LogLevel: "never"})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	return server
}

// onWrite is a writer that calls a function with each text.
type onWrite func(text string)

func (f onWrite) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

func TestManyFilesAndJobsSurviveAnInterrupt(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	server, prices, folder := startServer(t), t.TempDir(), t.TempDir()
	args := []string{"run", "-server", server.FrontendHostPort(), "-folder", folder, "-label", "return", "-models", "ridge", "-folds", "1", "-seeds", "510"}
	for i := range 250 {
		// All but one are too short to give rows, which keeps the jobs quick.
		file := []byte("Date,Close\n")
		for day, price := range fixture.Must(bars.Market{Seed: uint64(i), Bars: max(10, 400-400*i)}.Series()).Closes() {
			file = fmt.Appendf(file, "%s,%v\n", fixture.Day(day).Format(time.DateOnly), price)
		}
		path := filepath.Join(prices, fmt.Sprint(strings.Repeat("A", 40), i, ".csv"))
		require.NoError(t, os.WriteFile(path, file, 0o600))
		args = append(args, path)
	}
	first, interrupt := context.WithCancel(ctx)
	defer interrupt()
	var started, warnings atomic.Int64
	var worker sync.WaitGroup
	worker.Go(func() {
		assert.NoError(t, run(ctx, []string{"worker", "-server", server.FrontendHostPort()}, io.Discard, onWrite(func(line string) {
			if started.Add(1) == 50 {
				interrupt()
			}
			if strings.Contains(line, "eartbeat") {
				warnings.Add(1)
			}
		})))
	})
	defer worker.Wait()
	defer cancel()

	require.ErrorIs(t, run(first, args, io.Discard, io.Discard), context.Canceled)
	spec := fixture.Must(filepath.Glob(filepath.Join(folder, "study-*.json")))[0]
	state := fixture.Must(server.Client().DescribeWorkflow(ctx, filepath.Base(spec), ""))
	assert.Equal(t, "Terminated", state.Status.String())

	for _, most := range []int{480, 0} {
		sent := 0
		require.NoError(t, run(ctx, args, io.Discard, onWrite(func(line string) {
			_, _ = fmt.Sscanf(line, "waiting for the workers to finish %d", &sent) // other lines are notes
		})))
		assert.LessOrEqual(t, sent, most)
		assert.Equal(t, most > 0, sent > 0)
	}
	assert.Zero(t, warnings.Load())
}

func TestTooManyJobsAreRefused(t *testing.T) {
	args := []string{"run", "-server", startServer(t).FrontendHostPort(), "-folder", t.TempDir(), "-seeds", "600"}
	assert.ErrorContains(t, run(t.Context(), args, io.Discard, io.Discard), "at most 8000")
}

func TestAKilledWorkerChangesNothing(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	server := startServer(t)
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
