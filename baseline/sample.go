package baseline

import (
	"context"
	"fmt"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// A sample is the labelled rows of positive weight.
type sample struct {
	tabular.Table
	task    split.Task
	targets linear.Matrix
	classes []int32                            // each row's index in task.Classes; nil for regression
	total   float64                            // of the weights
	report  func(step string, done, total int) // set for a Train
}

func newSample(rows split.Labelled) *sample {
	s := &sample{Table: tabular.Of(rows, rows.Weights()), task: rows.Task()}
	s.targets = linear.View(s.Keep(rows.Targets(), len(s.task.Targets)), s.Len, len(s.task.Targets))
	s.total = s.TotalWeight()
	if s.task.Classes != nil {
		s.classes = classIndices(s.task, s.targets.Data)
	}
	return s
}

// classIndices gives -1 for a label that is not a class.
func classIndices(task split.Task, labels []float64) []int32 {
	indices := make([]int32, len(labels))
	for i, label := range labels {
		indices[i] = int32(task.Class(label))
	}
	return indices
}

// A kind says which tasks a learner takes.
type kind int

const (
	anyTask kind = iota
	numbersOnly
	classesOnly
)

// begin starts every Fit.
func begin(ctx context.Context, train split.Train, name string, takes kind) (*sample, error) {
	if err := train.Check(1); err != nil {
		return nil, err
	}
	classes := train.Task().Classes != nil
	if takes == numbersOnly && classes {
		return nil, fmt.Errorf("%w: %s forecasts numbers, and these labels are classes; use Majority, Logistic or SVM", split.ErrSetting, name)
	}
	if takes == classesOnly && !classes {
		return nil, fmt.Errorf("%w: %s forecasts classes, and these labels are numbers; use Mean, Ridge or SVM", split.ErrSetting, name)
	}
	s := newSample(train)
	s.report = train.Report
	return s, ctx.Err()
}

func (s *sample) meanWeight() float64 { return s.total / float64(s.Len) }

// moderate holds a positive penalty, cost or ratio of weights within a range beyond which
// it would change no forecast, and could overflow.
func moderate(x float64) float64 { return min(max(x, 0x1p-800), 0x1p800) }

// penalty turns a user's penalty into the units of the sample's weights. 0 stays 0.
func (s *sample) penalty(given float64) float64 {
	if given == 0 {
		return 0
	}
	return moderate(given / s.Unit)
}

// cost does the same for a cost, which is the inverse of a penalty.
func (s *sample) cost(given float64) float64 {
	if given == 0 {
		return 0
	}
	return moderate(given * s.Unit)
}

// classWeights sums the weights of each class.
func (s *sample) classWeights() []float64 {
	sums := make([]float64, len(s.task.Classes))
	for i, class := range s.classes {
		sums[class] += s.Weight(i)
	}
	return sums
}

// absentRows is how many rows a class counts for when it has none.
const absentRows = 0.5

// average is the mean of each target, or the share of each class.
func (s *sample) average(ctx context.Context) ([]float64, error) {
	if s.classes == nil {
		summary, err := s.summariseTargets(ctx)
		return summary.Mean, err
	}
	shares := s.classWeights()
	for k, weight := range shares {
		if weight == 0 {
			shares[k] = absentRows * s.meanWeight()
		}
	}
	normalise(shares)
	return shares, nil
}

func normalise(x []float64) {
	total := num.Sum(x)
	for k := range x {
		x[k] /= total
	}
}

func (s *sample) summariseTargets(ctx context.Context) (tabular.Summary, error) {
	return tabular.OfValues(split.NewLayout(s.task.Targets...), s.targets.Data, s.Weights, s.Workers).Summarise(ctx, tabular.Nothing)
}
