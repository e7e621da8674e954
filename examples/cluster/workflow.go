package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/examples/internal/cli"
	"github.com/nopeek-go/nopeek/examples/internal/lineup"
	"github.com/nopeek-go/nopeek/split"
)

// A Spec refers to a study. Each worker reads it from the folder, and builds the same plan.
type Spec struct {
	lineup.Choices
	Files       []string
	Folder      string
	Fingerprint string // of the plan that was started
}

func (s Spec) plan(ctx context.Context, notices io.Writer) (nopeek.Study, *nopeek.Plan, error) {
	assets, _, err := lineup.Synthetic(s.Seed, true)
	if len(s.Files) > 0 {
		assets, err = new(cli.Prices).Load(ctx, notices, s.Files...)
	}
	if err != nil {
		return nopeek.Study{}, nil, err
	}
	study, err := s.Study(assets)
	if err != nil {
		return study, nil, err
	}
	study.Folder = s.Folder
	plan, err := study.Plan()
	if err == nil && s.Fingerprint != "" && s.Fingerprint != plan.Fingerprint() {
		err = fmt.Errorf("%w: this worker sees other data or settings than the study that was started", split.ErrMismatch)
	}
	return study, plan, err
}

// publish writes the spec to its folder, under a name that its content decides. Only
// the path goes through Temporal, whose messages a long list of files would overfill.
func (s Spec) publish() (path string, err error) {
	text, err := json.Marshal(s)
	if err != nil {
		return "", err
	}
	path = filepath.Join(s.Folder, fmt.Sprintf("study-%.8x.json", sha256.Sum256(text)))
	return path, os.WriteFile(path, text, 0o666)
}

const (
	// maxJobs keeps a history under Temporal's 51,200 events, at up to six for each job.
	maxJobs = 8000
	// inFlight stays well below Temporal's limit on pending activities.
	inFlight = 500
	// A heartbeat that takes longer than the interval to send cancels its job, so the
	// interval must be ample for a busy machine.
	heartbeatInterval = 5 * time.Second
	heartbeatTimeout  = 3 * heartbeatInterval
)

// Compare is the workflow. A job whose worker falls silent goes to another.
func Compare(ctx workflow.Context, specPath string, jobs []nopeek.Job) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 24 * time.Hour,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 10},
	})
	var runner *Runner
	var pending []workflow.Future
	for len(jobs)+len(pending) > 0 {
		if len(jobs) > 0 && len(pending) < inFlight {
			pending = append(pending, workflow.ExecuteActivity(ctx, runner.Run, specPath, jobs[0]))
			jobs = jobs[1:]
			continue
		}
		if err := pending[0].Get(ctx, nil); err != nil {
			return err
		}
		pending = pending[1:]
	}
	return nil
}

// A Runner runs jobs on one machine, and keeps the latest plan between them.
type Runner struct {
	log *slog.Logger

	mu       sync.Mutex
	specPath string
	plan     *nopeek.Plan
}

func (r *Runner) planOf(ctx context.Context, specPath string) (*nopeek.Plan, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if specPath == r.specPath {
		return r.plan, nil
	}
	text, err := os.ReadFile(specPath)
	if err != nil {
		return nil, err
	}
	var spec Spec
	if err := json.Unmarshal(text, &spec); err != nil {
		return nil, err
	}
	_, plan, err := spec.plan(ctx, io.Discard)
	if err != nil {
		return nil, err
	}
	r.specPath, r.plan = specPath, plan
	return plan, nil
}

// Run is the activity. It leaves the finished job in the folder, so running it twice
// does no harm.
func (r *Runner) Run(ctx context.Context, specPath string, job nopeek.Job) error {
	stop := startHeartbeats(ctx)
	defer stop()
	r.log.Info("started", "learner", job.Learner, "fold", job.Fold, "seed", job.Seed, "attempt", activity.GetInfo(ctx).Attempt)
	plan, err := r.planOf(ctx, specPath)
	if err == nil {
		_, err = plan.Run(ctx, job)
	}
	for _, lasting := range []error{split.ErrLeak, split.ErrMismatch, split.ErrData, split.ErrSetting, split.ErrTooFew, split.ErrFormat} {
		if errors.Is(err, lasting) {
			return temporal.NewNonRetryableApplicationError(err.Error(), lasting.Error(), nil)
		}
	}
	return err
}

// startHeartbeats tells the server that the activity is alive, until stop is called.
// Stop waits for a heartbeat that is under way, which the activity's end would cancel.
func startHeartbeats(ctx context.Context) (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(heartbeatInterval):
				activity.RecordHeartbeat(ctx)
			}
		}
	}()
	return func() { done <- struct{}{} }
}
