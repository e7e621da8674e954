package pricefile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

// chooseRepeat returns which of two rows with one time to keep. They are in the file's order.
func (f *file) chooseRepeat(a *asset, first, last int32) (int32, error) {
	x, y := f.rows.Bar(int(first)), f.rows.Bar(int(last))
	isLoneTrade := func(b, session ohlcv.Bar) bool {
		return b.High == b.Low && session.High > session.Low && b.Volume < session.Volume
	}
	kept, why := first, "the first"
	switch {
	case ohlcv.EqualBars(x, y):
		a.notes.Add(ohlcv.Duplicate, f.lineOf(last), "a repeated row was kept once")
		return first, nil
	case f.Repeats == KeepLast:
		kept = last
		why = "the last"
	case f.Repeats == KeepFirst, f.isOutside(f.rows.Ends[first]):
	case isLoneTrade(y, x):
		why = "the one with a range and more volume"
	case isLoneTrade(x, y):
		kept = last
		why = "the one with a range and more volume"
	default:
		advice := fmt.Sprintf("set Reader.Repeats to %q or %q", KeepFirst, KeepLast)
		if f.Zone == nil && f.rows.offset[first] == noZone && f.rows.Ends[first]%ohlcv.Day != 0 {
			advice = "if the clocks went back, set Reader.Zone; if not, " + advice
		}
		return 0, lineError(ErrData, f.lineOf(last), "it has the same time as line %d but another bar; %s", f.lineOf(first), advice)
	}
	a.notes.Add(ohlcv.Duplicate, f.lineOf(last), "of different bars with one time, "+why+" was kept")
	return kept, nil
}

// resolveRepeatedHour gives their offsets to the times that come twice when the clocks go
// back. A time belongs to the second pass if the first has already reached it.
func (f *file) resolveRepeatedHour(a *asset) {
	zone := cmp.Or(f.namedZone, f.Zone)
	if zone == nil {
		return
	}
	rows := slices.All(a.slots)
	if f.rows.Ends[a.slots[0]] > f.rows.Ends[a.slots[len(a.slots)-1]] {
		rows = slices.Backward(a.slots)
	}
	var date, summer, winter int64
	reached := map[int64]int64{} // by date
	for _, slot := range rows {
		wall := f.rows.Ends[slot]
		if floorDay(wall) != date {
			date = floorDay(wall)
			summer = offsetAt(zone, date-ohlcv.Day)
			winter = offsetAt(zone, date+2*ohlcv.Day)
		}
		isLocal := f.namedZone != nil || f.rows.offset[slot] == noZone
		if summer <= winter || !isLocal || wall == date || offsetAt(zone, wall-summer) != summer || offsetAt(zone, wall-winter) != winter {
			continue
		}
		offset := winter
		if latest, seen := reached[date]; !seen || wall > latest {
			offset = summer
			reached[date] = wall
		}
		f.rows.offset[slot] = int32(offset / 1e9)
	}
}

// separateSeries parts the securities that share a symbol, as a company's shares and bonds
// do on Indian exchanges. Series that never trade at one time stay one asset, since shares
// move from one series to another.
func (f *file) separateSeries(a *asset) []*asset {
	slotsOf := map[string][]int32{}
	for _, slot := range a.slots {
		slotsOf[f.rows.series[slot]] = append(slotsOf[f.rows.series[slot]], slot)
	}
	weight := func(series string) int {
		if series == "EQ" { // ordinary shares
			return maxRows
		}
		return len(slotsOf[series])
	}
	names := slices.Sorted(maps.Keys(slotsOf))
	slices.SortStableFunc(names, func(x, y string) int { return weight(y) - weight(x) })
	assets := []*asset{a}
	taken := map[int64]bool{}
	a.slots = nil
	for _, name := range names {
		slots := slotsOf[name]
		if slices.ContainsFunc(slots, func(slot int32) bool { return taken[f.rows.Ends[slot]] }) {
			other := &asset{symbol: cmp.Or(a.symbol, fileSymbol(f.name)) + "." + name, group: a.group, slots: slots}
			other.notes.Add(ohlcv.Assumed, f.lineOf(slots[0]), fmt.Sprintf("the series %.40q trades beside another of its symbol, so it was read as a separate asset", name))
			assets = append(assets, other)
			continue
		}
		for _, slot := range slots {
			taken[f.rows.Ends[slot]] = true
		}
		a.slots = append(a.slots, slots...)
	}
	slices.Sort(a.slots)
	if len(assets) > 1 {
		a.symbol = cmp.Or(a.symbol, fileSymbol(f.name))
	}
	return assets
}

// unifyEpochUnits mends counts in a coarser unit than the file's, which land early in
// 1970, if the other rows show that the file starts decades later.
func (f *file) unifyEpochUnits(assets []*asset) {
	const early, modern = 50 * ohlcv.Day, 30 * 365 * ohlcv.Day
	if f.dates.unit == 0 || f.dates.unit == ohlcv.Day {
		return
	}
	var coarse []int32
	hasModern := false
	for _, a := range assets {
		for _, slot := range a.slots {
			switch wall := f.rows.Ends[slot]; {
			case wall >= modern:
				hasModern = true
			case wall > 0 && wall < early:
				coarse = append(coarse, slot)
			default:
				return
			}
		}
	}
	for _, slot := range coarse {
		for hasModern && f.rows.Ends[slot] < early {
			f.rows.Ends[slot] *= 1000
		}
	}
}
