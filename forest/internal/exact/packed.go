package exact

import (
	"encoding/binary"
	"math/bits"
)

// packed is an order of n rows in as many bits each as n needs. The orders of all
// columns would otherwise take half as much memory as the table.
type packed []byte

func pack(order []uint64) packed {
	width := bits.Len(uint(len(order)))
	p := make(packed, int64(len(order))*int64(width)/8+9)
	rest, filled := p, 0
	var word uint64
	for _, row := range order {
		word |= row << filled
		filled += width
		binary.LittleEndian.PutUint64(rest, word)
		rest = rest[filled/8:]
		word >>= filled &^ 7
		filled %= 8
	}
	return p
}

// unpack fills order with a stretch of the n rows that were packed.
func (p packed) unpack(order []uint32, from, n int) {
	width := uint64(bits.Len(uint(n)))
	mask, at := uint32(1)<<width-1, uint64(from)*width
	for i := range order {
		order[i] = uint32(binary.LittleEndian.Uint64(p[at/8:at/8+8])>>(at%8)) & mask
		at += width
	}
}
