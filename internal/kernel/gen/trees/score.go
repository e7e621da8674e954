package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// The offsets of the fields of a Rule.
const (
	ruleWeight = 4 * iota
	ruleGradient
	ruleMask
	ruleLeast
	ruleMost
	ruleL1
	ruleL2
)

const greaterThan, equal = 0x1e, 0

func (l level) best(counting Mem) {
	l.Begin("best", bestSignature)
	left, carry := base("left"), base("carry")
	n, rule := length("left"), pointer("r")
	// AVX2 has too few registers to keep the whole rule in them.
	field := func(offset int) func() reg.VecVirtual {
		if !l.Wide() {
			return func() reg.VecVirtual { return l.spread(rule.Offset(offset)) }
		}
		v := l.spread(rule.Offset(offset))
		return func() reg.VecVirtual { return v }
	}
	weight, gradient := field(ruleWeight), field(ruleGradient)
	mask := field(ruleMask)
	least, most := field(ruleLeast), field(ruleMost)
	l1, l2 := field(ruleL1), field(ruleL2)
	none, step := l.constant(math.Float32bits(-1)), l.constant(uint32(l.Bytes/4))
	zero := l.zero()
	index := l.load(counting)
	top := l.Vector()
	topAt := l.zero()
	VMOVAPS(none, top)
	even, odd := l.Vector(), l.Vector()
	if l.Wide() {
		VPADDD(index, index, even)
		VPADDD(l.constant(1), even, odd)
	}
	i := counter()

	loop := func(name string, carried, shrunk bool) {
		Label(name)
		hl := l.load(left.Idx(i, 8))
		gl, hr := l.Vector(), l.Vector()
		gr, w := l.Vector(), l.Vector()
		next := l.load(left.Idx(i, 8).Offset(l.Bytes))
		if l.Wide() {
			VMOVAPS(hl, gl)
			VPERMT2D(next, even, hl)
			VPERMT2D(next, odd, gl)
		} else {
			VSHUFPS(U8(0xdd), next, hl, gl)
			VSHUFPS(U8(0x88), next, hl, hl)
			VPERMPD(U8(0xd8), gl, gl)
			VPERMPD(U8(0xd8), hl, hl)
		}
		VANDPS(mask(), hl, w)
		allowed := K()
		if l.Wide() {
			VPCMPD(U8(5), least(), w, allowed)
			VPCMPD(U8(2), most(), w, allowed, allowed)
		} else {
			VPCMPGTD(w, least(), next)
			VPCMPGTD(most(), w, w)
			VPOR(next, w, w)
		}
		VPSUBD(hl, weight(), hr)
		VPSUBD(gl, gradient(), gr)
		for _, h := range []Op{hl, hr} {
			VCVTDQ2PS(h, h)
			VADDPS(l2(), h, h)
		}
		for _, g := range []Op{gl, gr} {
			if shrunk {
				VPABSD(g, g)
			}
			VCVTDQ2PS(g, g)
			if shrunk {
				VSUBPS(l1(), g, g)
				VMAXPS(zero, g, g)
			}
			VMULPS(g, g, g)
		}
		VMULPS(hr, gl, gl)
		VMULPS(hl, gr, gr)
		VADDPS(gr, gl, gl)
		VMULPS(hr, hl, hl)
		VDIVPS(hl, gl, gl)
		if carried {
			VADDPS(carry.Idx(i, 4), gl, gl)
		}
		if l.Wide() {
			better := K()
			VBLENDMPS(gl, none, allowed, gl)
			VCMPPS(U8(greaterThan), top, gl, better)
			VMOVDQA32(index, better, topAt)
		} else {
			VBLENDVPS(w, none, gl, gl)
			VCMPPS(U8(greaterThan), top, gl, w)
			VPAND(w, index, w)
			VPMAXSD(w, topAt, topAt)
		}
		if carried {
			VMOVUPS(gl, carry.Idx(i, 4))
		}
		// Scores are -1 or not negative, so they order as integers do.
		VPMAXSD(gl, top, top)
		VPADDD(step, index, index)
		asm.While(name, i, l.Bytes/4, n)
		JMP(LabelRef("reduce"))
	}
	TESTQ(carry.Base, carry.Base)
	JNE(LabelRef("carried"))
	CMPL(rule.Offset(ruleL1), U8(0))
	JNE(LabelRef("shrunk"))
	loop("plain", false, false)
	loop("shrunk", false, true)
	loop("carried", true, true)

	Label("reduce")
	highest := l.across(top, VPMAXSD)
	if l.Wide() {
		tied := K()
		VCMPPS(U8(equal), highest, top, tied)
		VPBLENDMD(topAt, none, tied, topAt)
	} else {
		VCMPPS(U8(equal), highest, top, top)
		VBLENDVPS(top, topAt, none, topAt)
	}
	// As an unsigned integer, none is above every index.
	at, bits := GP64(), GP32()
	VMOVD(l.across(topAt, VPMINUD).AsX(), at.As32())
	VMOVD(highest.AsX(), bits)
	Store(at, Return("at"))
	MOVL(bits, asm.Address(Return("score")))
	asm.Return()
}

// across returns a vector with op of all the 32-bit lanes of v in every lane.
func (l level) across(v reg.VecVirtual, op func(...Op)) reg.VecVirtual {
	all, other := l.Vector(), l.Vector()
	VPSHUFD(U8(0xb1), v, other)
	op(other, v, all)
	VPSHUFD(U8(0x4e), all, other)
	op(other, all, all)
	VPERMQ(U8(0x4e), all, other)
	op(other, all, all)
	if l.Wide() {
		VSHUFI64X2(U8(0x4e), all, all, other)
		op(other, all, all)
	}
	return all
}

// prefixSumsByRank compares four rows at a time with all the rows. Past the last row it
// repeats that row.
func (l level) prefixSumsByRank() {
	l.Begin("prefixSumsByRank", "func(dst []Sum, ranks []int64, sums []Sum, width int)")
	dst, ranks := base("dst"), base("ranks")
	sums := base("sums")
	end, pitch := length("sums"), asm.Param("width")
	last := GP64()
	SHLQ(U8(3), pitch)
	LEAQ(Mem{Base: end, Disp: -1}, last)
	IMULQ(pitch, last)
	LEAQ(sums.Idx(end, 8), end)
	remaining := GP64()
	MOVQ(pitch, remaining)

	Label("lanes")
	row := counter()
	Label("rows")
	var offsets [4]reg.GPVirtual
	var own, totals [4]reg.VecVirtual
	for k := range offsets {
		offsets[k] = GP64()
		MOVQ(row, offsets[k])
		CMPQ(row, last)
		CMOVQGT(last, offsets[k])
		ADDQ(pitch, row)
		own[k], totals[k] = l.load(ranks.Idx(offsets[k], 1)), l.zero()
	}
	rank, sum := GP64(), GP64()
	MOVQ(ranks.Base, rank)
	MOVQ(sums.Base, sum)
	Label("others")
	other, s := l.load(Mem{Base: rank}), l.Vector()
	VPBROADCASTQ(Mem{Base: sum}, s)
	for k := range offsets {
		if l.Wide() {
			within := K()
			VPCMPQ(U8(2), own[k], other, within)
			VPADDQ(s, totals[k], within, totals[k])
		} else {
			above := l.Vector()
			VPCMPGTQ(own[k], other, above)
			VPANDN(s, above, above)
			VPADDQ(above, totals[k], totals[k])
		}
	}
	ADDQ(pitch, rank)
	ADDQ(U8(8), sum)
	CMPQ(sum, end)
	JCS(LabelRef("others"))
	for k := range offsets {
		VMOVUPS(totals[k], dst.Idx(offsets[k], 1))
	}
	CMPQ(row, last)
	JLE(LabelRef("rows"))
	ADDQ(U8(l.Bytes), dst.Base)
	ADDQ(U8(l.Bytes), ranks.Base)
	SUBQ(U8(l.Bytes), remaining)
	JGT(LabelRef("lanes"))
	asm.Return()
}
