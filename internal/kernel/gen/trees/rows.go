package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tally has a loop for each number of lanes. It is scalar because a scatter is
// slower than the stores that it stands for.
func tally() {
	TEXT("tallyBMI2", NOSPLIT, "func(h *byte, bins []uint8, rows []uint32, sums []int64, lanes int)")
	h, bins, rows, sums := pointer("h"), base("bins"), base("rows"), base("sums")
	n, used, i := length("rows"), Load(Param("lanes"), GP64()), counter()
	last := GP64()
	MOVQ(n, last)
	SUBQ(U8(1), last)
	JLT(LabelRef("done"))
	for count := lanes; count > 0; count-- {
		loop, fewer := fmt.Sprint("lanes", count), fmt.Sprint("fewer", count)
		CMPQ(used, U8(count))
		JNE(LabelRef(fewer))
		Label(loop)
		row, sum, ahead := GP64(), GP64(), GP64()
		LEAQ(Mem{Base: i, Disp: 24}, ahead)
		CMPQ(ahead, last)
		CMOVQGT(last, ahead)
		MOVL(rows.Idx(ahead, 4), ahead.As32())
		PREFETCHT0(bins.Idx(ahead, lanes))
		MOVL(rows.Idx(i, 4), row.As32())
		MOVQ(sums.Idx(i, 8), sum)
		MOVQ(bins.Idx(row, lanes), row)
		for lane := range count {
			offset := GP64()
			RORXQ(U8((8*lane-6)&63), row, offset)
			ANDL(U32(0xff<<6), offset.As32())
			ADDQ(sum, h.Idx(offset, 1).Offset(8*lane))
		}
		INCQ(i)
		CMPQ(i, n)
		JLT(LabelRef(loop))
		RET()
		Label(fewer)
		NOP()
	}
	Label("done")
	RET()
}

func (l level) cumulate() {
	TEXT("cumulate"+l.name, NOSPLIT, "func(h, parent []int64, keep *byte)")
	h, parent, n, keep, i := base("h"), base("parent"), length("h"), pointer("keep"), counter()
	var kept, running []reg.VecVirtual
	for offset := 0; offset < 8*lanes; offset += l.bytes {
		kept, running = append(kept, l.load(keep.Offset(offset))), append(running, l.zero())
	}
	TESTQ(parent.Base, parent.Base)
	JEQ(LabelRef("root"))
	for _, loop := range []string{"child", "root"} {
		Label(loop)
		for k, sum := range running {
			v := l.vector()
			VANDPS(h.Idx(i, 8).Offset(k*l.bytes), kept[k], v)
			VPADDQ(v, sum, sum)
			VMOVUPS(sum, h.Idx(i, 8).Offset(k*l.bytes))
			if loop == "child" {
				at := parent.Idx(i, 8).Offset(k * l.bytes)
				rest := l.load(at)
				VPSUBQ(sum, rest, rest)
				VMOVUPS(rest, at)
			}
		}
		ADDQ(U8(lanes), i)
		CMPQ(i, n)
		JLT(LabelRef(loop))
		VZEROUPPER()
		RET()
	}
}

// partition writes the frame of both partitions, with a loop for each shift.
func partition(name string, loop func(label string, scale uint8, p *partitioning)) {
	TEXT(name, NOSPLIT, "func(rows, spare []uint32, keys []uint8, shift uint, cut uint8) (left int)")
	p := &partitioning{base("rows"), base("spare"), base("keys"), length("rows"), GP64(), counter(), counter(), counter()}
	Load(Param("cut"), p.cut)
	TESTQ(p.n, p.n)
	JEQ(LabelRef("done"))
	CMPQ(Load(Param("shift"), GP64()), U8(0))
	JEQ(LabelRef("dense"))
	loop("spacedLoop", 8, p)
	JMP(LabelRef("done"))
	Label("dense")
	loop("denseLoop", 1, p)
	Label("done")
	Store(p.left, Return("left"))
	RET()
}

type partitioning struct {
	rows, spare, keys   Mem
	n                   reg.Register
	cut, i, left, right reg.GPVirtual
}

func partitionScalar() {
	partition("partitionScalar", func(label string, scale uint8, p *partitioning) {
		Label(label)
		row := GP64()
		MOVL(p.rows.Idx(p.i, 4), row.As32())
		MOVL(row.As32(), p.rows.Idx(p.left, 4))
		MOVL(row.As32(), p.spare.Idx(p.right, 4))
		CMPB(p.cut.As8(), p.keys.Idx(row, scale))
		ADCQ(U8(0), p.right)
		INCQ(p.i)
		MOVQ(p.i, p.left)
		SUBQ(p.right, p.left)
		CMPQ(p.i, p.n)
		JLT(LabelRef(label))
	})
}

func partitionWide() {
	partition("partitionAVX512", func(label string, scale uint8, p *partitioning) {
		l := level{bytes: 64}
		cut, low := l.vector(), l.constant(0xff)
		VPBROADCASTD(p.cut.As32(), cut)
		step := func(tail bool) {
			live, pending, left, right, row, key := K(), K(), K(), K(), l.vector(), l.zero()
			if tail {
				bits := GP32()
				MOVL(U32(0xffff), bits)
				BZHIL(p.n.(reg.GPVirtual).As32(), bits, bits)
				KMOVW(bits, live)
				KMOVW(bits, pending)
				VMOVDQU32_Z(p.rows.Idx(p.i, 4), live, row)
			} else {
				KXNORW(reg.K0, reg.K0, pending)
				VMOVDQU32(p.rows.Idx(p.i, 4), row)
			}
			VPGATHERDD(p.keys.Idx(row, scale), pending, key)
			VPANDD(low, key, key)
			VPCMPD(U8(6), cut, key, right)
			VPCMPD(U8(2), cut, key, left)
			if tail {
				KANDW(live, left, left)
			}
			for _, side := range []struct {
				mask reg.Register
				dst  Mem
				at   reg.GPVirtual
			}{{left, p.rows, p.left}, {right, p.spare, p.right}} {
				packed, count := l.zero(), GP64()
				VPCOMPRESSD(row, side.mask, packed)
				if tail {
					VMOVDQU32(packed, live, side.dst.Idx(side.at, 4))
				} else {
					VMOVDQU32(packed, side.dst.Idx(side.at, 4))
				}
				KMOVW(side.mask, count.As32())
				POPCNTL(count.As32(), count.As32())
				ADDQ(count, side.at)
			}
		}
		CMPQ(p.n, U8(16))
		JLE(LabelRef(label + "Tail"))
		Label(label)
		step(false)
		ADDQ(U8(16), p.i)
		SUBQ(U8(16), p.n)
		CMPQ(p.n, U8(16))
		JGT(LabelRef(label))
		Label(label + "Tail")
		step(true)
		VZEROUPPER()
	})
}
