package split

import (
	"math"
	"time"

	"github.com/nopeek-go/nopeek/internal/rowmap"
	"github.com/nopeek-go/nopeek/internal/scratch"
)

// A view is a selection of a store's rows, seen through fitted transforms. Every
// role embeds one. Transforms run as rows are read, so no view copies the table.
type view struct {
	store  *store
	ids    []int32 // rising
	layout Layout
	stages []rowmap.Step
	// embargoEnds are where history starts afresh after a held-out block: for each
	// block, each asset's first slot past the embargo.
	embargoEnds [][]int32
	// past is what the transforms and weights have seen, with any leak marks.
	past history

	weights  []float64 // by id; nil means 1
	retarget func(target int, label float64) float64
	inner    bool // cut from a Train, so that the store holds rows beyond it

	seed    uint64
	workers int
}

var noStore store

func (v *view) get() *store {
	if v.store == nil {
		return &noStore
	}
	return v.store
}

// Len is the number of rows.
func (v view) Len() int { return len(v.ids) }

// Layout describes the columns.
func (v view) Layout() Layout { return v.layout }

// Task says what is to be forecast.
func (v view) Task() Task { return v.get().task.clone() }

// Asset names the series of row i.
func (v view) Asset(i int) string { return v.store.assets[v.store.asset[v.ids[i]]] }

// At is when the features of row i are known.
func (v view) At(i int) time.Time { return v.store.time(v.store.at[v.ids[i]]) }

// Workers is the most goroutines that may work on the rows; 0 means one for each core.
func (v view) Workers() int { return v.workers }

// Read copies rows from to to-1 into dst, as [Rows] describes.
func (v view) Read(dst []float64, from, to int) {
	s := v.get()
	ids := v.ids[from:to:len(v.ids)]
	width := v.layout.Width()
	for len(ids) > 0 {
		block := ids[:min(len(ids), rowmap.Block)]
		// In a single series, slots rise with ids.
		switch n := len(block); {
		case n == 1 || len(s.assets) == 1 && int(block[n-1]-block[0]) == n-1:
			rowmap.Run(v.stages, dst, s.slots(int(s.slot[block[0]]), n), n)
		case len(v.stages) == 0:
			s.copyRows(dst, block)
		default:
			raw, buffer := scratch.Borrow(n * s.width)
			s.copyRows(raw, block)
			rowmap.Run(v.stages, dst, raw, n)
			buffer.Release()
		}
		dst, ids = dst[len(block)*width:], ids[len(block):]
	}
}

// Window copies the n rows that end with row i into dst, as [Rows] describes.
// In a Train, history does not reach back into an embargo.
func (v view) Window(dst []float64, i, n int) int {
	id, width := v.ids[i], v.layout.Width()
	steps := min(n, v.history(id))
	clear(dst[:(n-steps)*width])
	rowmap.Run(v.stages, dst[(n-steps)*width:], v.store.slots(int(v.store.slot[id])-steps+1, steps), steps)
	return steps
}

// Known returns an earlier label of row i's asset, as [Rows] describes.
func (v view) Known(i, back, target int) (label float64, more bool) {
	s, id := v.store, v.ids[i]
	if back >= v.history(id) {
		return math.NaN(), false
	}
	if back >= 1 {
		if earlier := s.id[int(s.slot[id])-back]; s.knownAt(earlier, target) <= s.at[id] {
			return v.label(earlier, target), true
		}
	}
	return math.NaN(), true
}

func (v *view) label(id int32, target int) float64 {
	n := len(v.store.task.Targets)
	label := v.store.targets[int(id)*n:][:n][target]
	if v.retarget != nil {
		return v.retarget(target, label)
	}
	return label
}

// history counts the readable rows of id's asset, up to and including it.
func (v *view) history(id int32) int {
	a, slot := v.store.asset[id], v.store.slot[id]
	first := v.store.firstSlot[a]
	for _, ends := range v.embargoEnds {
		if ends[a] <= slot {
			first = max(first, ends[a])
		}
	}
	return int(slot-first) + 1
}

// slots returns the store's own memory for count slots, to read.
func (s *store) slots(first, count int) []float64 { return s.features[first*s.width:][:count*s.width] }

func (s *store) copyRows(dst []float64, ids []int32) {
	features, slot := s.features, s.slot
	width := s.width
	for i, id := range ids {
		copy(dst[i*width:][:width], features[int(slot[id])*width:][:width])
	}
}

func (v view) pick(ids []int32) view {
	v.ids = ids
	return v
}

func (v view) apply(t Transform) (view, error) {
	seen, err := fitted(t)
	if err != nil {
		return view{}, err
	}
	if err := seen.inputs.accept(v.layout, seen.name); err != nil {
		return view{}, err
	}
	v.layout = v.layout.after(t)
	v.stages = append(v.stages[:len(v.stages):len(v.stages)], rowmap.NewStep(t, seen.inputs.Width(), v.layout.Width()))
	v.past = v.past.join(seen.history)
	return v, nil
}

// labelled is a view that shows its labels.
type labelled struct{ view }

// Targets returns a copy of every row's targets, one row after another. A class
// label is its value; [Task.Class] gives its index.
func (l labelled) Targets() []float64 {
	n := len(l.get().task.Targets)
	targets := make([]float64, len(l.ids)*n)
	for i, id := range l.ids {
		for k := range n {
			targets[i*n+k] = l.label(id, k)
		}
	}
	return targets
}

// Weights returns a copy of the rows' weights, or nil when all are 1.
func (l labelled) Weights() []float64 { return gather(l.weights, l.ids) }
