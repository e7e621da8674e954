// Package conformal puts prediction intervals around any regression learner, by split
// conformal prediction.
//
// It holds out the end of the Train, purged, and takes the intervals' width from
// the model's errors there. The coverage is guaranteed on average when those errors
// and future ones are exchangeable. A change in volatility breaks that, so check
// the coverage on a Test, and prefer a target that is scaled by trailing volatility.
package conformal

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/order"
	"github.com/nopeek-go/nopeek/internal/sample"
	"github.com/nopeek-go/nopeek/split"
)

// A Learner fits another on the start of a Train, and calibrates on the rest.
type Learner struct {
	Inner split.Learner[split.Model]
	// Holdout is the share of the training instants to calibrate on. The default is 0.25.
	Holdout float64
}

// Around returns a Learner with the default share.
func Around[M split.Model](inner split.Learner[M]) Learner { return Learner{Inner: split.Any(inner)} }

// A Model forecasts as its inner model does, and knows the size of its errors.
type Model struct {
	split.Stamp
	model  split.Model
	errors []errorList // by target
}

// An errorList holds absolute errors in rising order, with the running sum of their
// weights, which average 1.
type errorList struct{ sizes, ranks []float64 }

// Fit fits and calibrates. Scalers belong inside Inner; one that was fitted on the
// calibration rows gives split.ErrLeak.
func (l Learner) Fit(ctx context.Context, train split.Train) (*Model, error) {
	if l.Inner == nil || train.Task().Classes != nil {
		return nil, fmt.Errorf("%w: conformal intervals need an inner learner and a regression task", split.ErrSetting)
	}
	rest, valid, err := train.Cut(cmp.Or(l.Holdout, 0.25))
	if err != nil {
		return nil, fmt.Errorf("conformal: %w", err)
	}
	model, err := l.Inner.Fit(ctx, rest)
	if err != nil {
		return nil, err
	}
	outcome, err := valid.Calibrate(ctx, model)
	if err != nil {
		return nil, err
	}
	m := &Model{Stamp: split.Join(model, valid.Stamp("conformal.Learner")), model: model}
	for target := range outcome.Task().Targets {
		list, err := sortedErrors(ctx, outcome, target)
		if err != nil {
			return nil, err
		}
		m.errors = append(m.errors, list)
	}
	return m, nil
}

func sortedErrors(ctx context.Context, outcome split.Outcome, target int) (list errorList, err error) {
	sizes, weights := outcome.Actual(target), outcome.Weights()
	for i, predicted := range outcome.Predicted(target) {
		sizes[i] = math.Abs(sizes[i] - predicted)
	}
	weights = sample.OrOnes(weights, len(sizes))
	sample.Rescale(weights)
	sorted := make([]uint64, len(sizes))
	if err := order.Argsort(ctx, sorted, make([]uint64, len(sizes)), sizes); err != nil {
		return list, err
	}
	for _, i := range sorted {
		if weights[i] > 0 {
			list.sizes = append(list.sizes, sizes[i])
			list.ranks = append(list.ranks, weights[i])
		}
	}
	if list.sizes == nil {
		return list, fmt.Errorf("%w: no calibration row has a positive weight", split.ErrTooFew)
	}
	floats.Scale(float64(len(list.ranks))/floats.Sum(list.ranks), list.ranks)
	floats.CumSum(list.ranks, list.ranks)
	return list, nil
}

// Radius is the half-width of the interval around a forecast of the target that
// holds the outcome with the given probability: of n calibration errors, the one of
// rank (n+1) × coverage, rounded up.
func (m *Model) Radius(target int, coverage float64) (float64, error) {
	if target < 0 || target >= len(m.errors) || !(coverage > 0 && coverage < 1) {
		return 0, fmt.Errorf("%w: give a target below %d and a coverage between 0 and 1, not %d and %v", split.ErrSetting, len(m.errors), target, coverage)
	}
	const slack = 1e-9 // against rounding in the product
	list := m.errors[target]
	k, _ := slices.BinarySearch(list.ranks, float64(len(list.ranks)+1)*coverage-slack)
	if k == len(list.ranks) {
		return 0, fmt.Errorf("%w: a coverage of %v needs %.0f calibration rows, and there are %d",
			split.ErrTooFew, coverage, math.Ceil(coverage/(1-coverage)-slack), k)
	}
	return list.sizes[k], nil
}

// Intervals returns the bounds around forecasts of a target.
func (m *Model) Intervals(forecasts []float64, target int, coverage float64) (lower, upper []float64, err error) {
	radius, err := m.Radius(target, coverage)
	if err != nil {
		return nil, nil, err
	}
	lower = slices.Clone(forecasts)
	upper = slices.Clone(forecasts)
	floats.AddConst(-radius, lower)
	floats.AddConst(radius, upper)
	return lower, upper, nil
}

var _ split.Wrapper = (*Model)(nil)

// Unwrap returns the inner model.
func (m *Model) Unwrap() split.Model { return m.model }

// Predict gives the inner model's forecasts, which are the intervals' centres.
func (m *Model) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	return m.model.Predict(ctx, dst, rows)
}

func init() {
	split.Register("conformal.Model", func(c *split.Codec, m *Model) {
		c.Stamp(&m.Stamp)
		split.CodeValue(c, &m.model)
		split.CodeList(c, &m.errors, func(c *split.Codec, list *errorList) {
			split.CodeNumbers(c, &list.sizes)
			split.CodeNumbers(c, &list.ranks)
			c.Require(len(list.sizes) == len(list.ranks) && slices.IsSorted(list.sizes) && slices.IsSorted(list.ranks), "calibration errors are out of order")
		})
		c.Require(c.Err() == nil && split.Alike(m, m.model) && len(m.errors) == len(split.Inspect(m).Task.Targets), "a conformal model does not match its inner one")
	})
}
