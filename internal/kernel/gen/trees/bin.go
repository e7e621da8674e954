package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

const binSignature = "func(dst *[Block]uint8, values *[Block]uint64, cuts *Cuts)"

// binScalar runs four searches side by side, each doubling its place in the
// tree and adding the carry of a compare.
func binScalar() {
	asm.AVX2.Begin("bin", binSignature)
	dst, values := pointer("dst"), pointer("values")
	cuts := pointer("cuts")
	i := counter()
	Label("loop")
	var at [4]reg.GPVirtual
	var x [4]reg.Register
	for k := range at {
		at[k], x[k] = GP64(), GP64()
		MOVL(U32(1), at[k].As32())
		MOVQ(values.Idx(i, 8).Offset(8*k), x[k])
	}
	for range 8 {
		for k := range at {
			CMPQ(cuts.Idx(at[k], 8), x[k])
			ADCQ(at[k], at[k])
		}
	}
	for k := range at {
		MOVB(at[k].As8(), dst.Idx(i, 1).Offset(k))
	}
	asm.While("loop", i, len(at), U32(block))
	RET()
}

// binWide searches for eight values at once, and makes one pass over the block
// for each level, which it holds in registers.
func binWide() {
	l := level{asm.AVX512}
	l.Begin("bin", binSignature)
	Attributes(0) // its frame is too large for NOSPLIT
	dst, values := pointer("dst"), pointer("values")
	cuts := pointer("cuts")
	places := AllocLocal(8 * block)
	one := l.constant(1)
	VPSRLQ(U8(32), one, one)
	for depth := range 8 {
		// A look-up ignores the bit that says which level a place is on, and the
		// first four levels share a table.
		first, size := 0, 16
		if depth >= 4 {
			first, size = 1<<depth, 1<<depth
		}
		table := l.table(cuts.Offset(8*first), size)
		loop := fmt.Sprint("depth", depth)
		i := counter()
		Label(loop)
		at, below := l.Vector(), K()
		if depth == 0 {
			VMOVAPS(one, at)
		} else {
			VMOVUPS(places.Idx(i, 8), at)
		}
		VPCMPUQ(U8(1), values.Idx(i, 8), table(at), below)
		VPADDQ(at, at, at)
		VPADDQ(one, at, below, at)
		if depth == 7 {
			VPMOVQB(at, dst.Idx(i, 1))
		} else {
			VMOVUPS(at, places.Idx(i, 8))
		}
		asm.While(loop, i, 8, U32(block))
	}
	asm.Return()
}

// table loads size 64-bit entries into AVX-512 registers, and returns what looks
// them up by the low bits of an index. size is a power of two, from 16.
func (l level) table(m Mem, size int) func(index reg.VecVirtual) reg.VecVirtual {
	if size == 16 {
		low, high := l.load(m), l.load(m.Offset(64))
		return func(index reg.VecVirtual) reg.VecVirtual {
			v := l.Vector()
			VMOVAPD(index, v)
			VPERMI2PD(high, low, v)
			return v
		}
	}
	low := l.table(m, size/2)
	high := l.table(m.Offset(4*size), size/2)
	bit := l.constant(uint32(size / 2))
	return func(index reg.VecVirtual) reg.VecVirtual {
		v := low(index)
		other := high(index)
		upper := K()
		VPTESTMQ(bit, index, upper)
		VMOVAPD(other, upper, v)
		return v
	}
}
