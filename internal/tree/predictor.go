package tree

import (
	"maps"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
)

// Predictor is an ensemble packed for speed. It turns features into byte bins that
// keep every threshold of the trees' top levels, and sifts a whole block of rows
// through those levels with vector compares. Deeper levels are walked.
type Predictor struct {
	*Ensemble
	columns []column
	// Each top is filled out to a complete tree of size tests.
	size  int
	tests []trees.Test
	exits [][1 << trees.Deep]int32 // for each tree, the node at each exit
	// tables has, for each output, the trees that add to it. It is nil unless every
	// exit is a leaf.
	tables [][]table
}

// column is a feature binned by a run of its thresholds.
type column struct {
	feature int
	cuts    *trees.Cuts
}

type table struct {
	tree   int
	values *[1 << trees.Deep]float64 // by exit
}

// widestTable bounds the memory that tables can take.
const widestTable = 4

// NewPredictor packs e, which must be valid and stay unchanged.
func NewPredictor(e *Ensemble) *Predictor {
	p := &Predictor{Ensemble: e, size: 1<<trees.Shallow - 1, exits: make([][1 << trees.Deep]int32, len(e.Trees))}
	thresholds, tabled := map[int32][]float64{}, true
	for i := range e.Trees {
		t := &e.Trees[i]
		for place, node := range t.complete() {
			switch n := &t.Nodes[node]; {
			case n.IsLeaf():
			case place >= 1<<trees.Deep-1:
				tabled = false
			default:
				if thresholds[n.Feature] = append(thresholds[n.Feature], n.Threshold); place >= p.size {
					p.size = 1<<trees.Deep - 1
				}
			}
		}
		tabled = tabled && t.Width <= widestTable
	}
	firstColumn := map[int32]int{}
	for _, feature := range slices.Sorted(maps.Keys(thresholds)) {
		slices.Sort(thresholds[feature])
		thresholds[feature], firstColumn[feature] = slices.Compact(thresholds[feature]), len(p.columns)
		for run := range slices.Chunk(thresholds[feature], trees.Bins-1) {
			p.columns = append(p.columns, column{int(feature), trees.NewCuts(run)})
		}
	}
	alwaysLeft := trees.NewTest(0, math.MaxUint8)
	p.tests = slices.Repeat([]trees.Test{alwaysLeft}, p.padded()*p.size)
	for i := range e.Trees {
		nodes := e.Trees[i].complete()
		for place, node := range nodes[:p.size] {
			if n := &e.Trees[i].Nodes[node]; !n.IsLeaf() {
				rank, _ := slices.BinarySearch(thresholds[n.Feature], n.Threshold)
				p.tests[i*p.size+place] = trees.NewTest(firstColumn[n.Feature]+rank/(trees.Bins-1), uint8(rank%(trees.Bins-1)))
			}
		}
		copy(p.exits[i][:], nodes[p.size:2*p.size+1])
	}
	if tabled {
		p.tabulate()
	}
	return p
}

// padded is the number of tops, some of which may only fill out the last batch.
func (p *Predictor) padded() int { return (len(p.Trees)/trees.Abreast + 1) * trees.Abreast }

func (p *Predictor) tabulate() {
	p.tables = make([][]table, len(p.Base))
	for i := range p.Trees {
		t := &p.Trees[i]
		for k := range t.Width {
			values := new([1 << trees.Deep]float64)
			for exit, leaf := range p.exits[i][:p.size+1] {
				values[exit] = t.LeafValues(t.Nodes[leaf])[k]
			}
			p.tables[t.Output+k] = append(p.tables[t.Output+k], table{i, values})
		}
	}
	p.exits = nil
}

// complete lists the nodes down to the deepest exits, level by level. A leaf stands
// for both of its own children.
func (t *Tree) complete() (nodes [2<<trees.Deep - 1]int32) {
	for i := range 1<<trees.Deep - 1 {
		nodes[2*i+1], nodes[2*i+2] = nodes[i], nodes[i]
		if n := &t.Nodes[nodes[i]]; !n.IsLeaf() {
			nodes[2*i+1], nodes[2*i+2] = n.Child, n.Child+1
		}
	}
	return nodes
}
