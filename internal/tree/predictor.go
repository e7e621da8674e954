package tree

import (
	"maps"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
)

// Predictor predicts blocks of rows. It turns the features into byte bins that
// keep every threshold of the trees' top levels, and sifts the whole block
// through those levels with vector compares. Deeper levels are walked.
type Predictor struct {
	*Ensemble
	columns []column
	tops    []top
	tabled  bool // every top has values
}

// column is a feature binned by a run of its thresholds.
type column struct {
	feature int
	cuts    *trees.Cuts
}

// top is the first levels of a tree, filled out to a complete tree.
type top struct {
	tests  []trees.Test
	output int
	nodes  *[1 << trees.Deep]int32 // the node at each exit
	// values has a table of exits for each of the tree's outputs. It is nil unless
	// every exit is a leaf.
	values [][1 << trees.Deep]float64
}

// widestTable bounds the memory that tables of exits can take.
const widestTable = 4

// NewPredictor packs e, which must be valid and stay unchanged.
func NewPredictor(e *Ensemble) *Predictor {
	p := &Predictor{Ensemble: e, tops: make([]top, len(e.Trees)), tabled: true}
	thresholds := map[int32][]float64{}
	for i := range e.Trees {
		nodes := e.Trees[i].complete()
		for _, n := range nodes[:1<<trees.Deep-1] {
			if node := &e.Trees[i].Nodes[n]; !node.IsLeaf() {
				thresholds[node.Feature] = append(thresholds[node.Feature], node.Threshold)
			}
		}
	}
	firstColumn := map[int32]int{}
	for _, feature := range slices.Sorted(maps.Keys(thresholds)) {
		slices.Sort(thresholds[feature])
		thresholds[feature], firstColumn[feature] = slices.Compact(thresholds[feature]), len(p.columns)
		for run := range slices.Chunk(thresholds[feature], trees.Bins-1) {
			p.columns = append(p.columns, column{int(feature), trees.NewCuts(run)})
		}
	}
	for i := range e.Trees {
		p.tops[i] = e.Trees[i].top(func(n Node) trees.Test {
			if n.IsLeaf() {
				return trees.NewTest(0, math.MaxUint8)
			}
			rank, _ := slices.BinarySearch(thresholds[n.Feature], n.Threshold)
			return trees.NewTest(firstColumn[n.Feature]+rank/(trees.Bins-1), uint8(rank%(trees.Bins-1)))
		})
		p.tabled = p.tabled && p.tops[i].values != nil
	}
	return p
}

// complete lists the nodes down to the last exits, level by level. A leaf stands for both
// of its own children.
func (t *Tree) complete() (nodes [2 << trees.Deep]int32) {
	for i := range 1<<trees.Deep - 1 {
		nodes[2*i+1], nodes[2*i+2] = nodes[i], nodes[i]
		if n := &t.Nodes[nodes[i]]; !n.IsLeaf() {
			nodes[2*i+1], nodes[2*i+2] = n.Child, n.Child+1
		}
	}
	return nodes
}

func (t *Tree) top(test func(Node) trees.Test) (p top) {
	nodes := t.complete()
	ends := func(count int) bool {
		return !slices.ContainsFunc(nodes[count:2*count+1], func(n int32) bool { return !t.Nodes[n].IsLeaf() })
	}
	count := 1<<trees.Deep - 1
	if ends(1<<trees.Shallow - 1) {
		count = 1<<trees.Shallow - 1
	}
	p.tests = make([]trees.Test, count)
	for i := range p.tests {
		p.tests[i] = test(t.Nodes[nodes[i]])
	}
	p.output, p.nodes = t.Output, new([1 << trees.Deep]int32)
	copy(p.nodes[:], nodes[count:2*count+1])
	if ends(count) && t.Width <= widestTable {
		p.values = make([][1 << trees.Deep]float64, t.Width)
		for exit, n := range p.nodes[:count+1] {
			for k, v := range t.LeafValues(t.Nodes[n]) {
				p.values[k][exit] = v
			}
		}
	}
	return p
}

// Scratch is the working memory of one goroutine. The zero value is ready.
type Scratch struct {
	bins []uint8
	sums [][Block]float64
}

// fewRows is the size below which a block costs more than its rows do singly.
const fewRows = 6

// Many equals [Ensemble.Raw] on each of at most Block rows. table and dst are
// row-major. It gives up, leaving dst unfinished, once stop returns true.
func (p *Predictor) Many(dst, table []float64, s *Scratch, stop func() bool) {
	outputs := len(p.Base)
	rows := len(dst) / outputs
	s.bins = slices.Grow(s.bins[:0], max(len(p.columns), 1)*Block)
	bins := s.bins[:cap(s.bins)]
	if rows < fewRows {
		for i := range rows {
			p.one(dst[i*outputs:][:outputs], table[i*p.Features:][:p.Features], bins)
		}
		return
	}
	s.sums = slices.Grow(s.sums[:0], outputs)[:outputs]
	for i, c := range p.columns {
		c.cuts.Bin((*[Block]uint8)(bins[i*Block:]), table[c.feature:], p.Features, rows)
	}
	for k, base := range p.Base {
		for i := range Block {
			s.sums[k][i] = base
		}
	}
	var exits, live [Block]uint8
	var at [Block]int32
	for i := range p.tops {
		if i%256 == 255 && stop() {
			return
		}
		t, top := &p.Trees[i], &p.tops[i]
		trees.Sift(&exits, bins, top.tests)
		for k := range top.values {
			trees.AddExits(&s.sums[top.output+k], &exits, &top.values[k])
		}
		if top.values != nil {
			continue
		}
		for r, exit := range exits[:rows] {
			at[r], live[r] = top.nodes[exit], uint8(r)
		}
		t.Descend(&at, live[:rows], table, p.Features)
		for k := range t.Width {
			sums, values := &s.sums[t.Output+k], t.Values[k:]
			for r, leaf := range at[:rows] {
				sums[r] += values[t.Nodes[leaf].Child]
			}
		}
	}
	for k := range s.sums {
		for r, sum := range s.sums[k][:rows] {
			dst[r*outputs+k] = sum
		}
	}
}

// one predicts a row. Where trees go deeper than their tops, it walks them side by
// side from the root, since binning would cost about what it saved.
func (p *Predictor) one(dst, row []float64, bins []uint8) {
	copy(dst, p.Base)
	if p.tabled {
		for i, c := range p.columns {
			bins[i] = c.cuts.BinOne(row[c.feature])
		}
		for i := range p.tops {
			top := &p.tops[i]
			exit := trees.SiftOne(bins, top.tests) % (1 << trees.Deep)
			for k := range top.values {
				dst[top.output+k] += top.values[k][exit]
			}
		}
		return
	}
	var at [Block]*Node
	var live [Block]uint8
	for first := 0; first < len(p.Trees); first += Block {
		some := p.Trees[first:min(first+Block, len(p.Trees))]
		for i := range some {
			at[i], live[i] = &some[i].Nodes[0], uint8(i)
		}
		descendEach(some, &at, live[:len(some)], row)
		for i := range some {
			for k, v := range some[i].LeafValues(*at[i]) {
				dst[some[i].Output+k] += v
			}
		}
	}
}
