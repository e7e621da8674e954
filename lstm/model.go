package lstm

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/split"
)

// A Model is a fitted [Network]. It is immutable and safe for concurrent use.
type Model struct {
	split.Stamp
	shape     *shape
	objective objective
	members   []member

	predictors, explainers sync.Pool // of *workspace
}

// Members is the number of networks whose forecasts are averaged.
func (m *Model) Members() int { return len(m.members) }

// Parameters counts the weights of one member, with one bias for each gate.
func (m *Model) Parameters() int { return m.shape.parameters() }

// History returns the epochs that a member was trained for, counting members from 0.
func (m *Model) History(member int) []Epoch { return slices.Clone(m.members[member].history) }

// Predict fills dst with each row's targets or class probabilities. A row with
// less history than the window is run on the steps that it has, from a zero state.
// One row is predicted without allocating.
func (m *Model) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	values, err := dst.Prepare(m.Stamp, rows)
	if err != nil {
		return err
	}
	return m.run(ctx, call{rows: rows, dst: values, pool: &m.predictors})
}

var _ split.GradientModel = (*Model)(nil)

// InputGradients sets dst to the gradient of one output by each value of each
// row's window. An output is a target, in its own units, or a class's probability.
// The length of dst is rows.Len() × window × columns, and the oldest step comes
// first. The steps that a short window lacks come before the others, and are zero.
func (m *Model) InputGradients(ctx context.Context, dst []float64, rows split.Rows, output int) error {
	if err := split.Accepts(m.Stamp, rows); err != nil {
		return err
	}
	if output < 0 || output >= m.shape.outputs() {
		return fmt.Errorf("%w: output %d is outside 0 to %d", split.ErrSetting, output, m.shape.outputs()-1)
	}
	if want := int64(rows.Len()) * int64(m.shape.window*m.shape.inputs()); int64(len(dst)) != want {
		return fmt.Errorf("%w: dst has length %d, and %d windows of %d by %d need %d",
			split.ErrSetting, len(dst), rows.Len(), m.shape.window, m.shape.inputs(), want)
	}
	return m.run(ctx, call{rows: rows, dst: dst, pool: &m.explainers, gradients: true, output: output})
}

// A call is the arguments of Predict or InputGradients.
type call struct {
	rows      split.Rows
	dst       []float64
	pool      *sync.Pool
	gradients bool
	output    int
}

// A workspace is one goroutine's room for a call.
type workspace struct {
	*pass
	reader
	forecast, factors []float64
}

// leastShared is the fewest rows worth waking a second worker for.
const leastShared = 8

func (m *Model) run(ctx context.Context, c call) error {
	total, size := c.rows.Len(), m.shape.passRows()
	if c.gradients {
		size = min(size, 12) // a backward pass keeps every step, and should stay in cache
	}
	if total == 0 {
		return ctx.Err()
	}
	if total < leastShared && total <= size {
		return m.block(ctx, c, 0, total)
	}
	// Equal blocks, as many for each worker.
	workers := min(parallel.Workers(c.rows.Workers()), ceilDiv(total, leastShared/2))
	blocks := min(total, workers*ceilDiv(total, workers*size))
	shared := c // copied so that only this path allocates
	return parallel.For(ctx, workers, blocks, func(_, i int) error {
		from, to := part(total, blocks, i)
		return m.block(ctx, shared, from, to)
	})
}

func (m *Model) block(ctx context.Context, c call, from, to int) error {
	w, _ := c.pool.Get().(*workspace)
	if w == nil || w.capacity < to-from {
		w = m.newWorkspace(to-from, c.gradients)
	}
	defer c.pool.Put(w)
	w.begin(to-from, c.gradients)
	for i := from; i < to; i++ {
		window, err := w.read(c.rows, i)
		if err != nil {
			return err
		}
		w.put(i-from, window)
	}

	size := len(c.dst) / c.rows.Len()
	dst, share := c.dst[from*size:to*size], 1/float64(len(m.members))
	clear(dst)
	for i := range m.members {
		if err := m.addMember(ctx, w, m.members[i].net, share, c, dst); err != nil {
			return err
		}
	}
	if k := num.FirstNotFinite(dst); k >= 0 {
		return fmt.Errorf("%w: %s overflows on row %d", split.ErrData, name, from+k/size)
	}
	if m.objective.classes && !c.gradients {
		for k, p := range dst {
			dst[k] = min(p, 1) // the shares may sum to a little more
		}
	}
	return nil
}

func (m *Model) newWorkspace(rows int, gradients bool) *workspace {
	w := &workspace{
		pass: m.shape.newPass(rows, gradients, 0), reader: m.shape.newReader(),
		forecast: make([]float64, m.shape.outputs()), factors: make([]float64, rows),
	}
	if gradients {
		w.dInput = newSeries(rows*m.shape.window, m.shape.inputs())
	}
	return w
}

// addMember adds a share of one net's answers for the workspace's rows to dst.
func (m *Model) addMember(ctx context.Context, w *workspace, n net, share float64, c call, dst []float64) error {
	if err := w.forward(ctx, n); err != nil {
		return err
	}
	size := len(dst) / w.rows
	for r := range w.rows {
		m.objective.predict(w.forecast, w.scores(r))
		if c.gradients {
			w.factors[r] = share * m.objective.slope(w.dScores(r), w.forecast, c.output)
		} else {
			for k, value := range w.forecast {
				dst[r*size+k] += share * value
			}
		}
	}
	if !c.gradients {
		return nil
	}
	if err := w.backward(ctx, n, nil); err != nil {
		return err
	}
	width := w.inputs()
	for r, factor := range w.factors[:w.rows] {
		for t := w.starts[r]; t < w.window; t++ {
			step := dst[r*size+t*width:][:width]
			for j, slope := range w.dInput.row(t, r)[:width] {
				step[j] += factor * float64(slope)
			}
		}
	}
	return nil
}
