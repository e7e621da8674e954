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
	err := parallel.For(ctx, workers, len(e.Trees), func(_, i int) error {
		compiled, ok := compile(&e.Trees[i], p.of)
		if !ok {
			return fmt.Errorf("%w: tree %d is too deep to explain; paths of up to 1,000 splits always work", split.ErrSetting, i)
		}
		g.programs[i] = compiled
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, compiled := range g.programs {
		g.stack = max(g.stack, compiled.stackSize())
		floats.Add(g.mean[compiled.output:][:len(compiled.mean)], compiled.mean)
	}
	return g, nil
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
			for k := range p.mean {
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
