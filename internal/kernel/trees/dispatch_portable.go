//go:build purego || !(amd64 || arm64)

package trees

func best(left []Sum, carry []float32, r *Rule) (float32, int) { return bestGo(left, carry, r) }

func cumulate(h, parent []Sum, keep *[Lanes]Sum) { cumulateGo(h, parent, keep) }

func traverse(exits *[Block]uint8, bins []uint8, tests []Test) { traverseGo(exits, bins, tests) }
