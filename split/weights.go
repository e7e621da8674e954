package split

import (
	"context"
	"fmt"
	"slices"

	"github.com/nopeek-go/nopeek/internal/sample"
)

// Weighted returns a learner that first multiplies the training weights by factors
// worked out from the training rows, such as [Train.Uniqueness] or [Train.Balance].
func Weighted[M Model](learner Learner[M], factors func(Train) []float64) Learner[M] {
	return weighted[M]{learner, factors}
}

type weighted[M Model] struct {
	learner Learner[M]
	factors func(Train) []float64
}

func (w weighted[M]) ValidShare(task Task) float64 { return ValidShare(w.learner, task) }

func (w weighted[M]) Fit(ctx context.Context, train Train) (model M, err error) {
	if w.learner == nil || w.factors == nil {
		return model, fmt.Errorf("%w: Weighted needs a learner and factors", ErrSetting)
	}
	train, err = train.Reserve(w.ValidShare(train.Task()))
	if err != nil {
		return model, err
	}
	train, err = train.Reweight(w.factors(train))
	if err != nil {
		return model, err
	}
	return w.learner.Fit(ctx, train)
}

// Balance returns, for each row, the factor that gives every class present the same
// total weight, and keeps the sum. For regression all are 1.
func (t Train) Balance() []float64 {
	factors := slices.Repeat([]float64{1}, t.Len())
	if t.get().task.Classes == nil {
		return factors
	}
	labels, weights := t.Targets(), sample.OrOnes(t.Weights(), t.Len())
	sample.Rescale(weights)
	totals, sum := map[float64]float64{}, 0.0
	for i, w := range weights {
		sum += w
		if w > 0 {
			totals[labels[i]] += w
		}
	}
	for i, label := range labels {
		if total := totals[label]; total > 0 {
			factors[i] = sum / (float64(len(totals)) * total)
		}
	}
	return factors
}

// Reweight returns t with each row's weight multiplied by its factor.
func (t Train) Reweight(factors []float64) (Train, error) {
	if err := t.Check(1); err != nil {
		return Train{}, err
	}
	if len(factors) != len(t.ids) {
		return Train{}, fmt.Errorf("%w: %d factors for %d rows", ErrData, len(factors), len(t.ids))
	}
	t.weights = sample.OrOnes(slices.Clone(t.weights), len(t.store.at))
	for i, id := range t.ids {
		t.weights[id] *= factors[i]
		if !validWeight(t.weights[id]) || factors[i] < 0 {
			return Train{}, fmt.Errorf("%w: the factor of row %d is %v", ErrData, i, factors[i])
		}
	}
	return t, nil
}

// Uniqueness returns, for each row, the mean over the bars that its label spans of
// one over the number of training labels of its asset that span that bar. A label
// spans the bars after its At, up to its Until. Labels that share no bar get 1. This is
// the average uniqueness of López de Prado.
func (t Train) Uniqueness() []float64 {
	uniqueness := make([]float64, len(t.ids))
	s := t.get()
	for a, rows := range t.byAsset() {
		// A bar ends at each of the asset's rows, and wherever a training label does.
		ends := gather(s.at, s.id[s.firstSlot[a]:s.firstSlot[a+1]])
		for _, i := range rows {
			ends = append(ends, s.until[t.ids[i]])
		}
		slices.Sort(ends)
		ends = slices.Compact(ends)
		bars := func(i int) (first, past int) {
			first, _ = slices.BinarySearch(ends, s.at[t.ids[i]])
			past, _ = slices.BinarySearch(ends, s.until[t.ids[i]])
			return first, past
		}
		change := make([]int, len(ends))
		for _, i := range rows {
			first, past := bars(i)
			change[first]++
			change[past]--
		}
		total, open := make([]float64, len(ends)+1), 0
		for bar, step := range change {
			open += step
			total[bar+1] = total[bar] + 1/float64(max(open, 1))
		}
		for _, i := range rows {
			first, past := bars(i)
			uniqueness[i] = (total[past] - total[first]) / float64(past-first)
		}
	}
	return uniqueness
}

// Overlaps reports whether any two training labels share more than an endpoint,
// as labels of several bars do, and those of different assets on one date. Rows are
// then not independent, and out-of-bag scores flatter.
func (t Train) Overlaps() bool {
	latest := int64(dawn)
	for _, id := range t.ids {
		if t.store.at[id] < latest {
			return true
		}
		latest = t.store.until[id]
	}
	return false
}

func (t Train) byAsset() [][]int {
	rows := make([][]int, len(t.get().assets))
	for i, id := range t.ids {
		rows[t.store.asset[id]] = append(rows[t.store.asset[id]], i)
	}
	return rows
}
