package nn

// The gates, in the order of their blocks within a panel.
const (
	InGate = iota
	ForgetGate
	OutGate
	Candidate
)

// GateColumn is where a unit's gate lies in a row of gates: each block of units
// has a panel, so that all that a unit needs is adjacent.
func GateColumn(gate, unit int) int { return unit/Block*Panel + gate*Block + unit%Block }

// Cells is the shape of one time step of an LSTM layer. Its matrices are
// row-major: the gates have 4*Units columns, and all the others Units.
type Cells struct {
	Rows, Units             int
	GateStride, StateStride int
}

// Forward applies the activations to the gates in place, and takes the cell state
// from before to cell, which may be the same matrix.
func (c *Cells) Forward(gates, before, cell, tanhCell, hidden []float32) {
	if asm := active(); asm != nil {
		c.run(asm.forward, gates, before, cell, tanhCell, hidden)
		return
	}
	c.eachBlock(gates, func(g *[Panel]float32, at int) {
		for u := range Block {
			i, f := sigmoid(g[u]), sigmoid(g[Block+u])
			o, v := sigmoid(g[2*Block+u]), tanh(g[3*Block+u])
			g[u], g[Block+u] = i, f
			g[2*Block+u], g[3*Block+u] = o, v
			cell[at+u] = f*before[at+u] + i*v
			tanhCell[at+u] = tanh(cell[at+u])
			hidden[at+u] = o * tanhCell[at+u]
		}
	})
}

// Backward replaces the gates that Forward left by the gradient of their inputs,
// and takes dCell, the gradient of the cell state, one step back.
func (c *Cells) Backward(gates, before, tanhCell, dHidden, dCell []float32) {
	if asm := active(); asm != nil {
		c.run(asm.backward, gates, before, tanhCell, dHidden, dCell)
		return
	}
	c.eachBlock(gates, func(g *[Panel]float32, at int) {
		for u := range Block {
			i, f := g[u], g[Block+u]
			o, v := g[2*Block+u], g[3*Block+u]
			s := tanhCell[at+u]
			dh := flush(dHidden[at+u], gradientFloor)
			dc := flush(dCell[at+u]+o*dh*(1-s*s), gradientFloor)
			g[u] = (1 - i) * v * (i * dc)
			g[Block+u] = (1 - f) * before[at+u] * (f * dc)
			g[2*Block+u] = (1 - o) * s * (o * dh)
			g[3*Block+u] = (1 - v*v) * (i * dc)
			dCell[at+u] = f * dc
		}
	})
}

func (c *Cells) eachBlock(gates []float32, f func(gates *[Panel]float32, state int)) {
	for row := range c.Rows {
		for b := range blocks(c.Units) {
			f((*[Panel]float32)(gates[row*c.GateStride+b*Panel:]), row*c.StateStride+b*Block)
		}
	}
}

func (c *Cells) run(loop cellLoop, gates, state0, state1, state2, state3 []float32) {
	n := (c.Rows-1)*c.StateStride + c.Units
	loop(&table.tanh.low, first(gates, (c.Rows-1)*c.GateStride+4*c.Units),
		first(state0, n), first(state1, n), first(state2, n), first(state3, n),
		c.Rows, blocks(c.Units), size*(c.GateStride-4*c.Units), size*(c.StateStride-c.Units))
}
