package forest

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/tree"
	"github.com/nopeek-go/nopeek/split"
)

// model is what all the fitted types share.
type model struct {
	stamp      split.Stamp
	ensemble   *tree.Ensemble
	importance []float64

	predictor *tree.Predictor
	classes   bool
}

func newModel(stamp split.Stamp, e *tree.Ensemble, gains []float64) (model, error) {
	for i := range e.Trees {
		if !num.AllFinite(e.Trees[i].Values) {
			return model{}, fmt.Errorf("%w: the targets are so large that tree %d overflows", split.ErrData, i)
		}
	}
	m := model{stamp: stamp, ensemble: e, importance: toShares(gains)}
	m.pack()
	return m, nil
}

func (m *model) pack() {
	m.predictor, m.classes = tree.NewPredictor(m.ensemble), split.Inspect(m.stamp).Task.Classes != nil
}

// toShares divides values by their sum, if that is positive.
func toShares(values []float64) []float64 {
	total := 0.0
	for _, v := range values {
		total += v
	}
	for i := 0; i < len(values) && total > 0; i++ {
		values[i] /= total
	}
	return values
}

// Seen returns the stamp of the rows that the model has seen.
func (m *model) Seen() split.Stamp { return m.stamp }

// Importance returns each column's share of the improvement that all the splits
// made on the training rows. The shares sum to 1, or are all 0 if nothing was split.
//
// A tree improves on noise too, and most with columns of many distinct values, so
// this says what the model uses and not what forecasts.
func (m *model) Importance() []float64 { return slices.Clone(m.importance) }

// Trees lets package shap read the trees. Its result is of no other use.
func (m *model) Trees() tree.Sealed { return tree.Seal(m.ensemble) }

type scratch struct {
	tree.Scratch
	table []float64
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Predict writes each row's targets, or its class probabilities, to dst. NaN or
// Inf in a row is an error. With a dst that is used again, a few rows are
// predicted without allocating.
func (m *model) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	values, err := dst.Prepare(m.stamp, rows)
	if err != nil {
		return err
	}
	if rows.Len() <= tree.Block {
		return m.predictBlock(ctx, values, rows, 0, rows.Len())
	}
	return parallel.Blocks(ctx, rows.Workers(), rows.Len(), tree.Block, func(_, from, to int) error {
		return m.predictBlock(ctx, values, rows, from, to)
	})
}

func (m *model) predictBlock(ctx context.Context, values []float64, rows split.Rows, from, to int) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.table = resized(s.table, (to-from)*m.ensemble.Features)
	if err := split.ReadFinite(s.table, rows, from, to); err != nil {
		return err
	}
	outputs := len(m.ensemble.Base)
	values = values[from*outputs : to*outputs]
	m.predictor.Predict(values, s.table, &s.Scratch, func() bool { return ctx.Err() != nil })
	for ; m.classes && len(values) > 0; values = values[outputs:] {
		if m.ensemble.Softmax {
			softmax(values[:outputs])
		} else {
			capAtOne(values[:outputs])
		}
	}
	return ctx.Err()
}

func softmax(scores []float64) {
	top := floats.Max(scores)
	for k, score := range scores {
		scores[k] = math.Exp(score - top)
	}
	toShares(scores)
}

// capAtOne undoes rounding: many equal shares can sum to just over 1.
func capAtOne(probabilities []float64) {
	for k, p := range probabilities {
		probabilities[k] = min(p, 1)
	}
}
