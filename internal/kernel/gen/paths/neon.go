package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/operand"
)

// neon writes arm64 assembly. Go's assembler lacks most vector floating-point
// mnemonics, so those are written as words, with the usual spelling beside them.
//
// R0 points at the row, R1 counts rows, R2 points at the constants, R3 is spare and
// the other pointers follow.
type neon struct {
	text, stubs strings.Builder
	constants   pool

	parameters []string
	lines      []line
	pointers   int
}

// A line is written once the vectors that it uses have registers.
type line struct {
	uses  []*vector
	write func() string
}

// A vector lives from its first line to its last.
type vector struct{ first, last, register int }

func (v *vector) Asm() string    { return fmt.Sprint(v.register) }
func (v *vector) String() string { return v.Asm() }

// An address is a general register, or a place in memory.
type address string

func (a address) Asm() string { return string(a) }

func (m *neon) shape() (width, ways int) { return 16, 4 }

func (m *neon) add(write func() string, args ...any) {
	l := line{write: write}
	for _, arg := range args {
		if v, ok := arg.(*vector); ok {
			v.first, v.last, l.uses = min(v.first, len(m.lines)), len(m.lines), append(l.uses, v)
		}
	}
	m.lines = append(m.lines, l)
}

func (m *neon) line(format string, args ...any) {
	m.add(func() string { return "\t" + fmt.Sprintf(format, args...) }, args...)
}

// word encodes an instruction on a destination and one or two sources.
func (m *neon) word(code int, spelling string, operands ...any) {
	m.add(func() string {
		for i, shift := range []int{0, 5, 16}[:len(operands)] {
			code |= operands[i].(*vector).register << shift
		}
		return fmt.Sprintf("\tWORD $0x%08x // ", code) + fmt.Sprintf(spelling, operands...)
	}, operands...)
}

func (m *neon) begin(name, parameters string) {
	m.parameters, m.lines, m.pointers = nil, nil, 4
	for _, match := range regexp.MustCompile(`(?:^|, )(\w+)`).FindAllStringSubmatch(parameters, -1) {
		m.parameters = append(m.parameters, match[1])
	}
	fmt.Fprintf(&m.stubs, "\n//go:noescape\nfunc %sNEON(%s)\n", name, parameters)
	fmt.Fprintf(&m.text, "\n// func %[1]sNEON(%[2]s)\nTEXT ·%[1]sNEON(SB), NOSPLIT, $0-%[3]d\n", name, parameters, 8*len(m.parameters))
	m.line("MOVD $constants<>(SB), R2")
}

// end gives out the registers in one pass, and writes the function.
func (m *neon) end() {
	m.line("RET")
	var holders [32]*vector
	for i, l := range m.lines {
		for _, v := range l.uses {
			if v.first == i && v.register < 0 {
				v.register = slices.IndexFunc(holders[:], func(h *vector) bool { return h == nil || h.last < i })
				holders[v.register] = v
			}
		}
		fmt.Fprintln(&m.text, l.write())
	}
}

func (m *neon) fetch(name string, register int) {
	m.line("MOVD %s+%d(FP), R%d", name, 8*slices.Index(m.parameters, name), register)
}

func (m *neon) pointer(name string) value {
	m.fetch(name, m.pointers)
	m.pointers++
	return address(fmt.Sprint("R", m.pointers-1))
}

func (m *neon) at(pointer value, offset int) value {
	return address(fmt.Sprintf("%d(%s)", offset, pointer))
}

func (m *neon) eachRow(step int, body func(row value)) {
	m.fetch("rows", 0)
	m.fetch("n", 1)
	top := len(m.lines)
	m.add(func() string { return fmt.Sprintf("\nrows%d:", top) })
	body(address("R0"))
	// What came from before the loop is needed again on the next turn.
	for _, l := range m.lines[top:] {
		for _, v := range l.uses {
			if v.first < top {
				v.last = len(m.lines)
			}
		}
	}
	m.line("ADD $%d, R0", step*rowBytes)
	m.line("SUB $%d, R1", step)
	m.line("CBNZ R1, rows%d", top)
}

func (m *neon) register() value { return &vector{first: 1 << 30, register: -1} }

func (m *neon) argument(name string) value {
	to := m.register()
	m.fetch(name, 3)
	m.line("VDUP R3, V%v.D2", to)
	return to
}

func (m *neon) bits(constant uint64) value {
	return m.held(m.at(address("R2"), 16*m.constants.index(constant)))
}

// held gives x in a register.
func (m *neon) held(x value) value {
	if _, inMemory := x.(address); !inMemory {
		return x
	}
	to := m.register()
	m.move(to, x)
	return to
}

func (m *neon) move(to, from value) {
	if _, store := to.(address); store {
		m.line("FMOVQ F%v, %v", from, to)
	} else if _, load := from.(address); load {
		m.line("FMOVQ %v, F%v", from, to)
	} else {
		m.line("VMOV V%v.B16, V%v.B16", from, to)
	}
}

func (m *neon) emit(op operation, dst, a, b value) {
	b = m.held(b)
	switch op {
	case shiftLeft:
		m.line("VSHL $%d, V%v.D2, V%v.D2", b, a, dst)
	case shiftRight:
		m.line("VUSHR $%d, V%v.D2, V%v.D2", b, a, dst)
	case rotateLeft:
		m.emit(shiftLeft, dst, a, b)
		m.line("VSRI $%d, V%v.D2, V%v.D2", 64-b.(operand.U8), a, dst)
	case mulLow32:
		lowA, lowB := m.register(), m.register()
		m.word(0x0ea12800, "xtn v%v.2s, v%v.2d", lowA, a)
		m.word(0x0ea12800, "xtn v%v.2s, v%v.2d", lowB, b)
		m.word(0x2ea0c000, "umull v%v.2d, v%v.2s, v%v.2s", dst, lowA, lowB)
	case and, or, xor:
		m.line("%s V%v.B16, V%v.B16, V%v.B16", map[operation]string{and: "VAND", or: "VORR", xor: "VEOR"}[op], b, a, dst)
	default:
		instruction := map[operation]struct {
			code int
			name string
		}{
			add: {0x4e60d400, "fadd"}, sub: {0x4ee0d400, "fsub"}, mul: {0x6e60dc00, "fmul"}, div: {0x6e60fc00, "fdiv"},
			lesser: {0x4ee0f400, "fmin"}, greater: {0x4e60f400, "fmax"}, addProduct: {0x4e60cc00, "fmla"},
			addInt: {0x4ee08400, "add"}, subInt: {0x6ee08400, "sub"},
		}[op]
		m.word(instruction.code, instruction.name+" v%v.2d, v%v.2d, v%v.2d", dst, a, b)
	}
}

func (m *neon) mulAdd(a, b, c value) value {
	sum := m.register()
	m.move(sum, c)
	m.emit(addProduct, sum, a, b)
	return sum
}

func (m *neon) sqrt(dst, x value) { m.word(0x6ee1f800, "fsqrt v%v.2d, v%v.2d", dst, x) }

func (m *neon) gather(dst, base, index value) {
	for lane := range 2 {
		m.line("VMOV V%v.D[%d], R3", index, lane)
		m.line("MOVD (%v)(R3<<3), R3", base)
		m.line("VMOV R3, V%v.D[%d]", dst, lane)
	}
}

// files gives the assembly and its Go declarations.
func (m *neon) files() (assembly, stubs string) {
	const header = "// Code generated by go generate in internal/kernel/gen/paths. DO NOT EDIT.\n\n//go:build !purego\n\n"
	m.text.WriteString("\n")
	for i := range 2 * len(m.constants) {
		fmt.Fprintf(&m.text, "DATA constants<>+%d(SB)/8, $0x%016x\n", 8*i, m.constants[i/2])
	}
	fmt.Fprintf(&m.text, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 16*len(m.constants))
	return header + "#include \"textflag.h\"\n" + m.text.String(), header + "package paths\n" + m.stubs.String()
}
