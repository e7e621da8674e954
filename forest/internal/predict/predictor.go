// Package predict evaluates a tree ensemble quickly, with the bits of
// [tree.Ensemble.Raw].
//
// It turns features into byte bins that keep every threshold of the trees' top
// levels, and sends a whole block of rows through those levels with vector
// compares. Deeper levels are walked.
package predict

import (
	"maps"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
)

// Predictor is an ensemble laid out for speed.
type Predictor struct {
	ensemble *tree.Ensemble
	columns  []column
	// The top of each tree is filled out to a complete tree of topSize tests.
	topSize int
	tests   []trees.Test
	exits   [][maxExits]int32 // for each tree, the node at each exit from its top
	// tables has, for each output, the trees that add to it. It is nil unless every
	// exit is a leaf.
	tables [][]leafTable
}

// column is a feature binned by a run of its thresholds.
type column struct {
	feature int
	cuts    *trees.Cuts
}

type leafTable struct {
	tree   int
	values *[maxExits]float64 // by exit
}

const (
	maxExits      = 1 << trees.Deep
	maxTableWidth = 4 // bounds the memory that tables can take
	cutsPerColumn = trees.Bins - 1
)

// New lays out e, which must be valid and stay unchanged.
func New(e *tree.Ensemble) *Predictor {
	p := &Predictor{ensemble: e, topSize: 1<<trees.Shallow - 1, exits: make([][maxExits]int32, len(e.Trees))}
	thresholds, shallow := map[int32][]float64{}, true
	for i := range e.Trees {
		t := &e.Trees[i]
		for place, node := range completeTop(t) {
			switch n := &t.Nodes[node]; {
			case n.IsLeaf():
			case place >= maxExits-1:
				shallow = false
			default:
				thresholds[n.Feature] = append(thresholds[n.Feature], n.Threshold)
				if place >= p.topSize {
					p.topSize = maxExits - 1
				}
			}
		}
		shallow = shallow && t.Width <= maxTableWidth
	}
	firstColumn := map[int32]int{}
	for _, feature := range slices.Sorted(maps.Keys(thresholds)) {
		slices.Sort(thresholds[feature])
		thresholds[feature] = slices.Compact(thresholds[feature])
		firstColumn[feature] = len(p.columns)
		for run := range slices.Chunk(thresholds[feature], cutsPerColumn) {
			p.columns = append(p.columns, column{int(feature), trees.NewCuts(run)})
		}
	}
	alwaysLeft := trees.NewTest(0, math.MaxUint8)
	p.tests = slices.Repeat([]trees.Test{alwaysLeft}, p.paddedTrees()*p.topSize)
	for i := range e.Trees {
		nodes := completeTop(&e.Trees[i])
		for place, node := range nodes[:p.topSize] {
			if n := &e.Trees[i].Nodes[node]; !n.IsLeaf() {
				rank, _ := slices.BinarySearch(thresholds[n.Feature], n.Threshold)
				p.top(i)[place] = trees.NewTest(firstColumn[n.Feature]+rank/cutsPerColumn, uint8(rank%cutsPerColumn))
			}
		}
		copy(p.exits[i][:], nodes[p.topSize:2*p.topSize+1])
	}
	if shallow {
		p.tabulateLeaves()
	}
	return p
}

func (p *Predictor) top(i int) []trees.Test { return p.tests[i*p.topSize:][:p.topSize] }

// paddedTrees is the number of tops, some of which only fill out the last batch.
func (p *Predictor) paddedTrees() int {
	return (len(p.ensemble.Trees)/trees.TreesPerBatch + 1) * trees.TreesPerBatch
}

func (p *Predictor) tabulateLeaves() {
	p.tables = make([][]leafTable, len(p.ensemble.Base))
	for i, t := range p.ensemble.Trees {
		for k := range t.Width {
			values := new([maxExits]float64)
			for exit, leaf := range p.exits[i][:p.topSize+1] {
				values[exit] = t.LeafValues(t.Nodes[leaf])[k]
			}
			p.tables[t.Output+k] = append(p.tables[t.Output+k], leafTable{i, values})
		}
	}
	p.exits = nil
}

// completeTop lists the nodes down to the deepest exits, level by level. A leaf
// stands for both of its own children.
func completeTop(t *tree.Tree) (nodes [2*maxExits - 1]int32) {
	for i := range maxExits - 1 {
		nodes[2*i+1], nodes[2*i+2] = nodes[i], nodes[i]
		if n := &t.Nodes[nodes[i]]; !n.IsLeaf() {
			nodes[2*i+1], nodes[2*i+2] = n.Child, n.Child+1
		}
	}
	return nodes
}
