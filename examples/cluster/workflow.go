package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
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

// A Spec refers to a study. Each worker builds the same plan from it.
type Spec struct {
	lineup.Choices
	Files       []string
	Folder      string
	Fingerprint string // of the plan that was started
}

func (s Spec) plan(ctx context.Context, notices io.Writer) (study nopeek.Study, plan *nopeek.Plan, err error) {
	assets, _, err := lineup.Synthetic(s.Seed, true)
	if len(s.Files) > 0 {
		assets, err = new(cli.Prices).Load(ctx, notices, s.Files...)
	}
	if err != nil {
		return study, nil, err
	}
	if study, err = s.Study(assets); err != nil {
		return study, nil, err
	}
	study.Folder = s.Folder
	if plan, err = study.Plan(); err == nil && s.Fingerprint != "" && s.Fingerprint != plan.Fingerprint() {
		err = fmt.Errorf("%w: this worker sees other data or settings than the study that was started", split.ErrMismatch)
	}
	return study, plan, err
}

// inFlight stays well below Temporal's limit on pending activities.
const inFlight = 500

// Compare is the workflow. A job whose worker falls silent goes to another.
func Compare(ctx workflow.Context, spec Spec, jobs []nopeek.Job) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 24 * time.Hour,
		HeartbeatTimeout:    5 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 10},
	})
	var runner *Runner
	var pending []workflow.Future
	for len(jobs)+len(pending) > 0 {
		if len(jobs) > 0 && len(pending) < inFlight {
			pending, jobs = append(pending, workflow.ExecuteActivity(ctx, runner.Run, spec, jobs[0])), jobs[1:]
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

	mu   sync.Mutex
	spec Spec
	plan *nopeek.Plan
}

func (r *Runner) planOf(ctx context.Context, spec Spec) (plan *nopeek.Plan, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.plan == nil || !reflect.DeepEqual(spec, r.spec) {
		if _, plan, err = spec.plan(ctx, io.Discard); err != nil {
			return nil, err
		}
		r.spec, r.plan = spec, plan
	}
	return r.plan, nil
}

// Run is the activity. It leaves the finished job in the folder, so running it twice
// does no harm.
func (r *Runner) Run(ctx context.Context, spec Spec, job nopeek.Job) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for ticks := time.Tick(time.Second); ctx.Err() == nil; <-ticks {
			activity.RecordHeartbeat(ctx)
		}
	}()
	r.log.Info("started", "learner", job.Learner, "fold", job.Fold, "seed", job.Seed, "attempt", activity.GetInfo(ctx).Attempt)
	plan, err := r.planOf(ctx, spec)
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
