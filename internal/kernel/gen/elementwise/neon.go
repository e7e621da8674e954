package main

import (
	"slices"
	"strings"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// Each name is the first of four registers. The result is left in r.
const (
	a = 4 * iota
	b
	c
	r
	t
	zero
)

type neonStep struct {
	mnemonic string
	operands []int // the destination first
}

func is(mnemonic string, operands ...int) neonStep { return neonStep{mnemonic, operands} }

var neonLoops = map[string]struct {
	inputs int
	steps  []neonStep
}{
	"add":    {2, []neonStep{is("VFADD", r, a, b)}},
	"sub":    {2, []neonStep{is("VFSUB", r, a, b)}},
	"mul":    {2, []neonStep{is("VFMUL", r, a, b)}},
	"mulAdd": {3, []neonStep{is("VFMUL", r, a, b), is("VFADD", r, r, c)}},
	"divOr":  {3, []neonStep{is("VFSUB", t, a, a), is("VFADD", c, c, t), is("VFDIV", t, a, b), is("VFCMEQ", r, b, zero), is("VBSL", r, c, t)}},
	"min":    {2, []neonStep{is("VFMIN", r, a, b)}},
	"max":    {2, []neonStep{is("VFMAX", r, a, b)}},
	"abs":    {1, []neonStep{is("VFABS", r, a)}},
	"addGap": {3, []neonStep{is("VFSUB", r, a, b), is("VFABS", r, r), is("VFADD", r, r, c)}},
	"sqrt":   {1, []neonStep{is("VFSQRT", r, a)}},
	// Where neither comparison holds, every bit is set, which is a NaN.
	"above": {3, []neonStep{is("VFCMGT", r, a, b), is("VFCMGE", t, b, a), is("VORR", t, t, r), is("VAND", r, r, c), is("VORN", r, r, t)}},
	"else":  {2, []neonStep{is("VFCMEQ", r, a, a), is("VBSL", r, a, b)}},
}

func writeNEON() {
	var m asm.NEON
	for _, name := range operations {
		m.Begin(name, signature)
		m.Arguments()
		for v := zero; v < zero+4; v++ {
			m.Op("VEOR", "B16", v, v, v)
		}
		m.Label("loop")
		for k := range neonLoops[name].inputs {
			m.Line("VLD1.P 64(R%d), %s", 1+k, asm.Four(4*k))
		}
		for _, step := range neonLoops[name].steps {
			shape := "B16"
			if strings.HasPrefix(step.mnemonic, "VF") {
				shape = "D2"
			}
			registers := slices.Clone(step.operands)
			for range 4 {
				m.Op(step.mnemonic, shape, registers...)
				for k := range registers {
					registers[k]++ // on to the next of its four registers
				}
			}
		}
		m.Line("VST1.P %s, 64(R0)", asm.Four(r))
		m.Line("SUB $8, R4")
		m.Line("CBNZ R4, loop")
		m.Line("RET")
	}
	m.Save("loops_arm64.s")
}
