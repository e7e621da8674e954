//go:build !purego

package trees

import "github.com/nopeek-go/nopeek/internal/kernel"

//go:noescape
func bestNEON(left []Sum, carry []float32, r *Rule) (score float32, at int)

//go:noescape
func cumulateNEON(h, parent []Sum, keep *[Lanes]Sum)

//go:noescape
func traverseNEON(exits *[Block]uint8, bins []uint8, tests []Test)

func best(left []Sum, carry []float32, r *Rule) (float32, int) {
	if kernel.Active == kernel.NEON {
		return bestNEON(left, carry, r)
	}
	return bestGo(left, carry, r)
}

func cumulate(h, parent []Sum, keep *[Lanes]Sum) {
	if kernel.Active == kernel.NEON {
		cumulateNEON(h, parent, keep)
	} else {
		cumulateGo(h, parent, keep)
	}
}

func traverse(exits *[Block]uint8, bins []uint8, tests []Test) {
	if kernel.Active == kernel.NEON {
		traverseNEON(exits, bins, tests)
	} else {
		traverseGo(exits, bins, tests)
	}
}
