package lstm

import (
	"context"

	"github.com/nopeek-go/nopeek/internal/kernel/nn"
)

// A pass is one goroutine's room to take a few rows through a network and back.
type pass struct {
	*shape
	capacity, rows int
	// keep says that the activations of every step are kept, for a backward pass.
	keep bool

	starts []int // the first step of each row's window
	// No row starts before step from, and none after step lastStart.
	from, lastStart int

	input, dInput series
	states        []state
	mask          *nn.Mask // nil without dropout
	dropping      bool
}

// A series is a row-major matrix for each time step, one after another.
type series struct {
	data   []float32
	stride int
	step   int // from one time step to the next; 0 if they all share one matrix
}

func newSeries(rows, columns int) series {
	return series{data: nn.Make(rows * nn.Stride(columns)), stride: nn.Stride(columns)}
}

func (s *series) at(t int) []float32     { return s.data[t*s.step:] }
func (s *series) row(t, r int) []float32 { return s.data[t*s.step+r*s.stride:][:s.stride] }
func (s *series) matrix(t int) nn.Matrix { return nn.RowMajor(s.at(t), s.stride) }
func (s *series) left(t, n int) nn.Factor {
	return nn.Factor{Data: s.at(t), Row: s.stride, Step: 1, Len: n}
}
func (s *series) right(t, n int) nn.Factor {
	return nn.Factor{Data: s.at(t), Row: 1, Step: s.stride, Len: n}
}

// layOut arranges the series for so many rows, with or without room for each step.
func (s *series) layOut(rows int, eachStep bool) {
	s.step = 0
	if eachStep {
		s.step = rows * s.stride
	}
}

// A state holds a layer's activations. A dense layer has only the last three.
type state struct {
	gates    series // the backward pass replaces them by their gradient
	cell     series // before each step
	tanhCell series
	dCell    series

	hidden  series
	dropped series // hidden after dropout
	dHidden series
	key     uint32 // of the dropout mask
}

// projectedRows is the most rows for which a product for each step would wait on
// memory. Up to it, the inputs of all steps are projected in one product first.
const projectedRows = 3

func (s *shape) newPass(capacity int, backward bool, dropout float64) *pass {
	p := &pass{shape: s, capacity: capacity, starts: make([]int, capacity), states: make([]state, len(s.layers))}
	all, kept := capacity*s.window, capacity
	if backward {
		kept = all
	}
	if dropout > 0 {
		p.mask = nn.NewMask(dropout)
	}
	p.input = newSeries(all, s.inputs())
	if s.inputs() < nn.Block { // only ever read a value at a time
		p.input.stride = s.inputs()
	}
	for i, l := range s.layers {
		st, outputRows := &p.states[i], capacity
		if i < s.recurrent-1 {
			outputRows = all
		}
		st.hidden = newSeries(outputRows, l.units)
		if l.feedback > 0 {
			st.gates = newSeries(max(kept, min(capacity, projectedRows)*s.window), l.weights.columns)
			st.cell, st.tanhCell = newSeries(kept+capacity, l.units), newSeries(kept, l.units)
			st.dCell = newSeries(capacity, l.units)
			if kept > outputRows {
				st.hidden = newSeries(kept, l.units)
			}
		}
		if backward {
			st.dHidden = newSeries(outputRows, l.units)
		}
		if dropout > 0 {
			st.dropped = newSeries(outputRows, l.units)
		}
	}
	return p
}

// begin readies the pass for so many rows, each of which must then be put.
func (p *pass) begin(rows int, keep bool) {
	p.rows, p.keep = rows, keep
	p.from, p.lastStart = p.window, 0
	p.dropping = false
	p.input.layOut(rows, true)
	p.dInput.layOut(rows, true)
	for i := range p.recurrent {
		st, lower := &p.states[i], i < p.recurrent-1
		st.gates.layOut(rows, keep || rows <= projectedRows)
		st.cell.layOut(rows, keep)
		st.tanhCell.layOut(rows, keep)
		st.hidden.layOut(rows, keep || lower)
		st.dropped.layOut(rows, lower)
		st.dHidden.layOut(rows, lower)
	}
}

// put sets the window of row r, which may be short.
func (p *pass) put(r int, window []float32) {
	width := p.inputs()
	start := p.window - len(window)/width
	p.starts[r] = start
	p.from, p.lastStart = min(p.from, start), max(p.lastStart, start)
	for t := range start {
		clear(p.input.row(t, r))
	}
	dst, step := p.input.at(start)[r*p.input.stride:], p.input.step
	if width == 1 {
		for t, x := range window {
			dst[t*step] = x
		}
		return
	}
	for t := range p.window - start {
		copy(dst[t*step:][:width], window[t*width:])
	}
}

// below returns what layer i reads.
func (p *pass) below(i int) *series {
	switch {
	case i == 0:
		return &p.input
	case p.dropping:
		return &p.states[i-1].dropped
	}
	return &p.states[i-1].hidden
}

// output returns the part of layer i's series that the next layer reads.
func (p *pass) output(i int, s *series) []float32 {
	from := p.window - 1
	if i < p.recurrent-1 {
		from = p.from
	}
	return s.at(from)[:(p.window-from)*p.rows*s.stride]
}

// scores returns the network's raw outputs for row r, and dScores the place for
// their gradient.
func (p *pass) scores(r int) []float32 {
	return p.states[len(p.states)-1].hidden.row(0, r)[:p.outputs()]
}
func (p *pass) dScores(r int) []float32 {
	return p.states[len(p.states)-1].dHidden.row(0, r)[:p.outputs()]
}

func (p *pass) forward(ctx context.Context, n net) error {
	for i := range p.layers {
		if i >= p.recurrent {
			p.denseForward(n, i)
		} else if err := p.recurrentForward(ctx, n, i); err != nil {
			return err
		}
		if st := &p.states[i]; p.dropping && i < len(p.layers)-1 {
			p.mask.Drop(p.output(i, &st.dropped), p.output(i, &st.hidden), st.key)
		}
	}
	return nil
}

// product returns the product of layer i's weights with its inputs at step t.
func (p *pass) product(n net, i, t int, dst *series) nn.Product {
	l := &p.layers[i]
	bias := l.weights.in(n.weights, 0)
	bias.Stride = 0
	return nn.Product{
		C: dst.matrix(t), Start: bias, A: [2]nn.Factor{p.below(i).left(t, l.inputs)}, B: l.weights.in(n.weights, 1),
		Rows: p.rows, Columns: l.weights.columns,
	}
}

func (p *pass) denseForward(n net, i int) {
	hidden := &p.states[i].hidden
	product := p.product(n, i, p.window-1, hidden)
	product.Compute()
	if i < len(p.layers)-1 {
		values := p.output(i, hidden)
		for k, x := range values {
			values[k] = max(x, 0)
		}
	}
}

func (p *pass) cells(i int) nn.Cells {
	st := &p.states[i]
	return nn.Cells{Rows: p.rows, Units: nn.Pad(p.layers[i].units), GateStride: st.gates.stride, StateStride: st.cell.stride}
}

// projectedSteps bounds the work between two looks at the context.
const projectedSteps = 48

func (p *pass) recurrentForward(ctx context.Context, n net, i int) error {
	l, st := &p.layers[i], &p.states[i]
	below, cells := p.below(i), p.cells(i)
	product := p.product(n, i, p.from, &st.gates)
	projected := p.rows <= projectedRows
	if projected {
		product.A[0].Len, product.B = 0, l.weights.in(n.weights, 1+l.inputs)
	}
	product.A[1] = st.hidden.left(p.from, l.units)
	clear(st.cell.at(p.from)[:p.rows*st.cell.stride])
	for t := p.from; t < p.window; t++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		gates := st.gates.at(t)
		product.C.Data, product.Reverse = gates, t%2 == 1
		if projected {
			if (t-p.from)%projectedSteps == 0 {
				all := p.product(n, i, t, &st.gates)
				all.Rows *= min(projectedSteps, p.window-t)
				all.Compute()
			}
			product.Start = product.C
		} else {
			product.A[0].Data = below.at(t)
		}
		if t > p.from {
			product.A[1].Data, product.A[1].Len = st.hidden.at(t-1), l.units
			product.Compute()
		} else if !projected {
			product.A[1].Len = 0 // the state is zero
			product.Compute()
		}
		cells.Forward(gates, st.cell.at(t), st.cell.at(t+1), st.tanhCell.at(t), st.hidden.at(t))
		if t < p.lastStart {
			p.maskUnstarted(st, t)
		}
	}
	return nil
}

// maskUnstarted undoes step t for the rows whose windows have not begun. Their closed
// gates let no gradient through.
func (p *pass) maskUnstarted(st *state, t int) {
	for r, start := range p.starts[:p.rows] {
		if t < start {
			clear(st.gates.row(t, r))
			clear(st.cell.row(t+1, r))
			clear(st.hidden.row(t, r))
		}
	}
}
