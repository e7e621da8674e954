package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// x86 writes AVX2 or AVX-512.
type x86 struct {
	asm.Level
	constants pool
	loops     int
}

func (m *x86) shape() (width, ways int)   { return m.Bytes, m.Bytes / 16 }
func (m *x86) end()                       { asm.Return() }
func (m *x86) pointer(name string) value  { return asm.Param(name) }
func (m *x86) register() value            { return m.Vector() }
func (m *x86) argument(name string) value { return m.Broadcast(asm.Address(build.Param(name))) }

func (m *x86) at(pointer value, offset int) value {
	return operand.Mem{Base: pointer.(reg.Register), Disp: offset}
}

func (m *x86) eachRow(step int, body func(row value)) {
	row, left := m.pointer("rows"), m.pointer("n")
	m.loops++
	label := fmt.Sprint("rows", m.loops)
	build.Label(label)
	body(row)
	build.ADDQ(operand.U32(step*rowBytes), row)
	build.SUBQ(operand.U8(step), left)
	build.JG(operand.LabelRef(label))
}

func (m *x86) bits(constant uint64) value {
	return m.Broadcast(operand.NewDataAddr(operand.NewStaticSymbol("constants"), 8*m.constants.index(constant)))
}

func (m *x86) move(to, from value) { build.VMOVUPD(from, to) }

func (m *x86) emit(op operation, dst, a, b value) {
	if op == rotateLeft && !m.Wide() {
		high, low := m.register(), m.register()
		build.VPSLLQ(b, a, high)
		build.VPSRLQ(64-b.(operand.U8), a, low)
		build.VORPD(low, high, dst)
		return
	}
	[...]func(...operand.Op){
		add: build.VADDPD, sub: build.VSUBPD, mul: build.VMULPD, div: build.VDIVPD, lesser: build.VMINPD, greater: build.VMAXPD,
		addInt: build.VPADDQ, subInt: build.VPSUBQ, mulLow32: build.VPMULUDQ, and: build.VANDPD, or: build.VORPD, xor: build.VXORPD,
		shiftLeft: build.VPSLLQ, shiftRight: build.VPSRLQ, rotateLeft: build.VPROLQ, addProduct: build.VFMADD231PD,
	}[op](b, a, dst)
}

func (m *x86) mulAdd(a, b, c value) value {
	build.VFMADD213PD(c, b, a)
	return a
}

func (m *x86) sqrt(dst, x value) { build.VSQRTPD(x, dst) }

func (m *x86) gather(dst, base, index value) {
	from := operand.Mem{Base: base.(reg.Register), Index: index.(reg.Register), Scale: 8}
	m.move(dst, index) // a gather reads its destination too
	if !m.Wide() {
		build.VGATHERQPD(m.bits(1<<64-1), from, dst)
		return
	}
	mask := build.K()
	build.KXNORB(reg.K0, reg.K0, mask)
	build.VGATHERQPD(from, mask, dst)
}

func (m *x86) writeConstants() {
	build.GLOBL("constants", attr.RODATA|attr.NOPTR)
	for i, constant := range m.constants {
		build.DATA(8*i, operand.U64(constant))
	}
}
