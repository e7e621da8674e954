package baseline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// SVM is a support vector machine over standardised columns and targets, with the
// kernel exp(-Gamma·|x - x'|²) or a linear one.
//
// For classes it sets each against the rest. It holds out a purged [split.Valid], and
// turns scores into probabilities by a logistic regression on that block, which the
// machine has not been fitted on.
type SVM struct {
	// Linear drops the kernel and squares the loss, as scikit-learn's LinearSVC does.
	// Its time is linear in the rows, where the kernel's is quadratic.
	Linear bool
	// C is the cost of an error, times the row's weight. The default is 1 with the kernel
	// and 1/columns without, divided by the mean weight.
	C float64
	// Gamma is the kernel's sharpness. The default is 1/columns.
	Gamma float64
	// Epsilon is the error that costs nothing in regression. The default is 0.1.
	Epsilon float64
	// Calibration is the share of the training rows held out for classes. The default is 0.2.
	Calibration float64
	// Raw leaves columns and targets in their own units, as scikit-learn does, and makes
	// the default Gamma its "scale".
	Raw bool
}

// ValidShare is the share of a Train that is held out for classes.
func (m SVM) ValidShare() float64 { return cmp.Or(m.Calibration, 0.2) }

// Fit trains the machine. With the kernel it refuses more rows than
// 10^6 / √(columns + 24): about 150,000 of 20 columns.
func (m SVM) Fit(ctx context.Context, train split.Train) (*Machine, error) {
	const name = "baseline.SVM"
	err := cmp.Or(checkAmount("SVM.C", m.C), checkAmount("SVM.Gamma", m.Gamma), checkAmount("SVM.Epsilon", m.Epsilon))
	var valid split.Valid
	if err == nil && train.Task().Classes != nil {
		train, valid, err = train.Validation(m.ValidShare())
	}
	if err != nil {
		return nil, err
	}
	s, err := begin(ctx, train, name, anyTask)
	if err != nil {
		return nil, err
	}
	if limit := int(1e6 / math.Sqrt(float64(s.Width+pairOverhead))); !m.Linear && s.Len > limit {
		return nil, fmt.Errorf("%w: an SVM with a kernel takes at most %d rows of %d columns, and there are %d; set Linear, or train on fewer",
			split.ErrSetting, limit, s.Width, s.Len)
	}
	var machine *Machine
	if s.classes == nil {
		machine, err = m.regress(ctx, s)
	} else if machine, err = m.score(ctx, s, s.sides()); err == nil {
		err = machine.calibrate(ctx, s, newSample(valid))
	}
	if err != nil {
		return nil, err
	}
	machine.Stamp = train.Stamp(name)
	return machine, nil
}

// side is +1 if a class is the one that a score stands for, and else -1. Two classes
// have one score, for the second.
func side(class, score, classes int) float64 {
	if classes == 2 && class == 1 || classes > 2 && class == score {
		return 1
	}
	return -1
}

// sides returns what each score should be, for each row.
func (s *sample) sides() linear.Matrix {
	classes := len(s.task.Classes)
	scores := classes
	if classes == 2 {
		scores = 1
	}
	goals := linear.New(scores, s.Len)
	for k := range scores {
		for i, class := range s.classes {
			goals.Data[k*s.Len+i] = side(int(class), k, classes)
		}
	}
	return goals
}

func (m SVM) regress(ctx context.Context, s *sample) (*Machine, error) {
	targets, err := s.summariseTargets(ctx)
	if err != nil {
		return nil, err
	}
	scale, goals := newScaling(targets, m.Raw), linear.New(s.targets.Cols, s.Len)
	linear.Affine(s.targets, s.targets, scale.centre, scale.factor)
	linear.Transpose(goals, s.targets)
	machine, err := m.score(ctx, s, goals)
	if err != nil {
		return nil, err
	}
	if m.Raw {
		linear.Fill(targets.Deviation, 1)
	}
	machine.head = machine.head.then(diagonalPlane(targets.Deviation, targets.Mean))
	return machine, nil
}

// score returns a machine with an output for each row of goals.
func (m SVM) score(ctx context.Context, s *sample, goals linear.Matrix) (*Machine, error) {
	columns, err := s.Summarise(ctx, tabular.NotFinite)
	if err != nil {
		return nil, err
	}
	if m.Epsilon = cmp.Or(m.Epsilon, 0.1); s.classes != nil {
		m.Epsilon = 0
	}
	if m.Linear {
		return m.fitLinear(ctx, s, columns, goals)
	}
	return m.fitKernel(ctx, s, columns, goals)
}

func (m SVM) fitLinear(ctx context.Context, s *sample, columns tabular.Summary, goals linear.Matrix) (*Machine, error) {
	scale, bias := newScaling(columns, m.Raw), make([]float64, goals.Rows)
	d := descent{
		table: s.Table, columns: columns, scale: scale, curvature: slices.Repeat([]float64{1}, goals.Rows),
		penalty: 0.5 / cmp.Or(m.C, 1/(scale.varying()*s.meanWeight())),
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
		bias[k] = stat.Mean(goals.Row(k), s.Weights)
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

func (m SVM) fitKernel(ctx context.Context, s *sample, columns tabular.Summary, goals linear.Matrix) (*Machine, error) {
	scale := newScaling(columns, m.Raw)
	spread := scale.varying()
	if m.Raw { // the number of columns times the variance of all their values together
		spread = linear.Dot(columns.Deviation, columns.Deviation) + float64(s.Width)*stat.PopVariance(columns.Mean, nil)
	}
	floats.Scale(math.Sqrt(2*cmp.Or(m.Gamma, 1/cmp.Or(spread, 1))), scale.factor)
	points, err := scaledPanels(ctx, s.Table, scale)
	if err != nil {
		return nil, err
	}
	cost, betas, bias := cmp.Or(m.C, 1/s.meanWeight()), linear.New(goals.Rows, s.Len), make([]float64, goals.Rows)
	for k := range goals.Rows {
		d := newDual(s.Len, m.Epsilon)
		for i, goal := range goals.Row(k) {
			if d.residual[i] = goal; s.classes == nil || goal > 0 {
				d.high[i] = cost * s.Weight(i)
			}
			if s.classes == nil || goal < 0 {
				d.low[i] = -cost * s.Weight(i)
			}
		}
		if bias[k], err = d.solve(ctx, s.Workers, &points); err != nil {
			return nil, err
		}
		copy(betas.Row(k), d.beta)
		s.report("baseline.SVM", k+1, goals.Rows)
	}
	support, err := newSupport(ctx, s.Workers, scale, &points, betas)
	return &Machine{support: support, head: diagonalPlane(slices.Repeat([]float64{1}, len(bias)), bias)}, err
}
