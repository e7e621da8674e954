package baseline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/baseline/internal/points"
	"github.com/nopeek-go/nopeek/baseline/internal/svm"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// score returns a machine with an output for each row of goals.
func (m SVM) score(ctx context.Context, s *sample, goals linear.Matrix) (*Machine, error) {
	if limit := int(1e6 / math.Sqrt(float64(s.Width+points.PairOverhead))); !m.Linear && s.Len > limit {
		return nil, fmt.Errorf("%w: a machine with a kernel takes at most %d rows of %d columns, and there are %d; set Linear, or train on fewer",
			split.ErrSetting, limit, s.Width, s.Len)
	}
	columns, err := s.Summarise(ctx, tabular.NotFinite)
	if err != nil {
		return nil, err
	}
	if m.Linear {
		return m.fitLinear(ctx, s, columns, goals)
	}
	return m.fitKernel(ctx, s, columns, goals)
}

func (m SVM) fitLinear(ctx context.Context, s *sample, columns tabular.Summary, goals linear.Matrix) (*Machine, error) {
	scale, bias := newScaling(columns, m.Raw), make([]float64, goals.Rows)
	d := lbfgs{
		table: s.Table, columns: columns, scale: scale, curvature: slices.Repeat([]float64{1}, goals.Rows),
		penalty: 0.5 / cmp.Or(s.cost(m.C), 1/(scale.varying()*s.meanWeight())),
		loss: func(scores, spare linear.Matrix, from int) (loss float64) {
			for k := range scores.Rows {
				score, excess := scores.Row(k), spare.Row(0)
				m.excess(excess, score, goals.Row(k)[from:], spare.Row(1), s.classes != nil)
				copy(score, s.BlockWeights(from, len(score)))
				linear.Mul(score, excess)
				loss += linear.Dot(score, excess) / 2
			}
			return loss
		},
	}
	for k := range bias {
		// Summed as the total is, so that an absent class starts at exactly -1 and stays
		// there: calibration would magnify any rounding in its score.
		for i, goal := range goals.Row(k) {
			bias[k] += s.Weight(i) * goal
		}
		bias[k] /= s.total
	}
	w, err := d.minimise(ctx, bias)
	if err != nil {
		return nil, err
	}
	head := newPlane(scale.centre, w.Rows)
	for k := range w.Rows {
		head.set(k, w.Row(k), w.Row(k)[s.Width], scale)
	}
	return &Machine{head: head}, nil
}

// excess writes the part of each score's error that costs something. It changes scores
// and spare.
func (m SVM) excess(dst, scores, goals, spare []float64, classes bool) {
	if classes { // -y · max(0, 1 - y·score)
		linear.Mul(scores, goals)
		linear.Fill(spare, 1)
		linear.AddScaled(spare, -1, scores)
		clear(dst)
		linear.Max(spare, dst)
		linear.Mul(spare, goals)
	} else { // max(e, ε) - max(-e, ε)
		linear.AddScaled(scores, -1, goals)
		clear(spare)
		linear.AddScaled(spare, -1, scores)
		linear.Fill(dst, m.Epsilon)
		linear.Max(spare, dst)
		linear.Max(dst, scores)
	}
	linear.AddScaled(dst, -1, spare)
}

// mostKernelWidths keeps the rounding of |x|² - 2x·x' + |x'|² below the solver's tolerance.
const mostKernelWidths = 1e6

func (m SVM) fitKernel(ctx context.Context, s *sample, columns tabular.Summary, goals linear.Matrix) (*Machine, error) {
	scale := newScaling(columns, m.Raw)
	spread := scale.varying()
	if m.Raw { // the number of columns times the variance of all their values together
		gaps := slices.Clone(columns.Mean)
		floats.AddConst(-num.Sum(gaps)/float64(s.Width), gaps)
		spread = linear.Dot(columns.Deviation, columns.Deviation) + linear.Dot(gaps, gaps)
	}
	floats.Scale(math.Sqrt(2*min(cmp.Or(m.Gamma, 1/cmp.Or(spread, 1)), math.MaxFloat64/2)), scale.factor)
	all, err := points.Scaled(ctx, s.Table, scale.centre, scale.factor)
	if err != nil {
		return nil, err
	}
	if farthest := all.Farthest(); !(farthest <= mostKernelWidths) {
		return nil, fmt.Errorf("%w: a training row lies %.3g kernel widths from the weighted mean, and the limit is %g; lower SVM.Gamma, or even out the weights",
			split.ErrSetting, farthest, mostKernelWidths)
	}
	kernel, err := svm.NewKernel(ctx, s.Workers, &all)
	if err != nil {
		return nil, err
	}
	cost := cmp.Or(s.cost(m.C), 1/s.meanWeight())
	betas, bias := linear.New(goals.Rows, s.Len), make([]float64, goals.Rows)
	for k := range goals.Rows {
		goal := goals.Row(k)
		bias[k], err = svm.Solve(ctx, kernel, betas.Row(k), goal, m.Epsilon, func(i int) (low, high float64) {
			if s.classes == nil || goal[i] > 0 {
				high = cost * s.Weight(i)
			}
			if s.classes == nil || goal[i] < 0 {
				low = -cost * s.Weight(i)
			}
			return low, high
		})
		if err != nil {
			return nil, err
		}
		s.report("support vectors", k+1, goals.Rows)
	}
	support, err := newSupport(ctx, s.Workers, scale, &all, betas)
	return &Machine{support: support, head: diagonalPlane(slices.Repeat([]float64{1}, len(bias)), bias)}, err
}
