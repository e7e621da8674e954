package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// addToHistogram has a loop for each number of lanes. It is scalar because a scatter is
// slower than the stores that it stands for.
func addToHistogram() {
	asm.AVX2.Begin("addToHistogram", "func(h *Histogram, bins []uint8, rows []uint32, sums []Sum, lanes int)")
	h, bins := pointer("h"), base("bins")
	rows, sums := base("rows"), base("sums")
	n, used := length("rows"), asm.Param("lanes")
	i := counter()
	last := GP64()
	MOVQ(n, last)
	SUBQ(U8(1), last)
	JLT(LabelRef("done"))
	for count := lanes; count > 0; count-- {
		loop, fewer := fmt.Sprint("lanes", count), fmt.Sprint("fewer", count)
		CMPQ(used, U8(count))
		JNE(LabelRef(fewer))
		Label(loop)
		row, sum := GP64(), GP64()
		ahead := GP64()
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
	l.Begin("cumulate", cumulateSignature)
	h, parent := base("h"), base("parent")
	n, keep := length("h"), pointer("keep")
	i := counter()
	var kept, running []reg.VecVirtual
	for offset := 0; offset < 8*lanes; offset += l.Bytes {
		kept = append(kept, l.load(keep.Offset(offset)))
		running = append(running, l.zero())
	}
	TESTQ(parent.Base, parent.Base)
	JEQ(LabelRef("root"))
	for _, loop := range []string{"child", "root"} {
		Label(loop)
		for k, sum := range running {
			v := l.Vector()
			VANDPS(h.Idx(i, 8).Offset(k*l.Bytes), kept[k], v)
			VPADDQ(v, sum, sum)
			VMOVUPS(sum, h.Idx(i, 8).Offset(k*l.Bytes))
			if loop == "child" {
				at := parent.Idx(i, 8).Offset(k * l.Bytes)
				rest := l.load(at)
				VPSUBQ(sum, rest, rest)
				VMOVUPS(rest, at)
			}
		}
		asm.While(loop, i, lanes, n)
		asm.Return()
	}
}

// setBits is a table that lists, for each byte, the places of its set bits.
func setBits() Mem {
	table := GLOBL("setBits", RODATA|NOPTR)
	for mask := range 256 {
		places := uint64(0)
		for bit := 7; bit >= 0; bit-- {
			if mask>>bit&1 == 1 {
				places = places<<8 | uint64(bit)
			}
		}
		DATA(8*mask, U64(places))
	}
	return table
}

// partition collects a vector's sides from the carries of scalar compares, which
// costs less than a gather on most processors, and packs each side at once.
func (l level) partition(setBits Mem) {
	l.Begin("partition", "func(rows, spare []uint32, keys []uint8, shift uint, cut uint8) (left int)")
	rows, spare := base("rows"), base("spare")
	keys, end := base("keys"), length("rows")
	cut, left := GP64(), GP64()
	last, table := GP64(), GP64()
	size := l.Bytes / 4
	Load(Param("cut"), cut)
	MOVQ(rows.Base, left)
	LEAQ(rows.Idx(end, 4), end)
	LEAQ(Mem{Base: end, Disp: -l.Bytes}, last)
	if !l.Wide() {
		LEAQ(setBits, table)
	}
	CMPQ(asm.Param("shift"), U8(0))
	JNE(LabelRef("vectors8"))
	for _, scale := range []uint8{1, 8} {
		vectors, singles := fmt.Sprint("vectors", scale), fmt.Sprint("singles", scale)
		Label(vectors)
		CMPQ(rows.Base, last)
		JGT(LabelRef(singles))
		mask := counter()
		row := GP64()
		all := l.load(rows)
		for i := size - 1; i >= 0; i-- {
			MOVL(rows.Offset(4*i), row.As32())
			CMPB(cut.As8(), keys.Idx(row, scale))
			ADCL(mask.As32(), mask.As32())
		}
		for _, dst := range []Mem{spare, {Base: left}} {
			packed := l.Vector()
			if l.Wide() {
				side := K()
				KMOVW(mask.As32(), side)
				VMOVAPS(all, packed)
				VPCOMPRESSD(all, side, packed)
			} else {
				VPMOVZXBD(Mem{Base: table}.Idx(mask, 8), packed)
				VPERMD(all, packed, packed)
			}
			VMOVUPS(packed, dst)
			POPCNTL(mask.As32(), row.As32())
			LEAQ(dst.Idx(row, 4), dst.Base)
			if dst == spare {
				XORL(U32(1<<size-1), mask.As32())
			}
		}
		ADDQ(U8(l.Bytes), rows.Base)
		JMP(LabelRef(vectors))

		Label(singles)
		CMPQ(rows.Base, end)
		JCC(LabelRef("done"))
		MOVL(rows, row.As32())
		MOVL(row.As32(), Mem{Base: left})
		MOVL(row.As32(), spare)
		right := counter()
		CMPB(cut.As8(), keys.Idx(row, scale))
		SETCS(right.As8())
		LEAQ(spare.Idx(right, 4), spare.Base)
		XORL(U8(1), right.As32())
		LEAQ(Mem{Base: left}.Idx(right, 4), left)
		ADDQ(U8(4), rows.Base)
		JMP(LabelRef(singles))
	}
	Label("done")
	SUBQ(base("rows").Base, left)
	SHRQ(U8(2), left)
	Store(left, Return("left"))
	asm.Return()
}
