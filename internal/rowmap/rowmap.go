// Package rowmap passes rows through fitted transforms.
//
// A transform is shown one row at a time, as a copy, so that it cannot look ahead. The
// library's own may take a block at once.
package rowmap

import "github.com/nopeek-go/nopeek/internal/scratch"

// Block is the most rows that are mapped at once, so that they stay in the nearest cache.
const Block = 96

// A Mapper is the part of a transform that maps a row.
type Mapper interface{ Map(dst, row []float64) }

// A BlockMapper is one of the library's own transforms. No other can name a Request.
type BlockMapper interface {
	Mapper
	// MapBlock passes itself to [Request.Serve], and returns the result.
	MapBlock(Request) bool
}

// A Request asks one transform to map a block of rows.
type Request struct {
	to        Mapper
	dst, rows []float64
	count     int
}

// Serve calls mapRows, and reports whether the request was for self. It was not if a
// user's type inherited MapBlock by embedding self, and that type may have another Map.
//
// mapRows must give the bits of Map for each of count rows, 1 <= count <= Block, and must
// not change them: they may be a dataset's own.
func (r Request) Serve(self BlockMapper, mapRows func(dst, rows []float64, count int)) bool {
	if r.to != self {
		return false
	}
	if r.count > 0 {
		mapRows(r.dst, r.rows, r.count)
	}
	return true
}

func (r Request) send() bool {
	mapper, ok := r.to.(BlockMapper)
	return ok && mapper.MapBlock(r)
}

// BuiltIn reports whether m is one of the library's own block mappers.
func BuiltIn(m Mapper) bool { return Request{to: m}.send() }

// A Step is a transform with the widths of its input and output.
type Step struct {
	mapper  Mapper
	in, out int
}

// NewStep returns the step that maps rows of in values to rows of out values.
func NewStep(m Mapper, in, out int) Step { return Step{m, in, out} }

func (s *Step) run(dst, rows []float64, count int) {
	if (Request{s.mapper, dst, rows, count}).send() {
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
