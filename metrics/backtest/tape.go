package backtest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/split"
)

// A tape is an outcome's prices, arranged for trading. Period d runs from
// times[d] to the next of them.
type tape struct {
	assets []string
	times  []time.Time
	dates  []date
	bars   []bar   // in the outcome's order
	due    []int32 // indices of bars, in the order of their periods
	cheats []string
}

type date struct {
	bars    int  // decisions made on it
	due     int  // bars that end in its period
	listed  int  // assets that can be held, with those on holiday
	carried int  // assets that can be held on to the next date
	changed bool // an asset has come or gone since the date before
}

// A bar is the one after a row's forecast.
type bar struct {
	before, fill, close float64 // the previous close, then its own prices
	row, asset          int32
	date, period        int32 // when the forecast was made, and when the bar ends
	previous            int32 // the asset's bar just before, or -1 after a gap
	last                bool  // no bar follows without a gap
}

func newTape(ctx context.Context, outcome split.Outcome) (*tape, error) {
	if outcome.Len() == 0 {
		return nil, fmt.Errorf("%w: the outcome has no rows", split.ErrTooFew)
	}
	m := outcome.Market()
	if m.Close == nil || m.Next == nil {
		return nil, fmt.Errorf("%w: a backtest needs the Close and Next prices of the table's Market", split.ErrData)
	}
	if m.Fill == nil {
		m.Fill = m.Next
	}
	t := &tape{bars: make([]bar, 0, outcome.Len()), cheats: outcome.Cheats()}
	at, until := outcome.At(), outcome.Until()
	numbers := map[string]int32{}
	var latest []int32 // each asset's latest bar
	for row, name := range outcome.Assets() {
		if err := poll(ctx, row); err != nil {
			return nil, err
		}
		b := bar{before: m.Close[row], fill: m.Fill[row], close: m.Next[row], row: int32(row), previous: -1, last: true}
		if math.IsNaN(b.fill) {
			b.fill = b.close
		}
		if math.IsNaN(b.before) || math.IsNaN(b.close) {
			continue
		}
		if !(min(b.before, b.fill, b.close) > 0) || math.IsInf(b.before+b.fill+b.close, 0) {
			return nil, fmt.Errorf("%w: row %d (%q) has the prices %v, %v and %v, which must be positive and finite",
				split.ErrData, row, name, b.before, b.fill, b.close)
		}
		if len(t.times) == 0 || !at[row].Equal(t.times[len(t.times)-1]) {
			t.times = append(t.times, at[row])
		}
		b.date = int32(len(t.times) - 1)
		b.period = b.date
		var known bool
		if b.asset, known = numbers[name]; !known {
			b.asset, numbers[name] = int32(len(latest)), int32(len(latest))
			t.assets, latest = append(t.assets, name), append(latest, -1)
		} else if p := &t.bars[latest[b.asset]]; samePrice(p.close, b.before) && !at[row].After(until[p.row]) {
			b.previous, p.last, p.period = latest[b.asset], false, b.date-1
		}
		latest[b.asset] = int32(len(t.bars))
		t.bars = append(t.bars, b)
	}
	if len(t.bars) == 0 {
		return nil, fmt.Errorf("%w: no row has both a Close and a Next price", split.ErrTooFew)
	}
	t.schedule()
	return t, nil
}

// samePrice allows for the two having been stored as float32.
func samePrice(a, b float64) bool { return math.Abs(a-b) <= 1e-7*a }

// schedule counts what happens on each date, and orders the bars by when they
// end, so that no position is sized with a gain that still lies ahead.
func (t *tape) schedule() {
	t.dates = make([]date, len(t.times))
	for _, b := range t.bars {
		d := &t.dates[b.date]
		d.bars++
		t.dates[b.period].due++
		if b.previous < 0 {
			d.listed++
		}
		if b.last {
			d.carried--
		}
	}
	next := make([]int, len(t.dates))
	var before date
	for i := range t.dates {
		d := &t.dates[i]
		d.changed = d.listed > 0 || before.carried < before.listed
		d.listed += before.carried
		d.carried += d.listed
		if i > 0 {
			next[i] = next[i-1] + before.due
		}
		before = *d
	}
	t.due = make([]int32, len(t.bars))
	for i, b := range t.bars {
		t.due[next[b.period]] = int32(i)
		next[b.period]++
	}
}

// periodsPerYear leaves out the gaps in which nothing can be held. If there are
// only gaps, it goes by how long the labels last.
func (t *tape) periodsPerYear(outcome split.Outcome) float64 {
	const hoursPerYear = 365.25 * 24
	var periods, hours float64
	for i, d := range t.dates {
		if d.carried > 0 {
			periods, hours = periods+1, hours+t.times[i+1].Sub(t.times[i]).Hours()
		}
	}
	if periods == 0 {
		until := outcome.Until()
		for _, b := range t.bars {
			periods, hours = periods+1, hours+until[b.row].Sub(t.times[b.date]).Hours()
		}
	}
	return periods / hours * hoursPerYear
}

// horizon is the number of bars that the first target, which is the one traded,
// looks ahead. An outcome knows only the longest of its targets' horizons, so
// among several this finds the span over which the closes give the first's return.
func (t *tape) horizon(outcome split.Outcome) int {
	longest := outcome.Horizon()
	if len(outcome.Task().Targets) == 1 {
		return longest
	}
	const samples = 256
	returns := outcome.Market().Return
	lead := make([]int, longest+1) // for each span, its matches less its misses
	for end := 0; end < len(t.bars); end += len(t.bars)/samples + 1 {
		for span, i := 1, int32(end); span <= longest && i >= 0; span, i = span+1, t.bars[i].previous {
			if first := t.bars[i]; samePrice(t.bars[end].close, first.before*(1+returns[first.row])) {
				lead[span]++
			} else {
				lead[span]--
			}
		}
	}
	return cmp.Or(slices.Index(lead, slices.Max(lead)), longest)
}

// hold averages each asset's last n weights, counting none from before a gap.
func (t *tape) hold(weights []float64, n int) []float64 {
	if n == 1 {
		return weights
	}
	type window struct {
		weights []float64
		sum     float64
	}
	windows := make([]window, len(t.assets))
	targets := slices.Clone(weights)
	for i, b := range t.bars {
		w := &windows[b.asset]
		if b.previous < 0 {
			*w = window{weights: w.weights[:0]}
		}
		w.weights, w.sum = append(w.weights, weights[i]), w.sum+weights[i]
		if len(w.weights) > n {
			w.weights, w.sum = w.weights[1:], w.sum-w.weights[0]
		}
		// What rounding leaves of weights that cancel must not count as a trade.
		if math.Abs(w.sum) < 1e-11 {
			w.sum = 0
		}
		targets[i] = w.sum / float64(n)
	}
	return targets
}

// buyAndHold gives targets that share the account equally when the set of assets
// changes, and are NaN, which keeps the shares, at all other times.
func (t *tape) buyAndHold() []float64 {
	targets := make([]float64, len(t.bars))
	var lastChange int32
	for i, b := range t.bars {
		if t.dates[b.date].changed {
			lastChange = b.date
		}
		targets[i] = math.NaN()
		if b.previous < 0 || t.bars[b.previous].date < lastChange {
			targets[i] = 1 / float64(t.dates[b.date].listed)
		}
	}
	return targets
}
