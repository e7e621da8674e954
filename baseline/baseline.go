// Package baseline holds the simple forecasters that any other must beat.
//
// [Naive], [Last], [Seasonal], [Rolling], [Drift], [Mean] and [Majority] read no
// features. [Ridge], [Logistic], [Neighbours] and [SVM] do, and standardise
// them on the training rows themselves, so they need no scaler and are not upset by
// constant or twin columns. Each is a [split.Learner] whose zero value is a good default.
//
// All honour the rows' weights, and treat a row of weight 0 as absent. By default no
// class gets a probability of 0, not even one that the training rows lack, so a log
// loss is always finite.
package baseline

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/scratch"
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
		index, found := 0, 0
		for _, class := range task.Classes { // counting needs no branch on the label
			if class < label {
				index++
			}
			if class == label {
				found = 1
			}
		}
		indices[i] = int32((index+1)*found - 1)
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
	switch s := newSample(train); {
	case takes == numbersOnly && s.classes != nil:
		return nil, fmt.Errorf("%w: %s forecasts numbers, and these labels are classes; use Majority, Logistic or SVM", split.ErrSetting, name)
	case takes == classesOnly && s.classes == nil:
		return nil, fmt.Errorf("%w: %s forecasts classes, and these labels are numbers; use Mean, Ridge or SVM", split.ErrSetting, name)
	default:
		s.report = train.Report
		return s, ctx.Err()
	}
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

// A scaling maps x to (x - centre) * factor. A constant column has a factor of 0.
type scaling struct{ centre, factor []float64 }

// newScaling standardises, or when raw only centres, which changes no model here.
func newScaling(summary tabular.Summary, raw bool) scaling {
	s := scaling{summary.Mean, make([]float64, len(summary.Mean))}
	for j, deviation := range summary.Deviation {
		if deviation > 0 && raw {
			s.factor[j] = 1
		} else if deviation > 0 {
			s.factor[j] = 1 / deviation
		}
	}
	return s
}

// varying counts the columns that are not constant, and is at least 1.
func (s scaling) varying() float64 {
	return float64(max(1, floats.Count(func(factor float64) bool { return factor != 0 }, s.factor)))
}

func (s *scaling) code(c *split.Codec, width int) bool {
	return codeVector(c, &s.centre, width) && codeVector(c, &s.factor, width)
}

// codeVector codes n finite numbers.
func codeVector(c *split.Codec, values *[]float64, n int) bool {
	split.CodeNumbers(c, values)
	return c.Require(len(*values) == n && num.AllFinite(*values), "a model lacks %d finite numbers", n)
}

// codeMatrix codes any number of finite rows of cols numbers, without gaps.
func codeMatrix(c *split.Codec, m *linear.Matrix, cols int) bool {
	split.CodeNumbers(c, &m.Data)
	ok := c.Require(cols > 0 && len(m.Data)%cols == 0 && num.AllFinite(m.Data), "a model lacks finite rows of %d numbers", cols)
	if ok && c.Loading() {
		*m = linear.View(m.Data, len(m.Data)/cols, cols)
	}
	return ok
}

// A blockModel forecasts from features, a block of rows at a time.
type blockModel interface {
	split.Stamped
	// forecast fills out, which is zero, and may change x.
	forecast(ctx context.Context, out, x linear.Matrix) error
}

// predictBlocks is Predict for a blockModel. Each task is about batch rows.
func predictBlocks(ctx context.Context, m blockModel, dst *split.Prediction, rows split.Rows, batch int) error {
	out, err := dst.Prepare(m.Seen(), rows)
	if err != nil || rows.Len() == 0 {
		return err
	}
	all := linear.View(out, rows.Len(), len(out)/rows.Len())
	if all.Rows <= batch { // without a closure, a live prediction allocates nothing
		return predictRange(ctx, m, all, rows, 0, all.Rows)
	}
	return parallel.Blocks(ctx, rows.Workers(), all.Rows, batch, func(_, from, to int) error {
		return predictRange(ctx, m, all, rows, from, to)
	})
}

func predictRange(ctx context.Context, m blockModel, all linear.Matrix, rows split.Rows, from, end int) error {
	table := tabular.Of(rows, nil)
	size := min(end-from, tabular.BlockRows(table.Width))
	values, buffer := scratch.Borrow(size * table.Width)
	defer buffer.Release()
	for ; from < end; from += size {
		count := min(size, end-from)
		out := linear.View(all.Data[from*all.Cols:], count, all.Cols)
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := table.Read(values, from, from+count, tabular.NotFinite); err != nil {
			return err
		}
		if err := m.forecast(ctx, out, linear.View(values, count, table.Width)); err != nil {
			return err
		}
		if num.AllFinite(out.Data) {
			continue
		}
		for i := range count {
			if !num.AllFinite(out.Row(i)) {
				return fmt.Errorf("%w: row %d lies so far from the training rows that its forecast overflows", split.ErrData, from+i)
			}
		}
	}
	return nil
}
