package main

import (
	"math"

	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

func (v *isa) addScaled() {
	v.begin("addScaled", "func(dst, x *float64, n int, factor float64)")
	dst, x := asm.Param("dst"), asm.Param("x")
	factor := v.scalar("factor")
	v.span(asm.Param("n")).each(func(m access, i reg.Register) {
		sum := m.load(at(dst, i))
		b.VFMADD231PD(m.load(at(x, i)), factor, sum)
		m.store(sum, at(dst, i))
	})
	asm.Return()
}

func (v *isa) rotate() {
	v.begin("rotate", "func(x, y *float64, n int, cos, sin float64)")
	x, y := asm.Param("x"), asm.Param("y")
	cos, sin := v.scalar("cos"), v.scalar("sin")
	v.span(asm.Param("n")).each(func(m access, i reg.Register) {
		p := m.load(at(x, i))
		q := m.load(at(y, i))
		rotated := v.Vector()
		b.VMULPD(p, cos, rotated)
		b.VFMADD231PD(q, sin, rotated)
		b.VMULPD(q, cos, q)
		b.VFNMADD231PD(p, sin, q)
		m.store(rotated, at(x, i))
		m.store(q, at(y, i))
	})
	asm.Return()
}

func (v *isa) pairwise(name string, instruction func(...op.Op)) {
	v.begin(name, "func(dst, x *float64, n int)")
	dst, x := asm.Param("dst"), asm.Param("x")
	v.span(asm.Param("n")).each(func(m access, i reg.Register) {
		value := m.load(at(dst, i))
		instruction(m.load(at(x, i)), value, value)
		m.store(value, at(dst, i))
	})
	asm.Return()
}

// horner evaluates a polynomial whose coefficients start with the constant.
func (v *isa) horner(coefficients []op.Op, x reg.VecVirtual) reg.VecVirtual {
	p, last := v.Vector(), len(coefficients)-1
	b.VMOVUPD(coefficients[last], p)
	for k := last - 1; k >= 0; k-- {
		b.VFMADD213PD(coefficients[k], x, p)
	}
	return p
}

// exp writes x as k ln 2 + r, sums the series of e^r, and adds k to its exponent.
func (v *isa) exp() {
	const ln2High = 0x1.62e42feep-1 // so short that k times it is exact
	v.begin("exp", "func(x *float64, n int)")
	floor, ceiling := v.constant(-600), v.constant(600)
	log2e := v.constant(math.Log2E)
	high, low := v.constant(ln2High), v.constant(math.Ln2-ln2High)
	round := v.constant(0x1.8p52) // adding it leaves the nearest integer in the low bits
	var series []op.Op
	factorial := 1.0
	for k := range 13 {
		series = append(series, v.constant(1/factorial))
		factorial *= float64(k + 1)
	}
	x := asm.Param("x")
	v.span(asm.Param("n")).each(func(m access, i reg.Register) {
		r := m.load(at(x, i))
		integer, k := v.Vector(), v.Vector()
		b.VMAXPD(floor, r, r)
		b.VMINPD(ceiling, r, r)
		b.VMOVUPD(round, integer)
		b.VFMADD231PD(log2e, r, integer)
		b.VSUBPD(round, integer, k)
		b.VFNMADD231PD(high, k, r)
		b.VFNMADD231PD(low, k, r)
		p := v.horner(series, r)
		b.VPSLLQ(op.U8(52), integer, integer)
		b.VPADDQ(integer, p, p)
		m.store(p, at(x, i))
	})
	asm.Return()
}

// log writes x as f 2^k with f near 1, and sums the series of 2 atanh((f-1)/(f+1)).
func (v *isa) log() {
	v.begin("log", "func(x *float64, n int)")
	rootHalf := math.Float64bits(math.Sqrt2 / 2)
	lift, least := v.bits(math.Float64bits(1)-rootHalf), v.bits(rootHalf)
	mantissa := v.bits(1<<52 - 1)
	big, bias := v.constant(0x1p52), v.constant(0x1p52+1023)
	one, ln2 := v.constant(1), v.constant(math.Ln2)
	var series []op.Op
	for k := range 10 {
		series = append(series, v.constant(2/float64(2*k+1)))
	}
	x := asm.Param("x")
	v.span(asm.Param("n")).each(func(m access, i reg.Register) {
		f := m.load(at(x, i))
		k, s := v.Vector(), v.Vector()
		b.VPADDQ(lift, f, f)
		b.VPSRLQ(op.U8(52), f, k)
		b.VORPD(big, k, k)
		b.VSUBPD(bias, k, k)
		b.VANDPD(mantissa, f, f)
		b.VPADDQ(least, f, f)
		b.VSUBPD(one, f, s)
		b.VADDPD(one, f, f)
		b.VDIVPD(f, s, s)
		b.VMULPD(s, s, f)
		p := v.horner(series, f)
		b.VMULPD(s, p, p)
		b.VFMADD231PD(ln2, k, p)
		m.store(p, at(x, i))
	})
	asm.Return()
}

// atLeast packs the indices of each vector's hits without a branch. It stores whole
// vectors of them, and may list lanes past n, since masked lanes read as 0.
func (v *isa) atLeast() {
	const atLeast = 13
	lists := b.GLOBL("lanesOfMask"+v.Name, attr.RODATA|attr.NOPTR)
	masks := 16
	if v.Wide() { // it has an instruction for packing, and needs only the list of all lanes
		masks = 1
	}
	for mask := range masks {
		var lanes []int
		for lane := range v.Lanes() {
			if v.Wide() || mask>>lane&1 == 1 {
				lanes = append(lanes, lane)
			}
		}
		for place, lane := range append(lanes, 0, 0, 0, 0)[:v.Lanes()] {
			b.DATA(16*mask+4*place, op.U32(lane))
		}
	}
	v.begin("atLeast", "func(dst *int32, x *float64, n int, limit float64) int")
	dst, x := asm.Param("dst"), asm.Param("x")
	limit := v.scalar("limit")
	count, table := b.GP64(), b.GP64()
	b.XORQ(count, count)
	b.LEAQ(lists, table)
	first, step := b.YMM(), b.YMM() // first is a vector's first index, in every place
	lanes := b.GP64()
	b.VPXOR(first, first, first)
	b.MOVQ(op.U32(v.Lanes()), lanes)
	b.VMOVD(lanes.As32(), step.AsX())
	b.VPBROADCASTD(step.AsX(), step)
	v.span(asm.Param("n")).each(func(m access, i reg.Register) {
		value := m.load(at(x, i))
		hits, indices := b.GP64(), b.YMM()
		out := op.Mem{Base: dst, Index: count, Scale: 4}
		if v.Wide() {
			k := b.K()
			b.VCMPPD(op.U8(atLeast), limit, value, k)
			b.KMOVB(k, hits.As32())
			b.VPADDD(op.Mem{Base: table}, first, indices)
			b.VPCOMPRESSD(indices, k, indices)
			b.VMOVDQU(indices, out)
		} else {
			b.VCMPPD(op.U8(atLeast), limit, value, value)
			b.VMOVMSKPD(value, hits.As32())
			b.ADDQ(hits, hits)
			b.VPADDD(at(table, hits), first.AsX(), indices.AsX())
			b.VMOVDQU(indices.AsX(), out)
		}
		b.POPCNTQ(hits, hits)
		b.ADDQ(hits, count)
		b.VPADDD(step, first, first)
	})
	b.Store(count, b.ReturnIndex(0))
	asm.Return()
}
