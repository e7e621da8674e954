package shap

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/split"
)

// Gradients gives Integrated Gradients, by time step and feature. With x a
// window and b the baseline, input j gets
//
//	(x[j] - b[j]) * the integral over [0,1] of df/dx[j] at b + t (x-b)
//
// The model must be a [split.GradientModel], as an LSTM is.
//
// Given a Baseline or a Background, it explains a pipeline's own untransformed
// columns, through each transform that is [split.Differentiable].
//
// Given neither, it starts from zeros in the network's inputs, which behind
// scale.Standard is the training mean, and explains those inputs. A missing value
// stays missing along the path, and gets no credit.
type Gradients struct {
	// Points is the number of Gauss-Legendre points, up to 4,096. The default is 50.
	Points int
	// Baseline is where the path starts: one row, used at every step, or a whole
	// window, oldest row first.
	Baseline []float64
	// Background, normally the model's Train, makes the baseline its mean row, over
	// up to 100,000 evenly spaced ones. If a transform has no Backward, the columns
	// after it are explained.
	Background split.Rows
	// Outputs picks the outputs to explain, each of which costs a pass through the
	// network. The result numbers them in this order. The default is all.
	Outputs []int
	// Groups adds up the values of several columns.
	Groups []Group
}

func isDifferentiable(transform split.Transform) bool {
	_, ok := transform.(split.Differentiable)
	if composite, isComposite := transform.(split.Composite); ok && isComposite {
		first, second := composite.Parts()
		return isDifferentiable(first) && isDifferentiable(second)
	}
	return ok
}

const maxPoints = 4096

type gradientExplainer struct {
	shape
	layers
	stamp    split.Stamp
	network  split.GradientModel
	skipped  int          // the transforms before the explained columns
	layout   split.Layout // of those columns
	picked   []int        // outputs
	baseline []float64    // a whole window
	t, w     []float64    // Gauss-Legendre nodes and weights
}

// Explainer checks the settings against a model.
func (g Gradients) Explainer(model split.Model) (Explainer, error) {
	record, err := inspect(model)
	if err != nil {
		return nil, err
	}
	network, layers, ok := unwrapTo[split.GradientModel](model)
	if !ok {
		return nil, fmt.Errorf("%w: %T has no input gradients; New picks an explainer for any model", split.ErrSetting, model)
	}
	if err := setting.Between("Points", g.Points, 0, maxPoints); err != nil {
		return nil, err
	}
	points := cmp.Or(g.Points, 50)
	e := &gradientExplainer{layers: layers, stamp: model.Seen(), network: network, t: make([]float64, points), w: make([]float64, points)}
	e.steps = split.Inspect(e.core).Window
	quad.Legendre{}.FixedLocations(e.t, e.w, 0, 1)
	if err := e.pick(g.Outputs, outputNames(record.Task, "P")); err != nil {
		return nil, err
	}
	if err := e.setBaseline(g); err != nil {
		return nil, err
	}
	e.players, err = newPlayers(e.layout, g.Groups)
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (e *gradientExplainer) pick(outputs []int, names []string) error {
	e.picked = slices.Clone(outputs)
	if len(outputs) == 0 {
		for k := range names {
			e.picked = append(e.picked, k)
		}
	}
	for _, k := range e.picked {
		if k < 0 || k >= len(names) {
			return fmt.Errorf("%w: Outputs has %d, and the model's are 0 to %d", split.ErrSetting, k, len(names)-1)
		}
		e.outputs = append(e.outputs, names[k])
	}
	return nil
}

// setBaseline decides which columns are explained, and their baseline.
func (e *gradientExplainer) setBaseline(g Gradients) error {
	for i, transform := range e.transforms {
		if !isDifferentiable(transform) || g.Baseline == nil && g.Background == nil {
			e.skipped = i + 1
		}
	}
	if e.skipped < len(e.transforms) {
		e.layout = split.Inspect(e.transforms[e.skipped]).Inputs
	} else {
		e.layout = split.Inspect(e.core).Inputs
	}
	width, baseline := e.layout.Width(), g.Baseline
	switch {
	case baseline != nil && g.Background != nil:
		return fmt.Errorf("%w: give Baseline or Background, not both", split.ErrSetting)
	case baseline != nil && e.skipped > 0:
		return fmt.Errorf("%w: %T has no Backward method, so a Baseline cannot be followed through it", split.ErrSetting, e.transforms[e.skipped-1])
	case g.Background != nil:
		rows, err := applyChecked(e.stamp, g.Background, e.transforms[:e.skipped])
		if err != nil {
			return err
		}
		if rows.Len() == 0 {
			return fmt.Errorf("%w: the background needs at least 1 row", split.ErrTooFew)
		}
		baseline = meanRow(rows)
	case baseline == nil:
		baseline = make([]float64, width)
	}
	if len(baseline) != width && len(baseline) != e.steps*width {
		return fmt.Errorf("%w: Baseline has %d values, and needs %d for a row or %d for a window", split.ErrSetting, len(baseline), width, e.steps*width)
	}
	if j := num.FirstNotFinite(baseline); j >= 0 {
		return fmt.Errorf("%w: the baseline has %v in column %q", split.ErrData, baseline[j], e.layout.Column(j%width))
	}
	e.baseline = slices.Repeat(baseline, e.steps*width/len(baseline))
	return nil
}

// meanRow leaves missing values out. A column with nothing else gets 0.
func meanRow(rows split.Rows) []float64 {
	width := rows.Layout().Width()
	mean, seen := make([]float64, width), make([]float64, width)
	row := make([]float64, width)
	n := int64(min(rows.Len(), maxCount))
	for k := range n {
		i := int(k * int64(rows.Len()) / n)
		rows.Read(row, i, i+1)
		for j, x := range row {
			if !math.IsNaN(x) {
				seen[j]++
				mean[j] += (x - mean[j]) / seen[j]
			}
		}
	}
	return mean
}

func (e *gradientExplainer) Explain(ctx context.Context, rows split.Rows) (Attribution, error) {
	rows, err := applyChecked(e.stamp, rows, e.transforms[:e.skipped])
	if err != nil {
		return Attribution{}, err
	}
	a := e.attribution(rows.Len())
	a.gap = make([]float64, len(a.base))
	// The outputs come first, so that bad input is reported by its own row number.
	if err := e.predict(ctx, a.gap, rows); err != nil {
		return Attribution{}, err
	}
	if err := e.predict(ctx, a.base, e.path(rows, []float64{0}, 0, rows.Len())); err != nil {
		return Attribution{}, err
	}
	rows.Read(a.inputs, 0, rows.Len())
	if err := e.integrate(ctx, a, rows); err != nil {
		return Attribution{}, err
	}
	for row := range a.rows {
		for k := range e.picked {
			a.gap[a.cell(row, k)] -= a.Base(row, k) + floats.SumCompensated(a.window(row, k))
		}
	}
	return a.checked()
}

func (e *gradientExplainer) predict(ctx context.Context, dst []float64, rows split.Rows) error {
	rows, err := apply(rows, e.transforms[e.skipped:])
	if err != nil {
		return err
	}
	var prediction split.Prediction
	if err := e.core.Predict(ctx, &prediction, rows); err != nil {
		return err
	}
	for row := range rows.Len() {
		for k, output := range e.picked {
			dst[row*len(e.picked)+k] = prediction.Row(row)[output]*e.scale[output] + e.shift[output]
		}
	}
	return nil
}
