package split

import (
	"fmt"
	"slices"
)

// Reweight returns t with each row's weight multiplied by its factor.
func (t Train) Reweight(factors []float64) (Train, error) {
	if err := t.Check(1); err != nil {
		return Train{}, err
	}
	if len(factors) != len(t.ids) {
		return Train{}, fmt.Errorf("%w: %d factors for %d rows", ErrData, len(factors), len(t.ids))
	}
	if t.weights = slices.Clone(t.weights); t.weights == nil {
		t.weights = slices.Repeat([]float64{1}, len(t.store.at))
	}
	for i, id := range t.ids {
		if t.weights[id] *= factors[i]; !validWeight(t.weights[id]) || factors[i] < 0 {
			return Train{}, fmt.Errorf("%w: the factor of row %d is %v", ErrData, i, factors[i])
		}
	}
	return t, nil
}

// Uniqueness returns, for each row, the mean over the bars that its label spans of
// one over the number of training labels of its asset that span that bar. A label
// spans the bars after its At, up to its Until. Labels that share no bar get 1.
func (t Train) Uniqueness() []float64 {
	uniqueness := make([]float64, len(t.ids))
	s := t.get()
	for _, rows := range t.byAsset() {
		// Bars are told by the training rows alone: the ends of their labels, and
		// the times of the rows.
		var ends []int64
		for _, i := range rows {
			ends = append(ends, s.at[t.ids[i]], s.until[t.ids[i]])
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
