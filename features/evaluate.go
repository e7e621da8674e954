package features

import (
	"context"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/elementwise"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/scratch"
)

// A job is a program's work on one source.
type job struct {
	*program
	inputs, outputs [][]float64
}

// newJob makes room for the outputs. The caller gives the inputs.
func newJob(p *program, outputs, bars int) *job {
	j := &job{program: p, inputs: make([][]float64, len(p.leaves)), outputs: make([][]float64, outputs)}
	for k := range j.outputs {
		j.outputs[k] = make([]float64, bars)
	}
	return j
}

// A piece is the bars of a job that one worker computes.
type piece struct {
	*job
	from, to int
}

// evaluate returns the roots' values by source, then root, then bar. With fewer
// sources than workers, it divides the roots, and the bars of those without state.
func (b *batch) evaluate(ctx context.Context, roots []*node, sources []source) ([][][]float64, error) {
	if err := checkVolume(roots, sources); err != nil {
		return nil, err
	}
	const worthDividing = 1 << 14 // bars
	parts := 1
	if sources[0].Len() >= worthDividing {
		parts = max(1, parallel.Workers(b.Workers)/len(sources))
	}
	groups := divide(roots, parts)
	programs := make([]*program, len(groups))
	for g, group := range groups {
		chosen := make([]*node, len(group))
		for k, i := range group {
			chosen[k] = roots[i]
		}
		var err error
		if programs[g], err = compile(chosen, false); err != nil {
			return nil, err
		}
	}
	values := make([][][]float64, len(sources))
	for a := range values {
		values[a] = make([][]float64, len(roots))
	}
	later := make([][]piece, len(sources)*len(groups))
	err := parallel.For(ctx, b.Workers, len(later), func(_, i int) error {
		a, g := i/len(groups), i%len(groups)
		j, err := b.prepare(ctx, programs[g], sources[a], a, len(groups[g]))
		if err != nil {
			return err
		}
		for k, column := range j.outputs {
			values[a][groups[g][k]] = column
		}
		later[i] = j.cut(parts)
		if later[i] != nil {
			return nil
		}
		return piece{j, 0, sources[a].Len()}.run(ctx)
	})
	if err != nil {
		return nil, err
	}
	pieces := slices.Concat(later...)
	return values, parallel.For(ctx, b.Workers, len(pieces), func(_, i int) error { return pieces[i].run(ctx) })
}

func (b *batch) prepare(ctx context.Context, p *program, s source, asset, width int) (*job, error) {
	j := newJob(p, width, s.Len())
	for k, leaf := range p.leaves {
		var err error
		if j.inputs[k], err = b.supply(ctx, leaf, s, asset); err != nil {
			return nil, err
		}
	}
	return j, nil
}

// cut divides a job among workers, or returns nil if it should run whole.
func (j *job) cut(workers int) (pieces []piece) {
	reach, bounded := j.Reach()
	bars := len(j.outputs[0])
	size := max(bars/(2*workers)+1, 8*reach)
	for from := 0; workers > 1 && bounded && from < bars; from += size {
		pieces = append(pieces, piece{j, from, min(from+size, bars)})
	}
	return pieces
}

// run starts early enough to fill every window.
func (p piece) run(ctx context.Context) error {
	memory, buffer := scratch.Borrow(p.Memory())
	defer buffer.Release()
	m := p.StartIn(memory)
	reach, _ := p.Reach()
	// Outputs that outgrow the cache gain nothing from passing through it.
	const cachedValues = 1 << 20
	store := func(dst, src []float64) { copy(dst, src) }
	if len(p.outputs)*len(p.outputs[0]) > cachedValues {
		store = elementwise.CopyPastCache
	}
	for at := max(0, p.from-reach); at < p.to; {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := m.Next(p.to - at)
		for k, column := range p.inputs {
			copy(m.Input(k), column[at:])
		}
		m.Run()
		early := min(max(p.from-at, 0), n)
		for k, column := range p.outputs {
			store(column[at+early:], m.Output(k)[early:])
		}
		at += n
	}
	return nil
}

// supply returns the values of a node that no machine computes, for reading only.
func (b *batch) supply(ctx context.Context, n *node, s source, asset int) ([]float64, error) {
	if n.op == opColumn {
		return s.values(n)
	}
	if values, ok := b.joined[n]; ok {
		return values[asset], nil
	}
	value, err := b.lookup(n, s.Symbol(), s.Uncertainty())
	if err != nil {
		return nil, err
	}
	values := make([]float64, s.Len())
	for i := range values {
		if i%pollEvery == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		values[i] = value(s.moment(i))
	}
	return values, nil
}
