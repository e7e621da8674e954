package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

const rowBytes = 32 * 8

// A value is a register, a place in memory or a shift count.
type value = operand.Op

type operation int

const (
	add operation = iota
	sub
	mul
	div
	lesser
	greater
	addInt
	subInt
	mulLow32
	and
	or
	xor
	shiftLeft
	shiftRight
	rotateLeft
	addProduct // dst += a*b
)

// A machine writes one instruction set. Its vectors hold float64 or uint64.
type machine interface {
	// width is the bytes in a vector, and ways how many can be worked on side by side.
	shape() (width, ways int)
	Begin(name, signature string)
	end()
	pointer(parameter string) value
	at(pointer value, offset int) value
	// eachRow loops over the n rows, step at a time. n is at least step.
	eachRow(step int, body func(row value))

	register() value
	// argument and bits broadcast an eight-byte parameter and a constant.
	argument(name string) value
	bits(constant uint64) value
	move(to, from value)
	// emit writes dst = a op b. Only b may be in memory.
	emit(op operation, dst, a, b value)
	// mulAdd gives a*b + c, and may overwrite a.
	mulAdd(a, b, c value) value
	sqrt(dst, x value)
	// gather leaves index as it was, and is followed by a use of it.
	gather(dst, base, index value)
}

// A pool holds the constants of a file.
type pool []uint64

func (p *pool) index(constant uint64) int {
	if !slices.Contains(*p, constant) {
		*p = append(*p, constant)
	}
	return slices.Index(*p, constant)
}

// A group is several registers that go through the same instructions side by
// side, which hides the latency of a polynomial. A group of one is broadcast.
type group []value

func (g group) at(i int) value { return g[i%len(g)] }

func groupOf(n int, member func(i int) value) group {
	g := make(group, n)
	for i := range g {
		g[i] = member(i)
	}
	return g
}

func count(n uint8) group { return group{operand.U8(n)} }

// A writer works on groups.
type writer struct {
	m           machine
	width, ways int
}

func (w writer) fresh(n int) group { return groupOf(n, func(int) value { return w.m.register() }) }

// memory is n consecutive vectors.
func (w writer) memory(base value, offset, n int) group {
	return groupOf(n, func(i int) value { return w.m.at(base, offset+i*w.width) })
}

func (w writer) move(to, from group) group {
	for i := range to {
		if to[i] != from.at(i) {
			w.m.move(to[i], from.at(i))
		}
	}
	return to
}

func (w writer) load(from group) group { return w.move(w.fresh(len(from)), from) }

func (w writer) into(dst group, op operation, a, b group) group {
	for i := range dst {
		w.m.emit(op, dst[i], a.at(i), b.at(i))
	}
	return dst
}

func (w writer) do(op operation, a, b group) group {
	return w.into(w.fresh(max(len(a), len(b))), op, a, b)
}

func (w writer) mulAdd(a, b, c group) group {
	return groupOf(len(a), func(i int) value { return w.m.mulAdd(a[i], b.at(i), c.at(i)) })
}

// addMul emits a += b*c.
func (w writer) addMul(a, b, c group) group { return w.into(a, addProduct, b, c) }

func (w writer) sqrt(x group) group {
	g := w.fresh(len(x))
	for i := range g {
		w.m.sqrt(g[i], x[i])
	}
	return g
}

func (w writer) gather(base value, index group) group {
	g := w.fresh(len(index))
	for i := range g {
		w.m.gather(g[i], base, index[i])
	}
	return g
}

func (w writer) argument(name string) group { return group{w.m.argument(name)} }
func (w writer) bits(constant uint64) group { return group{w.m.bits(constant)} }
func (w writer) number(x float64) group     { return w.bits(math.Float64bits(x)) }

// polynomial evaluates by Horner's rule, constant term first in terms.
func (w writer) polynomial(x group, terms []float64) group {
	sum := w.move(w.fresh(len(x)), w.number(terms[len(terms)-1]))
	for i := len(terms) - 2; i >= 0; i-- {
		sum = w.mulAdd(sum, x, w.number(terms[i]))
	}
	return sum
}

// eachGroup unrolls body across a row.
func (w writer) eachGroup(ways int, body func(offset int)) {
	for offset := 0; offset < rowBytes; offset += ways * w.width {
		body(offset)
	}
}
