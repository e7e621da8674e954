package main

import "github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"

// neon is the machine for arm64.
type neon struct{ asm.NEON }

// The registers that the machine keeps for itself.
const (
	neonAddress gpr = 14
	neonSpare   vec = 31
)

func (*neon) name() string        { return "NEON" }
func (*neon) lanes() int          { return 4 }
func (*neon) widest(rows int) int { return max(1, 4/rows) }

func (m *neon) end()                               { m.Line("RET") }
func (m *neon) argument(dst gpr, name string)      { m.Argument(int(dst), name) }
func (m *neon) repeat(count gpr, label string)     { m.Repeat(int(count), label) }
func (m *neon) set(dst gpr, value int)             { m.Line("MOVD $%d, R%d", value, dst) }
func (m *neon) sum(dst, a, b gpr)                  { m.Line("ADD R%d, R%d, R%d", b, a, dst) }
func (m *neon) advance(dst gpr, by int)            { m.Line("ADD $%d, R%d", by, dst) }
func (m *neon) times(dst, by gpr)                  { m.Line("MUL R%d, R%d", by, dst) }
func (m *neon) label(name string)                  { m.Label(name) }
func (m *neon) jumpIfZero(count gpr, label string) { m.Line("CBZ R%d, %s", count, label) }

func (m *neon) load(dst vec, base gpr, offset int)  { m.Line("FMOVQ %d(R%d), F%d", offset, base, dst) }
func (m *neon) store(src vec, base gpr, offset int) { m.Line("FMOVQ F%d, %d(R%d)", src, offset, base) }

func (m *neon) splat(dst vec, base gpr, offset int) {
	m.Line("ADD $%d, R%d, R%d", offset, base, neonAddress)
	m.Line("VLD1R (R%d), [V%d.S4]", neonAddress, dst)
}

func (m *neon) loadFactor(factor vec, base, index gpr) {
	m.Line("FMOVS (R%d)(R%d), F%d", base, index, factor)
}

// addScaled writes a word, since Go's assembler cannot multiply by one lane.
func (m *neon) addScaled(acc, a, factor vec) {
	m.Line("WORD $0x%08x // fmla v%d.4s, v%d.4s, v%d.s[0]", 0x4f801000|uint32(factor<<16|a<<5|acc), acc, a, factor)
}

func (m *neon) do(op operation, dst, a, b vec) {
	mnemonic := [...]string{
		add: "VFADD", sub: "VFSUB", mul: "VFMUL", div: "VFDIV", minimum: "VFMIN", maximum: "VFMAX",
		addInt: "VADD", subInt: "VSUB", mulInt: "VMUL", and: "VAND", xor: "VEOR",
	}[op]
	shape := "S4"
	if op == and || op == xor {
		shape = "B16"
	}
	m.Op(mnemonic, shape, int(dst), int(a), int(b))
}

func (m *neon) move(dst, src vec) { m.Op("VMOV", "B16", int(dst), int(src)) }
func (m *neon) sqrt(dst, src vec) { m.Op("VFSQRT", "S4", int(dst), int(src)) }

func (m *neon) shiftRight(dst, src vec, bits int) {
	m.Line("VUSHR $%d, V%d.S4, V%d.S4", bits, src, dst)
}

func (m *neon) spreadSign(dst, src vec) { m.Line("VSSHR $31, V%d.S4, V%d.S4", src, dst) }

func (m *neon) addProduct(acc, a, b vec) { m.Line("VFMLA V%d.S4, V%d.S4, V%d.S4", b, a, acc) }
func (m *neon) subProduct(acc, a, b vec) { m.Line("VFMLS V%d.S4, V%d.S4, V%d.S4", b, a, acc) }

func (m *neon) horner(acc, x, c vec) {
	m.move(neonSpare, c)
	m.addProduct(neonSpare, acc, x)
	m.move(acc, neonSpare)
}

func (*neon) side() int                     { return 4 }
func (m *neon) loadSide(dst vec, base gpr)  { m.load(dst, base, 0) }
func (m *neon) storeSide(src vec, base gpr) { m.store(src, base, 0) }

func (m *neon) transpose() []vec {
	for i := 0; i < 4; i += 2 {
		m.Line("VTRN1 V%d.S4, V%d.S4, V%d.S4", i+1, i, 4+i)
		m.Line("VTRN2 V%d.S4, V%d.S4, V%d.S4", i+1, i, 5+i)
	}
	for i := range 2 {
		m.Line("VTRN1 V%d.D2, V%d.D2, V%d.D2", 6+i, 4+i, i)
		m.Line("VTRN2 V%d.D2, V%d.D2, V%d.D2", 6+i, 4+i, 2+i)
	}
	return []vec{0, 1, 2, 3}
}
