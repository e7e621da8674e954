package baseline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/linalg"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// Ridge is linear regression, for any number of targets and up to 4,096 columns. It
// minimises
//
//	Σ weight · (y - w·x - b)² + Penalty · |w|²
//
// over standardised columns.
type Ridge struct {
	// Penalty is scikit-learn's alpha. By default each target gets its own, chosen on
	// the training rows by generalised cross-validation: large for noise, and close to
	// 0 for a clean relation.
	Penalty float64
	// Raw penalises the columns in their own units, as scikit-learn does.
	Raw bool
}

// Fit solves for the weights.
func (r Ridge) Fit(ctx context.Context, train split.Train) (*Linear, error) {
	const name = "baseline.Ridge"
	s, err := begin(ctx, train, name, numbersOnly)
	if err := cmp.Or(err, setting.NotNegative("Ridge.Penalty", r.Penalty)); err != nil {
		return nil, err
	}
	columns, err := s.Summarise(ctx, tabular.NotFinite)
	if err != nil {
		return nil, err
	}
	targets, err := s.summariseTargets(ctx)
	if err != nil {
		return nil, err
	}
	scale, n := newScaling(columns, r.Raw), s.Width
	linear.Affine(s.targets, s.targets, targets.Mean, newScaling(targets, true).factor)
	// With the targets as further columns, one matrix holds XᵀX, Xᵀy and yᵀy.
	all, err := s.Gram(ctx, scale.centre, scale.factor, s.targets)
	if err != nil {
		return nil, err
	}
	solve, err := r.solver(ctx, s, all.Part(0, 0, n, n))
	if err != nil {
		return nil, err
	}
	p := newPlane(scale.centre, len(targets.Mean))
	for k, mean := range targets.Mean {
		row := all.Row(n + k)
		solve(row[:n], row[n+k])
		p.set(k, row[:n], mean, scale)
	}
	return &Linear{train.Stamp(name), p}, nil
}

// solver returns a function that replaces Xᵀy by the weights, given yᵀy.
func (r Ridge) solver(ctx context.Context, s *sample, gram linear.Matrix) (func(moments []float64, squares float64), error) {
	if r.Penalty > 0 {
		factor, err := linalg.Factor(ctx, gram, 1, s.penalty(r.Penalty))
		return func(moments []float64, _ float64) { factor.Solve(moments) }, err
	}
	spectrum, err := linalg.Eigen(ctx, gram)
	if err != nil {
		return nil, err
	}
	values := spectrum.Values
	if empty := slices.IndexFunc(values, func(v float64) bool { return v <= 8*float64(s.Width)*num.Epsilon*values[0] }); empty >= 0 {
		values = values[:empty]
	}
	vectors, err := spectrum.Vectors(ctx, s.Workers, len(values))
	return func(moments []float64, squares float64) {
		along := make([]float64, len(values))
		for k := range along {
			along[k] = linear.Dot(vectors[k], moments)
		}
		penalty := crossValidate(values, along, squares, s.effectiveRows())
		clear(moments)
		for k, value := range values {
			linear.AddScaled(moments, along[k]/(value+penalty), vectors[k])
		}
	}, err
}

// effectiveRows is (Σ weight)² / Σ weight².
func (s *sample) effectiveRows() float64 {
	if s.Weights == nil {
		return float64(s.Len)
	}
	squares := 0.0
	for _, weight := range s.Weights {
		squares += (weight / s.total) * (weight / s.total)
	}
	return 1 / squares
}

// crossValidate is generalised cross-validation (Golub, Heath and Wahba, 1979). It
// returns the penalty with the least residual / (rows - 1 - 1.4 df)²,
// from the eigenvalues of XᵀX and the parts of Xᵀy along its eigenvectors. Counting
// each degree of freedom 1.4 times curbs the method's habit of overfitting few rows.
func crossValidate(values, along []float64, squares, rows float64) float64 {
	if len(values) == 0 {
		return 0
	}
	// A smaller share of yᵀy than this is an exact fit, which wants the least penalty.
	const rounding = 64 * num.Epsilon
	// The search ends short of infinity, so that a forecast keeps its direction.
	best, least := min(100*values[0], math.MaxFloat64), math.Inf(1)
	const smallestNormal = 0x1p-1022 // below it, dividing may not lower a number
	for penalty := best; penalty > max(1e-9*values[len(values)-1], 1e-13*values[0], smallestNormal); penalty /= 1.5 {
		residual, spare := squares*(1-rounding), rows-1
		for k, value := range values {
			kept := value / (value + penalty)
			residual -= along[k] * (along[k] / value) * kept * (2 - kept)
			spare -= 1.4 * kept
		}
		if score := max(residual, 0) / (spare * spare); spare > 0 && score <= least {
			best, least = penalty, score
		}
	}
	return best
}
