package shap

import (
	"context"
	"fmt"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/quad"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/tree"
	"github.com/nopeek-go/nopeek/split"
)

// coverGame is path-dependent TreeSHAP. Package quad explains the method.
type coverGame struct {
	ensemble *tree.Ensemble
	players  int
	programs []*quad.Program
	means    [][]float64 // of each tree's values, weighted by cover
	stack    int
}

func newCoverGame(ctx context.Context, workers int, ensemble *tree.Ensemble, p players) (*coverGame, error) {
	n := len(ensemble.Trees)
	g := &coverGame{ensemble: ensemble, players: len(p.names), programs: make([]*quad.Program, n), means: make([][]float64, n)}
	err := parallel.For(ctx, workers, n, func(_, i int) error {
		t, ok := &ensemble.Trees[i], false
		if g.programs[i], ok = quad.Compile(t, p.of); !ok {
			return fmt.Errorf("%w: tree %d is too deep to explain; paths of up to 1,000 splits always work", split.ErrSetting, i)
		}
		g.means[i] = make([]float64, t.Width)
		addMean(g.means[i], t, t.Nodes[0], 1)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, program := range g.programs {
		g.stack = max(g.stack, program.Stack())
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
	addMean(dst, t, left, weight*quad.Share(left, right))
	addMean(dst, t, right, weight*quad.Share(right, left))
}

func (g *coverGame) expected() []float64 {
	total := slices.Clone(g.ensemble.Base)
	for i, mean := range g.means {
		for k, value := range mean {
			total[g.ensemble.Trees[i].Output+k] += value
		}
	}
	return total
}

func (g *coverGame) play(ctx context.Context, dst, rows []float64) error {
	width, size := g.ensemble.Features, len(g.ensemble.Base)*g.players
	n := len(rows) / width
	lanes := quad.Lanes(n)
	blocks := (n + lanes - 1) / lanes
	length := (g.stack+blocks*(width+size))*lanes + quad.Slack
	buffer := borrow(length)
	defer scratch.Put(buffer)
	memory := quad.Align(*buffer)
	stack, x, phi := memory[:g.stack*lanes], memory[g.stack*lanes:], memory[(g.stack+blocks*width)*lanes:]
	clear(x)
	for r := range n {
		lane := x[r/lanes*width*lanes+r%lanes:]
		for j, value := range rows[r*width:][:width] {
			lane[j*lanes] = value
		}
	}
	for i, program := range g.programs {
		t := &g.ensemble.Trees[i]
		for b := range blocks {
			for k := range t.Width {
				if err := ctx.Err(); err != nil {
					return err
				}
				program.Sweep(phi[(b*size+(t.Output+k)*g.players)*lanes:], x[b*width*lanes:], stack, lanes, k)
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
