package split

import (
	"fmt"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/internal/cadence"
)

// A Train is the only thing that can be fitted on. It comes from a [Splitter],
// already purged, or from [Dataset.TrainAll]. It is immutable: its methods return
// new values that share the dataset's memory.
type Train struct {
	labelled
	// valid is the block reserved for early stopping, if any. It has been
	// through the same transforms.
	valid    []int32
	consults bool  // the learner has taken valid
	covered  spans // of the rows before Windows dropped some; nil means of ids
	window   int
	progress func(Progress)
}

// Progress is a report from a long call.
type Progress struct {
	Step        string
	Done, Total int
}

// Check starts every Fit. It refuses a zero Train, and one with fewer than
// minRows rows of positive weight.
func (t Train) Check(minRows int) error {
	if t.store == nil {
		return errZero("Train", "a Splitter")
	}
	rows := len(t.ids)
	if t.weights != nil {
		for _, id := range t.ids {
			if t.weights[id] == 0 {
				rows--
			}
		}
	}
	if rows < max(minRows, 1) {
		return fmt.Errorf("%w: %d training rows of positive weight, and at least %d are needed", ErrTooFew, rows, max(minRows, 1))
	}
	return nil
}

// Stamp returns the stamp for a step fitted on t. It includes whatever the rows'
// transforms have seen, and the Valid that [Train.Validation] gave out.
//
// A model refuses rows that went through another fit of its transform. Two fits of one
// name on the same dates are told apart by what they make of a few fixed rows, and
// exactly by the numbers that they pass as learned.
func (t Train) Stamp(name string, learned ...[]float64) Stamp {
	if t.store == nil {
		return Stamp{}
	}
	own := step{name: name, fitted: t.cover()}
	if t.consults {
		own.consulted = t.store.cover(t.valid)
	}
	return t.stamp(own, t.window, learned)
}

func (t Train) cover() spans {
	s, covered := t.store, t.covered
	if covered == nil {
		covered = s.cover(t.ids)
	}
	if t.window <= 1 {
		return covered
	}
	// Windows can reach back beyond the rows, as at the start of a rolling fold.
	covered = slices.Clone(covered)
	k := 0
	for _, id := range t.ids {
		for covered[k].to < s.at[id] {
			k++
		}
		covered[k].from = min(covered[k].from, s.at[s.id[int(s.slot[id])-t.window+1]])
	}
	return union(covered)
}

// gap is the time since the row before row i in its asset, if there is one to read.
func (v view) gap(i int) time.Duration {
	s, id := v.store, v.ids[i]
	if v.history(id) < 2 {
		return 0
	}
	return time.Duration(s.at[id] - s.at[s.id[s.slot[id]-1]])
}

func (v view) stamp(own step, window int, learned [][]float64) Stamp {
	words := []uint64{v.layout.get().id}
	for _, s := range own.fitted {
		words = append(words, uint64(s.from), uint64(s.to))
	}
	return Stamp{&stamp{
		name: own.name, id: digest([]string{own.name}, words, learned...),
		inputs: v.layout, task: v.store.task, window: max(window, 1), spacing: cadence.Of(len(v.ids), v.gap),
		history: v.past.join(history{steps: []step{own}}),
	}}
}

// Seed is the seed for everything random in a fit.
func (t Train) Seed() uint64 { return t.seed }

// WithSeed returns t with another seed.
func (t Train) WithSeed(seed uint64) Train {
	t.seed = seed
	return t
}

// WithWorkers returns t with a limit on the goroutines that fit it; 0 means one
// for each core. Results do not depend on it.
func (t Train) WithWorkers(workers int) Train {
	t.workers = workers
	return t
}

// WithProgress returns t with a callback for long fits. A learner calls it from
// one goroutine at a time.
func (t Train) WithProgress(report func(Progress)) Train {
	t.progress = report
	return t
}

// Report is for learners: it tells the callback, if there is one, how far a step
// has come.
func (t Train) Report(step string, done, total int) {
	if t.progress != nil {
		t.progress(Progress{step, done, total})
	}
}

// Until is when the last target of row i becomes known.
func (t Train) Until(i int) time.Time { return t.store.time(t.store.until[t.ids[i]]) }

// TargetUntil is when a target of row i becomes known. It is Until, unless the table had
// [Table.TargetUntil].
func (t Train) TargetUntil(i, target int) time.Time {
	return t.store.time(t.store.knownAt(t.ids[i], target))
}

// Apply returns the same rows as transform maps them, and adds its stamp.
func (t Train) Apply(transform Transform) (Train, error) {
	if err := t.Check(1); err != nil {
		return Train{}, err
	}
	mapped, err := t.apply(transform)
	if err != nil {
		return Train{}, err
	}
	t.view = mapped
	return t, nil
}

// Windows returns the rows that have a full window of n rows. It drops the first
// n-1 rows of each asset, and n-1 more after each embargo. The stamp of the
// result records n.
func (t Train) Windows(n int) (Train, error) {
	if err := t.Check(1); err != nil {
		return Train{}, err
	}
	if n < 1 {
		return Train{}, fmt.Errorf("%w: a window needs at least 1 row, not %d", ErrSetting, n)
	}
	longest := 0
	t.covered = t.cover()
	t.window = max(t.window, n)
	t.ids = slices.DeleteFunc(slices.Clone(t.ids), func(id int32) bool {
		history := t.history(id)
		longest = max(longest, history)
		return history < n
	})
	if len(t.ids) == 0 {
		return Train{}, fmt.Errorf("%w: a window of %d rows is longer than the longest training history, %d", ErrTooFew, n, longest)
	}
	return t, nil
}

// MapTargets returns t with each regression target replaced by f of it: in
// Targets, in Known, and in any Valid or inner fold cut from it.
func (t Train) MapTargets(f func(target int, label float64) float64) (Train, error) {
	if err := t.Check(1); err != nil {
		return Train{}, err
	}
	if t.store.task.Classes != nil {
		return Train{}, fmt.Errorf("%w: class labels cannot be mapped", ErrSetting)
	}
	if earlier := t.retarget; earlier != nil {
		t.retarget = func(target int, label float64) float64 { return f(target, earlier(target, label)) }
	} else {
		t.retarget = f
	}
	return t, nil
}

// Origin is what a target of 0 has become under [Train.MapTargets]: for returns, the
// forecast of no change.
func (t Train) Origin(target int) float64 {
	if t.retarget == nil {
		return 0
	}
	return t.retarget(target, 0)
}

// Dataset returns the training rows as a dataset of their own, for a [Splitter] to
// cut into inner folds. It keeps the transforms, weights, seed and any leak mark.
func (t Train) Dataset() *Dataset {
	t.inner = true
	return &Dataset{view: t.view}
}
