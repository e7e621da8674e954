package main

import (
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const rowBytes = 32 * 8

// A width is a vector size in bytes.
type width int

const (
	avx2   width = 32
	avx512 width = 64
)

// A group is several registers that go through the same instructions side by
// side, which hides the latency of a polynomial. A group of one is broadcast.
type group []operand.Op

func (g group) at(i int) operand.Op { return g[i%len(g)] }

func (w width) register() reg.VecVirtual {
	if w == avx512 {
		return build.ZMM()
	}
	return build.YMM()
}

func (w width) fresh(n int) group {
	g := make(group, n)
	for i := range g {
		g[i] = w.register()
	}
	return g
}

// ways is the largest group that fits the register file.
func (w width) ways() int { return int(w) / 16 }

// memory is n consecutive vectors.
func (w width) memory(base reg.Register, offset, n int) group {
	g := make(group, n)
	for i := range g {
		g[i] = operand.Mem{Base: base, Disp: offset + i*int(w)}
	}
	return g
}

func (w width) load(from group) group {
	g := w.fresh(len(from))
	move(g, from)
	return g
}

func move(to, from group) {
	for i := range to {
		build.VMOVUPD(from.at(i), to[i])
	}
}

type instruction func(...operand.Op)

// into emits dst = a op b.
func into(dst group, op instruction, a, b group) group {
	for i := range dst {
		op(b.at(i), a.at(i), dst[i])
	}
	return dst
}

func (w width) do(op instruction, a, b group) group {
	return into(w.fresh(max(len(a), len(b))), op, a, b)
}

// mulAdd emits a = a*b + c.
func mulAdd(a, b, c group) group { return into(a, build.VFMADD213PD, b, c) }

// addMul emits a += b*c.
func addMul(a, b, c group) group { return into(a, build.VFMADD231PD, b, c) }

func (w width) sqrt(x group) group {
	g := w.fresh(len(x))
	for i := range g {
		build.VSQRTPD(x[i], g[i])
	}
	return g
}

func count(n uint8) group { return group{operand.U8(n)} }

func (w width) rotate(x group, n uint8) group {
	if w == avx512 {
		return w.do(build.VPROLQ, x, count(n))
	}
	return w.do(build.VORPD, w.do(build.VPSLLQ, x, count(n)), w.do(build.VPSRLQ, x, count(64-n)))
}

func (w width) broadcast(from operand.Op) group {
	g := w.fresh(1)
	build.VBROADCASTSD(from, g[0])
	return g
}

// argument broadcasts an eight-byte parameter.
func (w width) argument(name string) group {
	basic, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return w.broadcast(basic.Addr)
}

var (
	pool    = operand.NewDataAddr(operand.NewStaticSymbol("constants"), 0)
	pooled  []uint64
	offsets = map[uint64]int{}
)

func (w width) bits(value uint64) group {
	if _, ok := offsets[value]; !ok {
		offsets[value] = 8 * len(pooled)
		pooled = append(pooled, value)
	}
	return w.broadcast(pool.Offset(offsets[value]))
}

func (w width) number(value float64) group { return w.bits(math.Float64bits(value)) }

func writePool() {
	build.GLOBL("constants", attr.RODATA|attr.NOPTR)
	for i, value := range pooled {
		build.DATA(8*i, operand.U64(value))
	}
}

// polynomial evaluates by Horner's rule, constant term first in terms.
func (w width) polynomial(x group, terms []float64) group {
	sum := w.fresh(len(x))
	move(sum, w.number(terms[len(terms)-1]))
	for i := len(terms) - 2; i >= 0; i-- {
		mulAdd(sum, x, w.number(terms[i]))
	}
	return sum
}
