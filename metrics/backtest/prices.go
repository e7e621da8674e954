package backtest

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/nopeek-go/nopeek/internal/cadence"
	"github.com/nopeek-go/nopeek/split"
)

// A priceTable is an outcome's prices, arranged for trading. Period d runs from
// times[d] to the next of them.
type priceTable struct {
	assets []string
	times  []time.Time
	dates  []date
	bars   []bar   // in the order of time, then asset
	due    []int32 // indices of bars, in the order of their periods
	cheats []string
}

type date struct {
	bars    int  // that begin on it
	due     int  // bars that end in its period
	listed  int  // assets that can be held, with those on holiday
	carried int  // assets that can be held on to the next date
	changed bool // an asset has come or gone since the date before
}

// A bar is the one after a row's time.
type bar struct {
	before, fill, close float64 // the previous close, then its own prices
	row                 int32   // in the outcome, or -1 if no forecast was made before it
	span                int32   // bars, from this one on, until its row's label ends
	asset               int32
	date, period        int32 // when it begins, and when it ends
	previous            int32 // the asset's bar just before, or -1 after a gap
	last                bool  // no bar follows without a gap
}

func (b *bar) hasForecast() bool { return b.row >= 0 }

// newPriceTable ends each asset's bars where its last decision does, if hold is above 0,
// so that buy-and-hold covers the same time as the strategy.
func newPriceTable(ctx context.Context, outcome split.Outcome, hold int) (*priceTable, error) {
	if outcome.Len() == 0 {
		return nil, fmt.Errorf("%w: the outcome has no rows", split.ErrTooFew)
	}
	rows := outcome.Bars()
	t := &priceTable{bars: make([]bar, 0, rows.Len()), cheats: outcome.Cheats()}
	type latest struct {
		asset, bar int32
		labelEnd   float64 // the price at which that bar's label ends
	}
	byAsset, idle := map[string]*latest{}, idleBars(rows, hold)
	for i := range rows.Len() {
		if err := poll(ctx, i); err != nil {
			return nil, err
		}
		row := rows.At(i)
		b := bar{before: row.Close, fill: row.Fill, close: row.Next, row: int32(row.Row), span: int32(row.Span), previous: -1, last: true}
		if math.IsNaN(b.fill) {
			b.fill = b.close
		}
		valid := min(b.before, b.fill, b.close) > 0 && !math.IsInf(b.before+b.fill+b.close, 0)
		if idle[i] || math.IsNaN(b.before) || math.IsNaN(b.close) || !valid && !b.hasForecast() {
			continue
		}
		if !valid {
			return nil, fmt.Errorf("%w: row %d (%q) has the prices %v, %v and %v, which must be positive and finite",
				split.ErrData, row.Row, row.Asset, b.before, b.fill, b.close)
		}
		if len(t.times) == 0 || !row.At.Equal(t.times[len(t.times)-1]) {
			t.times = append(t.times, row.At)
		}
		b.date = int32(len(t.times) - 1)
		b.period = b.date
		l := byAsset[row.Asset]
		if l == nil {
			l = &latest{asset: int32(len(t.assets))}
			byAsset[row.Asset] = l
			t.assets = append(t.assets, row.Asset)
		} else if p := &t.bars[l.bar]; row.Follows {
			if !samePrice(p.close, b.before) && p.span == 1 && samePrice(l.labelEnd, b.before) {
				p.close = b.before // the table leaves out the bars within a label
			}
			if samePrice(p.close, b.before) {
				b.previous = l.bar
				p.last, p.period = false, b.date-1
			}
		}
		b.asset = l.asset
		l.bar = int32(len(t.bars))
		l.labelEnd = b.before * (1 + row.Return)
		t.bars = append(t.bars, b)
	}
	if len(t.bars) == 0 {
		if m := outcome.Market(); m.Close == nil || m.Next == nil {
			return nil, fmt.Errorf("%w: a backtest needs the Close and Next prices of the table's Market", split.ErrData)
		}
		return nil, fmt.Errorf("%w: no row has both a Close and a Next price", split.ErrTooFew)
	}
	t.schedule()
	return t, nil
}

// idleBars marks those that come more than hold bars after a forecast, and lead to no other.
func idleBars(rows split.Bars, hold int) []bool {
	idle := make([]bool, rows.Len())
	if hold == 0 {
		return idle
	}
	waiting := map[string][]int{} // each asset's bars since its last forecast
	endRun := func(asset string) {
		for _, i := range waiting[asset][min(hold-1, len(waiting[asset])):] {
			idle[i] = true
		}
	}
	for i := range rows.Len() {
		row := rows.At(i)
		if row.Row < 0 {
			waiting[row.Asset] = append(waiting[row.Asset], i)
			continue
		}
		if !row.Follows {
			endRun(row.Asset)
		}
		delete(waiting, row.Asset)
	}
	for asset := range waiting {
		endRun(asset)
	}
	return idle
}

// samePrice allows for the two having been stored as float32.
func samePrice(a, b float64) bool { return math.Abs(a-b) <= 1e-7*a }

// schedule counts what happens on each date, and orders the bars by when they
// end, so that no position is sized with a gain that still lies ahead.
func (t *priceTable) schedule() {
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

// periodsPerYear is the number of periods over the years that they last, without the gaps
// in which nothing can be held. If those are too short to have their share of nights and
// weekends, the longest stretch decides. If there are only gaps, they count.
func (t *priceTable) periodsPerYear(outcome split.Outcome) float64 {
	const hoursPerYear, longEnough = 365.25 * 24, 0.25
	var periods, years float64
	var longest []time.Time
	first := 0
	for d, date := range t.dates {
		if date.carried == 0 {
			first = d + 1
			continue
		}
		periods++
		years += t.times[d+1].Sub(t.times[d]).Hours() / hoursPerYear
		if stretch := t.times[first : d+2]; len(stretch) > len(longest) {
			longest = stretch
		}
	}
	switch {
	case years > longEnough:
		return periods / years
	case periods > 0:
		return perYear(longest)
	case len(t.times) > 1:
		return perYear(t.times)
	}
	return perYear([]time.Time{outcome.At()[0], outcome.Until()[0]})
}

func perYear(times []time.Time) float64 {
	return cadence.PerYear(len(times), func(i int) time.Time { return times[i] })
}
