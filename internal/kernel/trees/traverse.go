package trees

import "github.com/nopeek-go/nopeek/internal/num"

const (
	// Block is the number of rows that Traverse takes.
	Block = 128
	// Shallow and Deep are the depths of the trees that Traverse takes.
	Shallow, Deep = 3, 6
)

// Test is a node of a complete tree over binned rows.
type Test struct {
	offset uint32
	cut    [4]uint8 // repeated, since a word is the cheapest thing to broadcast
}

// NewTest sends row i right when bins[column*Block+i] > cut.
func NewTest(column int, cut uint8) Test {
	return Test{uint32(column * Block), [4]uint8{cut, cut, cut, cut}}
}

func traverseGo(exits *[Block]uint8, bins []uint8, tests []Test) {
	*exits = [Block]uint8{}
	for first := 0; first < len(tests); first = 2*first + 1 {
		level := tests[first:]
		for i, at := range exits {
			t := &level[at]
			exits[i] = 2*at + uint8(num.Bit(bins[int(t.offset)+i] > t.cut[0]))
		}
	}
}

func addExitsGo(dst *[Block]float64, exits *[Block]uint8, values *[1 << Deep]float64) {
	for i, at := range exits {
		dst[i] += values[at%(1<<Deep)]
	}
}

func traverseOneGo(exits, bins []uint8, tests []Test, size int) {
	clear(exits)
	for first := 0; first < size; first = 2*first + 1 {
		for i, at := range exits {
			t := &tests[i*size+first+int(at)]
			exits[i] = 2*at + uint8(num.Bit(bins[t.offset/Block] > t.cut[0]))
		}
	}
}
