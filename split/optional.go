package split

import (
	"context"
	"iter"

	"gonum.org/v1/gonum/mat"

	"github.com/nopeek-go/nopeek/internal/rowmap"
)

// This file holds the optional methods by which packages find each other. A misspelt
// one is silently absent, so assert it: var _ split.Differentiable = (*Mine)(nil).

// An EarlyStopper is a learner or scaler that calls [Train.Validation], or that wraps
// one. A pipeline asks it first, so as to call [Train.Reserve] before it fits any step.
type EarlyStopper interface {
	// ValidShare is the share of a Train that Fit holds out, or 0.
	ValidShare(Task) float64
}

// ValidShare returns the share that learner holds out: 0 unless it is an [EarlyStopper].
func ValidShare[M Model](learner Learner[M], task Task) float64 {
	if stopper, ok := learner.(EarlyStopper); ok {
		return stopper.ValidShare(task)
	}
	return 0
}

// A Wrapper is a model that gives its rows unchanged to another, and returns that
// one's outputs: unchanged, unless it is also a [Rescaler].
type Wrapper interface {
	Model
	Unwrap() Model
}

// A Rescaler is a Wrapper whose output is scale times the inner model's, plus shift.
type Rescaler interface {
	Wrapper
	Rescale(output int) (scale, shift float64)
}

// A GradientModel can be explained by Integrated Gradients.
type GradientModel interface {
	Model
	// InputGradients fills dst with the derivative of one output with respect to each
	// input: by row, then step of its window, oldest first, then column.
	InputGradients(ctx context.Context, dst []float64, rows Rows, output int) error
}

// An ImportanceModel rates its own columns, as trees do by their decrease in impurity.
type ImportanceModel interface {
	Model
	// Importance returns a share for each input column.
	Importance() []float64
}

// A Composite is one transform after another. It may have the methods of [Invertible]
// and [Differentiable] even when a part lacks them, so ask its parts.
type Composite interface {
	Transform
	Parts() (first, second Transform)
}

// An Invertible transform can be undone, as far as it lost nothing.
type Invertible interface {
	Transform
	// Inverse writes to dst the row that maps to mapped.
	Inverse(dst, mapped []float64)
}

// A Differentiable transform lets an explanation reach the columns before it.
type Differentiable interface {
	Transform
	// Backward turns grad, a gradient with respect to the output at row, into one with
	// respect to the input, and writes that to dst.
	Backward(dst, row, grad []float64)
}

// A BlockMapper is a transform that maps many rows at once, with a method MapBlock. That
// would let it look ahead, so only this library's own can be one.
type BlockMapper = rowmap.BlockMapper

// Labelled rows show their labels. They are a [Train] or a [Valid].
type Labelled interface {
	Rows
	Task() Task
	Targets() []float64
	Weights() []float64
}

// A RowCopier is a matrix of features that [New] reads a row at a time.
type RowCopier interface {
	mat.Matrix
	// CopyRow copies a row to dst. It must be safe for concurrent use.
	CopyRow(dst []float64, row int)
}

var (
	_ Labelled     = Train{}
	_ Labelled     = Valid{}
	_ EarlyStopper = erased[Model]{}
	_ EarlyStopper = weighted[Model]{}
)

// Layers yields model, and then the model inside each [Pipeline] or [Wrapper] in turn.
func Layers(model Model) iter.Seq[Model] {
	return func(yield func(Model) bool) {
		layer := model
		for !isNil(layer) && yield(layer) {
			switch outer := layer.(type) {
			case *Pipeline:
				layer = outer.model
			case Wrapper:
				layer = outer.Unwrap()
			default:
				return
			}
		}
	}
}

// Find returns the first value of type T among a model's [Layers] and the transforms of
// its pipelines, with the parts of any [Composite].
func Find[T Stamped](model Model) (found T, ok bool) {
	for layer := range Layers(model) {
		found, ok = layer.(T)
		if pipeline, isPipeline := layer.(*Pipeline); isPipeline && !ok {
			found, ok = findPart[T](pipeline.transform)
		}
		if ok {
			break
		}
	}
	return found, ok
}

func findPart[T Stamped](transform Transform) (T, bool) {
	found, ok := transform.(T)
	composite, isComposite := transform.(Composite)
	if ok || !isComposite {
		return found, ok
	}
	first, second := composite.Parts()
	if found, ok := findPart[T](first); ok {
		return found, true
	}
	return findPart[T](second)
}
