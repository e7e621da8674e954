package order

import (
	"context"

	"github.com/nopeek-go/nopeek/internal/num"
)

// A Ranker ranks one slice after another without allocating again.
type Ranker struct{ rows, spare []uint64 }

// Rank replaces each value, none of them NaN, by its rank from 0. Ties share their mean rank.
func (r *Ranker) Rank(x []float64) {
	r.rows, r.spare = num.Resize(r.rows, len(x)), num.Resize(r.spare, len(x))
	_ = Argsort(context.Background(), r.rows, r.spare, x) // only cancelling makes it fail
	keys := r.spare
	for i, row := range r.rows {
		keys[i] = Key(x[row])
	}
	for start := 0; start < len(x); {
		end := start + 1
		for end < len(x) && keys[end] == keys[start] {
			end++
		}
		for _, row := range r.rows[start:end] {
			x[row] = float64(start+end-1) / 2
		}
		start = end
	}
}
