package features

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// Columns holds a set's values for every bar of one series. It belongs to the caller.
type Columns struct {
	Names []string
	// Values has one slice for each name, with one value for each bar.
	Values [][]float64
	// WarmUp is the number of leading bars at which some feature had not yet
	// started. It may be more than there are.
	WarmUp int
}

// Compute returns the set's values for every bar of a series, on all cores.
func (s Set) Compute(ctx context.Context, series *bars.Series) (Columns, error) {
	return first(Inputs{}.Compute(ctx, s, series))
}

// Compute returns a set's values for each series.
func (in Inputs) Compute(ctx context.Context, set Set, series ...*bars.Series) ([]Columns, error) {
	sources, err := pricedSources(series)
	if err != nil {
		return nil, err
	}
	b, err := in.batch(ctx, set.For(series...), sources)
	if err != nil {
		return nil, err
	}
	return b.columns, nil
}

// A batch is a set computed over whole series.
type batch struct {
	Inputs
	*tables
	*formulas
	sources []source
	joined  map[*node][][]float64 // the values of context and cross-sectional nodes, by asset
	columns []Columns
	span    span // of the set, with the look-back that the contexts were found to have
}

func (in Inputs) batch(ctx context.Context, set Set, sources []source) (b *batch, err error) {
	b = &batch{Inputs: in, sources: sources, joined: map[*node][][]float64{}, span: set.span()}
	if err := checkSources(sources); err != nil {
		return nil, err
	}
	if b.formulas, err = set.formulas(); err != nil {
		return nil, err
	}
	if b.tables, err = in.tables(); err != nil {
		return nil, err
	}
	for range sources {
		b.columns = append(b.columns, Columns{Names: set.Names(), WarmUp: b.span.warmUp})
	}
	above := b.above()
	for _, n := range b.nodes {
		if n.op == opContext {
			err = b.joinContext(ctx, n, above[n])
		} else if n.crossSectional() {
			err = b.compare(ctx, n)
		}
		if err != nil {
			return nil, err
		}
	}
	values, err := b.evaluate(ctx, b.roots(), sources)
	for a := range values {
		b.columns[a].Values = values[a]
	}
	return b, err
}

// evaluate returns the roots' values by source, then root, then bar.
func (b *batch) evaluate(ctx context.Context, roots []*node, sources []source) ([][][]float64, error) {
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
	return values, parallel.For(ctx, b.Workers, len(sources)*len(groups), func(_, job int) error {
		a, g := job/len(groups), job%len(groups)
		outputs, err := b.run(ctx, programs[g], sources[a], a, len(groups[g]))
		for k, column := range outputs {
			values[a][groups[g][k]] = column
		}
		return err
	})
}

// run computes a program's outputs over one source. Memory traffic is much of its cost,
// so the copies of the inputs become outputs: each block is read before it is overwritten.
func (b *batch) run(ctx context.Context, p *program, s source, asset, width int) (outputs [][]float64, err error) {
	columns := make([][]float64, max(width, len(p.leaves)))
	for k := range columns {
		if k >= len(p.leaves) {
			columns[k] = make([]float64, s.Len())
		} else if columns[k], err = b.supply(ctx, p.leaves[k], s, asset); err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	m := p.Start()
	for from := 0; from < s.Len(); {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		n := m.Next(s.Len() - from)
		for k := range p.leaves {
			copy(m.Input(k), columns[k][from:])
		}
		m.Run()
		for k := range width {
			copy(columns[k][from:], m.Output(k))
		}
		from += n
	}
	return columns[:width], nil
}

// supply returns a copy of the values of a node that no machine computes.
func (b *batch) supply(ctx context.Context, n *node, s source, asset int) ([]float64, error) {
	if n.op == opColumn {
		return s.values(n)
	}
	if values, ok := b.joined[n]; ok {
		return slices.Clone(values[asset]), nil
	}
	value, err := b.lookup(n, s.Symbol())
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

// pollEvery is how many bars a light loop handles between looks at its context.
const pollEvery = 1 << 14

// joinContext computes a context node for every asset. It lengthens their warm-ups
// until the context has started, and the look-back to what it is in their own bars.
func (b *batch) joinContext(ctx context.Context, n *node, above span) error {
	other, err := b.context(n)
	if err != nil {
		return err
	}
	computed, err := b.evaluate(ctx, n.args, []source{other})
	if err != nil {
		return err
	}
	values, inner := computed[0][0], n.args[0].total
	for a, s := range b.sources {
		joined := make([]float64, s.Len())
		cold, oldest := 0, 0 // oldest is the asset's first bar to end no earlier than all that a value reads
		for i, j := 0, -1; i < s.Len(); i++ {
			if i%pollEvery == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			at := s.moment(i)
			for j+1 < other.Len() && n.sees(at, other.moment(j+1)) {
				j++
			}
			if joined[i] = math.NaN(); j < inner.warmUp {
				cold++
			} else if n.fresh(at, other.End(j)) {
				joined[i] = values[j]
				for first := other.End(max(0, j-inner.lookBack)); oldest < i && s.moment(oldest).end.Before(first); {
					oldest++
				}
				b.span = b.span.widest(above.plus(span{lookBack: i - oldest}))
			}
		}
		b.joined[n] = append(b.joined[n], joined)
		b.columns[a].WarmUp = max(b.columns[a].WarmUp, cold+above.warmUp)
	}
	return nil
}

// compare computes a cross-sectional node for every asset.
func (b *batch) compare(ctx context.Context, n *node) error {
	for _, s := range b.sources {
		if err := checkComparable(s, b.OneMarket); err != nil {
			return err
		}
	}
	values, err := b.evaluate(ctx, n.args, b.sources)
	if err != nil {
		return err
	}
	type cell struct {
		value  *float64
		member bool
	}
	byTime := map[time.Time][]cell{}
	for a, s := range b.sources {
		column := values[a][0]
		for i := range column {
			if i%pollEvery == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			at := s.moment(i).end.UTC()
			byTime[at] = append(byTime[at], cell{&column[i], b.member(s.Symbol(), at)})
		}
		b.joined[n] = append(b.joined[n], column)
	}
	var members crowd
	for _, cells := range byTime {
		if err := ctx.Err(); err != nil {
			return err
		}
		members.reset()
		for _, c := range cells {
			if c.member {
				members.add(*c.value)
			}
		}
		members.close()
		for _, c := range cells {
			*c.value = members.place(n, *c.value)
		}
	}
	return nil
}
