package trees

const (
	// Block is the number of rows that Sift takes.
	Block = 128
	// Shallow and Deep are the depths of the trees that Sift takes.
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

func siftGo(exits *[Block]uint8, bins []uint8, tests []Test) {
	*exits = [Block]uint8{}
	for first := 0; first < len(tests); first = 2*first + 1 {
		level := tests[first:]
		for i, at := range exits {
			t := &level[at]
			exits[i] = 2*at + uint8(Bit(bins[int(t.offset)+i] > t.cut[0]))
		}
	}
}

func addExitsGo(dst *[Block]float64, exits *[Block]uint8, values *[1 << Deep]float64) {
	for i, at := range exits {
		dst[i] += values[at%(1<<Deep)]
	}
}

// SiftOne is Sift for one row, whose bin in each column is bins[column].
func SiftOne(bins []uint8, tests []Test) (exit uint) {
	if len(tests) == 1<<Deep-1 {
		t := (*[1<<Deep - 1]Test)(tests)
		exit = t[0].side(bins)
		exit = 2*exit + t[1+exit&1].side(bins)
		exit = 2*exit + t[3+exit&3].side(bins)
		exit = 2*exit + t[7+exit&7].side(bins)
		exit = 2*exit + t[15+exit&15].side(bins)
		return 2*exit + t[31+exit&31].side(bins)
	}
	t := (*[1<<Shallow - 1]Test)(tests)
	exit = t[0].side(bins)
	exit = 2*exit + t[1+exit&1].side(bins)
	return 2*exit + t[3+exit&3].side(bins)
}

func (t *Test) side(bins []uint8) uint { return uint(Bit(bins[t.offset/Block] > t.cut[0])) }
