package asm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// NEON collects arm64 assembly as text, since avo writes only amd64.
type NEON struct {
	strings.Builder
	parameters []string // of the function in hand
}

// Begin starts the function kernel+"NEON".
func (a *NEON) Begin(kernel, signature string) {
	a.parameters = Parameters(signature)
	size := must(gotypes.ParseSignature(declare(kernel, "NEON", signature))).Bytes()
	fmt.Fprintf(a, "\n// func %[1]sNEON%[2]s\nTEXT ·%[1]sNEON(SB), NOSPLIT, $0-%[3]d\n", kernel, strings.TrimPrefix(signature, "func"), size)
}

// Line writes one instruction.
func (a *NEON) Line(format string, values ...any) { fmt.Fprintf(a, "\t"+format+"\n", values...) }

// Label marks a place to jump to.
func (a *NEON) Label(name string) { fmt.Fprintf(a, "\n%s:\n", name) }

// Argument loads a parameter, in a function whose parameters all have eight bytes.
func (a *NEON) Argument(register int, name string) {
	a.Line("MOVD %s+%d(FP), R%d", name, 8*slices.Index(a.parameters, name), register)
}

// Arguments loads each such parameter into the register of its position.
func (a *NEON) Arguments() {
	for i, name := range a.parameters {
		a.Argument(i, name)
	}
}

// Repeat takes one from a register, and jumps unless that leaves zero.
func (a *NEON) Repeat(count int, label string) {
	a.Line("SUB $1, R%d", count)
	a.Line("CBNZ R%d, %s", count, label)
}

// Op writes an instruction on vector registers of one shape, such as S4. They come
// in Arm's order, the destination and then the sources, which Go's assembler reverses.
func (a *NEON) Op(mnemonic, shape string, registers ...int) {
	var operands []string
	for _, r := range slices.Backward(registers) {
		operands = append(operands, fmt.Sprintf("V%d.%s", r, shape))
	}
	a.Line("%s %s", mnemonic, strings.Join(operands, ", "))
}

// Four lists the four registers from first on, for a load or a store.
func Four(first int) string {
	return fmt.Sprintf("[V%d.D2, V%d.D2, V%d.D2, V%d.D2]", first, first+1, first+2, first+3)
}

// Save writes the assembly to a file in the kernel's package.
func (a *NEON) Save(name string) {
	write(name, []byte(header+"//go:build !purego\n\n#include \"textflag.h\"\n"+a.String()))
}
