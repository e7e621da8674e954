package predict

import (
	"context"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel/trees"
	"github.com/nopeek-go/nopeek/internal/num"
)

// Scratch is the working memory of one goroutine. The zero value is ready.
type Scratch struct {
	bins, exits []uint8
	sums        [][Block]float64
}

const (
	minBlockRows   = 12  // fewer cost less singly than as a block
	treesPerCancel = 256 // between two looks at the context
)

// Raw equals [tree.Ensemble.Raw] on each of at most Block rows. dst and rows are
// row-major. It gives up, leaving dst unfinished, once ctx is done.
func (p *Predictor) Raw(ctx context.Context, dst, rows []float64, s *Scratch) {
	outputs, width := len(p.ensemble.Base), p.ensemble.Features
	n := len(dst) / outputs
	s.bins = num.Resize(s.bins, max(len(p.columns), 1)*Block)
	if n < minBlockRows {
		for i := range n {
			if p.tables != nil {
				p.lookUpOne(dst[i*outputs:], rows[i*width:], s)
			} else {
				p.walkOne(dst[i*outputs:], rows[i*width:])
			}
		}
		return
	}
	for i, c := range p.columns {
		c.cuts.Bin((*[Block]uint8)(s.bins[i*Block:]), rows[c.feature:], width, n)
	}
	s.sums = num.Resize(s.sums, outputs)
	for k, base := range p.ensemble.Base {
		for i := range s.sums[k] {
			s.sums[k][i] = base
		}
	}
	if p.tables != nil {
		p.lookUpBlock(ctx, s)
	} else {
		p.walkBlock(ctx, rows, n, s)
	}
	for k := range s.sums {
		for i, sum := range s.sums[k][:n] {
			dst[i*outputs+k] = sum
		}
	}
}

func (p *Predictor) lookUpBlock(ctx context.Context, s *Scratch) {
	var exits [Block]uint8
	for k, tables := range p.tables {
		for i, t := range tables {
			if (i+1)%treesPerCancel == 0 && ctx.Err() != nil {
				return
			}
			trees.Traverse(&exits, s.bins, p.top(t.tree))
			trees.AddExits(&s.sums[k], &exits, t.values)
		}
	}
}

func (p *Predictor) walkBlock(ctx context.Context, rows []float64, n int, s *Scratch) {
	var exits, live [Block]uint8
	var at [Block]int32
	for i := range p.ensemble.Trees {
		if (i+1)%treesPerCancel == 0 && ctx.Err() != nil {
			return
		}
		trees.Traverse(&exits, s.bins, p.top(i))
		t, nodes := &p.ensemble.Trees[i], &p.exits[i]
		for r, exit := range exits[:n] {
			at[r] = nodes[exit%maxExits]
			live[r] = uint8(r)
		}
		Descend(t, &at, live[:n], rows, p.ensemble.Features)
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

func (p *Predictor) lookUpOne(dst, row []float64, s *Scratch) {
	for i, c := range p.columns {
		s.bins[i] = c.cuts.BinOne(row[c.feature])
	}
	exits := num.Resize(s.exits, p.paddedTrees())
	s.exits = exits
	trees.TraverseOne(exits, s.bins, p.tests, p.topSize)
	for k, tables := range p.tables {
		sum := p.ensemble.Base[k]
		for _, t := range tables {
			sum += t.values[exits[t.tree]%maxExits]
		}
		dst[k] = sum
	}
}

// walkOne starts from the roots: binning one row would cost about what it saved.
func (p *Predictor) walkOne(dst, row []float64) {
	copy(dst, p.ensemble.Base)
	var at [Block]*tree.Node
	var live [Block]uint8
	for first := 0; first < len(p.ensemble.Trees); first += Block {
		batch := p.ensemble.Trees[first:min(first+Block, len(p.ensemble.Trees))]
		for i := range batch {
			at[i] = &batch[i].Nodes[0]
			live[i] = uint8(i)
		}
		descendEach(batch, &at, live[:len(batch)], row)
		for i := range batch {
			for k, v := range batch[i].LeafValues(*at[i]) {
				dst[batch[i].Output+k] += v
			}
		}
	}
}
