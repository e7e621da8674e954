package baseline

import (
	"cmp"
	"context"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/split"
)

// SVM is a support vector machine, over standardised columns, with the
// kernel exp(-Gamma·|x - x'|²) or a linear one.
//
// For classes it sets each against the rest. It holds out a purged [split.Valid], and turns
// scores into probabilities by a logistic regression on that block, which the machine
// has not been fitted on.
//
// For numbers it is support vector regression on each standardised target, and holds
// nothing out.
type SVM struct {
	// Linear drops the kernel and squares the loss, as scikit-learn's LinearSVC does.
	// Its time is linear in the rows, where the kernel's is quadratic.
	Linear bool
	// C is the cost of an error, times the row's weight. The default is 1 with the kernel
	// and 1/columns without, divided by the mean weight.
	C float64
	// Gamma is the kernel's sharpness. The default is 1/columns.
	Gamma float64
	// Epsilon is the error that costs nothing, for numbers. The default is 0.1.
	Epsilon float64
	// Holdout is the share of the training rows to hold out, for classes. The
	// default is 0.2.
	Holdout float64
	// Raw leaves the columns and targets in their own units, as scikit-learn does, and
	// makes the default Gamma its "scale".
	Raw bool
}

const svmName = "baseline.SVM"

var _ split.EarlyStopper = SVM{}

// ValidShare is the share of a Train that is held out.
func (m SVM) ValidShare(task split.Task) float64 {
	if task.Classes == nil {
		return 0
	}
	return cmp.Or(m.Holdout, 0.2)
}

// Fit trains the machine. With the kernel it refuses more rows than
// 10^6 / √(columns + 24): about 150,000 of 20 columns.
func (m SVM) Fit(ctx context.Context, train split.Train) (*Machine, error) {
	if err := cmp.Or(setting.NotNegative("SVM.C", m.C), setting.NotNegative("SVM.Gamma", m.Gamma), setting.NotNegative("SVM.Epsilon", m.Epsilon)); err != nil {
		return nil, err
	}
	if train.Task().Classes == nil {
		return m.regress(ctx, train)
	}
	m.Epsilon = 0
	train, valid, err := train.Validation(m.ValidShare(train.Task()))
	if err != nil {
		return nil, err
	}
	s, err := begin(ctx, train, svmName, classesOnly)
	if err != nil {
		return nil, err
	}
	machine, err := m.score(ctx, s, s.sides())
	if err != nil {
		return nil, err
	}
	if err := machine.calibrate(ctx, s, newSample(valid)); err != nil {
		return nil, err
	}
	machine.Stamp = train.Stamp(svmName)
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

func (m SVM) regress(ctx context.Context, train split.Train) (*Machine, error) {
	s, err := begin(ctx, train, svmName, numbersOnly)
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
	machine, err := m.score(ctx, s, goals)
	if err != nil {
		return nil, err
	}
	if m.Raw {
		linear.Fill(targets.Deviation, 1)
	}
	machine.head = machine.head.then(diagonalPlane(targets.Deviation, targets.Mean))
	machine.Stamp = train.Stamp(svmName)
	return machine, nil
}
