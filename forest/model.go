package forest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/forest/internal/predict"
	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/split"
)

// model is what all the fitted types share.
type model struct {
	stamp      split.Stamp
	ensemble   *tree.Ensemble
	importance []float64

	predictor   *predict.Predictor
	classShares bool // the raw outputs are probabilities
}

func newModel(stamp split.Stamp, e *tree.Ensemble, gains []float64) (model, error) {
	for i := range e.Trees {
		if !num.AllFinite(e.Trees[i].Values) {
			return model{}, fmt.Errorf("%w: the targets are so large that tree %d overflows", split.ErrData, i)
		}
	}
	m := model{stamp: stamp, ensemble: e, importance: grow.Normalise(gains)}
	m.layOut()
	return m, nil
}

func (m *model) layOut() {
	m.predictor = predict.New(m.ensemble)
	m.classShares = split.Inspect(m.stamp).Task.Classes != nil && m.ensemble.Link == tree.Identity
}

// Seen returns the stamp of the rows that the model has seen.
func (m *model) Seen() split.Stamp { return m.stamp }

var _ = []split.ImportanceModel{(*Forest)(nil), (*Booster)(nil)}

// Importance returns each column's share of the improvement that all the splits
// made on the training rows. The shares sum to 1, or are all 0 if nothing was split.
//
// A tree improves on noise too, and most with columns of many distinct values, so
// this says what the model uses and not what forecasts.
func (m *model) Importance() []float64 { return slices.Clone(m.importance) }

// Trees returns a copy of the model's trees, to read or to export.
func (m *model) Trees() *tree.Ensemble { return m.ensemble.Clone() }

type scratch struct {
	predictor predict.Scratch
	table     []float64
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
	if rows.Len() <= predict.Block {
		return m.predictBlock(ctx, values, rows, 0, rows.Len())
	}
	return parallel.Blocks(ctx, rows.Workers(), rows.Len(), predict.Block, func(_, from, to int) error {
		return m.predictBlock(ctx, values, rows, from, to)
	})
}

func (m *model) predictBlock(ctx context.Context, values []float64, rows split.Rows, from, to int) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.table = num.Resize(s.table, (to-from)*m.ensemble.Features)
	if err := split.ReadFinite(s.table, rows, from, to); err != nil {
		return err
	}
	outputs := len(m.ensemble.Base)
	values = values[from*outputs : to*outputs]
	m.predictor.Raw(ctx, values, s.table, &s.predictor)
	if m.classShares {
		grow.CapAtOne(values)
	}
	if link := m.ensemble.Link; link != tree.Identity {
		for row := range to - from {
			link.Apply(values[row*outputs:][:outputs])
		}
	}
	return ctx.Err()
}
