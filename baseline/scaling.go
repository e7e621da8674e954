package baseline

import (
	"github.com/nopeek-go/nopeek/baseline/internal/points"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// A scaling maps x to (x - centre) * factor. A constant column has a factor of 0.
type scaling struct{ centre, factor []float64 }

// newScaling standardises, or when raw only centres, which changes no model here.
func newScaling(summary tabular.Summary, raw bool) scaling {
	s := scaling{summary.Mean, make([]float64, len(summary.Mean))}
	for j, deviation := range summary.Deviation {
		if deviation > 0 && raw {
			s.factor[j] = 1
		} else if deviation > 0 {
			s.factor[j] = 1 / deviation
		}
	}
	return s
}

// varying counts the columns that are not constant, and is at least 1.
func (s scaling) varying() float64 {
	return float64(max(1, floats.Count(func(factor float64) bool { return factor != 0 }, s.factor)))
}

func (s *scaling) code(c *split.Codec, width int) bool {
	return codeVector(c, &s.centre, width) && codeVector(c, &s.factor, width)
}

// queries scales the rows of x into space, to be compared with points.
func (s scaling) queries(space []float64, x linear.Matrix) linear.Matrix {
	q := linear.View(space, x.Rows, x.Cols+2)
	linear.Affine(q.Part(0, 0, x.Rows, x.Cols), x, s.centre, s.factor)
	for i := range q.Rows {
		points.CompleteQuery(q.Row(i))
	}
	return q
}
