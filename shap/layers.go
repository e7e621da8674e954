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

// unwrapTo opens pipelines and wrappers until it finds a model that is a T.
func unwrapTo[T any](model split.Model) (core T, l layers, ok bool) {
	outputs := split.Inspect(model).Task.Outputs()
	if outputs == 0 {
		return core, l, false
	}
	l.scale = slices.Repeat([]float64{1}, outputs)
	l.shift = make([]float64, outputs)
	for layer := range split.Layers(model) {
		l.core = layer
		switch layer := layer.(type) {
		case T:
			return layer, l, true
		case *split.Pipeline:
			transform, _ := layer.Parts()
			l.transforms = append(l.transforms, transform)
		case split.Rescaler:
			for k := range outputs {
				scale, shift := layer.Rescale(k)
				l.shift[k] += l.scale[k] * shift
				l.scale[k] *= scale
			}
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

// applyChecked checks that rows suit a model, and applies the first of its transforms.
func applyChecked(model split.Stamp, rows split.Rows, transforms []split.Transform) (split.Rows, error) {
	if err := split.Accepts(model, rows); err != nil {
		return nil, err
	}
	return apply(rows, transforms)
}

func apply(rows split.Rows, transforms []split.Transform) (split.Rows, error) {
	for _, transform := range transforms {
		mapped, err := split.Apply(rows, transform)
		if err != nil {
			return nil, err
		}
		rows = mapped
	}
	return rows, nil
}

// divide shares a budget of workers between jobs and the model that each job calls.
func divide(budget, jobs int) (outer, inner int) {
	workers := parallel.Workers(budget)
	outer = max(1, min(workers, jobs))
	return outer, workers / outer
}
