// Trees writes the assembly of package internal/kernel/trees.
package main

//go:generate go run . -out ../../trees/trees_amd64.s -neon ../../trees/trees_arm64.s

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These equal the constants of the kernel package.
const (
	lanes         = 8
	block         = 128
	shallow, deep = 3, 6
)

// level is a vector width.
type level struct {
	name  string
	bytes int
}

func (l level) wide() bool { return l.bytes == 64 }

func (l level) vector() reg.VecVirtual {
	if l.wide() {
		return ZMM()
	}
	return YMM()
}

func (l level) zero() reg.VecVirtual {
	v := l.vector()
	VXORPS(v, v, v)
	return v
}

func (l level) load(m Mem) reg.VecVirtual {
	v := l.vector()
	VMOVUPS(m, v)
	return v
}

// spread repeats the 32 bits at m.
func (l level) spread(m Mem) reg.VecVirtual {
	v := l.vector()
	VBROADCASTSS(m, v)
	return v
}

// constant repeats 32 bits.
func (l level) constant(bits uint32) reg.VecVirtual {
	r, v := GP32(), l.vector()
	MOVL(U32(bits), r)
	VMOVD(r, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func pointer(name string) Mem { return Mem{Base: Load(Param(name), GP64())} }

func base(name string) Mem { return Mem{Base: Load(Param(name).Base(), GP64())} }

func length(name string) reg.Register { return Load(Param(name).Len(), GP64()) }

func counter() reg.GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

func main() {
	ConstraintExpr("!purego")
	counting := GLOBL("counting", RODATA|NOPTR)
	for i := range 16 {
		DATA(4*i, U32(i))
	}
	places := setBits()
	for _, l := range []level{{"AVX2", 32}, {"AVX512", 64}} {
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
	Generate()
	writeNEON()
}
