package split

import (
	"slices"
	"sync"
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

var scratch = sync.Pool{New: func() any { return new([]float64) }}

func resize(buffer *[]float64, n int) []float64 {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer
}

// mapRows fills dst with count rows of src, passed through each stage in turn.
func mapRows(dst, src []float64, count int, stages []Transform) {
	if len(stages) == 0 || count == 0 {
		copy(dst, src)
		return
	}
	in, out := len(src)/count, len(dst)/count
	widest := in
	for _, stage := range stages[1:] {
		widest = max(widest, stage.Seen().s.inputs.Width())
	}
	buffer := scratch.Get().(*[]float64)
	defer scratch.Put(buffer)
	both, last := resize(buffer, 2*widest), len(stages)-1
	for r := range count {
		// A copy, so that a transform never holds the dataset's own memory.
		row, spare := both[:in:widest], both[widest:]
		copy(row, src[r*in:])
		for s, stage := range stages[:last] {
			mapped := spare[:stages[s+1].Seen().s.inputs.Width()]
			stage.Map(mapped, row)
			row, spare = mapped, row[:widest]
		}
		stages[last].Map(dst[r*out:][:out:out], row)
	}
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
	const block = 64 // rows: the untransformed copy stays in the nearest cache
	buffer := scratch.Get().(*[]float64)
	defer scratch.Put(buffer)
	in, out := m.Rows.Layout().Width(), m.layout.Width()
	for first := from; first < to; first += block {
		count := min(block, to-first)
		raw := resize(buffer, count*in)
		m.Rows.Read(raw, first, first+count)
		m.mapEach(dst[(first-from)*out:], raw, count)
	}
}

func (m *mapped) Window(dst []float64, i, n int) int {
	buffer := scratch.Get().(*[]float64)
	defer scratch.Put(buffer)
	in, out := m.Rows.Layout().Width(), m.layout.Width()
	raw := resize(buffer, n*in)
	steps := m.Rows.Window(raw, i, n)
	clear(dst[:(n-steps)*out])
	m.mapEach(dst[(n-steps)*out:], raw[(n-steps)*in:], steps)
	return steps
}

func (m *mapped) mapEach(dst, raw []float64, count int) {
	in, out := m.Rows.Layout().Width(), m.layout.Width()
	for r := range count {
		m.transform.Map(dst[r*out:][:out:out], raw[r*in:][:in:in])
	}
}
