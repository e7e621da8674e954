package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// neon writes arm64 assembly.
//
// R0 points at the row, R1 counts rows, R2 points at the constants, R3 is spare and
// the other pointers follow.
type neon struct {
	file      asm.NEON
	constants pool

	lines    []line
	pointers int
}

// A line is written once the vectors that it uses have registers.
type line struct {
	uses  []*vector
	write func()
}

// A vector lives from its first line to its last.
type vector struct{ first, last, register int }

func (v *vector) Asm() string    { return fmt.Sprint(v.register) }
func (v *vector) String() string { return v.Asm() }

// An address is a general register, or a place in memory.
type address string

func (a address) Asm() string { return string(a) }

func (m *neon) shape() (width, ways int) { return 16, 4 }

func (m *neon) add(write func(), args ...any) {
	l := line{write: write}
	for _, arg := range args {
		if v, ok := arg.(*vector); ok {
			v.first, v.last = min(v.first, len(m.lines)), len(m.lines)
			l.uses = append(l.uses, v)
		}
	}
	m.lines = append(m.lines, l)
}

func (m *neon) line(format string, args ...any) {
	m.add(func() { m.file.Line(format, args...) }, args...)
}

func (m *neon) Begin(name, signature string) {
	m.file.Begin(name, signature)
	m.lines, m.pointers = nil, 4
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
		l.write()
	}
}

func (m *neon) fetch(name string, register int) { m.add(func() { m.file.Argument(register, name) }) }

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
	m.add(func() { m.file.Label(fmt.Sprint("rows", top)) })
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

var mnemonics = map[operation]string{
	add: "VFADD", sub: "VFSUB", mul: "VFMUL", div: "VFDIV", lesser: "VFMIN", greater: "VFMAX", addProduct: "VFMLA",
	addInt: "VADD", subInt: "VSUB", and: "VAND", or: "VORR", xor: "VEOR",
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
		m.line("VXTN V%v.D2, V%v.S2", a, lowA)
		m.line("VXTN V%v.D2, V%v.S2", b, lowB)
		m.line("VUMULL V%v.S2, V%v.S2, V%v.D2", lowB, lowA, dst)
	case and, or, xor:
		m.line("%s V%v.B16, V%v.B16, V%v.B16", mnemonics[op], b, a, dst)
	default:
		m.line("%s V%v.D2, V%v.D2, V%v.D2", mnemonics[op], b, a, dst)
	}
}

func (m *neon) mulAdd(a, b, c value) value {
	sum := m.register()
	m.move(sum, c)
	m.emit(addProduct, sum, a, b)
	return sum
}

func (m *neon) sqrt(dst, x value) { m.line("VFSQRT V%v.D2, V%v.D2", x, dst) }

func (m *neon) gather(dst, base, index value) {
	for lane := range 2 {
		m.line("VMOV V%v.D[%d], R3", index, lane)
		m.line("MOVD (%v)(R3<<3), R3", base)
		m.line("VMOV R3, V%v.D[%d]", dst, lane)
	}
}

func (m *neon) writeConstants() {
	m.file.WriteString("\n")
	for i := range 2 * len(m.constants) {
		fmt.Fprintf(&m.file, "DATA constants<>+%d(SB)/8, $0x%016x\n", 8*i, m.constants[i/2])
	}
	fmt.Fprintf(&m.file, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 16*len(m.constants))
}
