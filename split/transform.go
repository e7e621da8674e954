package split

import (
	"github.com/nopeek-go/nopeek/internal/rowmap"
	"github.com/nopeek-go/nopeek/internal/scratch"
)

// A Transform is a fitted step that maps one row at a time, and so cannot look
// from one row to another. It is immutable and safe for concurrent use.
type Transform interface {
	// Columns names the output.
	Columns() []string
	// Map writes the transformed row to dst. The two do not overlap.
	Map(dst, row []float64)
	// Seen returns the stamp of the rows that it was fitted on.
	Seen() Stamp
}

// Apply returns rows of any kind as t maps them, to predict or explain. The
// Apply methods of [Train], [Valid] and [Test] also keep the role.
func Apply(rows Rows, t Transform) (Rows, error) {
	seen, err := fitted(t)
	if err != nil {
		return nil, err
	}
	if err := seen.inputs.accept(rows.Layout(), seen.name); err != nil {
		return nil, err
	}
	return &mapped{rows, t, rows.Layout().after(t)}, nil
}

type mapped struct {
	Rows
	transform Transform
	layout    Layout
}

func (m *mapped) Layout() Layout { return m.layout }

func (m *mapped) Read(dst []float64, from, to int) {
	in, out := m.Rows.Layout().Width(), m.layout.Width()
	steps := []rowmap.Step{rowmap.NewStep(m.transform, in, out)}
	raw, buffer := scratch.Borrow(min(rowmap.Block, to-from) * in)
	defer buffer.Release()
	for first := from; first < to; first += rowmap.Block {
		count := min(rowmap.Block, to-first)
		m.Rows.Read(raw[:count*in], first, first+count)
		rowmap.Run(steps, dst[(first-from)*out:], raw, count)
	}
}

func (m *mapped) Window(dst []float64, i, n int) int {
	in, out := m.Rows.Layout().Width(), m.layout.Width()
	raw, buffer := scratch.Borrow(n * in)
	defer buffer.Release()
	count := m.Rows.Window(raw, i, n)
	clear(dst[:(n-count)*out])
	rowmap.Run([]rowmap.Step{rowmap.NewStep(m.transform, in, out)}, dst[(n-count)*out:], raw[(n-count)*in:], count)
	return count
}
