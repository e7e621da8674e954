package grow

import "github.com/nopeek-go/nopeek/forest/tree"

// Span is a half-open range of places in a list.
type Span struct{ From, To int }

// Len is the number of places.
func (s Span) Len() int { return s.To - s.From }

// MidThreshold returns a threshold t with low <= t < high, as near the middle as can be.
func MidThreshold(low, high float64) float64 { return ThresholdAt(low, high, 0.5) }

// ThresholdAt returns a threshold t with low <= t < high, a share of the way up.
func ThresholdAt(low, high, share float64) float64 {
	if t := float64(low*(1-share)) + float64(high*share); low <= t && t < high {
		return t
	}
	return low
}

// Split makes a node a split, appends its two children, and returns the index of the left.
func Split(nodes *[]tree.Node, node int, feature int32, threshold float64) (left int) {
	left = len(*nodes)
	*nodes = append(*nodes, tree.Node{}, tree.Node{})
	(*nodes)[node] = tree.Node{Feature: feature, Threshold: threshold, Child: int32(left)}
	return left
}

// SumCovers gives each split the cover of its leaves.
func SumCovers(nodes []tree.Node) {
	for i := len(nodes) - 1; i >= 0; i-- {
		if n := &nodes[i]; !n.IsLeaf() {
			n.Cover = nodes[n.Left()].Cover + nodes[n.Right()].Cover
		}
	}
}
