package predict

import (
	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/num"
)

// Block is the most rows that are predicted at once.
const Block = trees.Block

// Descend moves each of the rows in live from its node in at down to a leaf of t.
// It overwrites live. Row i is table[i*width:].
//
// All rows take one step before any takes the next, and those that arrive drop
// out, so that no branch depends on the data and the loads overlap.
func Descend(t *tree.Tree, at *[Block]int32, live []uint8, table []float64, width int) {
	// Dropping rows is a pass of its own, so that no step waits on an earlier row's load.
	var flags [Block]uint8
	atSplit := flags[:len(live)]
	nodes := t.Nodes
	for k, i := range live {
		atSplit[k] = isSplit(&nodes[at[i%Block]])
	}
	live = keepIf(live, atSplit)
	for len(live) > 0 {
		atSplit = atSplit[:len(live)]
		for k, i := range live {
			n := &nodes[at[i%Block]]
			next := child(n, table[int(i)*width+int(n.Feature)])
			at[i%Block] = next
			atSplit[k] = isSplit(&nodes[next])
		}
		live = keepIf(live, atSplit)
	}
}

// descendEach is Descend for one row and at most Block trees.
func descendEach(batch []tree.Tree, at *[Block]*tree.Node, live []uint8, row []float64) {
	var flags [Block]uint8
	atSplit := flags[:len(live)]
	for k, i := range live {
		atSplit[k] = isSplit(at[i%Block])
	}
	live = keepIf(live, atSplit)
	for len(live) > 0 {
		atSplit = atSplit[:len(live)]
		for k, i := range live {
			n := at[i%Block]
			n = &batch[i].Nodes[child(n, row[n.Feature])]
			atSplit[k] = isSplit(n)
			at[i%Block] = n
		}
		live = keepIf(live, atSplit)
	}
}

// keepIf keeps live[k] where flags[k] is 1.
func keepIf(live, flags []uint8) []uint8 {
	flags = flags[:len(live)]
	n := 0
	for k, i := range live {
		live[n] = i
		n += int(flags[k])
	}
	return live[:n]
}

// isSplit is 1 for a split and 0 for a leaf, whose Feature alone has the sign bit.
func isSplit(n *tree.Node) uint8 { return uint8(uint32(^n.Feature) >> 31) }

// child is the index of the node that x goes to.
func child(n *tree.Node, x float64) int32 { return n.Child + int32(num.Bit(!n.GoesLeft(x))) }
