package split

import (
	"fmt"
	"slices"
	"time"
)

// A Splitter cuts a dataset into folds. To write one, propose times to
// [Dataset.Fold], which does the purging.
type Splitter interface {
	Split(*Dataset) ([]Fold, error)
}

// A Plan proposes a fold. Its times choose rows by their At. No plan can narrow the
// purge or the embargo.
type Plan struct {
	// Test lists the test blocks.
	Test []Span
	// TrainFrom is the earliest time to train on, for a rolling window. Zero means
	// the start of the data.
	TrainFrom time.Time
	// TrainAfter allows training rows between and after the test blocks.
	TrainAfter bool
	// ValidFrom, if set, makes the training rows from then on a validation block.
	ValidFrom time.Time
	// Gap widens the purge before each block by this many instants.
	Gap int
	// Embargo lengthens the embargo after each block by this many of each asset's
	// own bars, beyond the dataset's look-back.
	Embargo int
}

// Instants returns the distinct times of the rows, in order: the places where a
// splitter can cut.
func (d *Dataset) Instants() []time.Time {
	var times []time.Time
	for _, t := range d.get().instants(d.ids) {
		times = append(times, d.store.time(t))
	}
	return times
}

// Fold makes the fold that a plan proposes.
//
// A test block spans from its earliest At to its latest Until, over all assets. A
// training row is purged if its own closed span [At, Until] touches a block's.
// After each block, the next LookBack rows of each asset are embargoed, since their
// features hold the block's returns.
func (d *Dataset) Fold(plan Plan) (Fold, error) {
	if err := d.check(); err != nil {
		return Fold{}, err
	}
	s := d.store
	if plan.Gap < 0 || plan.Embargo < 0 {
		return Fold{}, fmt.Errorf("%w: Gap is %d and Embargo is %d; the purge can only be widened, so the least is 0", ErrSetting, plan.Gap, plan.Embargo)
	}
	if plan.TrainAfter && s.lookBack == Unbounded {
		return Fold{}, fmt.Errorf("%w: a cumulative feature never forgets the test rows, so training cannot follow testing; walk forward instead", ErrLeak)
	}
	blocks, err := d.blocks(plan.Test)
	if err != nil {
		return Fold{}, err
	}
	test := Test{view: d.pick(slices.Concat(blocks...))}
	train := Train{labelled: labelled{d.view}}
	var hulls spans
	for _, block := range blocks {
		hulls = append(hulls, s.hull(block))
	}
	hulls = union(hulls)

	offered := d.ids[s.search(d.ids, nanos(plan.TrainFrom)):]
	var embargoEnds [][]int32
	if plan.TrainAfter {
		for _, hull := range hulls {
			slots, end := s.embargoEnd(hull.to, s.lookBack+min(plan.Embargo, len(s.at)))
			embargoEnds = append(embargoEnds, slots)
			test.forbidden = append(test.forbidden, span{hull.from, end})
		}
		test.forbidden = union(test.forbidden)
		train.embargoEnds = slices.Concat(d.embargoEnds, embargoEnds)
	} else {
		offered = offered[:s.search(offered, hulls[0].from)]
		test.forbidden = spans{{hulls[0].from, dusk}}
	}
	train.ids = test.purge(offered, hulls, embargoEnds, plan.Gap)
	if len(train.ids) == 0 {
		return Fold{}, fmt.Errorf("%w: the test from %s leaves none to train on: the purge takes %d and the embargo %d",
			ErrTooFew, clock(s.time(hulls[0].from)), len(test.purged), len(test.embargoed))
	}
	if !plan.ValidFrom.IsZero() {
		whole := train.ids
		train, err = train.reserveFrom(nanos(plan.ValidFrom), plan.Gap)
		if err != nil {
			return Fold{}, err
		}
		test.purged = slices.Concat(test.purged, except(whole[:len(whole)-len(train.valid)], train.ids))
		slices.Sort(test.purged)
	}
	return Fold{train, train.reserved(), test}, nil
}

// blocks returns the rows of each proposed span, joining spans that overlap.
func (d *Dataset) blocks(proposed []Span) ([][]int32, error) {
	if len(proposed) == 0 {
		return nil, fmt.Errorf("%w: the plan has no test block", ErrSetting)
	}
	s := d.store
	rows := func(t span) []int32 {
		from := s.search(d.ids, t.from)
		return d.ids[from:max(from, s.through(d.ids, t.to))]
	}
	var times spans
	for _, p := range proposed {
		t := span{nanos(p.From), nanos(p.To)}
		times = append(times, t)
		if len(rows(t)) == 0 {
			return nil, fmt.Errorf("%w: the test block %s has none; the rows run from %s", ErrTooFew, p, Span{d.At(0), d.At(d.Len() - 1)})
		}
	}
	var blocks [][]int32
	for _, t := range union(times) {
		blocks = append(blocks, rows(t))
	}
	return blocks, nil
}

// embargoEnd returns each asset's first slot that is more than bars rows after the
// time end, and the last instant before any asset reaches its own.
func (s *store) embargoEnd(end int64, bars int) (slots []int32, last int64) {
	slots = make([]int32, len(s.assets))
	last = dusk
	for a := range slots {
		ids := s.id[s.firstSlot[a]:s.firstSlot[a+1]]
		first := s.through(ids, end)
		first += min(bars, len(ids)-first)
		slots[a] = s.firstSlot[a] + int32(first)
		if first < len(ids) {
			last = min(last, s.at[ids[first]]-1)
		}
	}
	return slots, last
}

// barsBefore returns the instant that is gap instants before the instant t.
func (s *store) barsBefore(t int64, gap int) int64 {
	for range gap {
		i, _ := slices.BinarySearch(s.at, t)
		if i == 0 {
			return dawn
		}
		t = s.at[i-1]
	}
	return t
}

// purge returns the offered rows that are clear of the test, and records the rest as
// purged or embargoed.
func (t *Test) purge(offered []int32, hulls spans, embargoEnds [][]int32, gap int) []int32 {
	s := t.store
	kept := make([]int32, 0, max(0, len(offered)-len(t.ids)*min(len(embargoEnds), 1)))
	for next := range len(hulls) + 1 { // the rows between hulls next-1 and next
		limit := int64(dusk)
		from, past := len(offered), len(offered)
		if next < len(hulls) {
			limit = s.barsBefore(hulls[next].from, gap)
			from = s.search(offered, hulls[next].from)
			past = s.through(offered, hulls[next].to)
		}
		for _, id := range offered[:from] {
			switch {
			case s.until[id] >= limit:
				t.purged = append(t.purged, id)
			case next > 0 && s.slot[id] < embargoEnds[next-1][s.asset[id]]:
				t.embargoed = append(t.embargoed, id)
			default:
				kept = append(kept, id)
			}
		}
		t.purged = append(t.purged, except(offered[from:past], t.ids)...)
		offered = offered[past:]
	}
	return kept
}

// except returns the ids that are not among others. Both rise.
func except(ids, others []int32) []int32 {
	var rest []int32
	for _, id := range ids {
		for len(others) > 0 && others[0] < id {
			others = others[1:]
		}
		if len(others) == 0 || others[0] != id {
			rest = append(rest, id)
		}
	}
	return rest
}
