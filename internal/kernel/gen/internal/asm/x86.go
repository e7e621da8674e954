package asm

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Level is an x86 vector width, under its name in package kernel.
type Level struct {
	Name  string
	Bytes int
}

// The levels, and a list of both.
var (
	AVX2   = Level{"AVX2", 32}
	AVX512 = Level{"AVX512", 64}
	Levels = []Level{AVX2, AVX512}
)

// Wide says whether l is AVX512.
func (l Level) Wide() bool { return l == AVX512 }

// Lanes is the number of float64 in a vector.
func (l Level) Lanes() int { return l.Bytes / 8 }

// Begin starts the function kernel+l.Name.
func (l Level) Begin(kernel, signature string) {
	build.TEXT(kernel+l.Name, build.NOSPLIT, declare(kernel, l.Name, signature))
}

// Return leaves a function that has used vectors.
func Return() {
	build.VZEROUPPER()
	build.RET()
}

// Vector returns a new register.
func (l Level) Vector() reg.VecVirtual {
	if l.Wide() {
		return build.ZMM()
	}
	return build.YMM()
}

// Load returns a new register with the vector at m.
func (l Level) Load(m operand.Op) reg.VecVirtual {
	v := l.Vector()
	build.VMOVUPD(m, v)
	return v
}

// Zero returns a new register of zeros.
func (l Level) Zero() reg.VecVirtual {
	v := l.Vector()
	build.VXORPD(v, v, v)
	return v
}

// Broadcast returns a new register with the float64 at m in every lane.
func (l Level) Broadcast(m operand.Mem) reg.VecVirtual {
	v := l.Vector()
	build.VBROADCASTSD(m, v)
	return v
}

// Address is where a parameter or a result lies.
func Address(c gotypes.Component) operand.Mem { return must(c.Resolve()).Addr }

// Param returns a new integer register with a parameter.
func Param(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// Copy returns a new integer register with a value.
func Copy(from operand.Op) reg.Register {
	r := build.GP64()
	build.MOVQ(from, r)
	return r
}

// While jumps to a label while i, after adding step to it, is below end.
func While(label string, i reg.Register, step int, end operand.Op) {
	build.ADDQ(operand.U8(step), i)
	build.CMPQ(i, end)
	build.JLT(operand.LabelRef(label))
}
