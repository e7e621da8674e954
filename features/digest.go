package features

import (
	"crypto/sha256"
	"fmt"
	"math"
)

// definitions returns a text for each column that differs whenever its formula does,
// whatever its name. Saved models hold digests of these, so they must never change.
func (f *formulas) definitions() []string {
	sums := make([][sha256.Size]byte, len(f.nodes))
	var text []byte
	for i, n := range f.nodes {
		text = fmt.Appendf(text[:0], "%s %d %d %x %x %d %t", n.op, n.bars, n.skip, math.Float64bits(n.number), n.text, int64(n.age), n.flag)
		for _, arg := range n.args {
			text = append(text, sums[f.index[arg]][:]...)
		}
		sums[i] = sha256.Sum256(text)
	}
	definitions := make([]string, len(f.set))
	for j, e := range f.set {
		definitions[j] = string(sums[f.index[e.node]][:])
	}
	return definitions
}

// A digest identifies the names and definitions of a set within one process.
type digest [sha256.Size]byte

func digestOf(names, definitions []string) digest {
	return sha256.Sum256(fmt.Appendf(nil, "%q %x", names, definitions))
}
