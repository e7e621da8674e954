// Package validr2 scores a model's outputs on a validation block against the
// block's own mean, in the same way for numbers and for classes.
package validr2

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/sample"
	"github.com/nopeek-go/nopeek/split"
)

// A Scorer measures squared errors, of targets or of probabilities against
// one-hot labels. Targets count equally, whatever their units.
type Scorer struct {
	wanted      []float64 // rows x outputs
	weights     []float64 // of each row
	mean, scale []float64 // of each output
}

// New returns the scorer for a block that has rows.
func New(valid split.Valid) (Scorer, error) {
	task, n := valid.Task(), valid.Len()
	outputs := task.Outputs()
	s := Scorer{valid.Targets(), sample.OrOnes(valid.Weights(), n), make([]float64, outputs), make([]float64, outputs)}
	sample.Rescale(s.weights)
	if labels := s.wanted; task.Classes != nil {
		s.wanted = make([]float64, n*outputs)
		for i, label := range labels {
			s.wanted[i*outputs+task.Class(label)] = 1
		}
	}
	spread, column := make([]float64, outputs), make([]float64, n)
	origin := s.wanted[floats.MaxIdx(s.weights)*outputs:] // so that a constant has no spread at all
	for k := range spread {
		for i := range column {
			column[i] = s.wanted[i*outputs+k] - origin[k]
		}
		mean := stat.Mean(column, s.weights)
		s.mean[k], spread[k] = origin[k]+mean, stat.MomentAbout(2, column, mean, s.weights)*floats.SumCompensated(s.weights)
	}
	for k := range s.scale {
		total := spread[k] * float64(outputs)
		if task.Classes != nil {
			total = floats.SumCompensated(spread)
		}
		if !(total > 0) {
			return s, fmt.Errorf("%w: the labels of the Valid's %d rows do not vary, so it has no R²", split.ErrData, n)
		}
		s.scale[k] = 1 / total
		if !num.Finite(total) || !num.Finite(s.scale[k]) {
			return s, fmt.Errorf("%w: the squares of the Valid's labels leave the range of a float64; rescale them", split.ErrData)
		}
	}
	return s, nil
}

func (s Scorer) loss(i int, outputs []float64) float64 {
	loss := 0.0
	for k, scale := range s.scale {
		miss := outputs[k] - s.wanted[i*len(s.scale)+k]
		loss += scale * miss * miss
	}
	return s.weights[i] * loss
}

// R2 is the weighted R² of outputs, which has a row for each of the block's.
func (s Scorer) R2(outputs []float64) float64 {
	r2 := 1.0
	for i := range s.weights {
		r2 -= s.loss(i, outputs[i*len(s.scale):])
	}
	return r2
}

// Gains returns each row's part of R2: how much lower its loss is than the mean's.
func (s Scorer) Gains(outputs []float64) []float64 {
	gains := make([]float64, len(s.weights))
	for i := range gains {
		gains[i] = s.loss(i, s.mean) - s.loss(i, outputs[i*len(s.scale):])
	}
	return gains
}
