package main

// vec is a vector register and gpr an integer one. Kernels may use integer
// registers 0 to 13.
type (
	vec int
	gpr int
)

// operation is a lane-wise instruction with two sources.
type operation int

const (
	add operation = iota
	sub
	mul
	div
	// minimum and maximum return their second source if that is NaN.
	minimum
	maximum
	addInt
	subInt
	mulInt
	and
	xor
)

// machine is an instruction set. Each kernel is written once, in its terms.
// Offsets are in bytes.
type machine interface {
	name() string
	lanes() int
	// widest is the most blocks of 16 columns that a tile of so many rows holds.
	widest(rows int) int

	Begin(function, signature string)
	end()

	argument(dst gpr, name string)
	set(dst gpr, value int)
	sum(dst, a, b gpr)
	times(dst, by gpr)
	advance(dst gpr, by int)
	label(name string)
	jumpIfZero(count gpr, label string)
	// repeat takes one from count and jumps unless that leaves zero.
	repeat(count gpr, label string)

	load(dst vec, base gpr, offset int)
	store(src vec, base gpr, offset int)
	// splat loads one value into every lane.
	splat(dst vec, base gpr, offset int)
	// loadFactor loads one value for addScaled, which does acc += a * factor.
	loadFactor(factor vec, base, index gpr)
	addScaled(acc, a, factor vec)

	do(op operation, dst, a, b vec)
	move(dst, src vec)
	sqrt(dst, src vec)
	shiftRight(dst, src vec, bits int)
	// spreadSign fills each lane with its top bit.
	spreadSign(dst, src vec)
	addProduct(acc, a, b vec) // acc += a * b
	subProduct(acc, a, b vec) // acc -= a * b
	horner(acc, x, c vec)     // acc = acc * x + c
	// transpose turns the square of side() registers from 0 on, and returns
	// where its rows now are. Its loads and stores are loadSide and storeSide.
	transpose() []vec
	side() int
	loadSide(dst vec, base gpr)
	storeSide(src vec, base gpr)
}

const (
	block      = 16 // columns; the unit in which every kernel works
	blockBytes = 4 * block
)

// eachPart calls f with the offset of each register's worth of a block.
func eachPart(m machine, f func(offset int)) {
	for offset := 0; offset < blockBytes; offset += 4 * m.lanes() {
		f(offset)
	}
}
