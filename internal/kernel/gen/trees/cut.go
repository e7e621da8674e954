package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// fold combines the 64-bit lanes of v into its first.
func fold(v reg.VecVirtual, combine func(...Op)) {
	other := YMM()
	if v.Size() == 64 {
		VEXTRACTF64X4(U8(1), v, other)
		combine(other, v.AsY(), v.AsY())
	}
	VEXTRACTF128(U8(1), v.AsY(), other.AsX())
	combine(other.AsX(), v.AsX(), v.AsX())
	VUNPCKHPD(v.AsX(), v.AsX(), other.AsX())
	combine(other.AsX(), v.AsX(), v.AsX())
}

// fetch loads table[i] for four indices, which index puts in a register. That costs
// less than a gather on most processors.
func fetch(table Mem, index func(k int, dst reg.Register)) reg.VecVirtual {
	var pairs [2]reg.VecVirtual
	for k := range pairs {
		first, second := GP64(), GP64()
		index(2*k, first.As32())
		index(2*k+1, second.As32())
		pairs[k] = YMM()
		VMOVSD(table.Idx(first, 8), pairs[k].AsX())
		VMOVHPD(table.Idx(second, 8), pairs[k].AsX(), pairs[k].AsX())
	}
	VINSERTF128(U8(1), pairs[1].AsX(), pairs[0], pairs[0])
	return pairs[0]
}

// gather is bound by its loads, so wider vectors would gain nothing.
func gather() {
	asm.AVX2.Begin("gather", "func(dst, column []float64, rows []uint32) (low, high float64)")
	dst, column := base("dst"), base("column")
	rows, n := base("rows"), length("rows")
	i := counter()
	low, high := YMM(), YMM()
	first := GP64()
	MOVL(rows, first.As32())
	VBROADCASTSD(column.Idx(first, 8), low)
	VMOVAPD(low, high)
	Label("loop")
	var halves [2]reg.VecVirtual
	for h := range halves {
		halves[h] = fetch(column, func(k int, row reg.Register) { MOVL(rows.Idx(i, 4).Offset(16*h+4*k), row) })
		VMOVUPD(halves[h], dst.Idx(i, 8).Offset(32*h))
	}
	lesser := YMM()
	VMINPD(halves[0], halves[1], lesser)
	VMAXPD(halves[0], halves[1], halves[1])
	VMINPD(lesser, low, low)
	VMAXPD(halves[1], high, high)
	asm.While("loop", i, lanes, n)
	fold(low, VMINPD)
	fold(high, VMAXPD)
	VZEROUPPER()
	Store(low.AsX(), Return("low"))
	Store(high.AsX(), Return("high"))
	RET()
}

func (l level) sumUpTo() {
	const lessOrEqual = 2
	l.Begin("sumUpTo", "func(cut float64, values []float64, sums []Sum) (sum Sum, n int)")
	values, sums := base("values"), base("sums")
	end := length("sums")
	i := counter()
	count := counter()
	cut := l.Vector()
	total := l.zero()
	mask := GP64()
	Load(Param("cut"), cut.AsX())
	VBROADCASTSD(cut.AsX(), cut)
	Label("loop")
	v := l.load(values.Idx(i, 8))
	if l.Wide() {
		left := K()
		VCMPPD(U8(lessOrEqual), cut, v, left)
		VPADDQ(sums.Idx(i, 8), total, left, total)
		KMOVW(left, mask.As32())
	} else {
		VCMPPD(U8(lessOrEqual), cut, v, v)
		VMOVMSKPD(v, mask.As32())
		VANDPS(sums.Idx(i, 8), v, v)
		VPADDQ(v, total, total)
	}
	POPCNTL(mask.As32(), mask.As32())
	ADDQ(mask, count)
	asm.While("loop", i, l.Bytes/8, end)
	fold(total, VPADDQ)
	VMOVQ(total.AsX(), mask)
	Store(mask, Return("sum"))
	Store(count, Return("n"))
	asm.Return()
}
