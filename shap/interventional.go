package shap

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// interventional is interventional TreeSHAP (Lundberg and others, 2020).
//
// Against one background row, a leaf is reached by the coalitions that hold the
// p players on which only the explained row leads there, and lack the q on which
// only the background row does. With u = p! q! / (p+q)!, its value v gives
// v u / p to each of the first kind, and takes v u / q from each of the second.
// Background rows that have agreed so far walk the tree together, as a bit set.
type interventional struct {
	ensemble *tree.Ensemble
	players  players
	blocks   []backgroundBlock
	weight   float64   // of one background row
	inverse  []float64 // 1/n, and 0 for 0
}

const rowSetSize = 128

type rowSet struct{ low, high uint64 }

func (s rowSet) and(o rowSet) rowSet { return rowSet{s.low & o.low, s.high & o.high} }
func (s rowSet) not(o rowSet) rowSet { return rowSet{s.low &^ o.low, s.high &^ o.high} }
func (s rowSet) any() bool           { return s.low|s.high != 0 }
func (s rowSet) count() float64      { return float64(bits.OnesCount64(s.low) + bits.OnesCount64(s.high)) }

// A backgroundBlock is as many background rows as fit in a rowSet.
type backgroundBlock struct {
	sum  []float64 // of their outputs
	all  rowSet
	left [][]rowSet // for each node of each tree, the rows that pass its test
}

func newInterventional(ctx context.Context, workers int, ensemble *tree.Ensemble, p players, background [][]float64) (*interventional, error) {
	g := &interventional{ensemble: ensemble, players: p, weight: 1 / float64(len(background)), inverse: make([]float64, len(p.names)+1)}
	for n := 1; n < len(g.inverse); n++ {
		g.inverse[n] = 1 / float64(n)
	}
	for rows := range slices.Chunk(background, rowSetSize) {
		c, err := newBackgroundBlock(ctx, workers, ensemble, rows)
		if err != nil {
			return nil, err
		}
		g.blocks = append(g.blocks, c)
	}
	return g, nil
}

func newBackgroundBlock(ctx context.Context, workers int, ensemble *tree.Ensemble, rows [][]float64) (backgroundBlock, error) {
	// For each feature, its values in order with NaN last, and the rows that hold the first few.
	sorted, lowest := make([][]float64, ensemble.Features), make([][]rowSet, ensemble.Features)
	order := make([]int, len(rows))
	for r := range order {
		order[r] = r
	}
	for j := range sorted {
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(-rows[b][j], -rows[a][j]) })
		lowest[j] = make([]rowSet, len(rows)+1)
		for k, r := range order {
			sorted[j] = append(sorted[j], rows[r][j])
			words := [2]uint64{lowest[j][k].low, lowest[j][k].high}
			words[r/64] |= 1 << (r % 64)
			lowest[j][k+1] = rowSet{words[0], words[1]}
		}
	}
	c := backgroundBlock{all: lowest[0][len(rows)], left: make([][]rowSet, len(ensemble.Trees)), sum: make([]float64, len(ensemble.Base))}
	raw := make([]float64, len(c.sum))
	for _, row := range rows {
		if err := ctx.Err(); err != nil {
			return c, err
		}
		ensemble.Raw(raw, row)
		floats.Add(c.sum, raw)
	}
	return c, parallel.For(ctx, workers, len(c.left), func(_, t int) error {
		left := make([]rowSet, len(ensemble.Trees[t].Nodes))
		for i, n := range ensemble.Trees[t].Nodes {
			if !n.IsLeaf() {
				left[i] = lowest[n.Feature][sort.Search(len(rows), func(k int) bool { return !n.GoesLeft(sorted[n.Feature][k]) })]
			}
		}
		c.left[t] = left
		return nil
	})
}

func (g *interventional) expected() []float64 {
	mean := make([]float64, len(g.ensemble.Base))
	for _, c := range g.blocks {
		floats.AddScaled(mean, g.weight, c.sum)
	}
	return mean
}

func (g *interventional) addValues(ctx context.Context, dst, rows []float64) error {
	width, players := g.ensemble.Features, len(g.players.names)
	size := len(g.ensemble.Base) * players
	w := walk{player: g.players.of, inverse: g.inverse, source: make([]source, players)}
	for i := range g.ensemble.Trees {
		t := &g.ensemble.Trees[i]
		for _, c := range g.blocks {
			w.nodes, w.left = t.Nodes, c.left[i]
			for r := range len(rows) / width {
				if err := ctx.Err(); err != nil {
					return err
				}
				w.row = rows[r*width:]
				for k := range t.Width {
					w.values, w.phi = t.Values[k:], dst[r*size+(t.Output+k)*players:]
					w.visit(0, c.all, 0, 0, g.weight)
				}
			}
		}
	}
	return nil
}

// source is whose value a player has on the current path.
type source uint8

const (
	either source = iota
	fromRow
	fromBackground
)

type walk struct {
	nodes                     []tree.Node
	left                      []rowSet
	player                    []int32
	source                    []source
	row, values, phi, inverse []float64
}

// visit returns what the leaves below a node give to each of the p players, and
// take from each of the q.
func (w *walk) visit(at int32, rows rowSet, p, q int, u float64) (give, take float64) {
	for rows.any() {
		n := &w.nodes[at]
		if n.IsLeaf() {
			worth := w.values[n.Child] * rows.count() * u
			return give + worth*w.inverse[p], take + worth*w.inverse[q]
		}
		left := w.left[at]
		near, far := n.Child+1, n.Child // the explained row goes to near
		differ := rows.and(left)
		if n.GoesLeft(w.row[n.Feature]) {
			near, far = far, near
			differ = rows.not(left)
		}
		at = near
		player := w.player[n.Feature]
		if w.source[player] == fromRow || !differ.any() {
			continue
		}
		rows = rows.not(differ)
		if w.source[player] == fromBackground {
			farGive, farTake := w.visit(far, differ, p, q, u)
			give, take = give+farGive, take+farTake
			continue
		}
		part := u * w.inverse[p+q+1]
		w.source[player] = fromRow
		nearGive, nearTake := w.visit(near, differ, p+1, q, part*float64(p+1))
		w.source[player] = fromBackground
		farGive, farTake := w.visit(far, differ, p, q+1, part*float64(q+1))
		w.source[player] = either
		w.phi[player] += nearGive - farTake
		give, take = give+nearGive+farGive, take+nearTake+farTake
	}
	return give, take
}
