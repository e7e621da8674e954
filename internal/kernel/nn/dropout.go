package nn

import "math"

// A Mask drops values by a hash of a key and their index, so the backward pass
// can repeat the forward one's choice without storing it. The hash is two rounds of
// xorshift and multiply, with MurmurHash3's constants. The assembly reads the fields in order.
type Mask struct {
	scale               float32
	threshold           uint32 // of 31 bits; hashes below it are kept
	key, stride         uint32
	firstMix, secondMix uint32
	lanes               [Block]uint32
}

// NewMask returns a mask that drops the given share, which is below 1, and scales
// up the rest so that the mean stays.
func NewMask(share float64) *Mask {
	const golden = 0x9e3779b9
	m := &Mask{
		scale: float32(1 / (1 - share)), threshold: uint32((1 - share) * math.MaxInt32),
		stride: Block * golden & math.MaxUint32, firstMix: 0x85ebca6b, secondMix: 0xc2b2ae35,
	}
	for i := range m.lanes {
		m.lanes[i] = uint32(i) * golden
	}
	return m
}

// Drop sets each value of dst to zero or to the scaled value of src.
func (m *Mask) Drop(dst, src []float32, key uint32) {
	if asm := active(); asm != nil {
		m.key = key
		asm.drop(&dst[0], first(src, len(dst)), &m.scale, blocks(len(dst)))
		return
	}
	for i := range dst {
		h := key + uint32(i)*m.lanes[1]
		h = (h ^ h>>16) * m.firstMix
		h = (h ^ h>>16) * m.secondMix
		kept := uint32(int32(h>>1-m.threshold) >> 31)
		dst[i] = math.Float32frombits(math.Float32bits(src[i]*m.scale) & kept)
	}
}
