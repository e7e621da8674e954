// Command linear writes the amd64 and arm64 assembly of package kernel/linear.
package main

//go:generate go run . -out ../../linear/linear_amd64.s

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

func main() {
	masks := b.GLOBL("laneMasks", attr.RODATA|attr.NOPTR)
	for i, bits := range [8]uint64{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64} {
		b.DATA(8*i, op.U64(bits))
	}
	constants := map[uint64]op.Mem{}
	for _, level := range asm.Levels {
		v := &isa{Level: level, masks: masks, constants: constants}
		v.tile()
		v.dots()
		v.moments()
		v.affine()
		v.addScaled()
		v.rotate()
		v.pairwise("mul", b.VMULPD)
		v.pairwise("div", b.VDIVPD)
		v.pairwise("max", b.VMAXPD)
		v.exp()
		v.log()
		v.atLeast()
	}
	asm.Generate()
	writeNEON()
	asm.WriteDispatch("Vector")
}

// isa writes instructions for one vector width.
type isa struct {
	asm.Level
	masks     op.Mem
	constants map[uint64]op.Mem
	labels    int
}

func (v *isa) begin(name, signature string) {
	v.Begin(name, signature)
	v.labels = 0
}

func (v *isa) label(name string) string {
	v.labels++
	return fmt.Sprint(name, v.labels)
}

// stride loads a count of elements as a count of bytes.
func stride(name string) reg.Register {
	r := asm.Param(name)
	b.SHLQ(op.U8(3), r)
	return r
}

func at(base, index reg.Register) op.Mem { return op.Mem{Base: base, Index: index, Scale: 8} }

func (v *isa) scalar(name string) reg.VecVirtual { return v.Broadcast(asm.Address(b.Param(name))) }

// bits gives an operand with the pattern in every lane: a register where there
// are enough of them, else memory.
func (v *isa) bits(pattern uint64) op.Op {
	m, ok := v.constants[pattern]
	if !ok {
		m = b.GLOBL(fmt.Sprintf("c%016x", pattern), attr.RODATA|attr.NOPTR)
		for i := range 4 {
			b.DATA(8*i, op.U64(pattern))
		}
		v.constants[pattern] = m
	}
	if v.Wide() {
		return v.Broadcast(m)
	}
	return m
}

func (v *isa) constant(x float64) op.Op { return v.bits(math.Float64bits(x)) }

// access moves whole vectors or, with a mask, their first lanes.
type access struct {
	*isa
	mask reg.Register
}

// first gives access to the first n lanes, 0 <= n <= lanes.
func (v *isa) first(n reg.Register) access {
	if v.Wide() {
		ones, k := b.GP64(), b.K()
		b.MOVQ(op.U32(255), ones)
		b.BZHIQ(n, ones, ones)
		b.KMOVB(ones.As32(), k)
		return access{v, k}
	}
	table := b.GP64()
	back := asm.Copy(n)
	mask := b.YMM()
	b.LEAQ(v.masks, table)
	b.NEGQ(back)
	b.VMOVUPD(at(table, back).Offset(32), mask)
	return access{v, mask}
}

func (a access) load(m op.Mem) reg.VecVirtual {
	x := a.Vector()
	switch {
	case a.mask == nil:
		b.VMOVUPD(m, x)
	case a.Wide():
		b.VMOVUPD_Z(m, a.mask, x)
	default:
		b.VMASKMOVPD(m, a.mask, x)
	}
	return x
}

func (a access) store(x reg.VecVirtual, m op.Mem) {
	switch {
	case a.mask == nil:
		b.VMOVUPD(x, m)
	case a.Wide():
		b.VMOVUPD(x, a.mask, m)
	default:
		b.VMASKMOVPD(x, a.mask, m)
	}
}

// span is a length cut into whole vectors and a masked rest.
type span struct {
	n, whole reg.Register
	rest     access
}

func (v *isa) span(n reg.Register) span {
	whole, rest := asm.Copy(n), asm.Copy(n)
	b.ANDQ(op.I8(-v.Lanes()), whole)
	b.SUBQ(whole, rest)
	return span{n, whole, v.first(rest)}
}

// each writes body for every vector of the span; i is its first element.
func (s span) each(body func(a access, i reg.Register)) {
	v := s.rest.isa
	i := b.GP64()
	loop := v.label("loop")
	test := v.label("test")
	done := v.label("done")
	b.XORQ(i, i)
	b.JMP(op.LabelRef(test))
	b.Label(loop)
	body(access{isa: v}, i)
	b.ADDQ(op.U8(v.Lanes()), i)
	b.Label(test)
	b.CMPQ(i, s.whole)
	b.JLT(op.LabelRef(loop))
	b.CMPQ(i, s.n)
	b.JGE(op.LabelRef(done))
	body(s.rest, i)
	b.Label(done)
}

// repeat runs body count times, count >= 1, and uses count up.
func (v *isa) repeat(count reg.Register, body func()) {
	loop := v.label("repeat")
	b.Label(loop)
	body()
	b.DECQ(count)
	b.JNZ(op.LabelRef(loop))
}
