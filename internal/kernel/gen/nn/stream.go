package main

import "github.com/nopeek-go/nopeek/internal/kernel/gen/internal/asm"

// eachValue runs body over arrays. The last argument counts blocks, and the
// first moving arguments are the arrays' addresses.
func eachValue(m machine, signature string, moving int, body func(offset int)) {
	m.label("loop")
	eachPart(m, body)
	for array := range gpr(moving) {
		m.advance(array, blockBytes)
	}
	m.repeat(gpr(len(asm.Parameters(signature))-1), "loop")
}

const addSignature = "func(dst, src *float32, blocks int)"

func addArrays(m machine) {
	const dst, src gpr = 0, 1
	loadArguments(m, addSignature)
	eachValue(m, addSignature, 2, func(offset int) {
		m.load(0, dst, offset)
		m.load(1, src, offset)
		m.do(add, 0, 0, 1)
		m.store(0, dst, offset)
	})
}

const squaresSignature = "func(src, sums *float32, blocks int)"

func addSquares(m machine) {
	const src, sums gpr = 0, 1
	sum := func(offset int) vec { return vec(1 + offset/4/m.lanes()) }
	loadArguments(m, squaresSignature)
	eachPart(m, func(offset int) { m.load(sum(offset), sums, offset) })
	eachValue(m, squaresSignature, 1, func(offset int) {
		m.load(0, src, offset)
		m.addProduct(sum(offset), 0, 0)
	})
	eachPart(m, func(offset int) { m.store(sum(offset), sums, offset) })
}

const adamSignature = "func(weights, gradient, mean, variance, step *float32, blocks int)"

func adam(m machine) {
	const weights, gradient, mean, variance, step gpr = 0, 1, 2, 3, 4
	// The fields of the kernel package's Adam, in order, then working registers.
	const (
		scale vec = iota
		keep
		rate
		epsilon
		meanGain
		varianceGain
		tiny
		least
		g
		first
		second
		change
	)
	loadArguments(m, adamSignature)
	for field := range g {
		m.splat(field, step, 4*int(field))
	}
	eachValue(m, adamSignature, 4, func(offset int) {
		m.load(g, gradient, offset)
		m.do(mul, g, g, scale)
		flush(m, g, tiny)

		m.load(first, mean, offset)
		m.do(sub, change, g, first)
		m.addProduct(first, change, meanGain)
		flush(m, first, tiny)
		m.store(first, mean, offset)

		m.load(second, variance, offset)
		m.do(mul, g, g, g)
		m.do(sub, change, g, second)
		m.addProduct(second, change, varianceGain)
		m.do(maximum, second, least, second)
		m.store(second, variance, offset)

		m.sqrt(second, second)
		m.do(add, second, second, epsilon)
		m.do(div, first, first, second)
		m.load(g, weights, offset)
		m.do(mul, g, g, keep)
		m.subProduct(g, first, rate)
		m.store(g, weights, offset)
	})
}

const dropSignature = "func(dst, src, mask *float32, blocks int)"

func drop(m machine) {
	const dst, src, mask gpr = 0, 1, 2
	// The fields of the kernel package's Mask, in order, then working registers.
	const (
		scale vec = iota
		threshold
		key
		stride
		firstMix
		secondMix
		hash
		value
		firstCounter
	)
	counter := func(offset int) vec { return firstCounter + vec(offset/4/m.lanes()) }
	loadArguments(m, dropSignature)
	for field := range hash {
		m.splat(field, mask, 4*int(field))
	}
	eachPart(m, func(offset int) {
		m.load(counter(offset), mask, 4*int(hash)+offset)
		m.do(addInt, counter(offset), counter(offset), key)
	})
	eachValue(m, dropSignature, 2, func(offset int) {
		from := counter(offset)
		for _, mix := range []vec{firstMix, secondMix} {
			m.shiftRight(value, from, 16)
			m.do(xor, hash, from, value)
			m.do(mulInt, hash, hash, mix)
			from = hash
		}
		m.shiftRight(hash, hash, 1)
		m.do(subInt, hash, hash, threshold)
		m.spreadSign(hash, hash)
		m.load(value, src, offset)
		m.do(mul, value, value, scale)
		m.do(and, value, value, hash)
		m.store(value, dst, offset)
		m.do(addInt, counter(offset), counter(offset), stride)
	})
}
