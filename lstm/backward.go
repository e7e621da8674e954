package lstm

import (
	"context"

	"github.com/nopeek-go/nopeek/internal/kernel/nn"
)

// A sink receives the gradient of the weights.
type sink struct {
	values []float32
	fresh  bool // overwrite the values, which saves clearing them
}

// backward takes the gradient in dScores down through the layers, to the weights
// or, if dst is nil, to dInput.
func (p *pass) backward(ctx context.Context, n net, dst *sink) error {
	for i := len(p.layers) - 1; i >= 0; i-- {
		if st := &p.states[i]; p.dropping && i < len(p.layers)-1 {
			gradient := p.output(i, &st.dHidden)
			p.mask.Drop(gradient, gradient, st.key)
		}
		var err error
		if i < p.recurrent {
			err = p.recurrentBackward(ctx, n, i, dst)
		} else {
			err = p.denseBackward(ctx, n, i, dst)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) denseBackward(ctx context.Context, n net, i int, dst *sink) error {
	st := &p.states[i]
	if i < len(p.layers)-1 {
		gradient := p.output(i, &st.dHidden)
		for k, x := range p.output(i, &st.hidden) {
			if x <= 0 {
				gradient[k] = 0
			}
		}
	}
	return p.propagate(ctx, n, i, &st.dHidden, p.window-1, p.window, dst)
}

// propagatedRows is how many rows of gates are propagated at once: a panel of them fits
// the first-level cache, and all are still in the second.
const propagatedRows = 96

func (p *pass) recurrentBackward(ctx context.Context, n net, i int, dst *sink) error {
	l, st := &p.layers[i], &p.states[i]
	cells := p.cells(i)
	clear(st.dCell.data)
	product := nn.Product{Start: nn.Zero(), B: l.toFeedback.in(n.transposed, 0), Rows: p.rows, Columns: cells.Units}
	steps := max(1, propagatedRows/p.rows)
	for t, end := p.window-1, p.window; t >= p.from; t-- {
		if err := ctx.Err(); err != nil {
			return err
		}
		if t < p.window-1 {
			product.C, product.A[0] = st.dHidden.matrix(t), st.gates.left(t+1, l.weights.columns)
			if i < p.recurrent-1 { // the layer above has left its part there
				product.Start = product.C
			}
			product.Reverse = t%2 == 1
			product.Compute()
		}
		cells.Backward(st.gates.at(t), st.cell.at(t), st.tanhCell.at(t), st.dHidden.at(t), st.dCell.data)
		if end-t == steps || t == p.from {
			if err := p.propagate(ctx, n, i, &st.gates, t, end, dst); err != nil {
				return err
			}
			end = t
		}
	}
	return nil
}

var one = []float32{1}

// propagate takes the gradient of layer i's products, over steps from to end-1, to
// the layer below and to the weights.
func (p *pass) propagate(ctx context.Context, n net, i int, gradient *series, from, end int, dst *sink) error {
	l, rows := &p.layers[i], (end-from)*p.rows
	if i > 0 || dst == nil {
		below := &p.dInput
		if i > 0 {
			below = &p.states[i-1].dHidden
		}
		product := nn.Product{
			C: below.matrix(from), Start: nn.Zero(), A: [2]nn.Factor{gradient.left(from, l.weights.columns)},
			B: l.toInputs.in(n.transposed, 0), Rows: rows, Columns: l.toInputs.columns,
		}
		product.Compute()
	}
	if dst == nil {
		return nil
	}

	// The first step has no feedback. Panel by panel, so that the three products
	// share one read of the gradient.
	fed := max(from, p.from+1)
	parts := [...]struct {
		row, rows, from int
		factor          nn.Factor
	}{
		{0, 1, from, nn.Factor{Data: one, Len: rows}},
		{1, l.inputs, from, p.below(i).right(from, rows)},
		{1 + l.inputs, l.feedback, fed, p.states[i].hidden.right(fed-1, (end-fed)*p.rows)},
	}
	fresh := dst.fresh && end == p.window
	for panel := range l.weights.panels() {
		if err := ctx.Err(); err != nil {
			return err
		}
		values, stride := l.weights.panel(dst.values, panel), l.weights.stride
		for _, part := range parts {
			if part.rows == 0 || part.factor.Len == 0 {
				if fresh {
					clear(values[part.row*stride:][:part.rows*stride])
				}
				continue
			}
			product := nn.Product{
				C: nn.RowMajor(values[part.row*stride:], stride), Start: nn.Zero(), A: [2]nn.Factor{part.factor},
				B:    nn.RowMajor(gradient.at(part.from)[panel*nn.Panel:], gradient.stride),
				Rows: part.rows, Columns: min(nn.Panel, l.weights.columns-panel*nn.Panel),
			}
			if !fresh {
				product.Start = product.C
			}
			product.Compute()
		}
	}
	return nil
}
