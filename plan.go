package nopeek

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/nopeek-go/nopeek/split"
)

// A Job fits one learner on one fold with one seed. Fold and Seed count from 0.
type Job struct {
	Learner string `json:"learner"`
	Fold    int    `json:"fold"`
	Seed    int    `json:"seed"`
}

func (j Job) String() string { return fmt.Sprintf("%s, fold %d, seed %d", j.Learner, j.Fold, j.Seed) }

// A Plan is a study cut into jobs, which can be run in any order and on any machine
// that makes the same plan. It is safe for concurrent use.
type Plan struct {
	study       Study
	entries     []Entry
	folds       []split.Fold
	jobs        []Job
	fingerprint func() string
	fitted      sync.Mutex
}

// maxSeeds keeps a slip in the settings from exhausting memory.
const maxSeeds = 1000

// Plan checks the settings and makes the folds.
func (s Study) Plan() (*Plan, error) {
	s.Seeds, s.Level = cmp.Or(s.Seeds, 1), cmp.Or(s.Level, 0.05)
	switch {
	case s.Data == nil || s.Data.Len() == 0:
		return nil, fmt.Errorf("%w: a study needs Data, from split.New or features.Dataset", split.ErrSetting)
	case s.Seeds < 1 || s.Seeds > maxSeeds:
		return nil, fmt.Errorf("%w: Seeds is %d, and must be from 1 to %d", split.ErrSetting, s.Seeds, maxSeeds)
	case !(s.Level > 0 && s.Level < 0.5):
		return nil, fmt.Errorf("%w: Level is %v, and must lie between 0 and 0.5", split.ErrSetting, s.Level)
	case s.Season < 0:
		return nil, fmt.Errorf("%w: Season is %d, and cannot be below 0", split.ErrSetting, s.Season)
	case s.Splitter == nil:
		s.Splitter = split.WalkForward{}
	}
	p := &Plan{study: s}
	var err error
	if p.entries, err = s.lineUp(); err != nil {
		return nil, err
	}
	if p.folds, err = s.Splitter.Split(s.Data); err != nil {
		return nil, err
	}
	if len(p.folds) == 0 {
		return nil, fmt.Errorf("%w: the splitter made no folds", split.ErrSetting)
	}
	for _, entry := range p.entries {
		for fold := range p.folds {
			for seed := range p.seeds(entry) {
				p.jobs = append(p.jobs, Job{entry.name, fold, seed})
			}
		}
	}
	p.fingerprint = sync.OnceValue(p.digest)
	return p, nil
}

func (p *Plan) seeds(entry Entry) int {
	if entry.role == Baseline {
		return 1
	}
	return p.study.Seeds
}

// Jobs lists the work, by learner, then fold, then seed.
func (p *Plan) Jobs() []Job { return slices.Clone(p.jobs) }

// Fingerprint identifies the data, the folds, the seed and the learners' settings.
// Of a function among the settings it knows only the name, and it cannot see a change
// in a learner's code.
func (p *Plan) Fingerprint() string { return p.fingerprint() }

// A Finished job holds a model's forecasts for its test rows, and its stamp. Pass it
// between machines with split.Save and split.Load.
type Finished struct {
	plan    string
	job     Job
	stamp   split.Stamp
	outputs []float64
}

// Job says which job it is.
func (f *Finished) Job() Job { return f.job }

// Run runs one job. If the study has a Folder, the job is read from there when it
// is already finished, and is kept there otherwise.
func (p *Plan) Run(ctx context.Context, job Job) (*Finished, error) {
	if !slices.Contains(p.jobs, job) {
		return nil, fmt.Errorf("%w: the plan has no job %q", split.ErrSetting, job)
	}
	if finished, err := p.recall(job); finished != nil || err != nil {
		return finished, err
	}
	model, outcome, err := p.fit(ctx, job)
	if err != nil {
		return nil, err
	}
	finished := &Finished{p.Fingerprint(), job, model.Seen(), outcome.Outputs()}
	return finished, p.keep(finished)
}

func (p *Plan) fit(ctx context.Context, job Job) (model split.Model, outcome split.Outcome, err error) {
	entry := p.entries[slices.IndexFunc(p.entries, func(e Entry) bool { return e.name == job.Learner })]
	fold := p.folds[job.Fold]
	if model, err = entry.learner.Fit(ctx, fold.Train.WithSeed(fold.Train.Seed()+uint64(job.Seed))); err == nil {
		outcome, err = fold.Test.Evaluate(ctx, model)
	}
	if err != nil {
		return nil, outcome, fmt.Errorf("%s, fold %d of %d: %w", job.Learner, job.Fold+1, len(p.folds), err)
	}
	if p.study.Fitted != nil {
		p.fitted.Lock()
		defer p.fitted.Unlock()
		p.study.Fitted(job, fold, model)
	}
	return model, outcome, nil
}

// outcome is Run for a local study, which needs no fingerprint unless it has a Folder.
func (p *Plan) outcome(ctx context.Context, job Job) (split.Outcome, error) {
	if p.study.Folder == "" {
		_, outcome, err := p.fit(ctx, job)
		return outcome, err
	}
	finished, err := p.Run(ctx, job)
	if err != nil {
		return split.Outcome{}, err
	}
	return p.folds[job.Fold].Test.Evaluate(ctx, replay{finished})
}

// Merge gives the result of all the jobs, which may come in any order and more than
// once. It is the result that Study.Run gives.
func (p *Plan) Merge(ctx context.Context, finished []*Finished) (*Result, error) {
	byJob := map[Job]*Finished{}
	for _, f := range finished {
		if err := p.own(f); err != nil {
			return nil, err
		}
		byJob[f.job] = f
	}
	outcomes := make([]split.Outcome, len(p.jobs))
	for i, job := range p.jobs {
		if byJob[job] == nil {
			return nil, fmt.Errorf("%w: %d of %d jobs are finished, and %q is not", split.ErrTooFew, len(byJob), len(p.jobs), job)
		}
		var err error
		if outcomes[i], err = p.folds[job.Fold].Test.Evaluate(ctx, replay{byJob[job]}); err != nil {
			return nil, err
		}
	}
	return p.judge(ctx, outcomes)
}

func (p *Plan) own(f *Finished) error {
	if f == nil {
		return fmt.Errorf("%w: a finished job is nil", split.ErrSetting)
	}
	if f.plan != p.Fingerprint() {
		return fmt.Errorf("%w: the job %q was run on other data or settings", split.ErrMismatch, f.job)
	}
	return nil
}

// replay gives a finished job's forecasts back to its Test, which checks the stamp
// again and unseals the labels.
type replay struct{ *Finished }

func (r replay) Seen() split.Stamp { return r.stamp }

func (r replay) Predict(_ context.Context, dst *split.Prediction, rows split.Rows) error {
	values, err := dst.Prepare(r.stamp, rows)
	if err == nil && len(values) != len(r.outputs) {
		return fmt.Errorf("%w: the job %q has %d forecasts, not %d", split.ErrMismatch, r.job, len(r.outputs), len(values))
	}
	copy(values, r.outputs)
	return err
}
