package tree

import (
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
)

// Scratch is the working memory of one goroutine. The zero value is ready.
type Scratch struct {
	bins, exits []uint8
	sums        [][Block]float64
}

// fewRows is the size below which a block costs more than its rows do singly.
const fewRows = 12

// Predict equals [Ensemble.Raw] on each of at most Block rows. dst and rows are
// row-major. It gives up, leaving dst unfinished, once stop returns true.
func (p *Predictor) Predict(dst, rows []float64, s *Scratch, stop func() bool) {
	outputs := len(p.Base)
	n := len(dst) / outputs
	size := max(len(p.columns), 1) * Block
	s.bins = slices.Grow(s.bins[:0], size)[:size]
	if n < fewRows {
		for i := range n {
			if dst, row := dst[i*outputs:][:outputs], rows[i*p.Features:][:p.Features]; p.tables != nil {
				p.siftOne(dst, row, s)
			} else {
				p.walkOne(dst, row)
			}
		}
		return
	}
	for i, c := range p.columns {
		c.cuts.Bin((*[Block]uint8)(s.bins[i*Block:]), rows[c.feature:], p.Features, n)
	}
	s.sums = slices.Grow(s.sums[:0], outputs)[:outputs]
	for k, base := range p.Base {
		for i := range s.sums[k] {
			s.sums[k][i] = base
		}
	}
	if p.tables != nil {
		p.siftBlock(s, stop)
	} else {
		p.walkBlock(rows, n, s, stop)
	}
	for k := range s.sums {
		for i, sum := range s.sums[k][:n] {
			dst[i*outputs+k] = sum
		}
	}
}

// askEvery is the number of trees between two calls of stop.
const askEvery = 256

func (p *Predictor) top(tree int) []trees.Test { return p.tests[tree*p.size:][:p.size] }

func (p *Predictor) siftBlock(s *Scratch, stop func() bool) {
	var exits [Block]uint8
	for k, tables := range p.tables {
		for i, t := range tables {
			if i%askEvery == askEvery-1 && stop() {
				return
			}
			trees.Sift(&exits, s.bins, p.top(t.tree))
			trees.AddExits(&s.sums[k], &exits, t.values)
		}
	}
}

func (p *Predictor) walkBlock(rows []float64, n int, s *Scratch, stop func() bool) {
	var exits, live [Block]uint8
	var at [Block]int32
	for i := range p.Trees {
		if i%askEvery == askEvery-1 && stop() {
			return
		}
		trees.Sift(&exits, s.bins, p.top(i))
		for r, exit := range exits[:n] {
			at[r], live[r] = p.exits[i][exit], uint8(r)
		}
		t := &p.Trees[i]
		t.Descend(&at, live[:n], rows, p.Features)
		for r, leaf := range at[:n] {
			at[r] = t.Nodes[leaf].Child
		}
		for k := range t.Width {
			sums, values := &s.sums[t.Output+k], t.Values[k:]
			for r, first := range at[:n] {
				sums[r] += values[first]
			}
		}
	}
}

func (p *Predictor) siftOne(dst, row []float64, s *Scratch) {
	for i, c := range p.columns {
		s.bins[i] = c.cuts.BinOne(row[c.feature])
	}
	s.exits = slices.Grow(s.exits[:0], p.padded())
	exits := s.exits[:p.padded()]
	trees.SiftOne(exits, s.bins, p.tests, p.size)
	for k, tables := range p.tables {
		sum := p.Base[k]
		for _, t := range tables {
			sum += t.values[exits[t.tree]%(1<<trees.Deep)]
		}
		dst[k] = sum
	}
}

// walkOne starts from the roots: binning one row would cost about what it saved.
func (p *Predictor) walkOne(dst, row []float64) {
	copy(dst, p.Base)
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
