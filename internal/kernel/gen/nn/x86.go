package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// x86 is the machine for AVX2 with FMA, or for AVX-512.
type x86 struct{ asm.Level }

var x86Integers = []reg.Register{
	reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI,
	reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14, reg.R15,
}

func ymm(v vec) reg.Register { return reg.Vector.Lookup(reg.Index(v), reg.S256) }

func (m x86) v(v vec) reg.Register {
	if m.Wide() {
		return reg.Vector.Lookup(reg.Index(v), reg.S512)
	}
	return ymm(v)
}

func memory(base gpr, offset int) operand.Mem {
	return operand.Mem{Base: x86Integers[base], Disp: offset}
}

func (m x86) name() string { return m.Name }
func (m x86) lanes() int   { return m.Bytes / 4 }

func (m x86) widest(rows int) int {
	switch {
	case !m.Wide():
		return max(1, 4/rows)
	case rows == 1:
		return 8
	}
	return 4
}

func (x86) end() { asm.Return() }

func (x86) argument(dst gpr, name string) { build.Load(build.Param(name), x86Integers[dst]) }
func (x86) set(dst gpr, value int)        { build.MOVQ(operand.U32(value), x86Integers[dst]) }
func (x86) advance(dst gpr, by int)       { build.ADDQ(operand.U32(by), x86Integers[dst]) }
func (x86) times(dst, by gpr)             { build.IMULQ(x86Integers[by], x86Integers[dst]) }
func (x86) label(name string)             { build.Label(name) }

func (x86) sum(dst, a, b gpr) {
	if dst == a {
		build.ADDQ(x86Integers[b], x86Integers[dst])
		return
	}
	build.LEAQ(memory(a, 0).Idx(x86Integers[b], 1), x86Integers[dst])
}

func (x86) jumpIfZero(count gpr, label string) {
	build.TESTQ(x86Integers[count], x86Integers[count])
	build.JZ(operand.LabelRef(label))
}

func (x86) repeat(count gpr, label string) {
	build.DECQ(x86Integers[count])
	build.JNZ(operand.LabelRef(label))
}

func (m x86) load(dst vec, base gpr, offset int)  { build.VMOVUPS(memory(base, offset), m.v(dst)) }
func (m x86) store(src vec, base gpr, offset int) { build.VMOVUPS(m.v(src), memory(base, offset)) }
func (m x86) splat(dst vec, base gpr, offset int) { build.VBROADCASTSS(memory(base, offset), m.v(dst)) }

func (m x86) loadFactor(factor vec, base, index gpr) {
	build.VBROADCASTSS(memory(base, 0).Idx(x86Integers[index], 1), m.v(factor))
}

func (m x86) addScaled(acc, a, factor vec) { m.addProduct(acc, a, factor) }

func (m x86) do(op operation, dst, a, b vec) {
	[...]func(...operand.Op){
		add: build.VADDPS, sub: build.VSUBPS, mul: build.VMULPS, div: build.VDIVPS,
		minimum: build.VMINPS, maximum: build.VMAXPS,
		addInt: build.VPADDD, subInt: build.VPSUBD, mulInt: build.VPMULLD,
		and: build.VANDPS, xor: build.VXORPS,
	}[op](m.v(b), m.v(a), m.v(dst))
}

func (m x86) move(dst, src vec)                 { build.VMOVAPS(m.v(src), m.v(dst)) }
func (m x86) sqrt(dst, src vec)                 { build.VSQRTPS(m.v(src), m.v(dst)) }
func (m x86) shiftRight(dst, src vec, bits int) { build.VPSRLD(operand.U8(bits), m.v(src), m.v(dst)) }
func (m x86) spreadSign(dst, src vec)           { build.VPSRAD(operand.U8(31), m.v(src), m.v(dst)) }
func (m x86) addProduct(acc, a, b vec)          { build.VFMADD231PS(m.v(b), m.v(a), m.v(acc)) }
func (m x86) subProduct(acc, a, b vec)          { build.VFNMADD231PS(m.v(b), m.v(a), m.v(acc)) }
func (m x86) horner(acc, x, c vec)              { build.VFMADD213PS(m.v(c), m.v(x), m.v(acc)) }

func (x86) side() int                   { return 8 }
func (x86) loadSide(dst vec, base gpr)  { build.VMOVUPS(memory(base, 0), ymm(dst)) }
func (x86) storeSide(src vec, base gpr) { build.VMOVUPS(ymm(src), memory(base, 0)) }

func (x86) transpose() []vec {
	for i := vec(0); i < 8; i += 2 {
		build.VUNPCKLPS(ymm(i+1), ymm(i), ymm(8+i))
		build.VUNPCKHPS(ymm(i+1), ymm(i), ymm(9+i))
	}
	for half := vec(0); half < 8; half += 4 {
		for i := range vec(2) {
			build.VUNPCKLPD(ymm(10+half+i), ymm(8+half+i), ymm(half+2*i))
			build.VUNPCKHPD(ymm(10+half+i), ymm(8+half+i), ymm(half+2*i+1))
		}
	}
	for i := range vec(4) {
		build.VPERM2F128(operand.U8(0x20), ymm(4+i), ymm(i), ymm(8+i))
		build.VPERM2F128(operand.U8(0x31), ymm(4+i), ymm(i), ymm(12+i))
	}
	return []vec{8, 9, 10, 11, 12, 13, 14, 15}
}
