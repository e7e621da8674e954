package baseline

import (
	"cmp"
	"context"
	"fmt"

	"github.com/nopeek-go/nopeek/baseline/internal/points"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/scratch"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// A Machine is a fitted [SVM].
type Machine struct {
	split.Stamp
	support *support // nil without a kernel
	head    plane    // over the kernel sums, or else the columns
}

// support holds the training rows that a kernel machine needs, scaled so that the
// kernel is exp(-|x - x'|²/2).
type support struct {
	scale   scaling
	vectors points.Blocks
	betas   linear.Matrix // scores x points
}

// newSupport keeps the points that have a coefficient in any score.
func newSupport(ctx context.Context, workers int, scale scaling, vectors *points.Blocks, betas linear.Matrix) (*support, error) {
	kept := []int{0} // so that there is always one
	for i := 1; i < vectors.Count; i++ {
		for k := range betas.Rows {
			if betas.Row(k)[i] != 0 {
				kept = append(kept, i)
				break
			}
		}
	}
	s := &support{scale: scale, betas: linear.New(betas.Rows, len(kept))}
	for k := range betas.Rows {
		for place, i := range kept {
			s.betas.Row(k)[place] = betas.Row(k)[i]
		}
	}
	var err error
	s.vectors, err = vectors.Pick(ctx, workers, kept)
	return s, err
}

// Predict forecasts the rows.
func (m *Machine) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	if m.support == nil {
		return predictBlocks(ctx, m, dst, rows, linearBatch)
	}
	if err := m.support.vectors.CheckPairs(rows); err != nil {
		return err
	}
	return predictBlocks(ctx, m, dst, rows, pairBatch)
}

func (m *Machine) forecast(ctx context.Context, out, x linear.Matrix) error {
	s := m.support
	if s == nil {
		m.head.apply(out, x)
		return nil
	}
	size := x.Rows * s.betas.Rows
	values, buffer := scratch.Borrow(2*size + x.Rows*(x.Cols+2))
	defer buffer.Release()
	sums, byRow := linear.View(values, s.betas.Rows, x.Rows), linear.View(values[size:], x.Rows, s.betas.Rows)
	clear(sums.Data)
	err := s.vectors.Compare(ctx, s.scale.queries(values[2*size:], x), 0, len(s.vectors.Groups), func(kernel linear.Matrix, query, point int) {
		linear.Exp(kernel.Data)
		for k := range sums.Rows {
			linear.AddDots(sums.Row(k)[query:][:kernel.Rows], kernel, s.betas.Row(k)[point:][:kernel.Cols])
		}
	})
	linear.Transpose(byRow, sums)
	m.head.apply(out, byRow)
	return err
}

// calibrate makes the machine give probabilities instead of scores. Each class that it
// was fitted on adds one row with perfect scores to the held-out ones, so that a class
// which those lack can still be forecast.
func (m *Machine) calibrate(ctx context.Context, fitted, held *sample) error {
	scores := linear.New(held.Len, len(m.head.bias))
	err := held.Scan(ctx, min(64, 1+held.Len/points.BlockSize), tabular.NotFinite, func(_, from int, block linear.Matrix) {
		_ = m.forecast(ctx, linear.View(scores.Data[from*scores.Cols:], block.Rows, scores.Cols), block) // ctx is checked below
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	values := scores.Data
	weights, classes := held.Weights, held.classes
	for class, weight := range fitted.classWeights() {
		if weight == 0 {
			continue
		}
		for k := range scores.Cols {
			values = append(values, side(class, k, len(held.task.Classes)))
		}
		classes = append(classes, int32(class))
		if weights != nil {
			weights = append(weights, fitted.meanWeight()*moderate(fitted.Unit/held.Unit))
		}
	}
	names := make([]string, scores.Cols)
	for k := range names {
		names[k] = fmt.Sprint("SVM score ", k)
	}
	table := tabular.OfValues(split.NewLayout(names...), values, weights, held.Workers)
	link, err := Logistic{}.fit(ctx, &sample{Table: table, task: held.task, classes: classes, total: table.TotalWeight()})
	if err != nil {
		return err
	}
	m.head = m.head.then(link)
	return nil
}

func init() {
	split.Register("baseline.Machine", func(c *split.Codec, m *Machine) {
		c.Stamp(&m.Stamp)
		record, hasKernel := split.Inspect(m), m.support != nil
		inputs := record.Inputs.Width()
		c.Bool(&hasKernel)
		if hasKernel {
			if c.Loading() {
				m.support = new(support)
			}
			m.support.code(c, inputs)
			inputs = m.support.betas.Rows
		}
		m.head.code(c, inputs, record.Task)
	})
}

func (s *support) code(c *split.Codec, width int) {
	x := s.vectors.Matrix(nil)
	s.scale.code(c, width)
	codeMatrix(c, &x, width)
	if codeMatrix(c, &s.betas, x.Rows) && c.Loading() {
		s.vectors, _ = points.Of(context.Background(), 0, x, nil) // only cancelling makes it fail
	}
}
