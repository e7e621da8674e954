package shap

import (
	"context"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/split"
)

// Sampling estimates interventional Shapley values for any model, from its
// predictions alone. It explains the columns that the model takes, so behind a
// pipeline the untransformed ones. In a window, a feature is all its steps at once.
//
// From each background row it switches the features to the explained row's values
// in a random order, and back in the same order, noting what each switch changes.
// That is 2 x features predictions. The values always add up to the forecast, and
// they are exact if no more than two features interact at a time.
type Sampling struct {
	// Background is what unknown features are taken from, normally the model's
	// Train. It is required.
	Background split.Rows
	// Samples is the most background rows to use. The default is 100.
	Samples int
	// Orders is the number of random orders for each of them. The default is 1.
	Orders int
	// Groups makes several columns one player.
	Groups []Group
	// Seed picks the orders.
	Seed uint64
}

type samplingExplainer struct {
	shape
	model        split.Model
	history      int
	background   [][]float64
	permutations int
	seed         uint64
}

// Explainer copies what it needs of the background.
func (s Sampling) Explainer(model split.Model) (Explainer, error) {
	record, err := inspect(model)
	if err != nil {
		return nil, err
	}
	if s.Background == nil {
		return nil, fmt.Errorf("%w: explaining %T needs background rows, such as its Train", split.ErrSetting, model)
	}
	if err := split.Accepts(model, s.Background); err != nil {
		return nil, err
	}
	limit, err := count("Samples", s.Samples, 100)
	if err != nil {
		return nil, err
	}
	orders, err := count("Orders", s.Orders, 1)
	if err != nil {
		return nil, err
	}
	e := &samplingExplainer{shape: shape{outputs: outputNames(record.Task, "P"), steps: 1}, model: model, history: record.Window, seed: s.Seed}
	e.players, err = newPlayers(record.Inputs, s.Groups)
	if err != nil {
		return nil, err
	}
	e.background, err = sample(s.Background, limit, e.history)
	if err != nil {
		return nil, err
	}
	if int64(orders)*int64(len(e.background)) > maxCount {
		return nil, fmt.Errorf("%w: %d orders for each of %d rows is more than %d in all", split.ErrSetting, orders, len(e.background), maxCount)
	}
	e.permutations = orders * len(e.background)
	return e, nil
}

// A permutation is one order of the players, taken from one background row and back
// to it: antithetic sampling (Mitchell, Cooper, Frank and Holmes, 2022).
type permutation struct {
	background []float64
	order      []int
	columns    []int // of the players in that order
	starts     []int // of each one's columns, and then their end
}

// batch returns the permutations from first on, as many as make one batch of predictions.
func (e *samplingExplainer) batch(first int) []permutation {
	const predictions = 1 << 13
	players := len(e.players.names)
	permutations := make([]permutation, min(e.permutations-first, max(1, predictions/(2*players))))
	for k := range permutations {
		perm := &permutations[k]
		perm.background = e.background[(first+k)%len(e.background)]
		perm.order = rand.New(rand.NewPCG(e.seed, uint64(first+k))).Perm(players)
		perm.starts = []int{0}
		for _, p := range perm.order {
			perm.columns = append(perm.columns, e.players.columns[p]...)
			perm.starts = append(perm.starts, len(perm.columns))
		}
	}
	return permutations
}

// known returns the columns that have the explained row's values after some switches.
func (perm *permutation) known(switches int) []int {
	if switches < len(perm.order) {
		return perm.columns[:perm.starts[switches]]
	}
	return perm.columns[perm.starts[switches-len(perm.order)]:]
}

func (e *samplingExplainer) Explain(ctx context.Context, rows split.Rows) (Attribution, error) {
	// Predicting first reports bad input by its own row number.
	if err := e.model.Predict(ctx, new(split.Prediction), rows); err != nil {
		return Attribution{}, err
	}
	a := e.attribution(rows.Len())
	rows.Read(a.inputs, 0, rows.Len())
	outer, inner := divide(rows.Workers(), rows.Len())
	predictions := make([]split.Prediction, outer)
	for first := 0; first < e.permutations; {
		permutations := e.batch(first)
		first += len(permutations)
		err := parallel.For(ctx, outer, rows.Len(), func(worker, row int) error {
			if err := e.model.Predict(ctx, &predictions[worker], e.mixtures(rows, row, permutations, inner)); err != nil {
				return fmt.Errorf("mixing row %d with the background: %w", row, err)
			}
			e.credit(a, row, permutations, &predictions[worker])
			return nil
		})
		if err != nil {
			return Attribution{}, err
		}
	}
	floats.Scale(1/float64(2*e.permutations), a.values)
	floats.Scale(1/float64(e.permutations), a.base)
	return a.checked()
}

// mixtures returns the window after each switch of each permutation, for one row.
func (e *samplingExplainer) mixtures(rows split.Rows, row int, permutations []permutation, workers int) split.Rows {
	width, switches := len(e.players.of), 2*len(e.players.names)
	x := make([]float64, e.history*width)
	history := rows.Window(x, row, e.history)
	return &variants{
		source: rows, count: len(permutations) * switches, workers: workers,
		origin: func(int) int { return row },
		window: func(dst []float64, i, n int) int {
			perm, steps := &permutations[i/switches], min(n, history)
			clear(dst[:(n-steps)*width])
			copy(dst[(n-steps)*width:n*width], perm.background[(e.history-steps)*width:])
			copyColumns(dst[:n*width], x, perm.known(i%switches), width, steps)
			return steps
		},
	}
}

func (e *samplingExplainer) credit(a Attribution, row int, permutations []permutation, prediction *split.Prediction) {
	players, outputs := len(e.players.names), len(e.outputs)
	for k := range outputs {
		phi := a.window(row, k)
		for i, perm := range permutations {
			f := prediction.Values()[i*2*players*outputs+k:]
			at := func(step int) float64 { return f[step%(2*players)*outputs] }
			a.base[a.cell(row, k)] += at(0)
			for step, p := range perm.order {
				phi[p] += at(step+1) - at(step) + at(players+step) - at(players+step+1)
			}
		}
	}
}
