package split

import (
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
}

// Bars returns the outcome's rows together with those between them, in the order of time
// and then of asset name, and their prices. A backtest marks its account on these.
//
// Each forecast is followed by its asset's rows until its label ends, and then by those with
// no label until the outcome's next forecast of any asset. So they show no price from after
// the last label, and no Return of a row that has no forecast.
func (o Outcome) Bars() ([]Bar, Market) {
	s := o.rows.get()
	row := make([]int32, len(s.at)) // by id: 1 + its row in the outcome, or -1 if it lies between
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

	bars := make([]Bar, len(ids))
	for i, id := range ids {
		asset, slot := s.asset[id], s.slot[id]
		bars[i] = Bar{Row: -1, Asset: s.assets[asset], At: s.time(s.at[id])}
		if slot > s.firstSlot[asset] {
			before := s.id[slot-1]
			bars[i].Follows = row[before] != 0 && s.at[id] <= s.until[before]
		}
		if row[id] > 0 {
			bars[i].Row = int(row[id] - 1)
			bars[i].Span = 1 + s.searchNear(s.after(id), s.until[id])
		}
	}
	if s.market == nil {
		return bars, Market{}
	}
	prices := s.market.gather(ids)
	for i, bar := range bars {
		if bar.Row < 0 {
			prices.Return[i] = math.NaN()
		}
	}
	return bars, prices
}
