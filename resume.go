package nopeek

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/nopeek-go/nopeek/split"
)

func init() {
	split.RegisterVersion("nopeek.Finished", 2, func(c *split.Codec, f *Finished) {
		c.String(&f.plan)
		c.String(&f.job.Learner)
		c.Int(&f.job.Fold)
		c.Int(&f.job.Seed)
		c.Stamp(&f.stamp)
		split.CodeNumbers(c, &f.outputs)
		if c.Version() >= 2 {
			c.String(&f.provenance)
		}
	})
}

// path names a job's file by the learner's place, since its name could be anything.
func (p *Plan) path(job Job) string {
	return filepath.Join(p.study.Folder, fmt.Sprintf("learner%d-fold%d-seed%d.job", p.entryIndex(job), job.Fold, job.Seed))
}

// Unfinished lists the jobs that Run would fit, since the study's Folder lacks them.
func (p *Plan) Unfinished(ctx context.Context) ([]Job, error) {
	var jobs []Job
	for _, job := range p.jobs {
		finished, err := p.recall(ctx, job)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if finished == nil {
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

// recall returns nil unless the folder has the job, with the same provenance.
func (p *Plan) recall(ctx context.Context, job Job) (*Finished, error) {
	if p.study.Folder == "" {
		return nil, nil
	}
	if err := p.claimFolder(); err != nil {
		return nil, err
	}
	finished, err := split.LoadFile[*Finished](p.path(job))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%w; remove the file to run that job again", err)
	case finished.job != job:
		return nil, fmt.Errorf("%w: %s holds the job %q", split.ErrMismatch, p.path(job), finished.job)
	}
	if err := p.own(finished); err != nil {
		return nil, fmt.Errorf("%s: %w", p.path(job), err)
	}
	if provenance, err := p.provenance(ctx, job); err != nil || provenance != finished.provenance {
		return nil, err
	}
	return finished, nil
}

// claimFolder marks the folder as this plan's, so that another is refused before it
// adds any job. The mark is the name of an empty file, which cannot be half written.
func (p *Plan) claimFolder() error {
	const suffix = ".plan"
	folder, mark := p.study.Folder, p.Fingerprint()+suffix
	if _, err := os.Stat(filepath.Join(folder, mark)); err == nil {
		return nil
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	files, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(files, func(f fs.DirEntry) bool { return strings.HasSuffix(f.Name(), suffix) && f.Name() != mark }) {
		return fmt.Errorf("%w: %s holds jobs that were run on other data or settings; use another folder", split.ErrMismatch, folder)
	}
	return os.WriteFile(filepath.Join(folder, mark), nil, 0o666)
}

func (p *Plan) keep(ctx context.Context, finished *Finished) (err error) {
	if p.study.Folder == "" {
		return nil
	}
	finished.provenance, err = p.provenance(ctx, finished.job)
	if err != nil {
		return err
	}
	return split.SaveFile(p.path(finished.job), finished)
}

// provenance identifies what a job's forecasts depend on beyond the fingerprint. For a
// built-in learner that is the library's release. For a user's, it is the program, and
// the forecasts of the check job, which show a changed flag or global variable. Hidden
// settings can be trusted only within one Plan.
func (p *Plan) provenance(ctx context.Context, job Job) (string, error) {
	learner := p.learners()[p.entryIndex(job)]
	switch {
	case learner.builtIn():
		return releaseChecksum(), nil
	case learner.hidden:
		return p.nonce, nil
	}
	check, err := p.check(ctx, job)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s %x", programChecksum(), sha256.Sum256(fmt.Append(nil, learner.foreign, check.outcome.Outputs()))), nil
}

// releaseChecksum is the checksum of this module, or empty if it was not downloaded.
var releaseChecksum = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range info.Deps {
			if dependency.Path == module {
				return dependency.Sum
			}
		}
	}
	return ""
})

// programChecksum is the checksum of the running program. One that cannot be read equals no other.
var programChecksum = sync.OnceValue(func() string {
	path, errPath := os.Executable()
	program, err := os.ReadFile(path)
	if errPath != nil || err != nil {
		return rand.Text()
	}
	return fmt.Sprintf("%x", sha256.Sum256(program))
})
