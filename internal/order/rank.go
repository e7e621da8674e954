package order

import (
	"context"
	"iter"

	"github.com/nopeek-go/nopeek/internal/num"
)

// A Ranker ranks one slice after another without allocating again.
type Ranker struct{ rows, spare []uint64 }

// Ranks yields each row of x, which has no NaN, with its rank from 0, lowest first. Ties
// share their mean rank. The loop may change x.
func (r *Ranker) Ranks(x []float64) iter.Seq2[int, float64] {
	return func(yield func(row int, rank float64) bool) {
		r.rows, r.spare = num.Resize(r.rows, len(x)), num.Resize(r.spare, len(x))
		sortRows(context.Background(), r.rows, r.spare, x)
		for start := 0; start < len(x); {
			end := start + leadingRun(r.rows[start:])
			for _, word := range r.rows[start:end] {
				if !yield(int(uint32(word)), float64(start+end-1)/2) {
					return
				}
			}
			start = end
		}
	}
}

// Rank replaces each value by its rank.
func (r *Ranker) Rank(x []float64) {
	for row, rank := range r.Ranks(x) {
		x[row] = rank
	}
}
