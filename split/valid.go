package split

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// A Valid is a block cut from the end of a [Train], with the same purge as a Test.
// Its labels are open, for early stopping, tuning and calibration, but nothing can
// be fitted on it.
type Valid struct {
	labelled
	_ struct{ valid struct{} } // no other role converts to this one
}

// Cut holds out the last share of t's instants, and purges the rest against them.
// The two parts are then unconnected: what is fitted on rest can be scored or
// calibrated on valid. Any block that t had reserved is left out of both.
//
// It returns ErrLeak if a transform of t was fitted on the block.
func (t Train) Cut(share float64) (rest Train, valid Valid, err error) {
	if err := t.Check(1); err != nil {
		return Train{}, Valid{}, err
	}
	times := t.store.instants(t.ids)
	count, err := portion("the validation share", share, len(times))
	if err != nil {
		return Train{}, Valid{}, err
	}
	rest, err = t.reserveFrom(times[len(times)-count], 0)
	if err != nil {
		return Train{}, Valid{}, err
	}
	valid = rest.reserved()
	rest.valid = nil
	return rest, valid, nil
}

// Reserve sets a block aside as Cut does, for a later step's early stopping. The
// block follows the Train through Apply until [Train.Validation] takes it. If a
// block is already reserved, or share is 0, it returns t.
func (t Train) Reserve(share float64) (Train, error) {
	if t.valid != nil || share == 0 {
		return t, t.Check(1)
	}
	rest, valid, err := t.Cut(share)
	rest.valid = valid.ids
	return rest, err
}

// Validation is for a learner that stops early. It returns the block that the
// splitter or a pipeline reserved, or else cuts one of the given share, with the
// rows left to fit on. Their stamp records the block as consulted.
func (t Train) Validation(share float64) (rest Train, valid Valid, err error) {
	rest, err = t.Reserve(share)
	if err != nil {
		return Train{}, Valid{}, err
	}
	if rest.valid == nil {
		return Train{}, Valid{}, fmt.Errorf("%w: the validation share must be above 0", ErrSetting)
	}
	valid = rest.reserved()
	if err := valid.guard().admit(rest.past, false); err != nil {
		return Train{}, Valid{}, err
	}
	rest.consults = true
	return rest, valid, nil
}

func (t Train) reserved() Valid {
	if t.valid == nil {
		return Valid{}
	}
	return Valid{labelled: labelled{t.pick(t.valid)}}
}

// reserveFrom reserves the rows from start on, and purges the labels that reach
// within gap bars of them.
func (t Train) reserveFrom(start int64, gap int) (Train, error) {
	s := t.store
	first := s.search(t.ids, start)
	if first < len(t.ids) {
		start = s.at[t.ids[first]]
	}
	limit := s.barsBefore(start, gap)
	if t.consults { // the block that was consulted is dropped, but not forgotten
		t.past = t.past.join(history{steps: []step{{name: "early stopping", consulted: s.cover(t.valid)}}})
	}
	t.valid = t.ids[first:]
	t.consults = false
	t.covered = nil
	t.ids = slices.DeleteFunc(slices.Clone(t.ids[:first]), func(id int32) bool { return s.until[id] >= limit })
	if len(t.ids) == 0 || len(t.valid) == 0 {
		return Train{}, fmt.Errorf("%w: a validation block of %d rows from %s leaves %d rows before it, and %d after the purge",
			ErrTooFew, len(t.valid), clock(s.time(start)), first, len(t.ids))
	}
	if err := t.reserved().guard().admit(t.past, false); err != nil {
		return Train{}, fmt.Errorf("%w; use scale.Then, or call Train.Reserve before fitting it", err)
	}
	return t, nil
}

// portion is how many of n instants a share covers, rounded down.
func portion(name string, share float64, n int) (int, error) {
	if !(share > 0 && share < 1) {
		return 0, fmt.Errorf("%w: %s is %v, and must lie between 0 and 1", ErrSetting, name, share)
	}
	const slack = 1e-9 // 0.29 * 100 is just under 29
	count := min(int(float64(share*float64(n))+slack), n-1)
	if count < 1 {
		return 0, fmt.Errorf("%w: %s of %.4g needs at least %.0f instants, and there are %d",
			ErrTooFew, name, share, max(2, math.Ceil(1/share-slack)), n)
	}
	return count, nil
}

func (v Valid) guard() guard {
	if v.store == nil {
		return guard{role: "Valid"}
	}
	return guard{v.view, "Valid", spans{{v.store.at[v.ids[0]], dusk}}}
}

// Apply returns the same rows as transform maps them. It returns ErrLeak if the
// transform was fitted on them or on later ones.
func (v Valid) Apply(transform Transform) (Valid, error) {
	mapped, err := v.guard().apply(transform, false)
	return Valid{labelled: labelled{mapped}}, err
}

// Evaluate scores a model on the block. It returns ErrLeak if any step was fitted
// on these rows or later ones. A model that only consulted them passes.
func (v Valid) Evaluate(ctx context.Context, model Model) (Outcome, error) {
	return v.guard().evaluate(ctx, model, false)
}

// Calibrate is Evaluate for uses that need errors as large as a Test's, such as
// conformal intervals: it also refuses a model that consulted the rows.
func (v Valid) Calibrate(ctx context.Context, model Model) (Outcome, error) {
	return v.guard().evaluate(ctx, model, true)
}

// Stamp returns the stamp for a step that consulted v, to [Join] with a model's.
func (v Valid) Stamp(name string) Stamp {
	if v.store == nil {
		return Stamp{}
	}
	return v.stamp(step{name: name, consulted: v.store.cover(v.ids)}, 1, nil)
}
