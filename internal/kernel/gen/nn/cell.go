package main

import "github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"

// The layout of the table of constants in the kernel package's curve.go.
const (
	curveLow, curveHigh, curveTop, curveBottom = 0, 4, 8, 24

	tanhCurve, sigmoidCurve = 0, 44
	half, one, floor        = 88, 92, 96
)

// The registers of the cell kernels. The state matrices follow the gates.
const (
	table, gates, firstState                   gpr = 0, 1, 2
	rowsLeft, blocksLeft, gatesSkip, stateSkip gpr = 8, 9, 10, 11

	constant vec = 15
)

// The offsets of the four gates within a group.
const inGate, forgetGate, outGate, candidate = 0, blockBytes, 2 * blockBytes, 3 * blockBytes

// eachUnit runs body on every register's worth of units, row by row.
func eachUnit(m machine, name, signature string, body func(offset int)) {
	parameters := asm.Parameters(signature)
	addresses := parameters[:len(parameters)-4]
	for i, address := range addresses {
		m.argument(gpr(i), address)
	}
	m.argument(rowsLeft, "rows")
	m.argument(gatesSkip, "gatesSkip")
	m.argument(stateSkip, "stateSkip")
	m.label(name + "Row")
	m.argument(blocksLeft, "blocks")
	m.label(name + "Block")
	eachPart(m, body)
	m.advance(gates, 4*blockBytes)
	for state := firstState; int(state) < len(addresses); state++ {
		m.advance(state, blockBytes)
	}
	m.repeat(blocksLeft, name+"Block")
	m.sum(gates, gates, gatesSkip)
	for state := firstState; int(state) < len(addresses); state++ {
		m.sum(state, state, stateSkip)
	}
	m.repeat(rowsLeft, name+"Row")
}

// activate replaces each register i with its image under curves[i]. The chains
// advance together, to hide latency and to share the loads of constants.
func activate(m machine, curves ...int) {
	n := vec(len(curves))
	stage := func(offset int, f func(x, square, poly vec)) {
		for i, curve := range curves {
			if i == 0 || curve != curves[i-1] {
				m.splat(constant, table, curve+offset)
			}
			f(vec(i), n+vec(i), 2*n+vec(i))
		}
	}
	horner := func(_, square, poly vec) { m.horner(poly, square, constant) }
	stage(curveLow, func(x, _, _ vec) { m.do(maximum, x, constant, x) })
	stage(curveHigh, func(x, _, _ vec) { m.do(minimum, x, constant, x) })
	stage(curveTop, func(x, square, poly vec) {
		m.do(mul, square, x, x)
		m.do(add, poly, square, constant)
	})
	for i := 1; i < 4; i++ {
		stage(curveTop+4*i, horner)
	}
	stage(curveBottom, func(x, _, poly vec) {
		m.do(mul, x, x, poly)
		m.move(poly, constant)
	})
	for i := 1; i < 5; i++ {
		stage(curveBottom+4*i, horner)
	}
	for x := range n {
		m.do(div, x, x, 2*n+x)
	}
}

const forwardSignature = "func(table, gates, before, cell, tanhCell, hidden *float32, rows, blocks, gatesSkip, stateSkip int)"

// forward makes two passes, so that neither has a chain of two divisions.
func forward(m machine) {
	const before, cell, tanhCell, hidden = firstState, firstState + 1, firstState + 2, firstState + 3
	eachUnit(m, "gates", forwardSignature, func(offset int) {
		const i, f, o, g, c vec = 0, 1, 2, 3, 4
		for gate := range 4 {
			m.load(vec(gate), gates, gate*blockBytes+offset)
		}
		activate(m, sigmoidCurve, sigmoidCurve, sigmoidCurve, tanhCurve)
		m.splat(constant, table, half)
		for _, gate := range []vec{i, f, o} {
			m.do(add, gate, gate, constant)
		}
		for gate := range 4 {
			m.store(vec(gate), gates, gate*blockBytes+offset)
		}
		m.load(c, before, offset)
		m.do(mul, c, c, f)
		m.addProduct(c, i, g)
		m.store(c, cell, offset)
	})
	eachUnit(m, "output", forwardSignature, func(offset int) {
		const c, o vec = 0, 1
		m.load(c, cell, offset)
		activate(m, tanhCurve)
		m.store(c, tanhCell, offset)
		m.load(o, gates, outGate+offset)
		m.do(mul, c, c, o)
		m.store(c, hidden, offset)
	})
}

// flush rounds values far below the constant in register by to zero.
func flush(m machine, x, by vec) {
	m.do(add, x, x, by)
	m.do(sub, x, x, by)
}

const backwardSignature = "func(table, gates, before, tanhCell, dHidden, dCell *float32, rows, blocks, gatesSkip, stateSkip int)"

func backward(m machine) {
	const before, tanhCell, dHidden, dCell = firstState, firstState + 1, firstState + 2, firstState + 3
	const dh, dc, gate, value, slope, ones, tiny vec = 0, 1, 2, 3, 4, 5, 6
	m.argument(table, "table")
	m.splat(ones, table, one)
	m.splat(tiny, table, floor)
	// For a term gate*value with gradient d, backThroughSigmoid stores the gate's gradient,
	// and leaves the value's in register gate.
	backThroughSigmoid := func(d vec, at int) {
		m.load(gate, gates, at)
		m.do(sub, slope, ones, gate)
		m.do(mul, gate, gate, d)
		m.do(mul, slope, slope, value)
		m.do(mul, slope, slope, gate)
		m.store(slope, gates, at)
	}
	tanhSlope := func() {
		m.move(slope, ones)
		m.subProduct(slope, value, value)
	}
	eachUnit(m, "gates", backwardSignature, func(offset int) {
		m.load(dh, dHidden, offset)
		flush(m, dh, tiny)
		m.load(value, tanhCell, offset)
		backThroughSigmoid(dh, outGate+offset)
		tanhSlope()
		m.load(dc, dCell, offset)
		m.addProduct(dc, gate, slope)
		flush(m, dc, tiny)

		m.load(value, gates, candidate+offset)
		backThroughSigmoid(dc, inGate+offset)
		tanhSlope()
		m.do(mul, slope, slope, gate)
		m.store(slope, gates, candidate+offset)

		m.load(value, before, offset)
		backThroughSigmoid(dc, forgetGate+offset)
		m.store(gate, dCell, offset)
	})
}
