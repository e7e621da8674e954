// Command elementwise writes the assembly of package elementwise.
package main

//go:generate go run . -out ../../elementwise/loops_amd64.s -stubs ../../elementwise/loops_amd64.go -pkg elementwise

import (
	"errors"
	"log"
	"os"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// stride is the number of elements in one turn of a loop.
const stride = 32

var operations = []string{"add", "sub", "mul", "mulAdd", "divOr", "min", "max", "abs", "sqrt", "above", "else", "addGap"}

// Predicates of VCMPPD.
const (
	equal     = 0x00
	unordered = 0x03
	greater   = 0x1e
)

type width struct {
	name  string
	lanes int
	vec   func() reg.VecVirtual
}

// body holds what the operations share inside one function.
type body struct {
	width
	zero, ones, sign reg.VecVirtual
}

// choose returns yes where the predicate holds of x and y, and no elsewhere.
func (g body) choose(predicate uint8, x, y, yes, no operand.Op) reg.VecVirtual {
	out := g.vec()
	if g.lanes == 8 {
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
	out := g.vec()
	op(y, x, out)
	return out
}

func (g body) load(from operand.Op) reg.VecVirtual {
	out := g.vec()
	build.VMOVUPD(from, out)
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
		divisor := g.load(b)
		fallback := g.do(build.VADDPD, g.do(build.VSUBPD, a, a), c)
		return g.choose(equal, divisor, g.zero, fallback, g.do(build.VDIVPD, a, divisor))
	case "min":
		return g.min(a, g.load(b))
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
		limit := g.load(b)
		return g.choose(unordered, a, limit, g.ones, g.choose(greater, a, limit, c, g.zero))
	default:
		return g.choose(unordered, a, a, b, a)
	}
}

func function(name string, w width) {
	build.TEXT(name+w.name, build.NOSPLIT, "func(dst, a, b, c *float64, n int)")
	build.Pragma("noescape")
	var base [4]reg.Register
	for k, param := range []string{"dst", "a", "b", "c"} {
		base[k] = build.Load(build.Param(param), build.GP64())
	}
	n, i := build.Load(build.Param("n"), build.GP64()), build.GP64()
	g := body{w, w.vec(), w.vec(), w.vec()}
	build.VXORPD(g.zero, g.zero, g.zero)
	if w.lanes == 8 {
		build.VPTERNLOGQ(operand.U8(0xff), g.zero, g.zero, g.ones)
	} else {
		build.VPCMPEQQ(g.zero, g.zero, g.ones)
	}
	build.VPSLLQ(operand.U8(63), g.ones, g.sign)
	build.XORQ(i, i)
	build.Label("loop")
	for first := 0; first < stride; first += w.lanes {
		at := func(k int) operand.Mem { return operand.Mem{Base: base[k], Index: i, Scale: 8, Disp: 8 * first} }
		build.VMOVUPD(g.result(name, g.load(at(1)), at(2), at(3)), at(0))
	}
	build.ADDQ(operand.U8(stride), i)
	build.CMPQ(i, n)
	build.JLT(operand.LabelRef("loop"))
	build.VZEROUPPER()
	build.RET()
}

func main() {
	build.ConstraintExpr("!purego")
	for _, w := range []width{{"AVX2", 4, build.YMM}, {"AVX512", 8, build.ZMM}} {
		for _, name := range operations {
			function(name, w)
		}
	}
	build.Generate()
	assembly, stubs := neon()
	if err := errors.Join(os.WriteFile("../../elementwise/loops_arm64.s", assembly, 0o644), os.WriteFile("../../elementwise/loops_arm64.go", stubs, 0o644)); err != nil {
		log.Fatal(err)
	}
}
