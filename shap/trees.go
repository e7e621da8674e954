package shap

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/tree"
	"github.com/nopeek-go/nopeek/split"
)

// Trees gives exact Shapley values for every model of package forest, at any
// depth. Behind a pipeline it explains the columns that the trees see.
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

// A treeGame is one meaning of "unknown feature".
type treeGame interface {
	// expected returns the raw outputs when nothing is known.
	expected() []float64
	// play adds the values of rows to dst, which is rows x outputs x players.
	play(ctx context.Context, dst, rows []float64) error
}

type treeExplainer struct {
	shape
	layers
	stamp split.Stamp
	game  treeGame
	base  []float64
}

// Explainer prepares a model for explaining, in one pass over its nodes.
func (t Trees) Explainer(model split.Model) (Explainer, error) {
	record, err := inspect(model)
	if err != nil {
		return nil, err
	}
	source, layers, ok := peel[tree.Source](model)
	if !ok {
		return nil, fmt.Errorf("%w: %T is not made of trees; New picks an explainer for any model", split.ErrSetting, model)
	}
	ensemble, measure := tree.Open(source.Trees()), "P"
	if ensemble.Softmax {
		measure = "score"
	}
	e := &treeExplainer{shape: shape{outputs: outputNames(record.Task, measure), steps: 1}, layers: layers, stamp: model.Seen()}
	if e.players, err = newPlayers(split.Inspect(e.core).Inputs, t.Groups); err != nil {
		return nil, err
	}
	if t.Background == nil {
		e.game, err = newCoverGame(ensemble, e.players)
	} else {
		e.game, err = t.interventional(e, ensemble)
	}
	if err != nil {
		return nil, err
	}
	e.base = e.game.expected()
	floats.Mul(e.base, e.scale)
	floats.Add(e.base, e.shift)
	return e, nil
}

func (t Trees) interventional(e *treeExplainer, ensemble *tree.Ensemble) (treeGame, error) {
	limit, err := count("Samples", t.Samples, 100)
	if err != nil {
		return nil, err
	}
	rows, err := through(e.stamp, t.Background, e.transforms)
	if err != nil {
		return nil, err
	}
	background, err := sample(rows, limit, 1)
	if err != nil {
		return nil, err
	}
	for _, row := range background {
		if j := slices.IndexFunc(row, notFinite); j >= 0 {
			return nil, fmt.Errorf("%w: the background has %v in column %q", split.ErrData, row[j], rows.Layout().Column(j))
		}
	}
	return newSwapGame(ensemble, e.players, background), nil
}

func (e *treeExplainer) Explain(ctx context.Context, rows split.Rows) (Attribution, error) {
	rows, err := through(e.stamp, rows, e.transforms)
	if err != nil {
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
		return e.game.play(ctx, a.values[from*size:to*size], x)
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
	return a, nil
}
