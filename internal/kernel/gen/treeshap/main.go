// Command treeshap writes the assembly of package treeshap for amd64. Its Go loop
// documents the arithmetic and the layout of the stack.
package main

//go:generate go run . -out ../../treeshap/kernels_amd64.s

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"
)

// Offsets in a Step of package treeshap.
const (
	threshold = 0
	share     = 8
	above     = 16
	kind      = 24
	flip      = 28
	feature   = 32
	player    = 36
	slot      = 40
	passed    = 44
	stepSize  = 48
)

// Blocks in a frame.
const (
	pullBlock   = 0
	passedBlock = 1
	slotBlock   = 3
)

func main() {
	one := build.ConstData("one", op.F64(1))
	for _, level := range asm.Levels {
		for _, vectors := range []int{1, 4} {
			(&sweep{Level: level, vectors: vectors, one: one}).write()
		}
	}
	asm.Generate()
	asm.WriteGo("kernels", "amd64", asm.Stubs("amd64"))
}

// sweep writes the kernel for blocks of several vectors of one width.
type sweep struct {
	asm.Level
	vectors int
	one     op.Mem

	step, leaves, stack, frame reg.Register
	frameSize                  op.Mem       // in bytes, as are the next two
	tableOffset, padded        reg.Register // where t/a is in a frame, and how far on w z/a² is
}

func (s *sweep) blockSize() int { return s.Bytes * s.vectors }

// at is one vector of a block.
func (s *sweep) at(base reg.Register, block, vector int) op.Mem {
	return op.Mem{Base: base, Disp: block*s.blockSize() + s.Bytes*vector}
}

func (s *sweep) field(offset int) op.Mem { return op.Mem{Base: s.step, Disp: offset} }

func argument(name string) op.Mem { return asm.Address(build.Param(name)) }

// locate returns the address of the block that a field of the step names.
func (s *sweep) locate(offset int, base op.Op) reg.Register {
	r := build.GP64()
	build.MOVLQSX(s.field(offset), r)
	build.IMUL3Q(op.U32(s.blockSize()), r, r)
	build.ADDQ(base, r)
	return r
}

func (s *sweep) write() {
	s.Begin(fmt.Sprint("sweep", s.vectors), "func(phi, x, stack, leaves, t, w *float64, steps *Step, count, points, padded int)")
	s.enter()

	build.Label("next")
	build.CMPL(s.field(kind), op.U8(1))
	build.JE(op.LabelRef("openOne"))
	build.JL(op.LabelRef("twoLeaves"))
	build.CMPL(s.field(kind), op.U8(3))
	build.JE(op.LabelRef("openBoth"))
	build.JL(op.LabelRef("closeOne"))
	for _, body := range []struct {
		name  string
		write func(string)
	}{
		{"closeBoth", func(name string) { s.close(name, true) }},
		{"closeOne", func(name string) { s.close(name, false) }},
		{"openBoth", func(name string) { s.open(name, true) }},
		{"openOne", func(name string) { s.open(name, false) }},
		{"twoLeaves", s.twoLeaves},
	} {
		if body.name != "closeBoth" {
			build.Label(body.name)
		}
		body.write(body.name)
		build.ADDQ(op.U8(stepSize), s.step)
		build.DECQ(argument("count"))
		build.JNZ(op.LabelRef("next"))
		asm.Return()
	}
}

// enter loads the arguments and fills frame 0.
func (s *sweep) enter() {
	s.step, s.leaves = asm.Copy(argument("steps")), asm.Copy(argument("leaves"))
	s.stack = asm.Copy(argument("stack"))
	s.tableOffset, s.padded = asm.Copy(argument("points")), asm.Copy(argument("padded"))
	build.IMUL3Q(op.U32(2*s.blockSize()), s.tableOffset, s.tableOffset)
	build.ADDQ(op.U32(slotBlock*s.blockSize()), s.tableOffset)
	s.frame, s.frameSize = build.GP64(), build.AllocLocal(8)
	build.IMUL3Q(op.U32(2*s.blockSize()), s.padded, s.frame)
	build.ADDQ(s.tableOffset, s.frame)
	build.MOVQ(s.frame, s.frameSize)
	build.ADDQ(s.stack, s.frame)
	build.SHLQ(op.U8(3), s.padded)

	one := s.Broadcast(s.one)
	at := asm.Copy(s.stack)
	left := asm.Copy(argument("points"))
	for v := range s.vectors {
		build.VMOVUPD(one, s.at(at, passedBlock, v))
	}
	build.Label("root")
	for v := range s.vectors {
		build.VMOVUPD(one, s.at(at, slotBlock, v))
	}
	build.ADDQ(op.U32(2*s.blockSize()), at)
	build.DECQ(left)
	build.JNZ(op.LabelRef("root"))
}

// tabulate fills the frame's t/a and w z/a², with points in the lanes.
func (s *sweep) tabulate(name string) {
	z := s.Broadcast(s.field(above))
	one := s.Broadcast(s.one)
	rest := s.Vector()
	build.VSUBPD(z, one, rest)
	t, w := asm.Copy(argument("t")), asm.Copy(argument("w"))
	table := s.table()
	left := asm.Copy(argument("points"))
	build.Label(name + "Table")
	slope := s.Load(op.Mem{Base: t})
	inverse, weight := s.Vector(), s.Vector()
	build.VMOVAPD(z, inverse)
	build.VFMADD231PD(slope, rest, inverse)
	build.VDIVPD(inverse, one, inverse)
	build.VMULPD(inverse, slope, slope)
	build.VMOVUPD(slope, op.Mem{Base: table})
	build.VMULPD(op.Mem{Base: w}, z, weight)
	build.VMULPD(inverse, inverse, inverse)
	build.VMULPD(inverse, weight, weight)
	build.VMOVUPD(weight, op.Mem{Base: table, Index: s.padded, Scale: 1})
	for _, pointer := range []reg.Register{t, w, table} {
		build.ADDQ(op.U8(s.Bytes), pointer)
	}
	build.SUBQ(op.U8(s.Lanes()), left)
	build.JG(op.LabelRef(name + "Table"))
}

func (s *sweep) table() reg.Register {
	table := build.GP64()
	build.LEAQ(op.Mem{Base: s.frame, Index: s.tableOffset, Scale: 1}, table)
	return table
}

// test compares the rows with the threshold and returns their pulls. With keep,
// it leaves in the frame what the children and the closing step need.
func (s *sweep) test(r reg.VecVirtual, keep bool) []reg.VecVirtual {
	values, before := s.locate(feature, argument("x")), s.locate(passed, s.stack)
	limit, flipped := s.Broadcast(s.field(threshold)), s.Vector()
	build.VBROADCASTSS(s.field(flip), flipped)
	const greaterOrEqual = op.U8(0x1d)
	pulls := make([]reg.VecVirtual, s.vectors)
	for v := range pulls {
		first, alive := s.Vector(), s.Load(s.at(before, 0, v))
		if s.Wide() {
			mask := build.K()
			build.VCMPPD(greaterOrEqual, s.at(values, 0, v), limit, mask)
			build.VPMOVM2Q(mask, first)
		} else {
			build.VCMPPD(greaterOrEqual, s.at(values, 0, v), limit, first)
		}
		build.VXORPD(flipped, first, first)
		build.VANDPD(alive, first, first)
		if keep {
			second := s.Vector()
			build.VXORPD(first, alive, second)
			build.VMOVUPD(first, s.at(s.frame, passedBlock, v))
			build.VMOVUPD(second, s.at(s.frame, passedBlock+1, v))
		}
		build.VFNMADD231PD(alive, r, first)
		if keep {
			build.VMOVUPD(first, s.at(s.frame, pullBlock, v))
		}
		pulls[v] = first
	}
	return pulls
}

// point is where one quadrature point's values are.
type point struct {
	own, frame    reg.Register
	slope, weight op.Mem
}

func (s *sweep) eachPoint(name string, body func(point)) {
	own := s.locate(slot, s.stack)
	frame := asm.Copy(s.frame)
	table := s.table()
	left := asm.Copy(argument("points"))
	build.Label(name + "Point")
	body(point{own, frame, op.Mem{Base: table}, op.Mem{Base: table, Index: s.padded, Scale: 1}})
	build.ADDQ(op.U32(2*s.blockSize()), own)
	build.ADDQ(op.U32(2*s.blockSize()), frame)
	build.ADDQ(op.U8(8), table)
	build.DECQ(left)
	build.JNZ(op.LabelRef(name + "Point"))
}

// affine returns offset + a*b in a new register.
func (s *sweep) affine(offset, a, b reg.VecVirtual) reg.VecVirtual {
	v := s.Vector()
	build.VMOVAPD(offset, v)
	build.VFMADD231PD(a, b, v)
	return v
}

func (s *sweep) zeros() []reg.VecVirtual {
	sums := make([]reg.VecVirtual, s.vectors)
	for v := range sums {
		sums[v] = s.Zero()
	}
	return sums
}

// credit adds pull*sum to the step's player.
func (s *sweep) credit(pulls, sums []reg.VecVirtual) {
	phi := s.locate(player, argument("phi"))
	for v, sum := range sums {
		build.VFMADD213PD(s.at(phi, 0, v), pulls[v], sum)
		build.VMOVUPD(sum, s.at(phi, 0, v))
	}
}

func (s *sweep) leaf() reg.VecVirtual {
	value := s.Broadcast(op.Mem{Base: s.leaves})
	build.ADDQ(op.U8(8), s.leaves)
	return value
}

func (s *sweep) open(name string, both bool) {
	s.tabulate(name)
	r := s.Broadcast(s.field(share))
	pulls := s.test(r, true)
	s.eachPoint(name, func(p point) {
		slope := s.Broadcast(p.slope)
		for v, pull := range pulls {
			c, first := s.Load(s.at(p.own, 0, v)), s.affine(r, slope, pull)
			build.VMULPD(c, first, first)
			build.VMOVUPD(first, s.at(p.frame, slotBlock, v))
			if both {
				build.VSUBPD(first, c, c)
				build.VMOVUPD(c, s.at(p.frame, slotBlock+1, v))
			}
		}
	})
	build.ADDQ(s.frameSize, s.frame)
}

func (s *sweep) close(name string, both bool) {
	build.SUBQ(s.frameSize, s.frame)
	r := s.Broadcast(s.field(share))
	sums := s.zeros()
	pulls := make([]reg.VecVirtual, s.vectors)
	for v := range pulls {
		pulls[v] = s.Load(s.at(s.frame, pullBlock, v))
	}
	var second reg.VecVirtual
	if !both {
		second = s.leaf()
	}
	s.eachPoint(name, func(p point) {
		slope, weight := s.Broadcast(p.slope), s.Broadcast(p.weight)
		for v, pull := range pulls {
			if both {
				second = s.Load(s.at(p.frame, slotBlock+1, v))
			}
			gap, c := s.Load(s.at(p.frame, slotBlock, v)), s.Vector()
			build.VSUBPD(second, gap, gap)
			build.VMULPD(s.at(p.own, 0, v), weight, c)
			build.VFMADD231PD(c, gap, sums[v])
			g := s.affine(r, slope, pull)
			build.VFMADD213PD(second, gap, g)
			build.VMOVUPD(g, s.at(p.own, 0, v))
		}
	})
	s.credit(pulls, sums)
}

// twoLeaves takes the constant gap between two leaves out of the loop over points.
func (s *sweep) twoLeaves(name string) {
	s.tabulate(name)
	r := s.Broadcast(s.field(share))
	pulls := s.test(r, false)
	gap, mean := s.leaf(), s.leaf()
	build.VSUBPD(mean, gap, gap)
	build.VFMADD231PD(r, gap, mean)
	for _, pull := range pulls {
		build.VMULPD(gap, pull, pull)
	}
	sums := s.zeros()
	s.eachPoint(name, func(p point) {
		slope, weight := s.Broadcast(p.slope), s.Broadcast(p.weight)
		for v, pull := range pulls {
			build.VFMADD231PD(s.at(p.own, 0, v), weight, sums[v])
			build.VMOVUPD(s.affine(mean, slope, pull), s.at(p.own, 0, v))
		}
	})
	s.credit(pulls, sums)
}
