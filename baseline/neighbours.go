package baseline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/baseline/internal/knn"
	"github.com/nopeek-go/nopeek/baseline/internal/points"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/scratch"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// Neighbours forecasts the weighted mean target, or the weighted class shares, of the
// K nearest training rows: by Euclidean distance over standardised columns, exactly.
// Of equally near rows the earlier wins. The training class shares count as one more
// neighbour, so that no probability is 0.
type Neighbours struct {
	// K is the number of neighbours. The default is the square root of the number of
	// training rows, which averages noise away.
	K int
	// Raw measures distance in the columns' own units and adds no further neighbour, as
	// scikit-learn does.
	Raw bool
}

// Fit stores a copy of the training rows.
func (n Neighbours) Fit(ctx context.Context, train split.Train) (*Nearest, error) {
	const name = "baseline.Neighbours"
	s, err := begin(ctx, train, name, anyTask)
	if err := cmp.Or(setting.NotNegative("Neighbours.K", n.K), err, train.Check(n.K)); err != nil {
		return nil, err
	}
	columns, err := s.Summarise(ctx, tabular.NotFinite)
	if err != nil {
		return nil, err
	}
	m := &Nearest{
		Stamp: train.Stamp(name), k: cmp.Or(n.K, int(math.Round(math.Sqrt(float64(s.Len))))),
		scale: newScaling(columns, n.Raw), targets: s.targets, classes: s.classes, weights: s.Weights,
		prior: make([]float64, s.task.Outputs()),
	}
	if s.classes != nil && !n.Raw {
		if m.prior, err = s.average(ctx); err != nil {
			return nil, err
		}
	}
	if knn.WantsTree(s.Len, s.Width) {
		x := linear.New(s.Len, s.Width)
		err = s.Scan(ctx, s.Shards(), tabular.Nothing, func(_, from int, block linear.Matrix) {
			linear.Affine(x.Part(from, 0, block.Rows, x.Cols), block, m.scale.centre, m.scale.factor)
		})
		if err == nil {
			m.index, err = knn.New(ctx, s.Workers, x)
		}
	} else {
		m.index.Blocks, err = points.Scaled(ctx, s.Table, m.scale.centre, m.scale.factor)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Nearest is a fitted [Neighbours].
type Nearest struct {
	split.Stamp
	k       int
	scale   scaling
	index   knn.Index
	targets linear.Matrix
	classes []int32
	weights []float64 // nil when all are 1
	prior   []float64 // the votes of the further neighbour
}

// pairBatch is the rows in a task of a model that compares each with many points.
const pairBatch = 96

// Predict forecasts the rows.
func (m *Nearest) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	if err := m.index.CheckPairs(rows); err != nil && !m.index.HasTree() {
		return err
	}
	return predictBlocks(ctx, m, dst, rows, max(1, min(pairBatch, 1<<18/max(m.k, 1))))
}

func (m *Nearest) forecast(ctx context.Context, out, x linear.Matrix) error {
	values, buffer := scratch.Borrow(x.Rows * (x.Cols + 2))
	defer buffer.Release()
	return m.index.Search(ctx, m.scale.queries(values, x), m.k, func(i int, rows []int32) { m.vote(out.Row(i), rows) })
}

func (m *Nearest) vote(out []float64, rows []int32) {
	if len(rows) < m.k { // the distances overflowed
		out[0] = math.NaN()
		return
	}
	total := 0.0
	for _, id := range rows {
		row, weight := int(id), 1.0
		if m.weights != nil {
			weight = m.weights[row]
		}
		total += weight
		if m.classes != nil {
			out[m.classes[row]] += weight
			continue
		}
		for k, target := range m.targets.Row(row) {
			out[k] += weight * target
		}
	}
	for k, vote := range m.prior {
		out[k] = out[k]/total + vote/float64(m.k)
	}
	if m.classes != nil {
		normalise(out)
	}
}

func init() { split.Register("baseline.Nearest", codeNearest) }

func codeNearest(c *split.Codec, m *Nearest) {
	c.Stamp(&m.Stamp)
	record, x := split.Inspect(m), m.index.Rows()
	c.Int(&m.k)
	m.scale.code(c, record.Inputs.Width())
	codeMatrix(c, &x, record.Inputs.Width())
	codeMatrix(c, &m.targets, len(record.Task.Targets))
	split.CodeNumbers(c, &m.weights)
	codeVector(c, &m.prior, record.Task.Outputs())
	c.Require(m.k >= 1 && m.k <= x.Rows && m.targets.Rows == x.Rows, "%d neighbours among %d rows with %d labels", m.k, x.Rows, m.targets.Rows)
	c.Require(m.weights == nil || len(m.weights) == x.Rows && slices.Min(m.weights) > 0, "the neighbours lack positive weights")
	if !c.Loading() || c.Err() != nil {
		return
	}
	if record.Task.Classes != nil {
		m.classes = classIndices(record.Task, m.targets.Data)
		c.Require(slices.Min(m.classes) >= 0 && slices.Min(m.prior) >= 0, "a neighbour's label is not a class, or its vote is negative")
	}
	m.index, _ = knn.New(context.Background(), 0, x) // only cancelling makes it fail
}
