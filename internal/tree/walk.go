package tree

import "github.com/nopeek-go/nopeek/internal/kernel/trees"

// Block is the most rows that are predicted at once.
const Block = trees.Block

// Descend moves each of the rows in live from its node in at down to a leaf. It
// overwrites live. Row i is table[i*width:].
//
// All rows take one step before any takes the next, and those that arrive drop
// out, so that no branch depends on the data and the loads overlap.
func (t *Tree) Descend(at *[Block]int32, live []uint8, table []float64, width int) {
	// Dropping rows is a pass of its own, so that no step waits on an earlier row's load.
	var inner [Block]uint8
	nodes := t.Nodes
	for k, i := range live {
		inner[uint(k)%Block] = nodes[at[i%Block]].inner()
	}
	for live = remaining(live, &inner); len(live) > 0; live = remaining(live, &inner) {
		for k, i := range live {
			n := &nodes[at[i%Block]]
			next := n.next(table[int(i)*width+int(n.Feature)])
			at[i%Block], inner[uint(k)%Block] = next, nodes[next].inner()
		}
	}
}

// descendEach is Descend for one row and at most Block trees.
func descendEach(some []Tree, at *[Block]*Node, live []uint8, row []float64) {
	var inner [Block]uint8
	for k, i := range live {
		inner[uint(k)%Block] = at[i%Block].inner()
	}
	for live = remaining(live, &inner); len(live) > 0; live = remaining(live, &inner) {
		for k, i := range live {
			n := at[i%Block]
			n = &some[i].Nodes[n.next(row[n.Feature])]
			at[i%Block], inner[uint(k)%Block] = n, n.inner()
		}
	}
}

// remaining keeps live[k] where inner[k] is 1.
func remaining(live []uint8, inner *[Block]uint8) []uint8 {
	n := 0
	for k, i := range live {
		live[n] = i
		n += int(inner[uint(k)%Block])
	}
	return live[:n]
}

// inner is 1 for a test and 0 for a leaf.
func (n *Node) inner() uint8 { return uint8(uint32(^n.Feature) >> 31) }

func (n *Node) next(x float64) int32 { return n.Child + int32(trees.Bit(x > n.Threshold)) }
