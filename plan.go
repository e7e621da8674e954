package nopeek

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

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
	learners    func() []*learner // one for each entry
	nonce       string            // tells this Plan from every other
	fitted      sync.Mutex
}

// A learner is what a plan has found out about an entry.
type learner struct {
	settings
	mu    sync.Mutex
	check *fitting
}

// A fitting is a job's model, and how it did.
type fitting struct {
	model   split.Model
	outcome split.Outcome
}

// maxSeeds keeps a slip in the settings from exhausting memory.
const maxSeeds = 1000

// Plan checks the settings and makes the folds.
func (s Study) Plan() (*Plan, error) {
	s.Seeds = cmp.Or(s.Seeds, 1)
	s.Level = cmp.Or(s.Level, 0.05)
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
	entries, err := s.lineUp()
	if err != nil {
		return nil, err
	}
	folds, err := s.Splitter.Split(s.Data)
	if err != nil {
		return nil, err
	}
	if len(folds) == 0 {
		return nil, fmt.Errorf("%w: the splitter made no folds", split.ErrSetting)
	}
	p := &Plan{study: s, entries: entries, folds: folds, nonce: rand.Text()}
	for _, entry := range p.entries {
		for fold := range p.folds {
			for seed := range p.seeds(entry) {
				p.jobs = append(p.jobs, Job{entry.name, fold, seed})
			}
		}
	}
	p.fingerprint = sync.OnceValue(p.digest)
	p.learners = sync.OnceValue(func() (learners []*learner) {
		for _, entry := range entries {
			learners = append(learners, &learner{settings: settingsOf(entry)})
		}
		return learners
	})
	return p, nil
}

// entryIndex is the index of a job's entry.
func (p *Plan) entryIndex(job Job) int {
	return slices.IndexFunc(p.entries, func(e Entry) bool { return e.name == job.Learner })
}

func (p *Plan) seeds(entry Entry) int {
	if entry.role == Baseline {
		return 1
	}
	return p.study.Seeds
}

// Jobs lists the work, by learner, then fold, then seed.
func (p *Plan) Jobs() []Job { return slices.Clone(p.jobs) }

// A Finished job holds a model's forecasts for its test rows, and its stamp. Pass it
// between machines with split.Save and split.Load.
type Finished struct {
	plan       string
	job        Job
	stamp      split.Stamp
	outputs    []float64
	provenance string // see Plan.provenance; empty outside a Folder
}

// Job says which job it is.
func (f *Finished) Job() Job { return f.job }

// Run runs one job. If the study has a Folder, the job is read from there when it
// is already finished, and is kept there otherwise.
func (p *Plan) Run(ctx context.Context, job Job) (*Finished, error) {
	if !slices.Contains(p.jobs, job) {
		return nil, fmt.Errorf("%w: the plan has no job %q", split.ErrSetting, job)
	}
	fingerprint := p.Fingerprint()
	if finished, err := p.recall(ctx, job); finished != nil || err != nil {
		return finished, err
	}
	fit := p.fit
	if job == p.checkJob(job) && !p.learners()[p.entryIndex(job)].builtIn() {
		fit = p.check
	}
	fitted, err := fit(ctx, job)
	if err != nil {
		return nil, err
	}
	p.announce(job, fitted.model)
	finished := &Finished{plan: fingerprint, job: job, stamp: fitted.model.Seen(), outputs: fitted.outcome.Outputs()}
	return finished, p.keep(ctx, finished)
}

func (p *Plan) fit(ctx context.Context, job Job) (*fitting, error) {
	fold := p.folds[job.Fold]
	var outcome split.Outcome
	model, err := p.entries[p.entryIndex(job)].learner.Fit(ctx, fold.Train.WithSeed(fold.Train.Seed()+uint64(job.Seed)))
	if err == nil {
		outcome, err = fold.Test.Evaluate(ctx, model)
	}
	if err != nil {
		return nil, fmt.Errorf("%s, fold %d of %d: %w", job.Learner, job.Fold+1, len(p.folds), err)
	}
	return &fitting{model, outcome}, nil
}

func (p *Plan) announce(job Job, model split.Model) {
	if p.study.Fitted != nil {
		p.fitted.Lock()
		defer p.fitted.Unlock()
		p.study.Fitted(job, p.folds[job.Fold], model)
	}
}

// checkJob is the job by which a learner that is not built in is recognised. The last
// fold trains on the most rows.
func (p *Plan) checkJob(job Job) Job { return Job{Learner: job.Learner, Fold: len(p.folds) - 1} }

// check fits the check job of a job's learner, once.
func (p *Plan) check(ctx context.Context, job Job) (_ *fitting, err error) {
	learner := p.learners()[p.entryIndex(job)]
	learner.mu.Lock()
	defer learner.mu.Unlock()
	if learner.check == nil {
		learner.check, err = p.fit(ctx, p.checkJob(job))
	}
	return learner.check, err
}

// outcome is Run for a local study, which needs no fingerprint unless it has a Folder.
func (p *Plan) outcome(ctx context.Context, job Job) (split.Outcome, error) {
	if p.study.Folder == "" {
		fitted, err := p.fit(ctx, job)
		if err != nil {
			return split.Outcome{}, err
		}
		p.announce(job, fitted.model)
		return fitted.outcome, nil
	}
	finished, err := p.Run(ctx, job)
	if err != nil {
		return split.Outcome{}, err
	}
	return p.folds[job.Fold].Test.Evaluate(ctx, replay{finished})
}

// Merge gives the result of all the jobs, which may come in any order and more than
// once. It is the result that Study.Run gives. Of each learner that is not wholly built
// in, it fits one job again, and returns split.ErrMismatch if the forecasts differ.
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
		outcome, err := p.folds[job.Fold].Test.Evaluate(ctx, replay{byJob[job]})
		if err != nil {
			return nil, err
		}
		if err := p.reproduce(ctx, byJob[job]); err != nil {
			return nil, err
		}
		outcomes[i] = outcome
	}
	return p.judge(ctx, outcomes)
}

// reproduce compares a check job with this program's own fit of it.
func (p *Plan) reproduce(ctx context.Context, f *Finished) error {
	if f.job != p.checkJob(f.job) || p.learners()[p.entryIndex(f.job)].builtIn() {
		return nil
	}
	check, err := p.check(ctx, f.job)
	if err != nil {
		return err
	}
	const tolerance = 1e-4 // for the rounding of another processor
	if floats.Distance(check.outcome.Outputs(), f.outputs, 2) > tolerance*floats.Norm(f.outputs, 2) {
		return fmt.Errorf("%w: the job %q gives other forecasts here; run the jobs with the same code and variables, on like processors, and take randomness from Train.Seed", split.ErrMismatch, f.job)
	}
	return nil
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
