package main

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// traverse makes every test of the tree for a vector of rows, and picks each row's
// exit from the bottom up. That is many more tests than a walk makes, but each
// serves 32 or 64 rows and none needs a gather.
func (l level) traverse() {
	l.Begin("traverse", traverseSignature)
	exits, bins := pointer("exits"), base("bins")
	tests := base("tests")
	i := counter()
	var bit [deep]reg.VecVirtual
	for k := range bit {
		bit[k] = l.constant(0x01010101 << k)
	}
	var subtree func(node, height int) reg.VecVirtual
	subtree = func(node, height int) reg.VecVirtual {
		var left, right reg.VecVirtual
		if height > 1 {
			left, right = subtree(2*node+1, height-1), subtree(2*node+2, height-1)
		}
		offset := GP64()
		cut := l.spread(tests.Offset(8*node + 4))
		above := K()
		MOVL(tests.Offset(8*node), offset.As32())
		if l.Wide() {
			VPCMPUB(U8(1), bins.Idx(offset, 1), cut, above)
		} else {
			// AVX2 has no unsigned compare, so this marks the rows that go left.
			larger := l.Vector()
			VPMAXUB(bins.Idx(offset, 1), cut, larger)
			VPCMPEQB(larger, cut, cut)
		}
		switch {
		case height == 1 && l.Wide():
			left = l.Vector()
			VMOVDQU8_Z(bit[0], above, left)
		case height == 1:
			left = cut
			VPANDN(bit[0], cut, left)
		case l.Wide():
			VPADDB(bit[height-1], right, above, left)
		default:
			VPOR(bit[height-1], right, right)
			VPBLENDVB(cut, left, right, left)
		}
		return left
	}
	CMPQ(length("tests"), U8(1<<shallow))
	JGE(LabelRef(fmt.Sprint("depth", deep)))
	for _, depth := range []int{shallow, deep} {
		loop := fmt.Sprint("depth", depth)
		Label(loop)
		VMOVUPS(subtree(0, depth), exits.Idx(i, 1))
		ADDQ(U8(l.Bytes), bins.Base)
		asm.While(loop, i, l.Bytes, U32(block))
		asm.Return()
	}
}

func (l level) addExits() {
	l.Begin("addExits", "func(dst *[Block]float64, exits *[Block]uint8, values *[1 << Deep]float64)")
	dst, exits := pointer("dst"), pointer("exits")
	values := pointer("values")
	i := counter()
	lookUp := func() reg.VecVirtual {
		return fetch(values, func(k int, exit reg.Register) { MOVBLZX(exits.Idx(i, 1).Offset(k), exit) })
	}
	if l.Wide() {
		table := l.table(values, 1<<deep)
		lookUp = func() reg.VecVirtual {
			exit := l.Vector()
			VPMOVZXBQ(exits.Idx(i, 1), exit)
			return table(exit)
		}
	}
	Label("loop")
	v := lookUp()
	VADDPD(dst.Idx(i, 8), v, v)
	VMOVUPD(v, dst.Idx(i, 8))
	asm.While("loop", i, l.Bytes/8, U32(block))
	asm.Return()
}

// traverseOne walks four trees side by side. It numbers nodes from 1, so that a step doubles
// the number and adds the carry of a compare.
func traverseOne() {
	asm.AVX2.Begin("traverseOne", "func(exits, bins []uint8, tests []Test, size int)")
	exits, bins := base("exits"), base("bins")
	tests, n := base("tests"), length("exits")
	CMPQ(asm.Param("size"), U8(1<<shallow))
	JGE(LabelRef(fmt.Sprint("depth", deep)))
	for _, depth := range []int{shallow, deep} {
		loop, pitch := fmt.Sprint("depth", depth), 8*(1<<depth-1)
		Label(loop)
		var at [4]reg.GPVirtual
		for k := range at {
			at[k] = GP64()
			MOVL(U32(1), at[k].As32())
		}
		for range depth {
			for k := range at {
				test, bin := tests.Idx(at[k], 8).Offset(k*pitch-8), GP64()
				MOVL(test, bin.As32())
				SHRL(U8(bits.TrailingZeros(block)), bin.As32())
				MOVBLZX(bins.Idx(bin, 1), bin.As32())
				CMPB(test.Offset(4), bin.As8())
				ADCL(at[k].As32(), at[k].As32())
			}
		}
		for k := range at {
			SUBL(U8(1<<depth), at[k].As32())
			MOVB(at[k].As8(), exits.Offset(k))
		}
		ADDQ(U32(len(at)*pitch), tests.Base)
		ADDQ(U8(len(at)), exits.Base)
		SUBQ(U8(len(at)), n)
		JGT(LabelRef(loop))
		RET()
	}
}
