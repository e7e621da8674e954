package main

import (
	"fmt"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

type neon struct{ asm.NEON }

func writeNEON() {
	a := new(neon)
	a.best()
	a.cumulate()
	a.traverse()
	a.Save("trees_arm64.s")
}

// best compares scores as integers, which order as they do.
func (a *neon) best() {
	const (
		hl, gl, hr, gr, barred, spare               = 0, 1, 2, 3, 4, 5
		weight, gradient, mask, least, most, l1, l2 = 16, 17, 18, 19, 20, 21, 22
		zero, none, step, index, top, topAt         = 23, 24, 25, 26, 27, 28
	)
	a.Begin("best", bestSignature)
	a.Line("MOVD left_base+0(FP), R0")
	a.Line("MOVD left_len+8(FP), R1")
	a.Line("MOVD carry_base+24(FP), R2")
	a.Line("MOVD r+48(FP), R3")
	for field := weight; field <= l2; field++ {
		a.Line("VLD1R.P 4(R3), [V%d.S4]", field)
	}
	for _, constant := range [][2]int64{{zero, 0}, {topAt, 0}, {none, 0xbf800000}, {top, 0xbf800000}, {step, 4}} {
		a.Line("MOVD $%#x, R4", constant[1])
		a.Line("VDUP R4, V%d.S4", constant[0])
	}
	a.Line("VMOVQ $0x100000000, $0x300000002, V%d", index)

	a.Label("loop")
	a.Line("VLD2.P 32(R0), [V%d.S4, V%d.S4]", hl, gl)
	a.Op("VAND", "B16", spare, hl, mask)
	a.Op("VCMGT", "S4", barred, least, spare)
	a.Op("VCMGT", "S4", spare, spare, most)
	a.Op("VORR", "B16", barred, barred, spare)
	a.Op("VSUB", "S4", hr, weight, hl)
	a.Op("VSUB", "S4", gr, gradient, gl)
	for _, side := range [][2]int{{hl, gl}, {hr, gr}} {
		h, g := side[0], side[1]
		a.Op("VSCVTF", "S4", h, h)
		a.Op("VFADD", "S4", h, h, l2)
		a.Op("VABS", "S4", g, g)
		a.Op("VSCVTF", "S4", g, g)
		a.Op("VFSUB", "S4", g, g, l1)
		a.Op("VSMAX", "S4", g, g, zero)
		a.Op("VFMUL", "S4", g, g, g)
	}
	a.Op("VFMUL", "S4", gl, gl, hr)
	a.Op("VFMUL", "S4", gr, gr, hl)
	a.Op("VFADD", "S4", gl, gl, gr)
	a.Op("VFMUL", "S4", hl, hl, hr)
	a.Op("VFDIV", "S4", gl, gl, hl)
	a.Op("VBIT", "B16", gl, none, barred)
	a.Line("CBZ R2, compare")
	a.Line("VLD1 (R2), [V%d.S4]", spare)
	a.Op("VFADD", "S4", gl, gl, spare)
	a.Op("VBIT", "B16", gl, none, barred)
	a.Line("VST1.P [V%d.S4], 16(R2)", gl)
	a.Label("compare")
	a.Op("VCMGT", "S4", spare, gl, top)
	a.Op("VBIT", "B16", topAt, index, spare)
	a.Op("VSMAX", "S4", top, top, gl)
	a.Op("VADD", "S4", index, index, step)
	a.Line("SUBS $4, R1")
	a.Line("BGT loop")

	a.Line("VSMAXV V%d.S4, V%d", top, spare)
	a.Line("FMOVS F%d, score+56(FP)", spare)
	a.Line("VDUP V%d.S[0], V%[1]d.S4", spare)
	a.Op("VCMGT", "S4", spare, spare, top)
	a.Op("VORR", "B16", topAt, topAt, spare)
	a.Line("VUMINV V%d.S4, V%[1]d", topAt)
	a.Line("VMOV V%d.S[0], R4", topAt)
	a.Line("MOVD R4, at+64(FP)")
	a.Line("RET")
}

func (a *neon) cumulate() {
	const own, kept, running, vectors = 0, 4, 16, lanes / 2
	a.Begin("cumulate", cumulateSignature)
	a.Line("MOVD h_base+0(FP), R0")
	a.Line("MOVD h_len+8(FP), R1")
	a.Line("MOVD parent_base+24(FP), R2")
	a.Line("MOVD keep+48(FP), R3")
	a.Line("VLD1 (R3), %s", asm.Four(kept))
	for k := range vectors {
		a.Op("VEOR", "B16", running+k, running+k, running+k)
	}
	a.Label("loop")
	a.Line("VLD1 (R0), %s", asm.Four(own))
	for k := range vectors {
		a.Op("VAND", "B16", own+k, own+k, kept+k)
		a.Op("VADD", "D2", running+k, running+k, own+k)
	}
	a.Line("VST1.P %s, 64(R0)", asm.Four(running))
	a.Line("CBZ R2, next")
	a.Line("VLD1 (R2), %s", asm.Four(own))
	for k := range vectors {
		a.Op("VSUB", "D2", own+k, own+k, running+k)
	}
	a.Line("VST1.P %s, 64(R2)", asm.Four(own))
	a.Label("next")
	a.Line("SUBS $%d, R1", lanes)
	a.Line("BGT loop")
	a.Line("RET")
}

// traverse takes two vectors of rows at a time. A subtree leaves its exits in the pair
// of registers that it is given, and may use those above it.
func (a *neon) traverse() {
	const cut, above, bit = 16, 17, 20
	a.Begin("traverse", traverseSignature)
	a.Line("MOVD exits+0(FP), R0")
	a.Line("MOVD bins_base+8(FP), R1")
	a.Line("MOVD tests_base+32(FP), R2")
	a.Line("MOVD tests_len+40(FP), R3")
	a.Line("MOVD $%d, R4", block)
	for k := range deep {
		a.Line("VMOVI $%d, V%d.B16", 1<<k, bit+k)
	}
	var subtree func(node, height, pair int)
	subtree = func(node, height, pair int) {
		if height > 1 {
			subtree(2*node+1, height-1, pair)
			subtree(2*node+2, height-1, pair+2)
		}
		a.Line("MOVWU %d(R2), R5", 8*node)
		a.Line("ADD $%d, R2, R6", 8*node+4)
		a.Line("ADD R1, R5")
		a.Line("VLD1R (R6), [V%d.B16]", cut)
		a.Line("VLD1 (R5), [V%d.B16, V%d.B16]", above, above+1)
		for k := range 2 {
			a.Op("VCMHI", "B16", above+k, above+k, cut)
			if height == 1 {
				a.Op("VAND", "B16", pair+k, above+k, bit)
				continue
			}
			a.Op("VORR", "B16", pair+2+k, pair+2+k, bit+height-1)
			a.Op("VBIT", "B16", pair+k, pair+2+k, above+k)
		}
	}
	a.Line("CMP $%d, R3", 1<<shallow)
	a.Line("BGE depth%d", deep)
	for _, depth := range []int{shallow, deep} {
		a.Label(fmt.Sprint("depth", depth))
		subtree(0, depth, 0)
		a.Line("VST1.P [V0.B16, V1.B16], 32(R0)")
		a.Line("ADD $32, R1")
		a.Line("SUBS $32, R4")
		a.Line("BGT depth%d", depth)
		a.Line("RET")
	}
}
