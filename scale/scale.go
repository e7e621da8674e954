// Package scale fits scalers on training rows, and joins them to learners.
//
// A scaler is a plain struct whose zero value is a good default. Fitting it on a
// [split.Train] gives an immutable [split.Transform]. [Then] puts a scaler in front
// of a learner, so that it is fitted afresh in every fold and never sees a test row:
//
//	learner := scale.Then(scale.Standard{}, baseline.Logistic{})
//
// Scalers that work a column at a time ignore NaN when they are fitted, and all but
// [Impute] pass it through. Inf in a training row is an error. Rows of weight 0
// count as absent. Other weights count in means and variances; in ranges and
// quantiles every row counts once.
package scale

import (
	"context"
	"fmt"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// A Scaler is a configuration that can be fitted to give a transform.
type Scaler[T split.Transform] interface {
	Fit(ctx context.Context, train split.Train) (T, error)
}

// builtIn is what every fitted scaler of this package can do.
type builtIn interface {
	split.Invertible
	split.Differentiable
	split.BlockMapper
}

var (
	_                 = []builtIn{(*Affine)(nil), (*Clip)(nil), (*Projection)(nil), (*Fill)(nil), (*Chained)(nil)}
	_                 = []split.EarlyStopper{then[*Affine, split.Model]{}, chain[*Affine, *Affine]{}, target[split.Model]{}}
	_ split.Composite = (*Chained)(nil)
	_ split.Rescaler  = (*Rescaled)(nil)
)

// Then returns a learner that fits scaler, and then learner on the scaled rows. Its
// model takes unscaled rows. If learner stops early, its Valid is set aside before
// the scaler is fitted.
func Then[T split.Transform, M split.Model](scaler Scaler[T], learner split.Learner[M]) split.Learner[*split.Pipeline] {
	return then[T, M]{scaler, learner}
}

type then[T split.Transform, M split.Model] struct {
	scaler  Scaler[T]
	learner split.Learner[M]
}

func (t then[T, M]) ValidShare(task split.Task) float64 {
	return max(validShare(t.scaler, task), split.ValidShare(t.learner, task))
}

func (t then[T, M]) Fit(ctx context.Context, train split.Train) (*split.Pipeline, error) {
	if t.scaler == nil || t.learner == nil {
		return nil, fmt.Errorf("%w: scale.Then needs a scaler and a learner", split.ErrSetting)
	}
	transform, scaled, err := fitBefore(ctx, t.scaler, train, split.ValidShare(t.learner, train.Task()))
	if err != nil {
		return nil, err
	}
	model, err := t.learner.Fit(ctx, scaled)
	if err != nil {
		return nil, err
	}
	return split.NewPipeline(transform, model)
}

// fitBefore fits a scaler for a later step that holds out share, and applies it.
func fitBefore[T split.Transform](ctx context.Context, scaler Scaler[T], train split.Train, share float64) (transform T, scaled split.Train, err error) {
	if train, err = train.Reserve(share); err != nil {
		return transform, scaled, err
	}
	if transform, err = scaler.Fit(ctx, train); err != nil {
		return transform, scaled, err
	}
	scaled, err = train.Apply(transform)
	return transform, scaled, err
}

// validShare is split.ValidShare for a scaler, such as a selector that scores on a Valid.
func validShare[T split.Transform](scaler Scaler[T], task split.Task) float64 {
	if s, ok := scaler.(split.EarlyStopper); ok {
		return s.ValidShare(task)
	}
	return 0
}

func tableOf(train split.Train, minRows int) (tabular.Table, error) {
	if err := train.Check(minRows); err != nil {
		return tabular.Table{}, err
	}
	return tabular.Of(train, train.Weights()), nil
}

// columnwise is the part that transforms which keep their columns have in common.
type columnwise struct{ split.Stamp }

// Columns names the output, which is named as the input is.
func (c columnwise) Columns() []string { return split.Inspect(c).Inputs.Columns() }

// codeVector codes n finite numbers.
func codeVector(c *split.Codec, values *[]float64, n int) bool {
	split.CodeNumbers(c, values)
	return c.Require(len(*values) == n && num.AllFinite(*values), "a scaler lacks %d finite numbers", n)
}

func inputs(value split.Stamped) int { return split.Inspect(value).Inputs.Width() }
