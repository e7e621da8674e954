package baseline

import (
	"cmp"
	"context"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/split"
)

// SVM is a support vector machine for classes, over standardised columns, with the
// kernel exp(-Gamma·|x - x'|²) or a linear one.
//
// It sets each class against the rest. It holds out a purged [split.Valid], and turns
// scores into probabilities by a logistic regression on that block, which the machine
// has not been fitted on.
//
// Given numbers, it fits an [SVR]. Behind a scaler use SVR itself, since a pipeline sets
// the block aside whatever the task.
type SVM struct {
	// Linear drops the kernel and squares the loss, as scikit-learn's LinearSVC does.
	// Its time is linear in the rows, where the kernel's is quadratic.
	Linear bool
	// C is the cost of an error, times the row's weight. The default is 1 with the kernel
	// and 1/columns without, divided by the mean weight.
	C float64
	// Gamma is the kernel's sharpness. The default is 1/columns.
	Gamma float64
	// Calibration is the share of the training rows to hold out. The default is 0.2.
	Calibration float64
	// Raw leaves the columns in their own units, as scikit-learn does, and makes the
	// default Gamma its "scale".
	Raw bool
}

// ValidShare is the share of a Train that is held out.
func (m SVM) ValidShare() float64 { return cmp.Or(m.Calibration, 0.2) }

// Fit trains the machine. With the kernel it refuses more rows than
// 10^6 / √(columns + 24): about 150,000 of 20 columns.
func (m SVM) Fit(ctx context.Context, train split.Train) (*Machine, error) {
	const name = "baseline.SVM"
	if train.Task().Classes == nil {
		return SVR{Linear: m.Linear, C: m.C, Gamma: m.Gamma, Raw: m.Raw}.Fit(ctx, train)
	}
	train, valid, err := train.Validation(m.ValidShare())
	if err != nil {
		return nil, err
	}
	s, err := begin(ctx, train, name, classesOnly)
	if err != nil {
		return nil, err
	}
	machine, err := margin{Linear: m.Linear, C: m.C, Gamma: m.Gamma, Raw: m.Raw}.score(ctx, s, s.sides())
	if err != nil {
		return nil, err
	}
	if err := machine.calibrate(ctx, s, newSample(valid)); err != nil {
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

// SVR is support vector regression, for any number of targets, over standardised
// columns and targets. It holds nothing out.
type SVR struct {
	// Linear, C and Gamma are as in [SVM].
	Linear   bool
	C, Gamma float64
	// Epsilon is the error that costs nothing. The default is 0.1.
	Epsilon float64
	// Raw is as in SVM, and also leaves the targets in their own units.
	Raw bool
}

// Fit trains the machine, within the limit of [SVM.Fit].
func (m SVR) Fit(ctx context.Context, train split.Train) (*Machine, error) {
	const name = "baseline.SVR"
	s, err := begin(ctx, train, name, numbersOnly)
	if err != nil {
		return nil, err
	}
	m.Epsilon = cmp.Or(m.Epsilon, 0.1)
	targets, err := s.summariseTargets(ctx)
	if err != nil {
		return nil, err
	}
	scale, goals := newScaling(targets, m.Raw), linear.New(s.targets.Cols, s.Len)
	linear.Affine(s.targets, s.targets, scale.centre, scale.factor)
	linear.Transpose(goals, s.targets)
	machine, err := margin(m).score(ctx, s, goals)
	if err != nil {
		return nil, err
	}
	if m.Raw {
		linear.Fill(targets.Deviation, 1)
	}
	machine.head = machine.head.then(diagonalPlane(targets.Deviation, targets.Mean))
	machine.Stamp = train.Stamp(name)
	return machine, nil
}
