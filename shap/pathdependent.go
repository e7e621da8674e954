package shap

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/kernel/treeshap"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/scratch"
	"github.com/nopeek-go/nopeek/split"
)

// pathDependent is path-dependent TreeSHAP. Package treeshap explains the method.
type pathDependent struct {
	features, players int
	programs          []program
	mean              []float64 // of the raw outputs, weighted by cover
	stack             int
}

func newPathDependent(ctx context.Context, workers int, e *tree.Ensemble, p players) (*pathDependent, error) {
	g := &pathDependent{features: e.Features, players: len(p.names), programs: make([]program, len(e.Trees)), mean: slices.Clone(e.Base)}
	means := make([][]float64, len(e.Trees))
	err := parallel.For(ctx, workers, len(e.Trees), func(_, i int) error {
		t := &e.Trees[i]
		compiled, ok := compile(t, p.of)
		if !ok {
			return fmt.Errorf("%w: tree %d is too deep to explain; paths of up to 1,000 splits always work", split.ErrSetting, i)
		}
		g.programs[i] = compiled
		means[i] = make([]float64, t.Width)
		addMean(means[i], t, t.Nodes[0], 1)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, compiled := range g.programs {
		g.stack = max(g.stack, compiled.stackSize())
		floats.Add(g.mean[compiled.output:][:compiled.width], means[i])
	}
	return g, nil
}

func addMean(dst []float64, t *tree.Tree, n tree.Node, weight float64) {
	if n.IsLeaf() {
		for k, value := range t.LeafValues(n) {
			dst[k] += weight * value
		}
		return
	}
	left, right := t.Nodes[n.Left()], t.Nodes[n.Right()]
	addMean(dst, t, left, weight*coverShare(left, right))
	addMean(dst, t, right, weight*coverShare(right, left))
}

func (g *pathDependent) expected() []float64 { return slices.Clone(g.mean) }

func (g *pathDependent) addValues(ctx context.Context, dst, rows []float64) error {
	width, size := g.features, len(g.mean)*g.players
	n := len(rows) / width
	lanes := treeshap.Lanes(n)
	blocks := (n + lanes - 1) / lanes
	memory, buffer := scratch.Borrow((g.stack+blocks*(width+size))*lanes + treeshap.Slack)
	defer buffer.Release()
	stack := treeshap.Align(memory)
	x := stack[g.stack*lanes:]
	phi := x[blocks*width*lanes:]
	clear(x) // and so phi
	for r := range n {
		lane := x[r/lanes*width*lanes+r%lanes:]
		for j, value := range rows[r*width:][:width] {
			lane[j*lanes] = value
		}
	}
	for i := range g.programs {
		p := &g.programs[i]
		for b := range blocks {
			for k := range p.width {
				if err := ctx.Err(); err != nil {
					return err
				}
				p.sweep(phi[(b*size+(p.output+k)*g.players)*lanes:], x[b*width*lanes:], stack, lanes, k)
			}
		}
	}
	for r := range n {
		lane := phi[r/lanes*size*lanes+r%lanes:]
		for j := range size {
			dst[r*size+j] += lane[j*lanes]
		}
	}
	return nil
}
