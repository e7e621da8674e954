package lstm

import (
	"fmt"
	"iter"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/nn"
)

// Limits on a network. They bound what a setting or a saved file can allocate.
const (
	maxLayers  = 64
	maxWindow  = 1 << 16
	maxMembers = 1 << 10
	maxValues  = 1 << 26 // in the weights, and in the activations of one pass
)

// A shape is a network's architecture, and where each weight is kept.
type shape struct {
	window         int
	layers         []layer // the recurrent ones, then the dense ones, then the output
	recurrent      int
	size           int // of the weights, with padding
	transposedSize int
	rowValues      int // about how many activations a row needs for a backward pass
}

// A layer multiplies [1, inputs, own previous output] by a matrix. The matrix is
// stored as the kernels read it, in panels, so that Adam updates it in place.
// Units are padded to whole blocks with zero weights, which stay zero.
type layer struct {
	inputs, units int
	feedback      int // units if the layer is recurrent, and else 0
	gates         int // 4 or 1
	weights       block
	// The backward pass reads these transposes of the rows for the inputs and for
	// the feedback.
	toInputs, toFeedback block
}

// A block places a matrix of panels within a slice.
type block struct{ offset, rows, columns, stride int }

// place adds a block to a slice of the given size.
func place(size *int, rows, columns int) block {
	b := block{*size, rows, nn.Pad(columns), min(nn.Pad(columns), nn.Panel)}
	*size += b.panels() * b.panelSize()
	return b
}

func (b *block) panels() int    { return (b.columns + nn.Panel - 1) / nn.Panel }
func (b *block) panelSize() int { return b.rows * b.stride }

// in returns the block's rows from the given one on.
func (b *block) in(values []float32, row int) nn.Matrix {
	return nn.Matrix{Data: values[b.offset+row*b.stride:], Stride: b.stride, Gap: b.panelSize()}
}

func (b *block) panel(values []float32, p int) []float32 {
	return values[b.offset+p*b.panelSize():][:b.panelSize()]
}

func newShape(window, inputs int, recurrent, dense []int, outputs int) (*shape, error) {
	widths := slices.Concat(recurrent, dense, []int{outputs})
	switch {
	case window < 1 || window > maxWindow:
		return nil, fmt.Errorf("a window of %d rows is outside 1 to %d", window, maxWindow)
	case len(recurrent) == 0 || len(widths)-1 > maxLayers:
		return nil, fmt.Errorf("%d LSTM and %d dense layers: at least 1 LSTM layer and at most %d in all are allowed",
			len(recurrent), len(dense), maxLayers)
	}
	s := &shape{window: window, recurrent: len(recurrent)}
	activations := 4 * float64(window) * float64(nn.Stride(inputs))
	for i, units := range widths {
		if units < 1 {
			return nil, fmt.Errorf("layer %d has %d units, and needs at least 1", i, units)
		}
		l, steps := layer{inputs: inputs, units: units, gates: 1}, 1
		if i < len(recurrent) {
			l.feedback, l.gates = units, 4
			steps = window
		}
		// In floating point, since the settings may be large enough to overflow.
		padded := float64(units) + 2*nn.Block
		if float64(s.size)+(1+float64(inputs)+float64(l.feedback))*float64(l.gates)*padded > maxValues {
			return nil, fmt.Errorf("layer %d, of %d units, takes the network past the limit of %d weights", i, units, maxValues)
		}
		activations += float64(steps*(l.gates+5)) * padded
		if activations > maxValues {
			return nil, fmt.Errorf("a window of %d rows through layer %d passes the limit of %d activations", window, i, maxValues)
		}
		l.weights = place(&s.size, 1+inputs+l.feedback, l.gates*nn.Pad(units))
		l.toInputs = place(&s.transposedSize, l.weights.columns, inputs)
		l.toFeedback = place(&s.transposedSize, l.weights.columns, l.feedback)
		s.layers = append(s.layers, l)
		inputs = units
	}
	s.rowValues = int(activations)
	return s, nil
}

func (s *shape) inputs() int  { return s.layers[0].inputs }
func (s *shape) outputs() int { return s.layers[len(s.layers)-1].units }

func (s *shape) parameters() (count int) {
	for _, l := range s.layers {
		count += l.weights.rows * l.gates * l.units
	}
	return count
}

// passRows is the most rows that go through the network together: enough to fill
// the kernels' tiles, and few enough for their activations to stay in cache.
func (s *shape) passRows() int { return min(24, maxValues/s.rowValues) }

// A run is up to a block of weights that differ only in their unit, the first of
// which it names. Row 0 is the bias.
type run struct {
	layer, row, gate, unit int
	values                 []float32
}

// runs yields the real weights of a padded slice, in their saved order.
func (s *shape) runs(padded []float32) iter.Seq[run] {
	return func(yield func(run) bool) {
		for i, l := range s.layers {
			gates := []int{nn.InGate, nn.ForgetGate, nn.Candidate, nn.OutGate}[:l.gates]
			matrix := l.weights.in(padded, 0)
			for row := range l.weights.rows {
				for _, gate := range gates {
					for unit := 0; unit < l.units; unit += nn.Block {
						column := unit
						if l.feedback > 0 {
							column = nn.GateColumn(gate, unit)
						}
						values := matrix.Data[matrix.Index(row, column):][:min(nn.Block, l.units-unit)]
						if !yield(run{i, row, gate, unit, values}) {
							return
						}
					}
				}
			}
		}
	}
}

// plain returns padded values in their saved order.
func (s *shape) plain(padded []float32) []float32 {
	values := make([]float32, 0, s.parameters())
	for r := range s.runs(padded) {
		values = append(values, r.values...)
	}
	return values
}

// A net is one set of weights for a shape.
type net struct{ weights, transposed []float32 }

// newNet has fill set the weights, in their saved order.
func (s *shape) newNet(fill func(run)) net {
	n := net{nn.Make(s.size), nn.Make(s.transposedSize)}
	for r := range s.runs(n.weights) {
		fill(r)
	}
	s.refreshTransposes(n)
	return n
}

// netOf is the inverse of plain.
func (s *shape) netOf(plain []float32) net {
	return s.newNet(func(r run) { plain = plain[copy(r.values, plain):] })
}

func (s *shape) refreshTransposes(n net) {
	for i := range s.layers {
		for p := range s.layers[i].weights.panels() {
			s.layers[i].refreshTranspose(n, p, true)
		}
	}
}

// refreshTranspose renews the transposes of one panel of weights.
func (l *layer) refreshTranspose(n net, p int, inputsToo bool) {
	panel, stride := l.weights.panel(n.weights, p), l.weights.stride
	columns := min(nn.Panel, l.weights.columns-p*nn.Panel)
	if inputsToo {
		nn.Transpose(l.toInputs.in(n.transposed, p*nn.Panel), panel[stride:], stride, l.inputs, columns)
	}
	if l.feedback > 0 {
		nn.Transpose(l.toFeedback.in(n.transposed, p*nn.Panel), panel[(1+l.inputs)*stride:], stride, l.feedback, columns)
	}
}
