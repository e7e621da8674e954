package nn

import "unsafe"

// A Matrix has element (i, j) at Data[i*Stride + j/Panel*Gap + j%Panel]. With a
// Gap of Panel it is plainly row-major, and with a Stride of 0 it repeats one row.
type Matrix struct {
	Data        []float32
	Stride, Gap int
}

// RowMajor returns the matrix whose rows start stride apart.
func RowMajor(data []float32, stride int) Matrix { return Matrix{data, stride, Panel} }

var zeros = Make(Panel)

// Zero returns a matrix of any size that is all zeros, to read only.
func Zero() Matrix { return Matrix{Data: zeros} }

// Index is the place of element (i, j) in Data.
func (m *Matrix) Index(i, j int) int {
	return i*m.Stride + int(uint(j)/Panel)*m.Gap + int(uint(j)%Panel)
}

// From returns the rows from i on.
func (m Matrix) From(i int) Matrix {
	m.Data = m.Data[i*m.Stride:]
	return m
}

// A Factor is a left operand of Len columns, with element (i, k) at
// Data[i*Row + k*Step]. Swapping Row and Step transposes it.
type Factor struct {
	Data           []float32
	Row, Step, Len int
}

// A Product describes C = Start + [A[0] A[1]] B, of Rows by Columns.
type Product struct {
	C, Start, B   Matrix // C may be Start
	A             [2]Factor
	Rows, Columns int
	// Reverse takes the panels last to first. Alternating it finds in the cache
	// the part of B that the previous product read last.
	Reverse bool
}

// Compute does, for each i and j:
//
//	sum := Start(i, j)
//	for k := range A[0].Len + A[1].Len {
//		sum += A(i, k) * B(k, j)
//	}
//	C(i, j) = sum
//
// The order of the terms is always this one, so an element's bits do not depend
// on the shape of the product, nor on its being done in two parts.
func (p *Product) Compute() {
	asm := active()
	if asm == nil {
		p.portable()
		return
	}
	p.checkBounds()
	// Tiles are of nearly equal height, since short ones cannot fill the pipeline.
	count, height := 1, p.Rows
	if p.Rows > tallest {
		count = (p.Rows + tallest - 1) / tallest
		height = (p.Rows + count - 1) / count
	}
	shorter := count*height - p.Rows
	width := Block * len(asm.tiles[height])
	last := (p.Columns - 1) &^ (width - 1)
	a0, a1 := &p.A[0], &p.A[1]
	for next := 0; next <= last; next += width {
		j := next
		if p.Reverse {
			j = last - next
		}
		c, start := p.C.at(0, j), p.Start.at(0, j)
		b := p.B.at(0, j)
		rows, tiles := height, count-shorter // the tall tiles, and then any that are a row shorter
		for top := 0; top < p.Rows; rows-- {
			asm.tiles[rows][min(width, p.Columns-j)/Block-1](c, start, b, unsafe.SliceData(a0.Data), unsafe.SliceData(a1.Data),
				size*p.C.Stride, size*p.C.Gap, size*p.Start.Stride, size*p.Start.Gap, size*p.B.Stride, size*p.B.Gap,
				size*a0.Row, size*a0.Step, a0.Len, size*a1.Row, size*a1.Step, a1.Len, top, tiles)
			top += rows * tiles
			tiles = shorter
		}
	}
}

func (p *Product) checkBounds() {
	i, j := p.Rows-1, blocks(p.Columns)*Block-1
	_, _ = p.C.Data[p.C.Index(i, j)], p.Start.Data[p.Start.Index(i, j)]
	_ = p.B.Data[p.B.Index(p.A[0].Len+p.A[1].Len-1, j)]
	for n := range p.A {
		if a := &p.A[n]; a.Len > 0 {
			_ = a.Data[i*a.Row+(a.Len-1)*a.Step]
		}
	}
}

func (m *Matrix) at(i, j int) *float32 { return &m.Data[m.Index(i, j)] }

func (p *Product) portable() {
	p.checkBounds()
	for j := 0; j < p.Columns; j += 8 {
		for i := range p.Rows {
			sums := (*[8]float32)(p.C.Data[p.C.Index(i, j):])
			*sums = [8]float32(p.Start.Data[p.Start.Index(i, j):])
			k := 0
			for n := range p.A {
				if a := &p.A[n]; a.Len > 0 {
					addRow(sums, unsafe.Pointer(&a.Data[i*a.Row]), unsafe.Pointer(p.B.at(k, j)), size*a.Step, size*p.B.Stride, a.Len)
					k += a.Len
				}
			}
		}
	}
}

// addRow keeps eight sums in registers. Its caller has checked the bounds, which
// here would cost as much as the arithmetic.
func addRow(sums *[8]float32, a, b unsafe.Pointer, aStep, bStep, n int) {
	s0, s1 := sums[0], sums[1]
	s2, s3 := sums[2], sums[3]
	s4, s5 := sums[4], sums[5]
	s6, s7 := sums[6], sums[7]
	for {
		x, row := *(*float32)(a), (*[8]float32)(b)
		s0 += x * row[0]
		s1 += x * row[1]
		s2 += x * row[2]
		s3 += x * row[3]
		s4 += x * row[4]
		s5 += x * row[5]
		s6 += x * row[6]
		s7 += x * row[7]
		n--
		if n == 0 { // before the pointers pass the end
			break
		}
		a, b = unsafe.Add(a, aStep), unsafe.Add(b, bStep)
	}
	*sums = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
}

// Transpose sets dst(j, i) to src[i*stride+j], for i below rows and j below columns.
func Transpose(dst Matrix, src []float32, stride, rows, columns int) {
	i := 0
	if asm := active(); asm != nil {
		for squares := blocks(columns) * Block / asm.side; i+asm.side <= rows; i += asm.side {
			_ = dst.Data[dst.Index(columns-1, i+asm.side-1)]
			asm.transpose(dst.at(0, i), first(src[i*stride:], (asm.side-1)*stride+columns), size*dst.Stride, size*stride, squares)
		}
	}
	for ; i < rows; i++ {
		column := dst.Data[dst.Index(0, i):]
		for j, value := range src[i*stride:][:columns] {
			column[j*dst.Stride] = value
		}
	}
}
