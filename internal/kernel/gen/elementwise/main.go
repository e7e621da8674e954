// Command elementwise writes the assembly of package elementwise.
package main

//go:generate go run . -out ../../elementwise/loops_amd64.s

import (
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// stride is the number of elements in one turn of a loop.
const stride = 32

const signature = "func(dst, a, b, c *float64, n int)"

var operations = []string{"add", "sub", "mul", "mulAdd", "divOr", "min", "max", "abs", "sqrt", "above", "else", "addGap"}

// Predicates of VCMPPD.
const (
	equal     = 0x00
	unordered = 0x03
	greater   = 0x1e
)

// body holds what the operations share inside one function.
type body struct {
	asm.Level
	zero, ones, sign reg.VecVirtual
}

// choose returns yes where the predicate holds of x and y, and no elsewhere.
func (g body) choose(predicate uint8, x, y, yes, no operand.Op) reg.VecVirtual {
	out := g.Vector()
	if g.Wide() {
		mask := build.K()
		build.VCMPPD(operand.U8(predicate), y, x, mask)
		build.VBLENDMPD(yes, no, mask, out)
	} else {
		build.VCMPPD(operand.U8(predicate), y, x, out)
		build.VBLENDVPD(out, yes, no, out)
	}
	return out
}

// do returns x op y in a new register.
func (g body) do(op func(...operand.Op), x, y operand.Op) reg.VecVirtual {
	out := g.Vector()
	op(y, x, out)
	return out
}

// min is Go's min. The instruction returns its second operand for a NaN or two
// zeros, so both orders are merged.
func (g body) min(x, y operand.Op) reg.VecVirtual {
	return g.do(build.VORPD, g.do(build.VMINPD, x, y), g.do(build.VMINPD, y, x))
}

func (g body) negate(x operand.Op) reg.VecVirtual { return g.do(build.VXORPD, g.sign, x) }

func (g body) result(name string, a reg.VecVirtual, b, c operand.Mem) reg.VecVirtual {
	switch name {
	case "add":
		return g.do(build.VADDPD, a, b)
	case "sub":
		return g.do(build.VSUBPD, a, b)
	case "mul":
		return g.do(build.VMULPD, a, b)
	case "mulAdd":
		return g.do(build.VADDPD, g.do(build.VMULPD, a, b), c)
	case "divOr":
		divisor := g.Load(b)
		fallback := g.do(build.VADDPD, g.do(build.VSUBPD, a, a), c)
		return g.choose(equal, divisor, g.zero, fallback, g.do(build.VDIVPD, a, divisor))
	case "min":
		return g.min(a, g.Load(b))
	case "max":
		return g.negate(g.min(g.negate(a), g.negate(b)))
	case "abs":
		return g.do(build.VANDNPD, g.sign, a)
	case "addGap":
		return g.do(build.VADDPD, g.do(build.VANDNPD, g.sign, g.do(build.VSUBPD, a, b)), c)
	case "sqrt":
		build.VSQRTPD(a, a)
		return a
	case "above":
		limit := g.Load(b)
		return g.choose(unordered, a, limit, g.ones, g.choose(greater, a, limit, c, g.zero))
	default:
		return g.choose(unordered, a, a, b, a)
	}
}

func function(name string, w asm.Level) {
	w.Begin(name, signature)
	var base [4]reg.Register
	for k, param := range []string{"dst", "a", "b", "c"} {
		base[k] = asm.Param(param)
	}
	n, i := asm.Param("n"), build.GP64()
	g := body{w, w.Vector(), w.Vector(), w.Vector()}
	build.VXORPD(g.zero, g.zero, g.zero)
	if w.Wide() {
		build.VPTERNLOGQ(operand.U8(0xff), g.zero, g.zero, g.ones)
	} else {
		build.VPCMPEQQ(g.zero, g.zero, g.ones)
	}
	build.VPSLLQ(operand.U8(63), g.ones, g.sign)
	build.XORQ(i, i)
	build.Label("loop")
	for first := 0; first < stride; first += w.Lanes() {
		at := func(k int) operand.Mem { return operand.Mem{Base: base[k], Index: i, Scale: 8, Disp: 8 * first} }
		build.VMOVUPD(g.result(name, g.Load(at(1)), at(2), at(3)), at(0))
	}
	asm.While("loop", i, stride, n)
	asm.Return()
}

// stream copies with non-temporal stores, to a dst that is aligned to a cache line.
func stream() {
	asm.AVX2.Begin("stream", "func(dst, src *float64, n int)")
	dst, src := asm.Param("dst"), asm.Param("src")
	n, i := asm.Param("n"), build.GP64()
	build.XORQ(i, i)
	build.Label("loop")
	for first := 0; first < 8; first += asm.AVX2.Lanes() {
		values := asm.AVX2.Load(operand.Mem{Base: src, Index: i, Scale: 8, Disp: 8 * first})
		build.VMOVNTPD(values, operand.Mem{Base: dst, Index: i, Scale: 8, Disp: 8 * first})
	}
	asm.While("loop", i, 8, n)
	build.SFENCE()
	asm.Return()
}

// writeTable writes the stubs for arch, and the table of its loops by level and operation.
func writeTable(arch string, levels ...string) {
	text := asm.ImportKernel + "\nvar loops = table{\n"
	for _, level := range levels {
		text += "kernel." + level + ": {\n"
		for _, name := range operations {
			text += strings.ToUpper(name[:1]) + name[1:] + ": " + name + level + ",\n"
		}
		text += "},\n"
	}
	asm.WriteGo("loops", arch, text+"}\n"+asm.Stubs(arch))
}

func main() {
	for _, level := range asm.Levels {
		for _, name := range operations {
			function(name, level)
		}
	}
	stream()
	asm.Generate()
	writeNEON()
	writeTable("amd64", asm.AVX2.Name, asm.AVX512.Name)
	writeTable("arm64", "NEON")
}
