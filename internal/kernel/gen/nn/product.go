package main

import "github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"

const tallest = 6 // rows of a tile

const tileSignature = "func(c, start, b, a0, a1 *float32, cStride, cPanel, startStride, startPanel, bStride, bPanel, " +
	"row0, step0, len0, row1, step1, len1, top, tiles int)"

// tile holds rows x blocks of the result in registers while it runs through
// both left factors, and does so for a column of tiles from row top down. Only
// a tile of one row reaches into a second panel.
func tile(m machine, rows, blocks int) {
	const (
		b, bStride, step, count, index, firstRow gpr = 0, 1, 2, 3, 4, 5
		c, cStride, secondPanel                  gpr = 2, 3, 11
		top, tiles                               gpr = 12, 13
	)
	across := blocks * block / m.lanes()
	sum := func(row, j int) vec { return vec(row*across + j) }
	free := sum(rows, 0)
	at := func(base gpr, j int) (gpr, int) {
		offset := 4 * j * m.lanes()
		if offset >= 4*blockBytes {
			return secondPanel, offset - 4*blockBytes
		}
		return base, offset
	}
	open := func(base, stride gpr, matrix string) {
		m.argument(base, matrix)
		m.argument(stride, matrix+"Stride")
		if blocks > 4 {
			m.argument(secondPanel, matrix+"Panel")
			m.sum(secondPanel, secondPanel, base)
		}
	}
	descend := func(base, stride gpr) {
		m.set(index, 0)
		m.sum(index, index, stride)
		m.times(index, top)
		m.sum(base, base, index)
	}
	transfer := func(matrix string, move func(vec, gpr, int)) {
		open(c, cStride, matrix)
		descend(c, cStride)
		if blocks > 4 {
			descend(secondPanel, cStride)
		}
		for row := range rows {
			if row > 0 {
				m.sum(c, c, cStride)
			}
			for j := range across {
				base, offset := at(c, j)
				move(sum(row, j), base, offset)
			}
		}
	}

	m.argument(top, "top")
	m.argument(tiles, "tiles")
	m.label("tile")
	transfer("start", m.load)
	open(b, bStride, "b")
	for _, factor := range []string{"0", "1"} {
		m.argument(count, "len"+factor)
		m.jumpIfZero(count, "done"+factor)
		m.argument(firstRow, "a"+factor)
		m.argument(step, "row"+factor)
		descend(firstRow, step)
		for row := firstRow + 1; row < firstRow+gpr(rows); row++ {
			m.sum(row, row-1, step)
		}
		m.argument(step, "step"+factor)
		m.set(index, 0)

		m.label("loop" + factor)
		if rows == 1 {
			m.loadFactor(free, firstRow, index)
			for j := range across {
				base, offset := at(b, j)
				m.load(free+1, base, offset)
				m.addScaled(sum(0, j), free+1, free)
			}
		} else {
			for j := range across {
				m.load(free+vec(j), b, 4*j*m.lanes())
			}
			for row := range rows {
				value := free + vec(across+row%2)
				m.loadFactor(value, firstRow+gpr(row), index)
				for j := range across {
					m.addScaled(sum(row, j), free+vec(j), value)
				}
			}
		}
		m.sum(index, index, step)
		m.sum(b, b, bStride)
		if blocks > 4 {
			m.sum(secondPanel, secondPanel, bStride)
		}
		m.repeat(count, "loop"+factor)
		m.label("done" + factor)
	}
	transfer("c", m.store)
	m.advance(top, rows)
	m.repeat(tiles, "tile")
}

const transposeSignature = "func(dst, src *float32, dstStride, srcStride, squares int)"

// transpose turns a row of squares into a column of them.
func transpose(m machine) {
	const dst, src, dstStride, srcStride, count, row gpr = 0, 1, 2, 3, 4, 5
	loadArguments(m, transposeSignature)
	m.label("loop")
	m.loadSide(0, src)
	m.sum(row, src, srcStride)
	for i := 1; i < m.side(); i++ {
		m.loadSide(vec(i), row)
		m.sum(row, row, srcStride)
	}
	for _, v := range m.transpose() {
		m.storeSide(v, dst)
		m.sum(dst, dst, dstStride)
	}
	m.advance(src, 4*m.side())
	m.repeat(count, "loop")
}

// loadArguments puts each argument in the register of its position.
func loadArguments(m machine, signature string) {
	for i, name := range asm.Parameters(signature) {
		m.argument(gpr(i), name)
	}
}
