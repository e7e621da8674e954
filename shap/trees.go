package shap

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"
	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/split"
)

// Trees gives exact Shapley values for every model of package forest, or any other
// [tree.Source], at any depth. Behind a pipeline it explains the columns that the
// trees see.
//
// By default a split on an unknown feature follows both children, in proportion
// to the training weight that went each way (path-dependent TreeSHAP).
type Trees struct {
	// Groups makes several columns one player.
	Groups []Group
	// Background, normally the model's Train, makes the values interventional: an
	// unknown feature takes its value from each background row in turn. A feature
	// then gets credit only for what changing it would do. It is slower.
	Background split.Rows
	// Samples is the most background rows to use. The default is 100.
	Samples int
}

// A treeMethod is one meaning of "unknown feature".
type treeMethod interface {
	// expected returns the raw outputs when nothing is known.
	expected() []float64
	// addValues adds the values of rows to dst, which is rows x outputs x players.
	addValues(ctx context.Context, dst, rows []float64) error
}

type treeExplainer struct {
	shape
	layers
	stamp      split.Stamp
	background [][]float64 // nil unless interventional

	preparing *semaphore.Weighted // guards the rest, which is written once
	ensemble  *tree.Ensemble      // a copy, dropped once it is laid out
	method    treeMethod
	base      []float64
}

// Explainer checks the settings, and copies and validates the trees. The first Explain
// then lays them out, in a pass over their nodes that can be cancelled.
func (t Trees) Explainer(model split.Model) (Explainer, error) {
	record, err := inspect(model)
	if err != nil {
		return nil, err
	}
	source, layers, ok := unwrapTo[tree.Source](model)
	if !ok {
		return nil, fmt.Errorf("%w: %T is not made of trees; New picks an explainer for any model", split.ErrSetting, model)
	}
	e := &treeExplainer{layers: layers, stamp: model.Seen(), ensemble: source.Trees(), preparing: semaphore.NewWeighted(1)}
	inputs := split.Inspect(e.core).Inputs
	if err := e.ensemble.Validate(); err != nil {
		return nil, fmt.Errorf("%w: the trees of %T: %w", split.ErrSetting, source, err)
	}
	if e.ensemble.Features != inputs.Width() || len(e.ensemble.Base) != record.Task.Outputs() {
		return nil, fmt.Errorf("%w: the trees of %T do not have its columns and outputs", split.ErrSetting, source)
	}
	measure := "P"
	if e.ensemble.Link == tree.Softmax {
		measure = "score"
	}
	e.outputs, e.steps = outputNames(record.Task, measure), 1
	e.players, err = newPlayers(inputs, t.Groups)
	if err != nil {
		return nil, err
	}
	if t.Background != nil {
		e.background, err = t.sample(e)
		if err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (t Trees) sample(e *treeExplainer) ([][]float64, error) {
	limit, err := count("Samples", t.Samples, 100)
	if err != nil {
		return nil, err
	}
	rows, err := applyChecked(e.stamp, t.Background, e.transforms)
	if err != nil {
		return nil, err
	}
	background, err := sample(rows, limit, 1)
	for _, row := range background {
		if j := num.FirstNotFinite(row); j >= 0 {
			return nil, fmt.Errorf("%w: the background has %v in column %q", split.ErrData, row[j], rows.Layout().Column(j))
		}
	}
	return background, err
}

func (e *treeExplainer) prepare(ctx context.Context, workers int) (err error) {
	if err := e.preparing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.preparing.Release(1)
	if e.base != nil {
		return nil
	}
	if e.background == nil {
		e.method, err = newPathDependent(ctx, workers, e.ensemble, e.players)
	} else {
		e.method, err = newInterventional(ctx, workers, e.ensemble, e.players, e.background)
	}
	if err != nil {
		return err
	}
	e.ensemble = nil
	e.base = e.method.expected()
	floats.Mul(e.base, e.scale)
	floats.Add(e.base, e.shift)
	return nil
}

func (e *treeExplainer) Explain(ctx context.Context, rows split.Rows) (Attribution, error) {
	rows, err := applyChecked(e.stamp, rows, e.transforms)
	if err != nil {
		return Attribution{}, err
	}
	if err := e.prepare(ctx, rows.Workers()); err != nil {
		return Attribution{}, err
	}
	a, width := e.attribution(rows.Len()), len(e.players.of)
	size := len(e.outputs) * len(e.players.names)
	// A job's rows share each tree while it is in the cache, and each worker gets
	// several jobs so that they all finish together.
	const block = 32
	jobRows := block * min(8, 1+rows.Len()/(8*block*parallel.Workers(rows.Workers())))
	err = parallel.Blocks(ctx, rows.Workers(), rows.Len(), jobRows, func(_, from, to int) error {
		x := a.inputs[from*width : to*width]
		if err := split.ReadFinite(x, rows, from, to); err != nil {
			return err
		}
		return e.method.addValues(ctx, a.values[from*size:to*size], x)
	})
	if err != nil {
		return Attribution{}, err
	}
	for row := range a.rows {
		copy(a.base[row*len(e.base):], e.base)
		for k, scale := range e.scale {
			floats.Scale(scale, a.window(row, k))
		}
	}
	return a.checked()
}
