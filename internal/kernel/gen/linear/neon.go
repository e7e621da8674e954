package main

import (
	"fmt"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// neon writes the arm64 assembly. Integer registers hold the arguments, in their order.
type neon struct{ asm.NEON }

func writeNEON() {
	m := new(neon)
	m.tiles()
	m.dots()
	m.Save("products_arm64.s")
}

// The integer registers of a tile. Each of its rows of a has one, from leftRow on.
const (
	tileShape = iota
	tileOut
	outStride
	tileLeft
	leftDown
	leftAlong
	tileRight
	rightStride
	tileSteps
	outRow
	leftRow
)

func (m *neon) tiles() {
	m.Begin("tile", "func(shape int, c *float64, ldc int, a *float64, down, along int, x *float64, ldx, steps int)")
	m.Arguments()
	for _, stride := range []int{outStride, leftDown, leftAlong, rightStride} {
		m.Line("LSL $3, R%d", stride)
	}
	for _, width := range []int{12, 8, 4, 2, 1} {
		for rows := 4; rows >= 1; rows-- {
			next := fmt.Sprintf("not%dx%d", rows, width)
			m.Line("CMP $%d, R%d", 16*rows+width, tileShape)
			m.Line("BNE %s", next)
			m.tile(rows, width)
			m.Label(next)
		}
	}
	m.Line("RET")
}

// tile keeps rows x width sums in V0 to V23, a row of x in V24 to V29, and elements of a
// in V30 and V31. A tile of one column leaves the upper lanes unused.
func (m *neon) tile(rows, width int) {
	const right, left = 24, 30
	vectors := (width + 1) / 2
	move := "FMOVQ"
	loop := fmt.Sprintf("tile%dx%d", rows, width)
	if width == 1 {
		move = "FMOVD"
	}
	transfer := func(format string) {
		m.Line("MOVD R%d, R%d", tileOut, outRow)
		for i := range rows {
			if i > 0 {
				m.Line("ADD R%d, R%d", outStride, outRow)
			}
			for j := range vectors {
				m.Line(format, move, 16*j, outRow, i*vectors+j)
			}
		}
	}
	transfer("%s %d(R%d), F%d")
	m.Line("MOVD R%d, R%d", tileLeft, leftRow)
	for i := 1; i < rows; i++ {
		m.Line("ADD R%d, R%d, R%d", leftDown, leftRow+i-1, leftRow+i)
	}
	m.Label(loop)
	for j := range vectors {
		m.Line("%s %d(R%d), F%d", move, 16*j, tileRight, right+j)
	}
	m.Line("ADD R%d, R%d", rightStride, tileRight)
	for i := range rows {
		m.Line("VLD1R.P (R%d)(R%d), [V%d.D2]", leftRow+i, leftAlong, left+i%2)
		for j := range vectors {
			m.Line("VFMLA V%d.D2, V%d.D2, V%d.D2", right+j, left+i%2, i*vectors+j)
		}
	}
	m.Repeat(tileSteps, loop)
	transfer("%[1]s F%[4]d, %[2]d(R%[3]d)")
	m.Line("RET")
}

// dots takes eight elements of a row at a time, and then the rest singly.
func (m *neon) dots() {
	const dst, a, stride, rows, x, n, nextA, nextX, count = 0, 1, 2, 3, 4, 5, 6, 7, 8
	m.Begin("dots", dotsSignature)
	m.Arguments()
	m.Label("row")
	m.Line("MOVD R%d, R%d", a, nextA)
	m.Line("MOVD R%d, R%d", x, nextX)
	for sum := range 4 {
		m.Line("VMOVI $0, V%d.B16", sum)
	}
	m.Line("LSR $3, R%d, R%d", n, count)
	m.Line("CBZ R%d, rest", count)
	m.Label("eight")
	m.Line("VLD1.P 64(R%d), [V4.D2, V5.D2, V6.D2, V7.D2]", nextA)
	m.Line("VLD1.P 64(R%d), [V8.D2, V9.D2, V10.D2, V11.D2]", nextX)
	for sum := range 4 {
		m.Line("VFMLA V%d.D2, V%d.D2, V%d.D2", 4+sum, 8+sum, sum)
	}
	m.Repeat(count, "eight")
	m.Op("VFADD", "D2", 0, 0, 1)
	m.Op("VFADD", "D2", 2, 2, 3)
	m.Op("VFADD", "D2", 0, 0, 2)
	m.Line("WORD $0x7e70d800 // faddp d0, v0.2d") // Go's assembler lacks the scalar form
	m.Label("rest")
	m.Line("AND $7, R%d, R%d", n, count)
	m.Line("CBZ R%d, done", count)
	m.Label("one")
	m.Line("FMOVD.P 8(R%d), F4", nextA)
	m.Line("FMOVD.P 8(R%d), F8", nextX)
	m.Line("FMADDD F4, F0, F8, F0")
	m.Repeat(count, "one")
	m.Label("done")
	m.Line("FMOVD (R%d), F4", dst)
	m.Line("FADDD F0, F4")
	m.Line("FMOVD.P F4, 8(R%d)", dst)
	m.Line("ADD R%d<<3, R%d", stride, a)
	m.Repeat(rows, "row")
	m.Line("RET")
}
