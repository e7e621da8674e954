package features

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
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
	sources, err := barSources(series)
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

	findings []string
	noted    map[string]bool
}

func (in Inputs) batch(ctx context.Context, set Set, sources []source) (b *batch, err error) {
	b = &batch{Inputs: in, sources: sources, joined: map[*node][][]float64{}, span: set.span(), noted: map[string]bool{}}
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

// note adds a finding for the dataset, once.
func (b *batch) note(finding string) {
	if !b.noted[finding] {
		b.noted[finding] = true
		b.findings = append(b.findings, finding)
	}
}

func (b *batch) noteFindings(s *bars.Series) {
	for _, finding := range s.Findings() {
		if finding.Serious() {
			b.note(finding.String())
		}
	}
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
	b.noteFindings(other.Series)
	values, inner := computed[0][0], n.args[0].total
	for a, s := range b.sources {
		rule := n.rule(s.Uncertainty(), other.Uncertainty())
		if rule.Delay > 0 {
			b.note(fmt.Sprintf("the context %q is held back by %v, as it could otherwise be seen too soon; %s",
				n.text, rule.Delay, delayRemedy(n, s, other)))
		}
		joined := make([]float64, s.Len())
		cold, oldest := 0, 0 // oldest is the asset's first bar to end no earlier than all that a value reads
		j := -1              // the last of the context's bars that the asset sees
		for i := range s.Len() {
			if i%pollEvery == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			at := s.moment(i).end
			for j+1 < other.Len() && rule.Sees(at, other.End(j+1)) {
				j++
			}
			joined[i] = math.NaN()
			if j < inner.warmUp {
				cold++
			} else if rule.Age(at, other.End(j)) <= n.age {
				joined[i] = values[j]
				first := other.End(max(0, j-inner.lookBack))
				for oldest < i && s.moment(oldest).end.Before(first) {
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
	if err := checkComparable(b.sources, b.OneMarket); err != nil {
		return err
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
	var members crossSection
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
		members.summarise()
		for _, c := range cells {
			*c.value = members.place(n, *c.value)
		}
	}
	return nil
}
