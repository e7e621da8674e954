// Package leaky cheats on purpose, so that the worth of a cheat can be measured.
// It is to package split what unsafe is to the language.
//
// Its rows carry a mark, which follows them into every transform, model, saved
// file, outcome and report. Where honest rows would give split.ErrLeak, marked
// ones give a marked outcome, and a marked result never gets the verdict "edge".
package leaky

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/internal/cheat"
)

func marked(data *split.Dataset, mark string, train, test []int) (split.Fold, error) {
	return cheat.Door.(cheat.Maker[*split.Dataset, split.Fold])(data, mark, train, test)
}

// Shuffled makes one fold that tests on rows drawn at random, so that each test row
// has its neighbours in time among the training rows.
type Shuffled struct {
	// Test is the share of the rows to test on, rounded up. The default is 0.2.
	Test float64
	// Seed seeds the draw.
	Seed uint64
}

// Split returns the one fold.
func (s Shuffled) Split(data *split.Dataset) ([]split.Fold, error) {
	if err := data.TrainAll().Check(2); err != nil {
		return nil, err
	}
	share := cmp.Or(s.Test, 0.2)
	if !(share > 0 && share < 1) {
		return nil, fmt.Errorf("%w: Test is %v, and must lie between 0 and 1", split.ErrSetting, share)
	}
	rows := rand.New(rand.NewPCG(s.Seed, 0)).Perm(data.Len())
	const slack = 1e-9 // 0.07 * 100 is just over 7
	count := int(math.Ceil(float64(share*float64(len(rows))) - slack))
	count = max(1, min(count, len(rows)-1))
	test, train := rows[:count], rows[count:]
	slices.Sort(test)
	slices.Sort(train)
	fold, err := marked(data, "shuffled split", train, test)
	if err != nil {
		return nil, err
	}
	return []split.Fold{fold}, nil
}

// Unpurged makes a splitter's folds with the purged and embargoed rows put back
// into training. A validation block is put back too.
type Unpurged struct {
	// Splitter is the honest splitter. The default is split.Holdout.
	Splitter split.Splitter
}

// Split returns the folds.
func (u Unpurged) Split(data *split.Dataset) ([]split.Fold, error) {
	return retrain(data, u.Splitter, "unpurged split", func(fold split.Fold) (rows []int) {
		parts := slices.DeleteFunc(fold.Parts(), func(p split.Part) bool { return p.Role == split.Testing })
		for i := range data.Len() {
			at := data.At(i)
			if slices.ContainsFunc(parts, func(p split.Part) bool { return !at.Before(p.Span.From) && !at.After(p.Span.To) }) {
				rows = append(rows, i)
			}
		}
		return rows
	})
}

// Everything makes a splitter's folds with every row in training, the test rows too.
type Everything struct {
	// Splitter is the honest splitter. The default is split.Holdout.
	Splitter split.Splitter
}

const everything = "fitted on every row"

// Split returns the folds.
func (e Everything) Split(data *split.Dataset) ([]split.Fold, error) {
	return retrain(data, e.Splitter, everything, func(split.Fold) []int { return allRows(data) })
}

// All returns every row as a marked Train, to cheat in one step only: fit a scaler
// or a selector on it, and apply that to an honest fold.
func All(data *split.Dataset) (split.Train, error) {
	if err := data.TrainAll().Check(1); err != nil {
		return split.Train{}, err
	}
	fold, err := marked(data, everything, allRows(data), nil)
	return fold.Train, err
}

func allRows(data *split.Dataset) []int {
	rows := make([]int, data.Len())
	for i := range rows {
		rows[i] = i
	}
	return rows
}

// retrain keeps the tests of a splitter's folds, and gives them other training rows.
func retrain(data *split.Dataset, splitter split.Splitter, mark string, train func(split.Fold) []int) ([]split.Fold, error) {
	if splitter == nil {
		splitter = split.Holdout{}
	}
	folds, err := splitter.Split(data)
	if err != nil {
		return nil, err
	}
	for k, fold := range folds {
		var test []int
		for i := 0; i < data.Len() && len(test) < fold.Test.Len(); i++ {
			if j := len(test); data.At(i).Equal(fold.Test.At(j)) && data.Asset(i) == fold.Test.Asset(j) {
				test = append(test, i)
			}
		}
		folds[k], err = marked(data, mark, train(fold), test)
		if err != nil {
			return nil, err
		}
	}
	return folds, nil
}
