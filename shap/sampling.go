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
	model      split.Model
	history    int
	background [][]float64
	tours      int
	seed       uint64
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
	if e.players, err = newPlayers(record.Inputs, s.Groups); err != nil {
		return nil, err
	}
	if e.background, err = sample(s.Background, limit, e.history); err != nil {
		return nil, err
	}
	if int64(orders)*int64(len(e.background)) > maxCount {
		return nil, fmt.Errorf("%w: %d orders for each of %d rows is more than %d in all", split.ErrSetting, orders, len(e.background), maxCount)
	}
	e.tours = orders * len(e.background)
	return e, nil
}

// A tour is one order of the players, from one background row.
type tour struct {
	background []float64
	order      []int
	columns    []int // of the players in that order
	starts     []int // of each one's columns, and then their end
}

// batch returns the tours from first on, as many as make one batch of predictions.
func (e *samplingExplainer) batch(first int) []tour {
	const predictions = 1 << 13
	players := len(e.players.names)
	tours := make([]tour, min(e.tours-first, max(1, predictions/(2*players))))
	for k := range tours {
		t := &tours[k]
		t.background = e.background[(first+k)%len(e.background)]
		t.order, t.starts = rand.New(rand.NewPCG(e.seed, uint64(first+k))).Perm(players), []int{0}
		for _, p := range t.order {
			t.columns = append(t.columns, e.players.columns[p]...)
			t.starts = append(t.starts, len(t.columns))
		}
	}
	return tours
}

// known returns the columns that have the explained row's values after some switches.
func (t *tour) known(switches int) []int {
	if switches < len(t.order) {
		return t.columns[:t.starts[switches]]
	}
	return t.columns[t.starts[switches-len(t.order)]:]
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
	for first := 0; first < e.tours; {
		tours := e.batch(first)
		first += len(tours)
		err := parallel.For(ctx, outer, rows.Len(), func(worker, row int) error {
			if err := e.model.Predict(ctx, &predictions[worker], e.mixtures(rows, row, tours, inner)); err != nil {
				return fmt.Errorf("mixing row %d with the background: %w", row, err)
			}
			e.credit(a, row, tours, &predictions[worker])
			return nil
		})
		if err != nil {
			return Attribution{}, err
		}
	}
	floats.Scale(1/float64(2*e.tours), a.values)
	floats.Scale(1/float64(e.tours), a.base)
	return a.checked()
}

// mixtures returns every stop of every tour between the background and one row.
func (e *samplingExplainer) mixtures(rows split.Rows, row int, tours []tour, workers int) split.Rows {
	width, stops := len(e.players.of), 2*len(e.players.names)
	x := make([]float64, e.history*width)
	history := rows.Window(x, row, e.history)
	return &variants{
		source: rows, count: len(tours) * stops, workers: workers,
		origin: func(int) int { return row },
		window: func(dst []float64, i, n int) int {
			t, steps := &tours[i/stops], min(n, history)
			clear(dst[:(n-steps)*width])
			copy(dst[(n-steps)*width:n*width], t.background[(e.history-steps)*width:])
			copyColumns(dst[:n*width], x, t.known(i%stops), width, steps)
			return steps
		},
	}
}

func (e *samplingExplainer) credit(a Attribution, row int, tours []tour, prediction *split.Prediction) {
	players, outputs := len(e.players.names), len(e.outputs)
	for k := range outputs {
		phi := a.window(row, k)
		for i, t := range tours {
			f := prediction.Values()[i*2*players*outputs+k:]
			at := func(stop int) float64 { return f[stop%(2*players)*outputs] }
			a.base[a.cell(row, k)] += at(0)
			for stop, p := range t.order {
				phi[p] += at(stop+1) - at(stop) + at(players+stop) - at(players+stop+1)
			}
		}
	}
}
