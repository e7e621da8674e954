package nopeek

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/nopeek-go/nopeek/split"
)

func init() {
	split.Register("nopeek.Finished", func(c *split.Codec, f *Finished) {
		c.String(&f.plan)
		c.String(&f.job.Learner)
		c.Int(&f.job.Fold)
		c.Int(&f.job.Seed)
		c.Stamp(&f.stamp)
		split.CodeNumbers(c, &f.outputs)
	})
}

// path names a job's file by the learner's place, since its name could be anything.
func (p *Plan) path(job Job) string {
	learner := slices.IndexFunc(p.entries, func(e Entry) bool { return e.name == job.Learner })
	return filepath.Join(p.study.Folder, fmt.Sprintf("learner%d-fold%d-seed%d.job", learner, job.Fold, job.Seed))
}

// recall returns nil if the job is not in the folder.
func (p *Plan) recall(job Job) (*Finished, error) {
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

func (p *Plan) keep(finished *Finished) error {
	if p.study.Folder == "" {
		return nil
	}
	return split.SaveFile(p.path(finished.job), finished)
}

// digest covers all that a job's forecasts depend on.
func (p *Plan) digest() string {
	hash := sha256.New()
	fmt.Fprintln(hash, p.study.Data.Fingerprint())
	for _, fold := range p.folds {
		fmt.Fprintln(hash, fold.Train.Seed(), split.Inspect(fold.Train.Stamp("")).Cheats)
		for _, part := range fold.Parts() {
			fmt.Fprintln(hash, part.Role, part.Span.From.UnixNano(), part.Span.To.UnixNano(), part.Rows)
		}
	}
	describe(hash, reflect.ValueOf(p.study.Splitter), 0)
	describe(hash, reflect.ValueOf(p.entries), 0)
	return hex.EncodeToString(hash.Sum(nil))
}

// describe writes settings as %#v would, but follows pointers, since their addresses
// differ between runs.
func describe(w io.Writer, v reflect.Value, depth int) {
	const deepest = 24 // ends cycles
	if !v.IsValid() || depth > deepest {
		fmt.Fprint(w, "nil;")
		return
	}
	fmt.Fprint(w, v.Type(), "{")
	defer fmt.Fprint(w, "}")
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.Type() != reflect.TypeFor[*time.Location]() { // which holds a cache
			describe(w, v.Elem(), depth+1)
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			describe(w, field, depth+1)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			describe(w, v.Index(i), depth+1)
		}
	case reflect.Map:
		var pairs []string
		for key, value := range v.Seq2() {
			var pair strings.Builder
			describe(&pair, key, depth+1)
			describe(&pair, value, depth+1)
			pairs = append(pairs, pair.String())
		}
		slices.Sort(pairs)
		fmt.Fprint(w, pairs)
	case reflect.Func:
		fmt.Fprint(w, runtime.FuncForPC(v.Pointer()).Name())
	case reflect.Chan, reflect.UnsafePointer:
	default:
		fmt.Fprintf(w, "%#v", v)
	}
}
