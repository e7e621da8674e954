package forest

import (
	"context"
	"math"

	"github.com/nopeek-go/nopeek/internal/tree"
)

// OutOfBag is a diagnostic, and no substitute for a Test: the trees that judge a
// row have seen the rows after it.
type OutOfBag struct {
	// Predicted has the outputs for each row of the Train, one row after another.
	// They are NaN for a row that every tree drew. It is nil if rows were not drawn.
	Predicted []float64
	// Rows counts the rows of positive weight that have a prediction.
	Rows int
	// R2 is the weighted R² over those rows, averaged over the targets that vary.
	// For classes, each class's probability is such a target. It is NaN if none varies.
	R2 float64
	// Overlapping says that labels share more than an endpoint. A row's neighbours
	// then give its label away, and R2 is too high.
	Overlapping bool
}

// bag has a bit for each row that a tree drew.
type bag []uint64

// lacks is 1 for a row that was not drawn, and else 0.
func (b bag) lacks(row int32) int { return int(^b[row>>6] >> (row & 63) & 1) }

func scoreOutOfBag(ctx context.Context, s *sample, y []target, e *tree.Ensemble, bags []bag) (OutOfBag, error) {
	o := OutOfBag{Predicted: make([]float64, len(s.place)*len(y))}
	err := eachBlock(ctx, s.source, func(_, from int, table []float64) {
		places := s.place[from:][:len(table)/s.width]
		sums := o.Predicted[from*len(y):][:len(places)*len(y)]
		var votes [tree.Block]int
		for i := 0; i < len(e.Trees) && ctx.Err() == nil; i++ {
			var absent [tree.Block]uint8
			var at [tree.Block]int32
			t, n := &e.Trees[i], 0
			for r, place := range places {
				if absent[n] = uint8(r); place < 0 {
					n++
				} else {
					n += bags[i].lacks(place)
				}
			}
			live := absent
			t.Descend(&at, live[:n], table, s.width)
			for _, r := range absent[:n] {
				votes[r]++
				for k, v := range t.LeafValues(t.Nodes[at[r]]) {
					sums[int(r)*len(y)+k] += v
				}
			}
		}
		for i := range sums {
			sums[i] *= float64(len(e.Trees)) / float64(votes[i/len(y)]) // NaN with no vote
		}
		if s.classes > 0 {
			capAtOne(sums)
		}
	})
	if err == nil {
		err = ctx.Err()
	}
	o.score(s, y)
	return o, err
}

func (o *OutOfBag) score(s *sample, y []target) {
	varying := 0.0
	scratch := s.borrow(2 * s.len())
	actual, weights := scratch[:s.len()], scratch[s.len():]
	for k, t := range y {
		actual, weights = actual[:0], weights[:0]
		squares, total := 0.0, 0.0
		for i, place := range s.place {
			if predicted := o.Predicted[i*len(y)+k]; place >= 0 && !math.IsNaN(predicted) {
				w, miss := s.weights[place], t.values[place]-math.Ldexp(predicted, -t.exponent)
				actual, weights = append(actual, t.values[place]), append(weights, w)
				squares, total = squares+float64(w*miss*miss), total+w
			}
		}
		if o.Rows = len(actual); o.Rows == 0 {
			break
		}
		if _, variance := moments(actual, weights); variance > 0 {
			o.R2 += 1 - squares/total/variance
			varying++
		}
	}
	if o.R2 /= varying; varying == 0 {
		o.R2 = math.NaN() // the bits of 0/0 differ between processors
	}
}
