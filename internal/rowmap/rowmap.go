// Package rowmap passes rows through fitted transforms.
//
// A transform is shown one row at a time, as a copy, so that it cannot look ahead. The
// library's own may take a block at once. They are known by their concrete type, not by
// a method, which a type that embeds one of them would inherit.
package rowmap

import (
	"reflect"

	"github.com/nopeek-go/nopeek/internal/scratch"
)

// Block is the most rows that are mapped at once, so that they stay in the nearest cache.
const Block = 96

// A Mapper is the part of a transform that maps a row.
type Mapper interface{ Map(dst, row []float64) }

type shortcut struct {
	of      reflect.Type
	mapRows func(m Mapper, dst, rows []float64, count int)
}

var shortcuts []shortcut

// Register is called from an init function. mapRows must give the bits of Map for each
// of count rows, 1 <= count <= Block, and must not change them: they may be a dataset's own.
func Register[T Mapper](mapRows func(t T, dst, rows []float64, count int)) {
	shortcuts = append(shortcuts, shortcut{reflect.TypeFor[T](), func(m Mapper, dst, rows []float64, count int) {
		mapRows(m.(T), dst, rows, count)
	}})
}

// A Step is a transform with the widths of its input and output.
type Step struct {
	mapper  Mapper
	mapRows func(m Mapper, dst, rows []float64, count int) // nil if not registered
	in, out int
}

// NewStep returns the step that maps rows of in values to rows of out values.
func NewStep(m Mapper, in, out int) Step {
	kind := reflect.TypeOf(m)
	for _, s := range shortcuts {
		if s.of == kind {
			return Step{m, s.mapRows, in, out}
		}
	}
	return Step{m, nil, in, out}
}

// BuiltIn reports whether m is one of the library's own transforms.
func BuiltIn(m Mapper) bool { return NewStep(m, 0, 0).mapRows != nil }

func (s *Step) run(dst, rows []float64, count int) {
	if s.mapRows != nil {
		s.mapRows(s.mapper, dst, rows, count)
		return
	}
	row, buffer := scratch.Borrow(s.in)
	defer buffer.Release()
	for i := range count {
		copy(row, rows[i*s.in:])
		s.mapper.Map(dst[i*s.out:][:s.out:s.out], row[:s.in:s.in])
	}
}

// Run fills dst with count rows, passed through each step in turn.
func Run(steps []Step, dst, rows []float64, count int) {
	if len(steps) == 0 {
		copy(dst[:len(rows)], rows)
		return
	}
	last, half := &steps[len(steps)-1], 0
	for _, s := range steps[1:] {
		half = max(half, s.in*min(count, Block))
	}
	var halves []float64 // steps write to each in turn
	if half > 0 {
		var buffer *scratch.Buffer
		halves, buffer = scratch.Borrow(2 * half)
		defer buffer.Release()
	}
	for from := 0; from < count; from += Block {
		n := min(Block, count-from)
		block := rows[from*steps[0].in:][:n*steps[0].in]
		for k := range len(steps) - 1 {
			next := halves[k%2*half:][:n*steps[k].out]
			steps[k].run(next, block, n)
			block = next
		}
		last.run(dst[from*last.out:][:n*last.out], block, n)
	}
}

// A Copier is a matrix whose rows several goroutines may copy at once.
type Copier interface{ CopyRow(dst []float64, row int) }
