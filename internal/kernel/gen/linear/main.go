// Command linear writes the amd64 and arm64 assembly of package kernel/linear.
package main

//go:generate go run . -out ../../linear/linear_amd64.s -stubs ../../linear/stubs_amd64.go -pkg linear

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	b.ConstraintExpr("!purego")
	masks := b.GLOBL("laneMasks", attr.RODATA|attr.NOPTR)
	for i, bits := range [8]uint64{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64} {
		b.DATA(8*i, op.U64(bits))
	}
	constants := map[uint64]op.Mem{}
	for _, v := range []*isa{{name: "AVX2", lanes: 4}, {name: "AVX512", lanes: 8}} {
		v.masks, v.constants = masks, constants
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
	b.Generate()

	folder := filepath.Dir(flag.Lookup("out").Value.String())
	if err := os.WriteFile(filepath.Join(folder, "products_arm64.s"), neonText(), 0o644); err != nil {
		log.Fatal(err)
	}
}

// isa writes instructions for one vector width.
type isa struct {
	name      string
	lanes     int
	masks     op.Mem
	constants map[uint64]op.Mem
	labels    int
}

func (v *isa) wide() bool { return v.lanes == 8 }
func (v *isa) bytes() int { return 8 * v.lanes }

func (v *isa) begin(name, signature string) {
	b.TEXT(name+v.name, attr.NOSPLIT, signature)
	b.Pragma("noescape")
	v.labels = 0
}

func end() {
	b.VZEROUPPER()
	b.RET()
}

func (v *isa) label(name string) string {
	v.labels++
	return fmt.Sprint(name, v.labels)
}

func (v *isa) vec() reg.VecVirtual {
	if v.wide() {
		return b.ZMM()
	}
	return b.YMM()
}

func (v *isa) zero() reg.VecVirtual {
	x := v.vec()
	b.VXORPD(x, x, x)
	return x
}

func param(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }

// stride loads a count of elements as a count of bytes.
func stride(name string) reg.Register {
	r := param(name)
	b.SHLQ(op.U8(3), r)
	return r
}

func clone(r reg.Register) reg.Register {
	c := b.GP64()
	b.MOVQ(r, c)
	return c
}

func at(base, index reg.Register) op.Mem { return op.Mem{Base: base, Index: index, Scale: 8} }

func (v *isa) broadcast(m op.Mem) reg.VecVirtual {
	x := v.vec()
	b.VBROADCASTSD(m, x)
	return x
}

func (v *isa) scalar(name string) reg.VecVirtual {
	p, err := b.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return v.broadcast(p.Addr)
}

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
	if v.wide() {
		return v.broadcast(m)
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
	if v.wide() {
		ones, k := b.GP64(), b.K()
		b.MOVQ(op.U32(255), ones)
		b.BZHIQ(n, ones, ones)
		b.KMOVB(ones.As32(), k)
		return access{v, k}
	}
	table, back, mask := b.GP64(), clone(n), b.YMM()
	b.LEAQ(v.masks, table)
	b.NEGQ(back)
	b.VMOVUPD(at(table, back).Offset(32), mask)
	return access{v, mask}
}

func (a access) load(m op.Mem) reg.VecVirtual {
	x := a.vec()
	switch {
	case a.mask == nil:
		b.VMOVUPD(m, x)
	case a.wide():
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
	case a.wide():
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
	whole, rest := clone(n), clone(n)
	b.ANDQ(op.I8(-v.lanes), whole)
	b.SUBQ(whole, rest)
	return span{n, whole, v.first(rest)}
}

// each writes body for every vector of the span; i is its first element.
func (s span) each(body func(a access, i reg.Register)) {
	v := s.rest.isa
	i, loop, test, done := b.GP64(), v.label("loop"), v.label("test"), v.label("done")
	b.XORQ(i, i)
	b.JMP(op.LabelRef(test))
	b.Label(loop)
	body(access{isa: v}, i)
	b.ADDQ(op.U8(v.lanes), i)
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
