package features

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/split"
)

// Timed is any series of measurements, such as demand or load, which [Column] reads.
// Values may be zero, negative, or NaN where missing. Lags count rows, not time.
type Timed struct {
	// Name tells the series of a panel apart.
	Name string
	// Times are when each row's values became known, strictly rising.
	Times []time.Time
	// Columns has one value for each time.
	Columns map[string][]float64
	// KnownInAdvance names the columns, such as holidays, that [Ahead] may read.
	KnownInAdvance []string
}

// Ahead is a column's value n rows later, and NaN past the last row. A column that is
// not in [Timed.KnownInAdvance] is refused with [split.ErrLeak].
func Ahead(column string, n int) Expr {
	leaf := &node{settings: settings{op: opColumn, text: column, bars: n}}
	return build(leaf, leaf.columnName())
}

// ahead is the most rows that a feature reads [Ahead].
func (f *formulas) ahead() (rows int) {
	for _, n := range f.nodes {
		if n.op == opColumn {
			rows = max(rows, n.bars)
		}
	}
	return rows
}

// Target says what to forecast of a [Timed] series.
type Target struct {
	Column string
	// Horizons say how many rows later the column is read, one for each target.
	// There is no default.
	Horizons []int
}

// Compute returns a set's values for every row.
func (t Timed) Compute(ctx context.Context, set Set) (Columns, error) {
	b, err := Inputs{}.timedBatch(ctx, set, []Timed{t})
	if err != nil {
		return Columns{}, err
	}
	return b.columns[0], nil
}

// TimedDataset is like [Inputs.Dataset] for series that are not prices. The targets
// are named like "demand_24". A row has no label if any of its targets is missing, or
// if [Ahead] reads past the last row. Each target is known to baselines from its own time.
func (in Inputs) TimedDataset(ctx context.Context, set Set, target Target, series ...Timed) (*split.Dataset, Counts, error) {
	if len(target.Horizons) == 0 || slices.Min(target.Horizons) < 1 || slices.Max(target.Horizons) > MaxPeriod {
		return nil, Counts{}, fmt.Errorf("%w: the target needs horizons from 1 to %d, not %v", split.ErrSetting, MaxPeriod, target.Horizons)
	}
	b, err := in.timedBatch(ctx, set, series)
	if err != nil {
		return nil, Counts{}, err
	}
	trailing := max(slices.Max(target.Horizons), b.ahead())
	labels := make([]*label.Labels, len(series))
	for a, s := range series {
		if labels[a], err = target.label(s, trailing); err != nil {
			return nil, Counts{}, err
		}
	}
	return b.dataset(ctx, labels, func() (int, int) { return 0, trailing })
}

func (t Target) label(s Timed, trailing int) (*label.Labels, error) {
	values, err := s.column(t.Column)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, h := range t.Horizons {
		names = append(names, fmt.Sprintf("%s_%d", t.Column, h))
	}
	labels, last := label.Undefined(len(values), names...), slices.Max(t.Horizons)
	labels.TargetUntil = make([]time.Time, len(labels.Targets))
	for i := range values {
		targets := labels.Targets[i*len(names):][:len(names)]
		for k, h := range t.Horizons {
			if i+h < len(values) {
				targets[k] = values[i+h]
				labels.TargetUntil[i*len(names)+k] = s.Times[i+h]
			}
		}
		if i+trailing < len(values) && !slices.ContainsFunc(targets, math.IsNaN) {
			labels.Until[i] = s.Times[i+last]
		}
	}
	return labels, nil
}

func (in Inputs) timedBatch(ctx context.Context, set Set, series []Timed) (*batch, error) {
	sources := make([]source, len(series))
	for a, s := range series {
		if err := s.checkTimes(); err != nil {
			return nil, err
		}
		sources[a] = timedSource{s}
	}
	return in.batch(ctx, set, sources)
}

func (t Timed) checkTimes() error {
	for i := 1; i < len(t.Times); i++ {
		if !t.Times[i].After(t.Times[i-1]) {
			return fmt.Errorf("%w: row %d of %q is not later than the row before it", split.ErrData, i, t.Name)
		}
	}
	return nil
}

func (t Timed) column(name string) ([]float64, error) {
	values, ok := t.Columns[name]
	if !ok {
		return nil, fmt.Errorf("%w: %q has no column %q; it has %q", split.ErrMismatch, t.Name, name, slices.Sorted(maps.Keys(t.Columns)))
	}
	if len(values) != len(t.Times) {
		return nil, fmt.Errorf("%w: column %q of %q has %d values for %d times", split.ErrData, name, t.Name, len(values), len(t.Times))
	}
	if i := slices.IndexFunc(values, func(x float64) bool { return math.IsInf(x, 0) }); i >= 0 {
		return nil, fmt.Errorf("%w: row %d of %q has %v in column %q", split.ErrData, i, t.Name, values[i], name)
	}
	return values, nil
}

type timedSource struct{ Timed }

func (s timedSource) Symbol() string                { return s.Name }
func (s timedSource) Uncertainty() bars.Uncertainty { return bars.Uncertainty{} }
func (s timedSource) Len() int                      { return len(s.Times) }
func (s timedSource) moment(i int) moment           { return moment{end: s.Times[i]} }

func (s timedSource) values(n *node) ([]float64, error) {
	column, err := s.column(n.text)
	if err != nil {
		return nil, err
	}
	if n.bars > 0 && !slices.Contains(s.KnownInAdvance, n.text) {
		return nil, fmt.Errorf("%w: a feature reads %q %d rows ahead, and %q does not list it in KnownInAdvance", split.ErrLeak, n.text, n.bars, s.Name)
	}
	ahead := min(n.bars, len(column))
	return slices.Concat(column[ahead:], slices.Repeat([]float64{math.NaN()}, ahead)), nil
}
