package split

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// A Bar is a row of the dataset through which the decisions of an [Outcome] are held.
type Bar struct {
	Row   int // in the outcome, or -1 for a row that has no forecast
	Asset string
	At    time.Time
	// Follows says that the asset's row just before is among the bars too, and that
	// no label of that row ended before this one.
	Follows bool
	// Span is the number of the asset's bars, from this one on, that begin before its
	// label ends. It is 0 for a row that has no forecast.
	Span int
	// These are as in a [Market], or NaN where it lacks them.
	Close, Fill, Next, Return float64
}

// Bars is a read-only list of [Bar]. It copies none, since a panel has millions.
type Bars struct {
	store *store
	ids   []int32
	row   []int32 // by id: 1 + its row in the outcome, -1 if it lies between, or else 0
}

// Bars returns the outcome's rows together with those between them, in the order of time
// and then of asset name. A backtest marks its account on these.
//
// Each forecast is followed by its asset's rows until its label ends, and then by those with
// no label until the outcome's next forecast of any asset. So they show no price from after
// the last label, and no Return of a row that has no forecast.
func (o Outcome) Bars() Bars {
	s := o.rows.get()
	row := make([]int32, len(s.at))
	for i, id := range o.rows.ids {
		row[id] = int32(i + 1)
	}
	instants := s.instants(o.rows.ids)
	labelsEnd := slices.Repeat([]int64{math.MinInt64}, len(s.assets))
	between := 0
	for _, id := range o.rows.ids {
		asset := s.asset[id]
		labelsEnd[asset] = max(labelsEnd[asset], s.until[id])
		for _, next := range s.after(id) {
			if row[next] != 0 {
				break
			}
			k, _ := slices.BinarySearch(instants, s.until[id])
			beforeNextForecast := k < len(instants) && s.at[next] < instants[k]
			held := s.at[next] < labelsEnd[asset]
			if !held && (s.labelled(next) || !beforeNextForecast) {
				break
			}
			row[next] = -1
			between++
		}
	}
	ids := make([]int32, 0, o.Len()+between)
	for id, place := range row {
		if place != 0 {
			ids = append(ids, int32(id))
		}
	}
	return Bars{s, ids, row}
}

// Len is the number of bars.
func (b Bars) Len() int { return len(b.ids) }

// At returns bar i.
func (b Bars) At(i int) Bar {
	s, id := b.store, b.ids[i]
	asset, slot := s.asset[id], s.slot[id]
	bar := Bar{Row: -1, Asset: s.assets[asset], At: s.time(s.at[id]), Return: math.NaN()}
	if slot > s.firstSlot[asset] {
		before := s.id[slot-1]
		bar.Follows = b.row[before] != 0 && s.at[id] <= s.until[before]
	}
	market := cmp.Or(s.market, &noMarket)
	value := func(column []float64) float64 {
		if column == nil {
			return math.NaN()
		}
		return column[id]
	}
	bar.Close = value(market.Close)
	bar.Fill = value(market.Fill)
	bar.Next = value(market.Next)
	if b.row[id] > 0 {
		bar.Row = int(b.row[id] - 1)
		bar.Span = 1 + s.searchNear(s.after(id), s.until[id])
		bar.Return = value(market.Return)
	}
	return bar
}

var noMarket Market
