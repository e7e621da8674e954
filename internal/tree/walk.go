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
	nodes, kept := t.Nodes, 0
	for _, i := range live {
		live[kept] = i
		kept += nodes[at[i%Block]].inner()
	}
	for kept > 0 {
		live, kept = live[:kept], 0
		for _, i := range live {
			n := &nodes[at[i%Block]]
			next := n.next(table[int(i)*width+int(n.Feature)])
			at[i%Block], live[kept] = next, i
			kept += nodes[next].inner()
		}
	}
}

// inner is 1 for a test and 0 for a leaf.
func (n *Node) inner() int { return int(uint32(^n.Feature) >> 31) }

func (n *Node) next(x float64) int32 { return n.Child + int32(trees.Bit(x > n.Threshold)) }

// One equals [Ensemble.Raw]. It walks many trees side by side, as Descend does
// many rows.
func (e *Ensemble) One(dst, row []float64) {
	const together = 128
	var (
		at   [together]*Node
		live [together]uint8
	)
	copy(dst, e.Base)
	for first := 0; first < len(e.Trees); first += together {
		some, kept := e.Trees[first:min(first+together, len(e.Trees))], 0
		for i := range some {
			root := &some[i].Nodes[0]
			at[i%together], live[uint(kept)%together] = root, uint8(i)
			kept += root.inner()
		}
		for kept > 0 {
			walking := live[:kept]
			kept = 0
			for _, i := range walking {
				n := at[i%together]
				n = &some[i].Nodes[n.next(row[n.Feature])]
				at[i%together], live[uint(kept)%together] = n, i
				kept += n.inner()
			}
		}
		for i := range some {
			t, leaf := &some[i], int(at[i%together].Child)
			for k := range t.Width {
				dst[t.Output+k] += t.Values[leaf+k]
			}
		}
	}
}
