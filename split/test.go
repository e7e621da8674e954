package split

import (
	"context"
	"fmt"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
)

// A Test holds rows whose labels are sealed. [Test.Evaluate] is the only way to
// them, and it takes a finished model.
type Test struct {
	view
	forbidden spans
	// What the splitter dropped, for [Fold.Parts].
	purged, embargoed []int32
}

func (t Test) guard() guard { return guard{t.view, "Test", t.forbidden} }

// Apply returns the same rows as transform maps them. It returns ErrLeak as
// Evaluate does.
func (t Test) Apply(transform Transform) (Test, error) {
	var err error
	if t.view, err = t.guard().apply(transform, true); err != nil {
		return Test{}, err
	}
	return t, nil
}

// Evaluate predicts the rows and sets the forecasts beside the labels.
//
// It returns ErrLeak if any step of the model has seen what it must not. For a
// holdout or walk-forward, that is the start of the test or anything later. When
// training may follow testing, it is a test block or its embargo.
func (t Test) Evaluate(ctx context.Context, model Model) (Outcome, error) {
	return t.guard().evaluate(ctx, model, true)
}

// A guard admits fitted values to held-out rows. Where a method is strict, spans
// that were consulted count as well as those that were fitted.
type guard struct {
	rows      view
	role      string
	forbidden spans
}

func (g guard) admit(seen history, strict bool) error {
	if g.rows.store == nil {
		if g.role == "Valid" {
			return errZero(g.role, "a Splitter whose Valid is set, or from Train.Cut")
		}
		return errZero(g.role, "a Splitter")
	}
	return g.rows.past.join(seen).checkUnseen(g.forbidden, strict, "the "+g.role, g.rows.store.zone)
}

func (g guard) check(value Stamped, strict bool) (*stamp, error) {
	seen, err := fitted(value)
	if err != nil {
		return nil, err
	}
	if err := g.admit(seen.history, strict); err != nil {
		return nil, err
	}
	return seen, seen.accept(g.rows)
}

func (g guard) apply(t Transform, strict bool) (view, error) {
	if _, err := g.check(t, strict); err != nil {
		return view{}, err
	}
	return g.rows.apply(t)
}

func (g guard) evaluate(ctx context.Context, model Model, strict bool) (Outcome, error) {
	seen, err := g.check(model, strict)
	if err != nil {
		return Outcome{}, err
	}
	rows, task := g.rows, g.rows.store.task
	if !seen.task.equal(task) {
		return Outcome{}, fmt.Errorf("%w: %s forecasts %q with classes %v, and these rows have %q with classes %v",
			ErrMismatch, seen.name, seen.task.Targets, seen.task.Classes, task.Targets, task.Classes)
	}
	// The model gets a bare view, which no type assertion turns back into a role.
	var prediction Prediction
	if err := model.Predict(ctx, &prediction, rows); err != nil {
		return Outcome{}, err
	}
	outputs := task.Outputs()
	if len(prediction.values) != rows.Len()*outputs {
		return Outcome{}, fmt.Errorf("%w: %s predicted %d values for %d rows of %d outputs; Predict must call Prediction.Prepare",
			ErrData, seen.name, len(prediction.values), rows.Len(), outputs)
	}
	if k := num.FirstNotFinite(prediction.values); k >= 0 {
		i := k / outputs
		return Outcome{}, fmt.Errorf("%w: %s predicted %v for row %d (%s)",
			ErrData, seen.name, prediction.values[k], i, describe(rows.Asset(i), rows.At(i)))
	}
	return Outcome{rows, slices.Clone(prediction.values), rows.past.join(seen.history).cheats}, nil
}
