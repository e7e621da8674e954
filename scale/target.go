package scale

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// Target returns a learner that fits learner on regression targets scaled by scaler.
// Its model forecasts in the original units. The inner model sees scaled units
// throughout, also in the known labels that it reads.
func Target[M split.Model](scaler AffineScaler, learner split.Learner[M]) split.Learner[*Rescaled] {
	return target[M]{scaler, learner}
}

type target[M split.Model] struct {
	scaler  AffineScaler
	learner split.Learner[M]
}

func (t target[M]) ValidShare(task split.Task) float64 { return split.ValidShare(t.learner, task) }

func (t target[M]) Fit(ctx context.Context, train split.Train) (*Rescaled, error) {
	if t.scaler == nil || t.learner == nil {
		return nil, fmt.Errorf("%w: scale.Target needs a scaler and a learner", split.ErrSetting)
	}
	train, err := train.Reserve(t.ValidShare(train.Task()))
	if err != nil {
		return nil, err
	}
	rows, names := tabular.Of(train, train.Weights()), train.Task().Targets
	targets := rows.Keep(train.Targets(), len(names))
	s, err := fitShiftScale(ctx, t.scaler, tabular.OfValues(split.NewLayout(names...), targets, rows.Weights, rows.Workers))
	if err != nil {
		return nil, err
	}
	scaled, err := train.MapTargets(s.label)
	if err != nil {
		return nil, err
	}
	inner, err := t.learner.Fit(ctx, scaled)
	if err != nil {
		return nil, err
	}
	if err := split.Accepts(inner, train); err != nil {
		return nil, err
	}
	return &Rescaled{split.Join(train.Stamp("scale.Target", s.centre, s.spread), inner), inner, s}, nil
}

func (s *shiftScale) label(target int, label float64) float64 {
	return (label - s.centre[target]) * s.factor[target]
}

// Rescaled is a model of scaled targets, with the way back. It is a [split.Rescaler].
type Rescaled struct {
	split.Stamp
	inner split.Model
	shiftScale
}

// Unwrap returns the model of the scaled targets.
func (r *Rescaled) Unwrap() split.Model { return r.inner }

// Rescale gives an output as scale times the inner model's, plus shift.
func (r *Rescaled) Rescale(output int) (scale, shift float64) {
	return r.spread[output], r.centre[output]
}

// scaledLabels are rows whose known labels are scaled.
type scaledLabels struct {
	split.Rows
	by *shiftScale
}

func (s *scaledLabels) Known(i, back, target int) (label float64, more bool) {
	label, more = s.Rows.Known(i, back, target)
	return s.by.label(target, label), more
}

// Views are pooled so that a live prediction allocates nothing.
var labelViews = sync.Pool{New: func() any { return new(scaledLabels) }}

// Predict forecasts the rows in the targets' own units.
func (r *Rescaled) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	if err := split.Accepts(r.Stamp, rows); err != nil {
		return err
	}
	view := labelViews.Get().(*scaledLabels)
	*view = scaledLabels{rows, &r.shiftScale}
	err := r.inner.Predict(ctx, dst, view)
	*view = scaledLabels{}
	labelViews.Put(view)
	if err != nil {
		return err
	}
	for i := range dst.Len() {
		row := dst.Row(i)
		for k, scaled := range row {
			// A forecast of no change must not gain a direction from rounding.
			row[k] = scaled*r.spread[k] + r.centre[k]
			if scaled == r.label(k, 0) {
				row[k] = 0
			}
		}
	}
	return nil
}

func init() {
	split.Register("scale.Rescaled", func(c *split.Codec, r *Rescaled) {
		c.Stamp(&r.Stamp)
		split.CodeValue(c, &r.inner)
		outer, inner := split.Inspect(r), split.Inspect(r.inner)
		if c.Require(outer.Task.Classes == nil && inner.Task.Classes == nil && slices.Equal(outer.Task.Targets, inner.Task.Targets),
			"a target scaler and its model forecast different things") {
			r.code(c, len(outer.Task.Targets))
		}
	})
}
