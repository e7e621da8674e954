// Trees writes the assembly of package internal/kernel/trees.
package main

//go:generate go run . -out ../../trees/trees_amd64.s

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// These equal the constants of the kernel package.
const (
	lanes         = 8
	block         = 128
	shallow, deep = 3, 6
)

// The signatures of the kernels that amd64 and arm64 both have.
const (
	bestSignature     = "func(left []Sum, carry []float32, r *Rule) (score float32, at int)"
	cumulateSignature = "func(h, parent []Sum, keep *[Lanes]Sum)"
	traverseSignature = "func(exits *[Block]uint8, bins []uint8, tests []Test)"
)

// level works mostly on 32-bit lanes.
type level struct{ asm.Level }

func (l level) zero() reg.VecVirtual {
	v := l.Vector()
	VXORPS(v, v, v)
	return v
}

func (l level) load(m Mem) reg.VecVirtual {
	v := l.Vector()
	VMOVUPS(m, v)
	return v
}

// spread repeats the 32 bits at m.
func (l level) spread(m Mem) reg.VecVirtual {
	v := l.Vector()
	VBROADCASTSS(m, v)
	return v
}

// constant repeats 32 bits.
func (l level) constant(bits uint32) reg.VecVirtual {
	r, v := GP32(), l.Vector()
	MOVL(U32(bits), r)
	VMOVD(r, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func pointer(name string) Mem { return Mem{Base: asm.Param(name)} }

func base(name string) Mem { return Mem{Base: Load(Param(name).Base(), GP64())} }

func length(name string) reg.Register { return Load(Param(name).Len(), GP64()) }

func counter() reg.GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

func main() {
	counting := GLOBL("counting", RODATA|NOPTR)
	for i := range 16 {
		DATA(4*i, U32(i))
	}
	places := setBits()
	for _, l := range []level{{asm.AVX2}, {asm.AVX512}} {
		l.best(counting)
		l.prefixSumsByRank()
		l.cumulate()
		l.partition(places)
		l.traverse()
		l.addExits()
		l.sumUpTo()
	}
	gather()
	addToHistogram()
	traverseOne()
	binScalar()
	binWide()
	asm.Generate()
	writeNEON()
	asm.WriteDispatch("")
}
