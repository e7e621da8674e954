package split

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/setting"
)

// Holdout makes one fold that tests on the end of the data. Shares are of the
// distinct instants, so no instant is on both sides of a panel.
type Holdout struct {
	// Test is the share to test on. The default is 0.2.
	Test float64
	// TestFrom starts the test at a time instead.
	TestFrom time.Time
	// Valid is the share for a validation block just before the test. The default
	// is none.
	Valid float64
	// ValidFrom starts that block at a time instead.
	ValidFrom time.Time
	// Gap widens the purge by this many instants.
	Gap int
}

// Split returns the one fold.
func (h Holdout) Split(d *Dataset) ([]Fold, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	if h.Test != 0 && !h.TestFrom.IsZero() || h.Valid != 0 && !h.ValidFrom.IsZero() {
		return nil, fmt.Errorf("%w: give a block of a holdout a share or a start, not both", ErrSetting)
	}
	times := d.Instants()
	n, test := len(times), cmp.Or(h.Test, 0.2)
	valid := 0
	plan := Plan{Test: []Span{{h.TestFrom, times[n-1]}}, ValidFrom: h.ValidFrom, Gap: h.Gap}
	var err error
	if h.Valid != 0 {
		if valid, err = portion("Valid", h.Valid, n); err != nil {
			return nil, err
		}
	}
	start := indexOf(times, h.TestFrom)
	if h.TestFrom.IsZero() {
		if !(test > 0 && test+h.Valid < 1) {
			return nil, fmt.Errorf("%w: Test is %v, and must lie between 0 and %v", ErrSetting, test, 1-h.Valid)
		}
		train, err := portion("the training share", 1-test-h.Valid, n)
		if err != nil {
			return nil, err
		}
		start = min(train+valid, n-1)
		plan.Test[0].From = times[start]
	}
	if valid > 0 {
		plan.ValidFrom = times[max(0, start-valid)]
	}
	return d.folds([]Plan{plan})
}

// WalkForward tests on consecutive blocks, and trains each fold on earlier rows
// only. By default it cuts the instants into six equal blocks and tests on the last
// five, with a training window that expands.
type WalkForward struct {
	// Folds is the number of equal test blocks. The default is 5. With Every, it
	// keeps only the last so many.
	Folds int
	// Every makes each test block a calendar period.
	Every Period
	// From starts the first test block. With Every, the default is the first
	// period after the first sixth of the instants.
	From time.Time
	// Rolling limits training to this many instants before the test, counted
	// before the purge.
	Rolling int
	// RollingPeriod limits it to a calendar period instead.
	RollingPeriod Period
	// Valid is the share of each fold's training instants for a validation block.
	// The default is none.
	Valid float64
	// Gap widens the purge by this many instants.
	Gap int
}

// Split returns the folds in the order of time.
func (w WalkForward) Split(d *Dataset) ([]Fold, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	err := cmp.Or(setting.NotNegative("Folds", w.Folds), setting.NotNegative("Rolling", w.Rolling), w.Every.check("Every"), w.RollingPeriod.check("RollingPeriod"))
	if err != nil {
		return nil, err
	}
	if w.Rolling > 0 && w.RollingPeriod != (Period{}) {
		return nil, fmt.Errorf("%w: give Rolling or RollingPeriod, not both", ErrSetting)
	}
	times := d.Instants()
	cuts, err := w.cuts(times)
	if err != nil {
		return nil, err
	}
	plans := make([]Plan, len(cuts)-1)
	for k := range plans {
		start, first := cuts[k], 0
		if w.Rolling > 0 {
			first = max(0, start-w.Rolling)
		} else if w.RollingPeriod != (Period{}) {
			first = indexOf(times, w.RollingPeriod.add(w.Every.floor(times[start]), -1))
		}
		plans[k] = Plan{Test: []Span{{times[start], times[cuts[k+1]-1]}}, TrainFrom: times[first], Gap: w.Gap}
		if w.Valid != 0 {
			valid, err := portion("Valid", w.Valid, start-first)
			if err != nil {
				return nil, err
			}
			plans[k].ValidFrom = times[start-valid]
		}
	}
	return d.folds(plans)
}

// cuts returns the index of each test block's first instant, then len(times).
func (w WalkForward) cuts(times []time.Time) ([]int, error) {
	n, folds := len(times), cmp.Or(w.Folds, 5)
	start := indexOf(times, w.From)
	if start == n {
		return nil, fmt.Errorf("%w: From is %s, and the last row is at %s", ErrTooFew, clock(w.From), clock(times[n-1]))
	}
	if w.Every == (Period{}) {
		if limit := n - max(start, 1); folds > limit {
			return nil, fmt.Errorf("%w: %d instants allow at most %d folds, not %d", ErrTooFew, n, limit, folds)
		}
		if w.From.IsZero() {
			start = max(n/(folds+1), min(w.Rolling, n-folds))
		}
		return evenCuts(start, n, folds), nil
	}
	var cuts []int
	edge := w.Every.floor(times[start])
	if w.From.IsZero() {
		start = max(n/6, 1, w.Rolling, indexOf(times, w.RollingPeriod.add(w.Every.floor(times[0]), 1)))
	} else {
		cuts = append(cuts, start)
		start++
	}
	for k := 1; ; k++ {
		cut := indexOf(times, w.Every.add(edge, k))
		if cut == n {
			break
		}
		if cut >= start {
			cuts = append(cuts, cut)
			start = cut + 1
		}
	}
	if len(cuts) < max(w.Folds, 1) {
		return nil, fmt.Errorf("%w: the rows from %s hold %d test periods, and %d are needed", ErrTooFew, Span{times[0], times[n-1]}, len(cuts), max(w.Folds, 1))
	}
	if w.Folds > 0 {
		cuts = cuts[len(cuts)-w.Folds:]
	}
	return append(cuts, n), nil
}

// evenCuts divides [from, to) into blocks that differ in length by at most one.
func evenCuts(from, to, blocks int) []int {
	cuts := make([]int, blocks+1)
	for k := range cuts {
		cuts[k] = from + int(int64(to-from)*int64(k)/int64(blocks))
	}
	return cuts
}

// mostFoldRows bounds the rows that all folds list, at four bytes each.
const mostFoldRows int64 = 1 << 32

func (d *Dataset) folds(plans []Plan) ([]Fold, error) {
	var listed int64
	for _, plan := range plans {
		end := len(d.ids)
		if !plan.TrainAfter {
			end = d.store.search(d.ids, nanos(plan.Test[0].From))
		}
		listed += int64(end - d.store.search(d.ids, nanos(plan.TrainFrom)))
	}
	if listed > mostFoldRows {
		return nil, fmt.Errorf("%w: %d folds would train on %d rows in all, and the limit is %d; make fewer folds", ErrSetting, len(plans), listed, mostFoldRows)
	}
	folds := make([]Fold, len(plans))
	err := parallel.For(context.Background(), d.workers, len(plans), func(_, k int) (err error) {
		if folds[k], err = d.Fold(plans[k]); err != nil && len(plans) > 1 {
			return fmt.Errorf("fold %d of %d: %w", k+1, len(plans), err)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return folds, nil
}
