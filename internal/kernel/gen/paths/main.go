// Command paths writes the assembly of internal/kernel/paths. Each function
// here mirrors, operation for operation, the Go function of the same name there.
package main

//go:generate go run . -out ../../paths/paths_amd64.s -stubs ../../paths/stubs_amd64.go -pkg paths

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	for _, w := range []width{avx2, avx512} {
		w.normal()
		w.student()
		w.resample()
		w.scale()
		w.garch()
		w.expm1Rows()
		w.walk()
	}
	writePool()
	build.Generate()
}

const (
	oneBits      = 0x3ff0000000000000
	rootHalfBits = 0x3fe6a09e667f3bcd
	mantissaMask = 1<<52 - 1
	rounder      = 3<<51 + 1023
)

var (
	logTerms    = []float64{-4, -4. / 3, -4. / 5, -4. / 7, -4. / 9, -4. / 11, -4. / 13}
	sineTerms   = taylor(9, 1, 2, -1)
	cosineTerms = taylor(9, 0, 2, -1)
	expm1Terms  = taylor(12, 1, 1, 1)
)

// taylor returns sign^i / (first + i*stride)! for i below n.
func taylor(n, first, stride int, sign float64) []float64 {
	terms := make([]float64, n)
	for i := range terms {
		factorial := 1.0
		for k := 2; k <= first+i*stride; k++ {
			factorial *= float64(k)
		}
		terms[i] = math.Pow(sign, float64(i)) / factorial
	}
	return terms
}

func (w width) begin(name, parameters string) {
	suffix := map[width]string{avx2: "AVX2", avx512: "AVX512"}[w]
	build.TEXT(name+suffix, attr.NOSPLIT, "func(rows *float64, n int"+parameters+")")
	build.Pragma("noescape")
}

func end() {
	build.VZEROUPPER()
	build.RET()
}

func integer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

var loops int

// eachRow loops over the n rows, step at a time. n is at least step.
func eachRow(step int, body func(row reg.Register)) {
	row, left := integer("rows"), integer("n")
	loops++
	label := fmt.Sprint("rows", loops)
	build.Label(label)
	body(row)
	build.ADDQ(operand.U32(step*rowBytes), row)
	build.SUBQ(operand.U8(step), left)
	build.JG(operand.LabelRef(label))
}

// eachGroup unrolls body across a row.
func (w width) eachGroup(ways int, body func(offset int)) {
	for offset := 0; offset < rowBytes; offset += ways * int(w) {
		body(offset)
	}
}

// next advances the xoshiro256++ streams at offset, once per group returned.
func (w width) next(streams reg.Register, offset, draws int) []group {
	out := make([]group, draws)
	for way := range w.ways() {
		var home, s [4]group
		for i := range s {
			home[i] = w.memory(streams, i*rowBytes+offset+way*int(w), 1)
			s[i] = w.load(home[i])
		}
		for draw := range out {
			out[draw] = append(out[draw], w.do(build.VPADDQ, w.rotate(w.do(build.VPADDQ, s[0], s[3]), 23), s[0])...)
			shifted := w.do(build.VPSLLQ, s[1], count(17))
			into(s[2], build.VXORPD, s[2], s[0])
			into(s[3], build.VXORPD, s[3], s[1])
			into(s[1], build.VXORPD, s[1], s[2])
			into(s[0], build.VXORPD, s[0], s[3])
			into(s[2], build.VXORPD, s[2], shifted)
			s[3] = w.rotate(s[3], 45)
		}
		for i := range s {
			move(home[i], s[i])
		}
	}
	return out
}

func (w width) oneToTwo(random group) group {
	return w.do(build.VORPD, w.do(build.VPSRLQ, random, count(12)), w.bits(oneBits))
}

func (w width) squaredRadius(random group) group {
	uniform := w.do(build.VSUBPD, w.number(2), w.oneToTwo(random))
	shifted := w.do(build.VPADDQ, uniform, w.bits(oneBits-rootHalfBits))
	mantissa := w.do(build.VPADDQ, w.do(build.VANDPD, shifted, w.bits(mantissaMask)), w.bits(rootHalfBits))
	one := w.number(1)
	s := w.do(build.VDIVPD, w.do(build.VSUBPD, mantissa, one), w.do(build.VADDPD, mantissa, one))
	exponent := w.do(build.VORPD, w.do(build.VPSRLQ, shifted, count(52)), w.number(1<<52))
	exponent = w.do(build.VSUBPD, exponent, w.number(1<<52+1023))
	series := w.do(build.VMULPD, s, w.polynomial(w.do(build.VMULPD, s, s), logTerms))
	return addMul(series, exponent, w.number(-2*math.Ln2))
}

func (w width) angle(random group) group {
	return w.do(build.VMULPD, w.do(build.VSUBPD, w.oneToTwo(random), w.number(1.5)), w.number(math.Pi))
}

func (w width) sine(x, squared group) group {
	return w.do(build.VMULPD, x, w.polynomial(squared, sineTerms))
}

func (w width) expm1(x group) group {
	x = w.do(build.VMINPD, w.do(build.VMAXPD, x, w.number(-36)), w.number(700))
	rounded := w.fresh(len(x))
	move(rounded, w.number(rounder))
	addMul(rounded, x, w.number(math.Log2E))
	addMul(x, w.do(build.VSUBPD, rounded, w.number(rounder)), w.number(-math.Ln2))
	power := w.do(build.VPSLLQ, rounded, count(52))
	series := w.do(build.VMULPD, x, w.polynomial(x, expm1Terms))
	return mulAdd(series, power, w.do(build.VSUBPD, power, w.number(1)))
}

func (w width) normal() {
	w.begin("normal", ", streams *uint64")
	streams := integer("streams")
	eachRow(2, func(row reg.Register) {
		w.eachGroup(w.ways(), func(offset int) {
			random := w.next(streams, offset, 2)
			radius := w.sqrt(w.squaredRadius(random[0]))
			x := w.angle(random[1])
			squared := w.do(build.VMULPD, x, x)
			move(w.memory(row, offset, w.ways()), w.do(build.VMULPD, w.sine(x, squared), radius))
			signed := w.do(build.VXORPD, radius, w.do(build.VPSLLQ, random[1], count(63)))
			move(w.memory(row, rowBytes+offset, w.ways()), w.do(build.VMULPD, w.polynomial(squared, cosineTerms), signed))
		})
	})
	end()
}

func (w width) student() {
	w.begin("student", ", streams *uint64, inverse, spread float64")
	streams := integer("streams")
	eachRow(1, func(row reg.Register) {
		w.eachGroup(w.ways(), func(offset int) {
			random := w.next(streams, offset, 2)
			stretched := w.expm1(w.do(build.VMULPD, w.squaredRadius(random[0]), w.argument("inverse")))
			radius := w.sqrt(w.do(build.VMULPD, stretched, w.argument("spread")))
			x := w.angle(random[1])
			move(w.memory(row, offset, w.ways()), w.do(build.VMULPD, w.sine(x, w.do(build.VMULPD, x, x)), radius))
		})
	})
	end()
}

func (w width) gather(base reg.Register, index group) group {
	out := w.fresh(len(index))
	for i := range out {
		from := operand.Mem{Base: base, Index: index[i].(reg.Register), Scale: 8}
		move(out[i:i+1], index[i:i+1]) // a gather reads its destination too
		if w == avx512 {
			mask := build.K()
			build.KXNORB(reg.K0, reg.K0, mask)
			build.VGATHERQPD(from, mask, out[i])
		} else {
			build.VGATHERQPD(w.bits(math.MaxUint64)[0], from, out[i])
		}
	}
	return out
}

func (w width) resample() {
	w.begin("resample", ", streams, cursor *uint64, sample *float64, size, restart uint64")
	streams, cursor, sample := integer("streams"), integer("cursor"), integer("sample")
	// below has its low 32 bits set where a < b.
	below := func(a, b group) group { return w.do(build.VPSRLQ, w.do(build.VPSUBQ, a, b), count(32)) }
	eachRow(1, func(row reg.Register) {
		w.eachGroup(w.ways(), func(offset int) {
			random := w.next(streams, offset, 1)[0]
			home, size := w.memory(cursor, offset, w.ways()), w.argument("size")
			following := w.do(build.VPADDQ, w.bits(1), home)
			following = w.do(build.VANDPD, following, below(following, size))
			anywhere := w.do(build.VPSRLQ, w.do(build.VPMULUDQ, random, size), count(32))
			jump := below(w.do(build.VPSRLQ, random, count(32)), w.argument("restart"))
			index := w.do(build.VXORPD, following, w.do(build.VANDPD, jump, w.do(build.VXORPD, following, anywhere)))
			move(w.memory(row, offset, w.ways()), w.gather(sample, index))
			move(home, index)
		})
	})
	end()
}

func (w width) scale() {
	w.begin("scale", ", drift *float64, volatility float64")
	drift := w.load(w.memory(integer("drift"), 0, rowBytes/int(w)))
	volatility := w.argument("volatility")
	eachRow(1, func(row reg.Register) {
		w.eachGroup(1, func(offset int) {
			cell := w.memory(row, offset, 1)
			move(cell, mulAdd(w.load(cell), volatility, group{drift[offset/int(w)]}))
		})
	})
	end()
}

func (w width) garch() {
	w.begin("garch", ", drift, variance *float64, omega, alpha, beta float64")
	drifts, variances := integer("drift"), integer("variance")
	omega, alpha, beta := w.argument("omega"), w.argument("alpha"), w.argument("beta")
	w.eachGroup(w.ways(), func(offset int) {
		home := w.memory(variances, offset, w.ways())
		variance := w.load(home)
		eachRow(1, func(row reg.Register) {
			cells := w.memory(row, offset, w.ways())
			shock := w.load(cells)
			move(cells, mulAdd(w.sqrt(variance), shock, w.memory(drifts, offset, w.ways())))
			mulAdd(variance, mulAdd(w.do(build.VMULPD, shock, shock), alpha, beta), omega)
		})
		move(home, variance)
	})
	end()
}

func (w width) expm1Rows() {
	w.begin("expm1", "")
	eachRow(1, func(row reg.Register) {
		w.eachGroup(w.ways(), func(offset int) {
			cells := w.memory(row, offset, w.ways())
			move(cells, w.expm1(w.load(cells)))
		})
	})
	end()
}

func (w width) walk() {
	w.begin("walk", ", tally *float64, target float64")
	tally, ways := integer("tally"), w.ways()/2
	target, zero, one, ruin := w.argument("target"), w.number(0), w.number(1), w.number(-1)
	w.eachGroup(ways, func(offset int) {
		var fields [7]group
		for i := range fields {
			fields[i] = w.load(w.memory(tally, i*rowBytes+offset, ways))
		}
		level, ofPeak, worst, centre, sum, squares, downside := fields[0], fields[1], fields[2], fields[3], fields[4], fields[5], fields[6]
		eachRow(1, func(row reg.Register) {
			r := w.do(build.VMAXPD, ruin, w.memory(row, offset, ways))
			addMul(level, level, r)
			into(ofPeak, build.VMINPD, addMul(ofPeak, ofPeak, r), one)
			into(worst, build.VMINPD, worst, ofPeak)
			deviation := w.do(build.VSUBPD, r, centre)
			into(sum, build.VADDPD, sum, deviation)
			addMul(squares, deviation, deviation)
			shortfall := w.do(build.VMINPD, w.do(build.VSUBPD, r, target), zero)
			addMul(downside, shortfall, shortfall)
		})
		for i, field := range fields {
			move(w.memory(tally, i*rowBytes+offset, ways), field)
		}
	})
	end()
}
