package features

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/split"
)

// Dataset computes a set and a label for one or more series. It leaves out the
// warm-up, and keeps bars that have no label, such as the last few, as history for
// windows and as [split.Dataset.Unlabelled]. [Inputs.Dataset] takes a context and
// more inputs, and counts the rows.
func Dataset(set Set, labeler label.Labeler, series ...*bars.Series) (*split.Dataset, error) {
	data, _, err := Inputs{}.Dataset(context.Background(), set, labeler, series...)
	return data, err
}

// Counts says what became of the bars of all series. Each bar is counted once.
type Counts struct {
	WarmUp     int `json:"warm_up"`    // left out
	Outside    int `json:"outside"`    // not in the universe, and kept as history
	Unlabelled int `json:"unlabelled"` // kept as history
	Labelled   int `json:"labelled"`
}

// Dataset is like the function [Dataset]. In a panel, a series that is too short
// adds no rows; it is an error only if all are.
func (in Inputs) Dataset(ctx context.Context, set Set, labeler label.Labeler, series ...*bars.Series) (*split.Dataset, Counts, error) {
	if labeler == nil {
		return nil, Counts{}, fmt.Errorf("%w: the labeler is nil", split.ErrSetting)
	}
	sources, err := barSources(series)
	if err != nil {
		return nil, Counts{}, err
	}
	b, err := in.batch(ctx, set.For(series...), sources)
	if err != nil {
		return nil, Counts{}, err
	}
	if err := b.checkLevels(ctx, series); err != nil {
		return nil, Counts{}, err
	}
	labels := make([]*label.Labels, len(series))
	if err := parallel.For(ctx, in.Workers, len(series), func(_, a int) (err error) {
		labels[a], err = labeler.Label(series[a])
		return err
	}); err != nil {
		return nil, Counts{}, err
	}
	longest := b.longest()
	if err := checkUntil(labeler, barSource{series[longest]}, labels[longest]); err != nil {
		return nil, Counts{}, err
	}
	for _, s := range series {
		b.noteFindings(s)
	}
	return b.dataset(ctx, labels, func() (int, int) { return unlabelledEnds(labeler) })
}

// unlabelledEnds finds how many bars a labeler leaves out at each end of a long series.
func unlabelledEnds(labeler label.Labeler) (leading, trailing int) {
	if long, err := (bars.Market{}).Series(); err == nil {
		if l, err := labeler.Label(long); err == nil && l != nil {
			labelled := func(t time.Time) bool { return !t.IsZero() }
			until := slices.Clone(l.Until)
			leading = slices.IndexFunc(until, labelled)
			slices.Reverse(until)
			trailing = slices.IndexFunc(until, labelled)
		}
	}
	return max(leading, 0), max(trailing, 1)
}

// dataset joins the batch to its labels.
func (b *batch) dataset(ctx context.Context, labels []*label.Labels, ends func() (leading, trailing int)) (*split.Dataset, Counts, error) {
	starts := make([]int, len(b.sources)+1)
	for a, s := range b.sources {
		if err := checkLabels(labels[a], labels[0], s); err != nil {
			return nil, Counts{}, err
		}
		b.noteLabels(labels[a])
		starts[a+1] = starts[a] + max(0, s.Len()-b.columns[a].WarmUp)
	}
	table := b.newTable(labels[0], starts)
	each := make([]Counts, len(b.sources))
	err := parallel.For(ctx, b.Workers, len(b.sources), func(_, a int) (err error) {
		each[a], err = b.fillRows(ctx, &table, starts[a], a, labels[a])
		return err
	})
	if err != nil {
		return nil, Counts{}, err
	}
	var counts Counts
	for _, c := range each {
		counts = Counts{counts.WarmUp + c.WarmUp, counts.Outside + c.Outside, counts.Unlabelled + c.Unlabelled, counts.Labelled + c.Labelled}
	}
	switch {
	case counts.Outside > 0 && counts.Outside == len(table.At):
		return nil, counts, fmt.Errorf("%w: no bar after the warm-up is in the universe", split.ErrTooFew)
	case counts.Labelled == 0:
		return nil, counts, b.tooShort(ends())
	}
	data, err := split.NewContext(ctx, table)
	return data, counts, err
}

// noteLabels takes on the findings and the look-back of one source's labels.
func (b *batch) noteLabels(l *label.Labels) {
	for _, finding := range l.Findings {
		b.note(finding.String())
	}
	b.span.lookBack = max(b.span.lookBack, l.LookBack)
	if l.LookBack == split.Unbounded {
		b.span.lookBack = endless
	}
}

// newTable makes room for the rows of all sources, which have labels like l.
func (b *batch) newTable(l *label.Labels, starts []int) split.Table {
	rows := starts[len(b.sources)]
	column := func() []float64 { return make([]float64, rows) }
	table := split.Table{
		Features: stacked{b.columns, starts}, Columns: b.set.Names(), Definitions: b.definitions(), Findings: b.findings,
		LookBack: b.span.declaredLookBack(), TargetNames: l.Names, Classes: l.Classes, Workers: b.Workers,
		At: make([]time.Time, rows), Until: make([]time.Time, rows), Assets: make([]string, rows),
	}
	for range l.Names {
		table.Targets = append(table.Targets, column())
		if l.TargetUntil != nil {
			table.TargetUntil = append(table.TargetUntil, make([]time.Time, rows))
		}
	}
	if _, isPriced := b.sources[0].(barSource); isPriced {
		table.Market = &split.Market{Return: column(), Volatility: column(), Close: column(), Fill: column(), Next: column()}
	}
	return table
}

// fillRows writes the bars of one source that follow its warm-up, from the row start on.
func (b *batch) fillRows(ctx context.Context, table *split.Table, start, asset int, l *label.Labels) (Counts, error) {
	s := b.sources[asset]
	counts := Counts{WarmUp: min(b.columns[asset].WarmUp, s.Len())}
	for i := counts.WarmUp; i < s.Len(); i++ {
		if i%pollEvery == 0 && ctx.Err() != nil {
			return counts, ctx.Err()
		}
		row := start + i - counts.WarmUp
		table.Assets[row] = s.Symbol()
		table.At[row] = s.moment(i).end
		switch {
		case !b.member(s.Symbol(), table.At[row]):
			counts.Outside++
		case !l.Defined(i):
			counts.Unlabelled++
		default:
			counts.Labelled++
			table.Until[row] = l.Until[i]
		}
		setTargets(table, row, l, i)
	}
	if prices, isPriced := s.(barSource); isPriced && counts.WarmUp < s.Len() {
		fillMarket(table.Market, start, prices.data(), l, counts.WarmUp)
	}
	return counts, nil
}

// setTargets copies the targets of bar i. A row with no label keeps only those that
// have a time of their own.
func setTargets(table *split.Table, row int, l *label.Labels, i int) {
	for k, target := range table.Targets {
		target[row] = l.Targets[i*len(l.Names)+k]
		if table.TargetUntil != nil {
			table.TargetUntil[k][row] = l.TargetUntil[i*len(l.Names)+k]
		} else if table.Until[row].IsZero() {
			target[row] = math.NaN()
		}
	}
}

// fillMarket writes the bars from first on, starting at row.
func fillMarket(m *split.Market, row int, d *ohlcv.Data, l *label.Labels, first int) {
	copy(m.Return[row:], l.Return[first:])
	copy(m.Volatility[row:], l.Volatility[first:])
	copy(m.Close[row:], d.Closes[first:])
	copy(m.Fill[row:], d.Opens[first+1:])
	copy(m.Next[row:], d.Closes[first+1:])
	last := row + d.Len() - first - 1
	m.Fill[last] = math.NaN()
	m.Next[last] = math.NaN()
}

// checkLabels guards against a user's labeler.
func checkLabels(l, first *label.Labels, s source) error {
	_, isPriced := s.(barSource)
	n := s.Len()
	switch {
	case l == nil || len(l.Names) == 0 || len(l.Targets) != n*len(l.Names) || len(l.Until) != n ||
		first.TargetUntil != nil && len(l.TargetUntil) != len(l.Targets) ||
		isPriced && (len(l.Return) != n || len(l.Volatility) != n):
		return fmt.Errorf("%w: the labels of %q need an entry for each of its %d bars; start from label.Undefined", split.ErrData, s.Symbol(), n)
	case !slices.Equal(l.Names, first.Names) || !slices.Equal(l.Classes, first.Classes):
		return fmt.Errorf("%w: the labels of %q have other names or classes than the first series'", split.ErrData, s.Symbol())
	}
	return nil
}

// longest returns the number of the source with the most bars.
func (b *batch) longest() int {
	longest := 0
	for a, s := range b.sources {
		if s.Len() > b.sources[longest].Len() {
			longest = a
		}
	}
	return longest
}

// tooShort explains why the longest series has no labelled row, given how many bars at
// each end can have no label.
func (b *batch) tooShort(leading, trailing int) error {
	longest := b.longest()
	s, warmUp := b.sources[longest], b.columns[longest].WarmUp
	if warmUp >= s.Len() && warmUp > b.set.WarmUp() {
		return fmt.Errorf("%w: %q ends before its context series has warmed up; the context must start earlier", split.ErrTooFew, s.Symbol())
	}
	warmUp = max(warmUp, leading)
	if need := warmUp + 1 + trailing; s.Len() < need {
		return fmt.Errorf("%w: %q has %d bars, and at least %d are needed: %d to warm up, one row, and %d for its label",
			split.ErrTooFew, s.Symbol(), s.Len(), need, warmUp, trailing)
	}
	return fmt.Errorf("%w: none of the %d bars of %q after its warm-up has a label", split.ErrTooFew, s.Len()-warmUp, s.Symbol())
}
