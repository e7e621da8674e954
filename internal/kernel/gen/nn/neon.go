package main

import (
	"bytes"
	"fmt"
	"slices"
)

// neon writes arm64 assembly. Go's assembler lacks most vector floating-point
// mnemonics, so those are written as words, with the usual spelling beside them.
type neon struct {
	text   bytes.Buffer
	params []param
}

// The registers that the machine keeps for itself.
const (
	neonAddress gpr = 14
	neonSpare   vec = 31
)

func (m *neon) line(format string, args ...any) { fmt.Fprintf(&m.text, "\t"+format+"\n", args...) }

// three writes an instruction on three vector registers.
func (m *neon) three(code uint32, mnemonic, shape string, d, a, b vec) {
	m.line("WORD $0x%08x // %s v%[4]d.%[3]s, v%[5]d.%[3]s, v%[6]d.%[3]s",
		code|uint32(b<<16|a<<5|d), mnemonic, shape, d, a, b)
}

func (*neon) name() string        { return "NEON" }
func (*neon) lanes() int          { return 4 }
func (*neon) widest(rows int) int { return max(1, 4/rows) }

func (m *neon) begin(function string, params []param) {
	m.params = params
	fmt.Fprintf(&m.text, "\n// func %[1]s%[2]s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", function, signature(params), 8*len(params))
}

func (m *neon) end() { m.line("RET") }

func (m *neon) argument(dst gpr, name string) {
	m.line("MOVD %s+%d(FP), R%d", name, 8*slices.IndexFunc(m.params, func(p param) bool { return p.name == name }), dst)
}

func (m *neon) set(dst gpr, value int)             { m.line("MOVD $%d, R%d", value, dst) }
func (m *neon) sum(dst, a, b gpr)                  { m.line("ADD R%d, R%d, R%d", b, a, dst) }
func (m *neon) advance(dst gpr, by int)            { m.line("ADD $%d, R%d", by, dst) }
func (m *neon) times(dst, by gpr)                  { m.line("MUL R%d, R%d", by, dst) }
func (m *neon) label(name string)                  { fmt.Fprintf(&m.text, "\n%s:\n", name) }
func (m *neon) jumpIfZero(count gpr, label string) { m.line("CBZ R%d, %s", count, label) }

func (m *neon) repeat(count gpr, label string) {
	m.line("SUB $1, R%d", count)
	m.line("CBNZ R%d, %s", count, label)
}

func (m *neon) load(dst vec, base gpr, offset int)  { m.line("FMOVQ %d(R%d), F%d", offset, base, dst) }
func (m *neon) store(src vec, base gpr, offset int) { m.line("FMOVQ F%d, %d(R%d)", src, offset, base) }

func (m *neon) splat(dst vec, base gpr, offset int) {
	m.line("ADD $%d, R%d, R%d", offset, base, neonAddress)
	m.line("VLD1R (R%d), [V%d.S4]", neonAddress, dst)
}

func (m *neon) loadFactor(factor vec, base, index gpr) {
	m.line("FMOVS (R%d)(R%d), F%d", base, index, factor)
}

func (m *neon) addScaled(acc, a, factor vec) {
	m.line("WORD $0x%08x // fmla v%d.4s, v%d.4s, v%d.s[0]", 0x4f801000|uint32(factor<<16|a<<5|acc), acc, a, factor)
}

func (m *neon) do(op operation, dst, a, b vec) {
	instruction := [...]struct {
		code            uint32
		mnemonic, shape string
	}{
		add: {0x4e20d400, "fadd", "4s"}, sub: {0x4ea0d400, "fsub", "4s"},
		mul: {0x6e20dc00, "fmul", "4s"}, div: {0x6e20fc00, "fdiv", "4s"},
		minimum: {0x4ea0f400, "fmin", "4s"}, maximum: {0x4e20f400, "fmax", "4s"},
		addInt: {0x4ea08400, "add", "4s"}, subInt: {0x6ea08400, "sub", "4s"}, mulInt: {0x4ea09c00, "mul", "4s"},
		and: {0x4e201c00, "and", "16b"}, xor: {0x6e201c00, "eor", "16b"},
	}[op]
	m.three(instruction.code, instruction.mnemonic, instruction.shape, dst, a, b)
}

func (m *neon) move(dst, src vec) { m.line("VMOV V%d.B16, V%d.B16", src, dst) }

func (m *neon) sqrt(dst, src vec) {
	m.line("WORD $0x%08x // fsqrt v%d.4s, v%d.4s", 0x6ea1f800|uint32(src<<5|dst), dst, src)
}

func (m *neon) shiftRight(dst, src vec, bits int) {
	m.line("VUSHR $%d, V%d.S4, V%d.S4", bits, src, dst)
}

func (m *neon) spreadSign(dst, src vec) {
	m.line("WORD $0x%08x // sshr v%d.4s, v%d.4s, #31", 0x4f210400|uint32(src<<5|dst), dst, src)
}

func (m *neon) addProduct(acc, a, b vec) { m.line("VFMLA V%d.S4, V%d.S4, V%d.S4", b, a, acc) }
func (m *neon) subProduct(acc, a, b vec) { m.line("VFMLS V%d.S4, V%d.S4, V%d.S4", b, a, acc) }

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
		m.line("VTRN1 V%d.S4, V%d.S4, V%d.S4", i+1, i, 4+i)
		m.line("VTRN2 V%d.S4, V%d.S4, V%d.S4", i+1, i, 5+i)
	}
	for i := range 2 {
		m.line("VTRN1 V%d.D2, V%d.D2, V%d.D2", 6+i, 4+i, i)
		m.line("VTRN2 V%d.D2, V%d.D2, V%d.D2", 6+i, 4+i, 2+i)
	}
	return []vec{0, 1, 2, 3}
}
