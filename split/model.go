package split

import (
	"context"
	"fmt"
	"slices"
)

// A Model is a fitted forecaster. It is immutable and safe for concurrent use.
type Model interface {
	// Predict fills dst, starting with [Prediction.Prepare]. The forecast for a
	// row may depend on that row, its window and its known labels, and on no
	// other row.
	Predict(ctx context.Context, dst *Prediction, rows Rows) error
	// Seen returns the stamp of the rows that it was fitted on.
	Seen() Stamp
}

// A Learner is a configuration that can be fitted. Fit leaves it unchanged.
type Learner[M Model] interface {
	Fit(ctx context.Context, train Train) (M, error)
}

// Any hides the type of a learner's model, for lists of mixed learners.
func Any[M Model](learner Learner[M]) Learner[Model] { return erased[M]{learner} }

type erased[M Model] struct{ learner Learner[M] }

func (e erased[M]) ValidShare(task Task) float64 { return ValidShare(e.learner, task) }

func (e erased[M]) Fit(ctx context.Context, train Train) (Model, error) {
	if e.learner == nil {
		return nil, fmt.Errorf("%w: the learner is nil", ErrSetting)
	}
	model, err := e.learner.Fit(ctx, train)
	if err != nil {
		return nil, err
	}
	return model, nil
}

// A Prediction is a buffer for a model's outputs: for each row, one value for each
// target or one probability for each class. The zero value is ready to use, and
// using one again saves allocating.
type Prediction struct {
	task   *Task
	rows   int
	values []float64
}

// Prepare starts every Predict. It checks that rows match the stamp, and returns
// zeroed room for their outputs, one row after another.
func (p *Prediction) Prepare(stamp Stamp, rows Rows) ([]float64, error) {
	if p == nil {
		return nil, fmt.Errorf("%w: dst is nil", ErrSetting)
	}
	p.rows, p.values = 0, p.values[:0]
	if err := Accepts(stamp, rows); err != nil {
		return nil, err
	}
	p.task = &stamp.s.task
	p.rows = rows.Len()
	size := p.rows * p.task.Outputs()
	p.values = slices.Grow(p.values, size)[:size]
	clear(p.values)
	return p.values, nil
}

// Len is the number of rows.
func (p *Prediction) Len() int { return p.rows }

// Value is the forecast of a target for row i: a number, or the most likely class.
func (p *Prediction) Value(i, target int) float64 { return p.task.value(p.Row(i), target) }

// Row returns the outputs for row i. They are overwritten by the next Predict.
func (p *Prediction) Row(i int) []float64 {
	n := p.task.Outputs()
	return p.values[i*n : (i+1)*n : len(p.values)][:n:n]
}

// Values returns the outputs for all rows, one row after another. They are
// overwritten by the next Predict.
func (p *Prediction) Values() []float64 { return p.values }
