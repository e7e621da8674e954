package shap

import (
	"fmt"
	"slices"

	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/split"
)

// layers is what stands between a model as the user holds it and the model at its core.
type layers struct {
	core         split.Model
	transforms   []split.Transform // in the order that rows go through them
	scale, shift []float64         // from each of the core's outputs to the user's
}

// peel opens pipelines and wrappers until it finds a model that is a T.
func peel[T any](model split.Model) (core T, l layers, ok bool) {
	outputs := split.Inspect(model).Task.Outputs()
	l.scale, l.shift = slices.Repeat([]float64{1}, outputs), make([]float64, outputs)
	for outputs > 0 {
		if core, ok = model.(T); ok {
			l.core = model
			return core, l, true
		}
		switch outer := model.(type) {
		case *split.Pipeline:
			var transform split.Transform
			transform, model = outer.Parts()
			l.transforms = append(l.transforms, transform)
		case split.Wrapper:
			if rescaler, ok := outer.(split.Rescaler); ok {
				for k := range outputs {
					scale, shift := rescaler.Rescale(k)
					l.scale[k], l.shift[k] = l.scale[k]*scale, l.shift[k]+l.scale[k]*shift
				}
			}
			model = outer.Unwrap()
		default:
			return core, l, false
		}
	}
	return core, l, false
}

func inspect(model split.Model) (split.Record, error) {
	record := split.Inspect(model)
	if record.Window == 0 {
		return record, fmt.Errorf("%w: %T is not a fitted model", split.ErrSetting, model)
	}
	return record, nil
}

// through checks that rows suit a model, and applies the first of its transforms.
func through(model split.Stamp, rows split.Rows, transforms []split.Transform) (split.Rows, error) {
	if err := split.Accepts(model, rows); err != nil {
		return nil, err
	}
	return apply(rows, transforms)
}

func apply(rows split.Rows, transforms []split.Transform) (_ split.Rows, err error) {
	for i := 0; i < len(transforms) && err == nil; i++ {
		rows, err = split.Apply(rows, transforms[i])
	}
	return rows, err
}

// divide shares a budget of workers between jobs and the model that each job calls.
func divide(budget, jobs int) (outer, inner int) {
	workers := parallel.Workers(budget)
	outer = max(1, min(workers, jobs))
	return outer, workers / outer
}
