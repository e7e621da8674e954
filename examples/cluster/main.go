// Cluster spreads the jobs of a comparison over machines, with Temporal.
//
//	temporal server start-dev
//	go run . worker                        # on each machine
//	go run . run -folder DIR [FILE...]     # once
//
// Only references pass through Temporal. Every worker must see the price files and
// the folder at the same paths. With no file, the study is of a synthetic market.
package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/examples/internal/lineup"
)

const (
	queue       = "nopeek"
	localServer = "127.0.0.1:7233"
)

func main() {
	cli.Grace *= 3 // to end the workflow on a busy server
	cli.Main("cluster", run)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	switch {
	case len(args) > 0 && args[0] == "worker":
		return work(ctx, args[1:], stderr)
	case len(args) > 0 && args[0] == "run":
		return start(ctx, args[1:], stdout, stderr)
	}
	return fmt.Errorf("%w: cluster worker [flags], or cluster run -folder DIR [flags] [FILE...]", cli.ErrUsage)
}

func dial(ctx context.Context, address string, stderr io.Writer) (client.Client, error) {
	warnings := slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	server, err := client.DialContext(ctx, client.Options{HostPort: address, Logger: log.NewStructuredLogger(warnings)})
	if err != nil {
		return nil, fmt.Errorf("no Temporal server at %s; start one with `temporal server start-dev`: %w", address, err)
	}
	return server, nil
}

func work(ctx context.Context, args []string, stderr io.Writer) error {
	flags := cli.NewFlags("cluster worker", "[flags]", stderr)
	address := flags.String("server", localServer, "the Temporal server's `address`")
	slots := flags.Int("jobs", 2, "the most jobs to run at once")
	if _, err := cli.Parse(flags, args); err != nil {
		return err
	}
	if *slots < 1 {
		return fmt.Errorf("%w: -jobs must be at least 1", cli.ErrUsage)
	}
	server, err := dial(ctx, *address, stderr)
	if err != nil {
		return err
	}
	defer server.Close()
	w := worker.New(server, queue, worker.Options{MaxConcurrentActivityExecutionSize: *slots, MaxHeartbeatThrottleInterval: heartbeatInterval})
	w.RegisterWorkflow(Compare)
	w.RegisterActivity(&Runner{log: slog.New(slog.NewTextHandler(stderr, nil))})
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	<-ctx.Done()
	return nil
}

func start(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("cluster run", "-folder DIR [flags] [FILE...]", stderr)
	address := flags.String("server", localServer, "the Temporal server's `address`")
	folder := flags.String("folder", "", "the shared `folder` for finished jobs")
	asJSON := flags.Bool("json", false, "print JSON only")
	choices := lineup.Flags(flags)
	files, err := cli.Parse(flags, args)
	if err != nil {
		return err
	}
	if *folder == "" {
		return fmt.Errorf("%w: give a -folder that every worker can write to", cli.ErrUsage)
	}
	paths := append(files, *folder)
	for i, path := range paths {
		paths[i], err = filepath.Abs(path)
		if err != nil {
			return err
		}
	}
	spec := Spec{Choices: *choices, Files: paths[:len(files)], Folder: paths[len(files)]}
	study, plan, err := spec.plan(ctx, stderr)
	if err != nil {
		return err
	}
	jobs, err := plan.Unfinished(ctx)
	if err != nil {
		return err
	}
	if len(jobs) > maxJobs {
		return fmt.Errorf("%w: %d jobs are left, and one run takes at most %d; raise -seeds in steps, with the same -folder", cli.ErrUsage, len(jobs), maxJobs)
	}
	if len(jobs) > 0 {
		spec.Fingerprint = plan.Fingerprint()
		if err := distribute(ctx, *address, spec, jobs, stderr); err != nil {
			return err
		}
	}

	// Every job is in the folder now, so this only merges them.
	result, err := study.Run(ctx)
	if err != nil {
		return err
	}
	if *asJSON {
		return cli.JSON(stdout, result)
	}
	if len(files) == 0 {
		fmt.Fprintln(stdout, "Synthetic market with a planted edge")
	}
	_, err = fmt.Fprintln(stdout, result)
	return err
}

// distribute has the workers run the jobs. An interrupt ends the workflow too.
func distribute(ctx context.Context, address string, spec Spec, jobs []nopeek.Job, stderr io.Writer) error {
	specPath, err := spec.publish()
	if err != nil {
		return err
	}
	server, err := dial(ctx, address, stderr)
	if err != nil {
		return err
	}
	defer server.Close()

	// With this ID, a second start of the same study joins the first.
	options := client.StartWorkflowOptions{ID: filepath.Base(specPath), TaskQueue: queue}
	execution, err := server.ExecuteWorkflow(ctx, options, Compare, specPath, jobs)
	if err == nil {
		fmt.Fprintf(stderr, "waiting for the workers to finish %d jobs\n", len(jobs))
		err = execution.Get(ctx, nil)
	}
	if ctx.Err() == nil {
		return err
	}
	// A request to cancel would wait for a worker, and there may be none.
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cli.Grace)
	defer cancel()
	if err := server.TerminateWorkflow(cleanup, options.ID, "", "interrupted"); err != nil {
		fmt.Fprintf(stderr, "could not end the workflow %s: %v\n", options.ID, err)
	}
	return ctx.Err()
}
