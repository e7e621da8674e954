package exact

import (
	"cmp"
	"math"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/forest/internal/predict"
	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/num"
)

// OutOfBag is as in package forest.
type OutOfBag struct {
	Predicted []float64
	Rows      int
	R2        float64
}

// bag has a bit for each row that a tree drew.
type bag []uint64

// lacks is 1 for a row that was not drawn or has no place, and else 0.
func (b bag) lacks(place int32) int {
	if place < 0 {
		return 1
	}
	return int(^b[place>>6] >> (place & 63) & 1)
}

func (j job) predictOutOfBag(all []tree.Tree, bags []bag) (OutOfBag, error) {
	s, outputs := j.sample, len(j.targets)
	o := OutOfBag{Predicted: make([]float64, len(s.Place)*outputs)}
	err := s.EachBlock(j.ctx, func(from int, places []int32, table []float64) {
		sums := o.Predicted[from*outputs:][:len(places)*outputs]
		var votes [predict.Block]int
		for i := 0; i < len(all) && j.ctx.Err() == nil; i++ {
			var absent [predict.Block]uint8
			var at [predict.Block]int32
			t, n := &all[i], 0
			for r, place := range places {
				absent[n] = uint8(r)
				n += bags[i].lacks(place)
			}
			live := absent
			predict.Descend(t, &at, live[:n], table, s.Width)
			for _, r := range absent[:n] {
				votes[r]++
				for k, v := range t.LeafValues(t.Nodes[at[r]]) {
					sums[int(r)*outputs+k] += v
				}
			}
		}
		for i := range sums {
			sums[i] *= float64(len(all)) / float64(votes[i/outputs]) // NaN with no vote
		}
		if s.Classes > 0 {
			grow.CapAtOne(sums)
		}
	})
	o.score(s, j.targets)
	return o, cmp.Or(err, j.ctx.Err())
}

// score sets Rows and R2.
func (o *OutOfBag) score(s *grow.Sample, targets []target) {
	sum, varying := 0.0, 0.0
	memory := s.Borrow(2 * s.Len())
	for k, t := range targets {
		actual, weights := memory[:0], memory[s.Len():s.Len()]
		squares := 0.0
		for i, place := range s.Place {
			if predicted := o.Predicted[i*len(targets)+k]; place >= 0 && !math.IsNaN(predicted) {
				w, residual := s.Weights[place], t.values[place]-math.Ldexp(predicted, -t.exponent)
				actual = append(actual, t.values[place])
				weights = append(weights, w)
				squares += float64(w * residual * residual)
			}
		}
		o.Rows = len(actual)
		if o.Rows == 0 {
			break
		}
		if _, variance := grow.Moments(actual, weights); variance > 0 {
			sum += 1 - squares/num.Sum(weights)/variance
			varying++
		}
	}
	o.R2 = math.NaN() // the bits of 0/0 differ between processors
	if varying > 0 {
		o.R2 = sum / varying
	}
}
