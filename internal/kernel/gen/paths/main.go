// Command paths writes the assembly of internal/kernel/paths. Each function
// here mirrors, operation for operation, the Go function of the same name there.
package main

//go:generate go run . -out ../../paths/paths_amd64.s

import (
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

func main() {
	intel, arm := new(x86), new(neon)
	for _, level := range asm.Levels {
		intel.Level = level
		kernels(intel)
	}
	intel.writeConstants()
	kernels(arm)
	arm.writeConstants()
	asm.Generate()
	arm.file.Save("paths_arm64.s")
	asm.WriteDispatch("Vector")
}

func kernels(m machine) {
	w := writer{m: m}
	w.width, w.ways = m.shape()
	w.normal()
	w.student()
	w.resample()
	w.scale()
	w.garch()
	w.expm1Rows()
	w.walk()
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

// next advances the xoshiro256++ streams at offset, once per group returned.
func (w writer) next(streams value, offset, draws int) []group {
	out := make([]group, draws)
	for way := range w.ways {
		var home, s [4]group
		for i := range s {
			home[i] = w.memory(streams, i*rowBytes+offset+way*w.width, 1)
			s[i] = w.load(home[i])
		}
		for draw := range out {
			out[draw] = append(out[draw], w.do(addInt, w.do(rotateLeft, w.do(addInt, s[0], s[3]), count(23)), s[0])...)
			shifted := w.do(shiftLeft, s[1], count(17))
			w.into(s[2], xor, s[2], s[0])
			w.into(s[3], xor, s[3], s[1])
			w.into(s[1], xor, s[1], s[2])
			w.into(s[0], xor, s[0], s[3])
			w.into(s[2], xor, s[2], shifted)
			s[3] = w.do(rotateLeft, s[3], count(45))
		}
		for i := range s {
			w.move(home[i], s[i])
		}
	}
	return out
}

func (w writer) oneToTwo(random group) group {
	return w.do(or, w.do(shiftRight, random, count(12)), w.bits(oneBits))
}

func (w writer) squaredRadius(random group) group {
	uniform := w.do(sub, w.number(2), w.oneToTwo(random))
	shifted := w.do(addInt, uniform, w.bits(oneBits-rootHalfBits))
	mantissa := w.do(addInt, w.do(and, shifted, w.bits(mantissaMask)), w.bits(rootHalfBits))
	one := w.number(1)
	s := w.do(div, w.do(sub, mantissa, one), w.do(add, mantissa, one))
	exponent := w.do(or, w.do(shiftRight, shifted, count(52)), w.number(1<<52))
	exponent = w.do(sub, exponent, w.number(1<<52+1023))
	series := w.do(mul, s, w.polynomial(w.do(mul, s, s), logTerms))
	return w.addMul(series, exponent, w.number(-2*math.Ln2))
}

func (w writer) angle(random group) group {
	return w.do(mul, w.do(sub, w.oneToTwo(random), w.number(1.5)), w.number(math.Pi))
}

func (w writer) sine(x, squared group) group {
	return w.do(mul, x, w.polynomial(squared, sineTerms))
}

func (w writer) expm1(x group) group {
	x = w.do(lesser, w.do(greater, x, w.number(-36)), w.number(700))
	rounded := w.fresh(len(x))
	w.move(rounded, w.number(rounder))
	w.addMul(rounded, x, w.number(math.Log2E))
	w.addMul(x, w.do(sub, rounded, w.number(rounder)), w.number(-math.Ln2))
	power := w.do(shiftLeft, rounded, count(52))
	series := w.do(mul, x, w.polynomial(x, expm1Terms))
	return w.mulAdd(series, power, w.do(sub, power, w.number(1)))
}

func (w writer) normal() {
	w.m.Begin("normal", "func(rows *float64, n int, streams *uint64)")
	streams := w.m.pointer("streams")
	w.m.eachRow(2, func(row value) {
		w.eachGroup(w.ways, func(offset int) {
			random := w.next(streams, offset, 2)
			radius := w.sqrt(w.squaredRadius(random[0]))
			x := w.angle(random[1])
			squared := w.do(mul, x, x)
			w.move(w.memory(row, offset, w.ways), w.do(mul, w.sine(x, squared), radius))
			signed := w.do(xor, radius, w.do(shiftLeft, random[1], count(63)))
			w.move(w.memory(row, rowBytes+offset, w.ways), w.do(mul, w.polynomial(squared, cosineTerms), signed))
		})
	})
	w.m.end()
}

func (w writer) student() {
	w.m.Begin("student", "func(rows *float64, n int, streams *uint64, inverse, spread float64)")
	streams := w.m.pointer("streams")
	w.m.eachRow(1, func(row value) {
		w.eachGroup(w.ways, func(offset int) {
			random := w.next(streams, offset, 2)
			stretched := w.expm1(w.do(mul, w.squaredRadius(random[0]), w.argument("inverse")))
			radius := w.sqrt(w.do(mul, stretched, w.argument("spread")))
			x := w.angle(random[1])
			w.move(w.memory(row, offset, w.ways), w.do(mul, w.sine(x, w.do(mul, x, x)), radius))
		})
	})
	w.m.end()
}

func (w writer) resample() {
	w.m.Begin("resample", "func(rows *float64, n int, streams, cursor *uint64, sample *float64, size, restart uint64)")
	streams, cursor := w.m.pointer("streams"), w.m.pointer("cursor")
	sample := w.m.pointer("sample")
	// below has its low 32 bits set where a < b.
	below := func(a, b group) group { return w.do(shiftRight, w.do(subInt, a, b), count(32)) }
	w.m.eachRow(1, func(row value) {
		w.eachGroup(w.ways, func(offset int) {
			random := w.next(streams, offset, 1)[0]
			home, size := w.memory(cursor, offset, w.ways), w.argument("size")
			following := w.do(addInt, w.bits(1), home)
			following = w.do(and, following, below(following, size))
			anywhere := w.do(shiftRight, w.do(mulLow32, random, size), count(32))
			jump := below(w.do(shiftRight, random, count(32)), w.argument("restart"))
			index := w.do(xor, following, w.do(and, jump, w.do(xor, following, anywhere)))
			w.move(w.memory(row, offset, w.ways), w.gather(sample, index))
			w.move(home, index)
		})
	})
	w.m.end()
}

func (w writer) scale() {
	w.m.Begin("scale", "func(rows *float64, n int, drift *float64, volatility float64)")
	drift := w.load(w.memory(w.m.pointer("drift"), 0, rowBytes/w.width))
	volatility := w.argument("volatility")
	w.m.eachRow(1, func(row value) {
		w.eachGroup(1, func(offset int) {
			cell := w.memory(row, offset, 1)
			w.move(cell, w.mulAdd(w.load(cell), volatility, group{drift[offset/w.width]}))
		})
	})
	w.m.end()
}

func (w writer) garch() {
	w.m.Begin("garch", "func(rows *float64, n int, drift, variance *float64, omega, alpha, beta float64)")
	drifts, variances := w.m.pointer("drift"), w.m.pointer("variance")
	omega, alpha := w.argument("omega"), w.argument("alpha")
	beta := w.argument("beta")
	w.eachGroup(w.ways, func(offset int) {
		home := w.memory(variances, offset, w.ways)
		variance := w.load(home)
		w.m.eachRow(1, func(row value) {
			cells := w.memory(row, offset, w.ways)
			shock := w.load(cells)
			w.move(cells, w.mulAdd(w.sqrt(variance), shock, w.memory(drifts, offset, w.ways)))
			w.move(variance, w.mulAdd(variance, w.mulAdd(w.do(mul, shock, shock), alpha, beta), omega))
		})
		w.move(home, variance)
	})
	w.m.end()
}

func (w writer) expm1Rows() {
	w.m.Begin("expm1", "func(rows *float64, n int)")
	w.m.eachRow(1, func(row value) {
		w.eachGroup(w.ways, func(offset int) {
			cells := w.memory(row, offset, w.ways)
			w.move(cells, w.expm1(w.load(cells)))
		})
	})
	w.m.end()
}

func (w writer) walk() {
	w.m.Begin("walk", "func(rows *float64, n int, tally *float64, target float64)")
	tally, ways := w.m.pointer("tally"), w.ways/2
	target := w.argument("target")
	zero, one := w.number(0), w.number(1)
	ruin := w.number(-1)
	w.eachGroup(ways, func(offset int) {
		var f [7]group // the fields of a Tally
		for i := range f {
			f[i] = w.load(w.memory(tally, i*rowBytes+offset, ways))
		}
		const level, ofPeak, worst, centre, sum, squares, downside = 0, 1, 2, 3, 4, 5, 6
		w.m.eachRow(1, func(row value) {
			r := w.do(greater, ruin, w.memory(row, offset, ways))
			w.addMul(f[level], f[level], r)
			w.into(f[ofPeak], lesser, w.addMul(f[ofPeak], f[ofPeak], r), one)
			w.into(f[worst], lesser, f[worst], f[ofPeak])
			deviation := w.do(sub, r, f[centre])
			w.into(f[sum], add, f[sum], deviation)
			w.addMul(f[squares], deviation, deviation)
			shortfall := w.do(lesser, w.do(sub, r, target), zero)
			w.addMul(f[downside], shortfall, shortfall)
		})
		for i, field := range f {
			w.move(w.memory(tally, i*rowBytes+offset, ways), field)
		}
	})
	w.m.end()
}
