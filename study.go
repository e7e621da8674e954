package nopeek

import (
	"context"
	"sync"

	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/split"
)

// Compare scores learners on the same test rows as the baselines, and gives a
// verdict. It runs a [Study] with default settings. Seeds and the number of workers
// come from the dataset.
func Compare(ctx context.Context, data *split.Dataset, splitter split.Splitter, entries ...Entry) (*Result, error) {
	return Study{Data: data, Splitter: splitter, Entries: entries}.Run(ctx)
}

// An Entry is a named learner. Make one with [Use].
type Entry struct {
	name    string
	role    Role
	learner split.Learner[split.Model]
}

// Use names a learner for a comparison. One named "logistic", or "ridge" in a
// regression, takes the place of the linear floor.
func Use[M split.Model](name string, learner split.Learner[M]) Entry {
	return Entry{name, Contender, split.Any(learner)}
}

// A Study is a comparison with all its settings. Only Data is required.
type Study struct {
	Data *split.Dataset
	// Splitter makes the folds. The default is split.WalkForward.
	Splitter split.Splitter
	// Entries are scored after the baselines and the linear floor.
	Entries []Entry
	// Seeds is how many times each learner is fitted on each fold, with seeds that
	// count up from the dataset's. Its forecast is their mean. The default is 1.
	Seeds int
	// Level is the highest chance of a false "edge" that is accepted, for all the
	// models together. The default is 0.05.
	Level float64
	// Season is the length in rows of the seasonal-naive baseline, for series that
	// are not prices. By default each fold finds it in its training rows.
	Season int
	// Strategy trades the forecasts of prices, with costs that are not zero by default.
	Strategy backtest.Strategy

	// Folder, if set, keeps each finished job, so that a run that was interrupted
	// resumes. Jobs from other data or settings are refused.
	Folder string
	// Progress, if set, is called as each job ends, from one goroutine at a time.
	Progress func(split.Progress)
	// Fitted, if set, is given each model that this run fits, from one goroutine at
	// a time.
	Fitted func(Job, split.Fold, split.Model)
}

// Run runs every job that is not yet in the Folder, and merges them.
func (s Study) Run(ctx context.Context) (*Result, error) {
	plan, err := s.Plan()
	if err != nil {
		return nil, err
	}
	jobs := plan.Jobs()
	outcomes := make([]split.Outcome, len(jobs))
	var progress sync.Mutex
	done := 0
	err = parallel.For(ctx, s.Data.Workers(), len(jobs), func(_, i int) (err error) {
		// The last jobs are the largest, and starting with them keeps the cores
		// evenly busy to the end.
		i = len(jobs) - 1 - i
		outcomes[i], err = plan.outcome(ctx, jobs[i])
		if err != nil || s.Progress == nil {
			return err
		}
		progress.Lock()
		defer progress.Unlock()
		done++
		s.Progress(split.Progress{Step: "nopeek.Study", Done: done, Total: len(jobs)})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return plan.judge(ctx, outcomes)
}
