package main

import (
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// tile adds a product to a tile of c that fits the registers. shape is
// 4*rows + vectors, and last is the number of lanes in the last vector.
func (v *isa) tile() {
	v.begin("tile", "func(shape, last int, c *float64, ldc int, a *float64, down, along int, x *float64, ldx, k int)")
	heights := []int{4, 3, 2, 1}
	if v.Wide() {
		heights = append([]int{8}, heights...)
	}
	shape := asm.Param("shape")
	for _, rows := range heights {
		for vectors := 3; vectors > 0; vectors-- {
			next := v.label("next")
			b.CMPQ(shape, op.U8(4*rows+vectors))
			b.JNE(op.LabelRef(next))
			v.tileOf(rows, vectors)
			asm.Return()
			b.Label(next)
		}
	}
	b.RET()
}

func (v *isa) tileOf(rows, vectors int) {
	columns := []access{{isa: v}, {isa: v}, {isa: v}}[:vectors]
	if v.Wide() || vectors < 3 { // the widest AVX2 tile leaves no register for a mask
		columns[vectors-1] = v.first(asm.Param("last"))
	}
	sums := make([][3]reg.VecVirtual, rows)
	visit := func(f func(i, j int, m op.Mem)) {
		c, ldc := asm.Param("c"), stride("ldc")
		for i := range rows {
			for j := range vectors {
				f(i, j, op.Mem{Base: c, Disp: j * v.Bytes})
			}
			b.ADDQ(ldc, c)
		}
	}
	visit(func(i, j int, m op.Mem) { sums[i][j] = columns[j].load(m) })

	down, along := stride("down"), stride("along")
	x, ldx := asm.Param("x"), stride("ldx")
	bases := []reg.Register{asm.Param("a")}
	if rows > 4 {
		lower := b.GP64()
		b.LEAQ(op.Mem{Base: bases[0], Index: down, Scale: 4}, lower)
		bases = append(bases, lower)
	}
	thrice := b.GP64()
	b.LEAQ(op.Mem{Base: down, Index: down, Scale: 2}, thrice)
	v.repeat(asm.Param("k"), func() {
		var right [3]reg.VecVirtual
		for j := range vectors {
			right[j] = columns[j].load(op.Mem{Base: x, Disp: j * v.Bytes})
			if rows < 4 && j*v.Bytes%64 == 0 { // so few rows outrun memory, which x is usually a run of
				b.PREFETCHT1(op.Mem{Base: x, Disp: 1<<15 + j*v.Bytes})
			}
		}
		for i := range rows {
			m := [4]op.Mem{{}, {Index: down, Scale: 1}, {Index: down, Scale: 2}, {Index: thrice, Scale: 1}}[i%4]
			m.Base = bases[i/4]
			left := v.Broadcast(m)
			for j := range vectors {
				b.VFMADD231PD(right[j], left, sums[i][j])
			}
		}
		for _, base := range bases {
			b.ADDQ(along, base)
		}
		b.ADDQ(ldx, x)
	})
	visit(func(i, j int, m op.Mem) { columns[j].store(sums[i][j], m) })
}

const dotsSignature = "func(dst, a *float64, lda, rows int, x *float64, n int)"

// dots adds to dst[i] the dot product of x and row i of a, four rows at a time.
// A row is summed in the same order wherever it stands.
func (v *isa) dots() {
	v.begin("dots", dotsSignature)
	dst, a := asm.Param("dst"), asm.Param("a")
	lda, rows := stride("lda"), asm.Param("rows")
	x := asm.Param("x")
	s := v.span(asm.Param("n"))
	for _, height := range []int{4, 1} {
		loop, done := v.label("rows"), v.label("done")
		b.Label(loop)
		b.CMPQ(rows, op.U8(height))
		b.JLT(op.LabelRef(done))
		var sums [4]reg.VecVirtual
		var starts [4]reg.Register
		for r := range height {
			sums[r], starts[r] = v.Zero(), asm.Copy(a)
			b.ADDQ(lda, a)
		}
		s.each(func(m access, i reg.Register) {
			right := m.load(at(x, i))
			for r := range height {
				b.VFMADD231PD(m.load(at(starts[r], i)), right, sums[r])
			}
		})
		for _, sum := range sums[:height] {
			half := b.YMM()
			if v.Wide() {
				b.VEXTRACTF64X4(op.U8(1), sum, half)
				b.VADDPD(half, sum.AsY(), sum.AsY())
			}
			b.VEXTRACTF128(op.U8(1), sum.AsY(), half.AsX())
			b.VADDPD(half.AsX(), sum.AsX(), sum.AsX())
			b.VPERMILPD(op.U8(1), sum.AsX(), half.AsX())
			b.VADDSD(half.AsX(), sum.AsX(), sum.AsX())
			b.VADDSD(op.Mem{Base: dst}, sum.AsX(), sum.AsX())
			b.VMOVSD(sum.AsX(), op.Mem{Base: dst})
			b.ADDQ(op.U8(8), dst)
		}
		b.SUBQ(op.U8(height), rows)
		b.JMP(op.LabelRef(loop))
		b.Label(done)
	}
	asm.Return()
}

// moments runs down each vector of columns with its five sums in registers.
func (v *isa) moments() {
	const ordered = 7
	v.begin("moments", "func(sums, shift, x *float64, ldx, rows, n int, w *float64)")
	sums, ldx := asm.Param("sums"), stride("ldx")
	n := asm.Param("n")
	v.span(n).each(func(m access, i reg.Register) {
		visit := func(f func(int, op.Mem)) {
			p := asm.Copy(sums)
			for k := range 5 {
				f(k, at(p, i))
				b.LEAQ(at(p, n), p)
			}
		}
		var s [5]reg.VecVirtual // weight, sum, squares, least, greatest
		visit(func(k int, p op.Mem) { s[k] = m.load(p) })
		shift := m.load(at(asm.Param("shift"), i))
		x, w := asm.Param("x"), asm.Param("w")
		v.repeat(asm.Param("rows"), func() {
			value, weight := m.load(at(x, i)), v.Broadcast(op.Mem{Base: w})
			b.VMINPD(s[3], value, s[3]) // a NaN yields the first operand here
			b.VMAXPD(s[4], value, s[4])
			if v.Wide() {
				present := b.K()
				b.VCMPPD(op.U8(ordered), value, value, present)
				b.VSUBPD_Z(shift, value, present, value)
				b.VMOVAPD_Z(weight, present, weight)
			} else {
				present := v.Vector()
				b.VCMPPD(op.U8(ordered), value, value, present)
				b.VSUBPD(shift, value, value)
				b.VANDPD(present, value, value)
				b.VANDPD(present, weight, weight)
			}
			b.VADDPD(weight, s[0], s[0])
			b.VMULPD(value, weight, weight)
			b.VADDPD(weight, s[1], s[1])
			b.VFMADD231PD(value, weight, s[2])
			b.ADDQ(ldx, x)
			b.ADDQ(op.U8(8), w)
		})
		visit(func(k int, p op.Mem) { m.store(s[k], p) })
	})
	asm.Return()
}

func (v *isa) affine() {
	v.begin("affine", "func(dst *float64, ldd int, x *float64, ldx, rows, n int, shift, factor *float64)")
	dst, ldd := asm.Param("dst"), stride("ldd")
	x, ldx := asm.Param("x"), stride("ldx")
	shift, factor := asm.Param("shift"), asm.Param("factor")
	s := v.span(asm.Param("n"))
	v.repeat(asm.Param("rows"), func() {
		s.each(func(m access, i reg.Register) {
			value := m.load(at(x, i))
			b.VSUBPD(m.load(at(shift, i)), value, value)
			b.VMULPD(m.load(at(factor, i)), value, value)
			m.store(value, at(dst, i))
		})
		b.ADDQ(ldd, dst)
		b.ADDQ(ldx, x)
	})
	asm.Return()
}
