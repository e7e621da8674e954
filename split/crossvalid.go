package split

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

// KFold tests on each of several equal blocks of time in turn, and trains on the
// rows before and after it, purged and embargoed.
type KFold struct {
	// Folds is the number of blocks. The default is 5.
	Folds int
	// Gap and Embargo widen what is dropped, as in a [Plan].
	Gap, Embargo int
}

// Split returns the folds in the order of time.
func (k KFold) Split(d *Dataset) ([]Fold, error) {
	return Combinatorial{cmp.Or(k.Folds, 5), 1, k.Gap, k.Embargo}.Split(d)
}

// Combinatorial is combinatorial purged cross-validation. It cuts time into equal
// groups, and makes a fold for every choice of some of them to test on.
type Combinatorial struct {
	// Groups is the number of groups. The default is 6.
	Groups int
	// Test is how many of them each fold tests on. The default is 2.
	Test int
	// Gap and Embargo widen what is dropped, as in a [Plan].
	Gap, Embargo int
}

// maxFolds keeps a slip in the settings from exhausting memory.
const maxFolds = 10_000

// choices returns each group's span, and the groups that each fold tests on.
func (c Combinatorial) choices(d *Dataset) ([]Span, [][]int, error) {
	if err := d.check(); err != nil {
		return nil, nil, err
	}
	times := d.Instants()
	groups, test := cmp.Or(c.Groups, 6), cmp.Or(c.Test, 2)
	switch {
	case groups < 2:
		return nil, nil, fmt.Errorf("%w: %d blocks of time, and at least 2 are needed", ErrSetting, groups)
	case test < 1 || test >= groups:
		return nil, nil, fmt.Errorf("%w: a fold can test on 1 to %d of %d groups, not %d", ErrSetting, groups-1, groups, test)
	case groups > len(times):
		return nil, nil, fmt.Errorf("%w: %d instants allow at most %[2]d blocks, not %d", ErrTooFew, len(times), groups)
	case combin.GeneralizedBinomial(float64(groups), float64(test)) > maxFolds+0.5:
		return nil, nil, fmt.Errorf("%w: %d of %d groups makes more than the limit of %d folds", ErrSetting, test, groups, maxFolds)
	}
	blocks, cuts := make([]Span, groups), evenCuts(0, len(times), groups)
	for g := range blocks {
		blocks[g] = Span{times[cuts[g]], times[cuts[g+1]-1]}
	}
	return blocks, combin.Combinations(groups, test), nil
}

// Split returns the folds, with their test groups in lexicographic order.
func (c Combinatorial) Split(d *Dataset) ([]Fold, error) {
	blocks, choices, err := c.choices(d)
	if err != nil {
		return nil, err
	}
	plans := make([]Plan, len(choices))
	for k, choice := range choices {
		plans[k] = Plan{TrainAfter: true, Gap: c.Gap, Embargo: c.Embargo}
		for _, g := range choice {
			plans[k].Test = append(plans[k].Test, blocks[g])
		}
	}
	return d.folds(plans)
}

// Paths arranges the outcomes of d's folds, in the order of Split, into backtest
// paths. Each path forecasts every row once, and no forecast is in two paths. Six
// groups tested two at a time give five.
func (c Combinatorial) Paths(d *Dataset, outcomes []Outcome) ([]Outcome, error) {
	blocks, choices, err := c.choices(d)
	if err != nil {
		return nil, err
	}
	if len(outcomes) != len(choices) {
		return nil, fmt.Errorf("%w: %d outcomes for %d folds", ErrMismatch, len(outcomes), len(choices))
	}
	pieces := make([][]Outcome, len(choices)*len(choices[0])/len(blocks))
	for g := range blocks {
		path := 0
		for k, choice := range choices {
			if !slices.Contains(choice, g) {
				continue
			}
			piece := outcomes[k].Within(blocks[g])
			if piece.Len() == 0 || piece.rows.store != d.store {
				return nil, fmt.Errorf("%w: outcome %d is not from the fold that tests on %s", ErrMismatch, k, blocks[g])
			}
			pieces[path] = append(pieces[path], piece)
			path++
		}
	}
	paths := make([]Outcome, len(pieces))
	for p := range paths {
		paths[p], err = Pool(pieces[p]...)
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}
