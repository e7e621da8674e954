// Package splittest checks your own splitters, scalers, learners, features and
// labels for the leaks that types cannot rule out.
//
// Each kit is a plain function for a test to call. It returns nil, or every broken
// rule joined into one error, each wrapping one of the errors below.
package splittest

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/nopeek-go/nopeek/split"
)

// The rules.
var (
	ErrFuture  = errors.New("output must not depend on later rows")
	ErrMutates = errors.New("inputs and settings must be left unchanged")
	ErrRandom  = errors.New("the same seed must give the same bits, at any number of workers")
	ErrGap     = errors.New("the gap must cover everything that is read")
	ErrStamp   = errors.New("the stamp must cover the training rows, and guard the columns")
	ErrWeights = errors.New("a row of weight zero must count for nothing")
	ErrSaved   = errors.New("a saved copy must behave as the original")
	ErrFinite  = errors.New("finite rows must give finite outputs")
)

// findings collects at most one breach of each rule.
type findings []error

func (f *findings) require(ok bool, rule error, format string, values ...any) {
	if !ok && !errors.Is(f.err(), rule) {
		*f = append(*f, fmt.Errorf("%w: %s", rule, fmt.Sprintf(format, values...)))
	}
}

func (f *findings) err() error { return errors.Join(*f...) }

// same compares bits, except that every NaN equals every other.
func same(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool {
		return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
	})
}

// Sample returns a table for the kits: two daily series of unequal length, with four
// features, labels that take one to three days, and a target that the features
// partly explain. With classes, the target takes those values. A kit works as well
// on a table of your own.
func Sample(classes ...float64) split.Table {
	random := rand.New(rand.NewPCG(1, 2))
	table := split.Table{Targets: make([][]float64, 1), Classes: classes, LookBack: 2}
	var rows [][]float64
	for day := range 240 {
		for _, asset := range []string{"A", "B"}[:1+min(1, day/60)] {
			row := []float64{random.NormFloat64(), 3 + 2*random.NormFloat64(), random.ExpFloat64(), float64(day % 5)}
			target := row[0] - 0.5*(row[1]-3) + random.NormFloat64()
			if len(classes) > 0 {
				target = classes[int(float64(len(classes))/(1+math.Exp(-target)))]
			}
			at := time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC)
			rows = append(rows, row)
			table.Targets[0] = append(table.Targets[0], target)
			table.Assets = append(table.Assets, asset)
			table.At = append(table.At, at)
			table.Until = append(table.Until, at.AddDate(0, 0, 1+random.IntN(3)))
		}
	}
	table.Features = split.FromRows(rows)
	return table
}

// holdout returns the table's default holdout fold.
func holdout(table split.Table) (split.Fold, error) {
	data, err := split.New(table)
	if err != nil {
		return split.Fold{}, err
	}
	folds, err := split.Holdout{}.Split(data.WithSeed(7))
	if err != nil {
		return split.Fold{}, err
	}
	return folds[0], nil
}

// withGaps returns the table with NaN in some features from a time on.
func withGaps(table split.Table, from time.Time) split.Table {
	features := mat.DenseCopyOf(table.Features)
	_, width := features.Dims()
	for i, at := range table.At {
		if !at.Before(from) && i%3 == 0 {
			features.Set(i, i/3%width, math.NaN())
		}
	}
	table.Features = features
	return table
}

// otherFuture returns the table with other features from a time on, and with other
// labels wherever they were not known before it.
func otherFuture(table split.Table, from time.Time) split.Table {
	features := mat.DenseCopyOf(table.Features)
	for i, at := range table.At {
		if !at.Before(from) {
			for j, x := range features.RawRowView(i) {
				features.Set(i, j, 2*x+float64(1+(i+j)%3))
			}
		}
	}
	table.Features = features
	return otherLabels(table, func(i int) bool { return !table.Until[i].Before(from) })
}

func otherLabels(table split.Table, chosen func(row int) bool) split.Table {
	table.Targets = slices.Clone(table.Targets)
	for k, labels := range table.Targets {
		table.Targets[k] = slices.Clone(labels)
		for i, label := range labels {
			switch {
			case !chosen(i) || math.IsNaN(label):
			case table.Classes != nil:
				table.Targets[k][i] = table.Classes[(slices.Index(table.Classes, label)+1)%len(table.Classes)]
			default:
				table.Targets[k][i] = 7 - 3*label
			}
		}
	}
	return table
}
