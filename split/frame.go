package split

import (
	"fmt"
	"math"
	"time"

	"github.com/nopeek-go/nopeek/internal/setting"
)

// A Frame holds unlabelled rows, live or simulated, each with a window of its own.
// It belongs to its maker, who must not change it while a model reads it.
// Different rows may be changed from different goroutines.
type Frame struct {
	layout  Layout
	steps   int
	values  []float64 // rows x steps x width, newest step last
	rows    []frameRow
	workers int
	err     error // why it could not be made
}

type frameRow struct {
	history int
	asset   string
	at      time.Time
}

// NewFrame returns a frame of rows of zeros, each with room for a window of steps
// rows; 1 serves a model that reads no window. For a fitted model, [Inspect] gives
// the layout and the steps.
//
// Fewer than 0 rows, or 2³¹ values or more, give an empty frame that ignores what is put
// in it, and that every model and transform refuses with [ErrSetting].
func NewFrame(layout Layout, rows, steps int) *Frame {
	steps = max(steps, 1)
	if err := setting.Between("a Frame's number of rows", rows, 0, math.MaxInt32/steps/max(layout.Width(), 1)); err != nil {
		return &Frame{layout: layout, steps: 1, err: fmt.Errorf("%w, with %d steps of %d columns", err, steps, layout.Width())}
	}
	return &Frame{layout: layout, steps: steps, values: make([]float64, rows*steps*layout.Width()), rows: make([]frameRow, rows)}
}

// Set replaces the window of row i by values: whole rows, oldest first.
func (f *Frame) Set(i int, values []float64) {
	if f.err == nil {
		f.rows[i].history = 0
		f.Push(i, values)
	}
}

// Push appends whole rows, oldest first, to the window of row i, and drops the
// oldest ones that no longer fit. It panics if values is not whole rows.
func (f *Frame) Push(i int, values []float64) {
	if f.err != nil {
		return
	}
	width, window := f.layout.Width(), f.window(i)
	if len(values)%width != 0 {
		panic("split: a Frame takes whole rows")
	}
	values = values[max(0, len(values)-len(window)):]
	kept := copy(window, window[len(values):])
	copy(window[kept:], values)
	f.rows[i].history = min(f.steps, f.rows[i].history+len(values)/width)
}

// Place sets the asset and time of row i.
func (f *Frame) Place(i int, asset string, at time.Time) {
	if f.err == nil {
		f.rows[i].asset, f.rows[i].at = asset, at
	}
}

// SetWorkers limits the goroutines that work on the frame; 0 means one for each core.
func (f *Frame) SetWorkers(workers int) { f.workers = workers }

func (f *Frame) window(i int) []float64 {
	size := f.steps * f.layout.Width()
	return f.values[i*size : (i+1)*size]
}

// Len is the number of rows.
func (f *Frame) Len() int { return len(f.rows) }

// Layout describes the columns.
func (f *Frame) Layout() Layout { return f.layout }

// Asset names the series of row i.
func (f *Frame) Asset(i int) string { return f.rows[i].asset }

// At is the time of row i.
func (f *Frame) At(i int) time.Time { return f.rows[i].at }

// Workers is the limit given to SetWorkers.
func (f *Frame) Workers() int { return f.workers }

// Known always returns NaN and false: a frame has no labels.
func (f *Frame) Known(i, back, target int) (label float64, more bool) { return math.NaN(), false }

// Read copies the newest step of rows from to to-1 into dst.
func (f *Frame) Read(dst []float64, from, to int) {
	width := f.layout.Width()
	if f.steps == 1 {
		copy(dst[:(to-from)*width], f.values[from*width:to*width])
		return
	}
	for i := from; i < to; i++ {
		f.Window(dst[(i-from)*width:], i, 1)
	}
}

// Window copies the newest n steps of row i into dst, as [Rows] describes.
func (f *Frame) Window(dst []float64, i, n int) int {
	width, steps := f.layout.Width(), min(n, max(1, f.rows[i].history))
	clear(dst[:(n-steps)*width])
	copy(dst[(n-steps)*width:n*width], f.window(i)[(f.steps-steps)*width:])
	return steps
}
