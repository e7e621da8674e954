package bars

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// barClock is how a file's times turn into the ends of bars.
type barClock struct {
	// interval is the usual time between bars, or 0 if no asset has two.
	interval int64
	// midnights is set if no stamp has a time of day.
	midnights bool
	dateOnly  bool
	// opens is set if a stamp marks the start of its bar's interval.
	opens bool
	// lastTime is the time of day after which a daily bar's stamp belongs to the next date.
	lastTime int64
	zone     *time.Location
}

// eveningSession is the time of day after which a daily bar's stamp is taken to
// open the next date's trading, as in currencies and futures.
const eveningSession = int64(17 * time.Hour)

func (f *file) settleEnds(assets []*asset) (barClock, error) {
	c := barClock{midnights: true, zone: time.UTC}
	var gaps []int64
	for _, a := range assets {
		c.midnights = c.midnights && !slices.ContainsFunc(a.slots, func(slot int32) bool { return f.rows.end[slot]%day != 0 })
		for i := 1; i < len(a.slots); i += 1 + len(a.slots)/1000 {
			gaps = append(gaps, int64(min(uint64(f.instant(a.slots[i])-f.instant(a.slots[i-1])), uint64(366*day))))
		}
	}
	if slices.Sort(gaps); len(gaps) > 0 {
		c.interval = gaps[(len(gaps)-1)/2]
	}
	c.interval = cmp.Or(int64(f.Interval), c.interval)
	timing, first := f.Times, assets[0].slots[0]
	if timing == "" && isNamed(f.headers[f.date], endStampNames) {
		timing = AtClose
	}
	isNamedOpen := isNamed(f.headers[f.date], openStampNames)
	note := func(message string) { f.notes.add(Assumed, f.lineOf(first), message) }

	isDaily := c.interval >= day-int64(time.Hour) // a day is shorter when the clocks change
	c.dateOnly = c.midnights && (f.Interval == 0 || isDaily) || isDaily && timing != AtClose && f.Interval == 0
	if c.dateOnly {
		if c.lastTime = day - 1; !c.midnights {
			c.lastTime = f.lastTimeOfDate(assets[0].slots)
			dates := "its date"
			if c.lastTime < day-1 {
				dates += fmt.Sprintf(", or the next for a time after %d:00", c.lastTime/int64(time.Hour))
			}
			note("daily bars have a time but no known end, so each was given " + dates + `; Reader.Times "close" or Reader.Interval gives true ends`)
		}
		if c.interval >= 6*day {
			c.opens = timing == AtOpen || timing == "" && f.startsPeriods(assets[0].slots, c)
		}
		return c, nil
	}

	if c.opens = timing != AtClose; c.opens && c.interval == 0 {
		return c, lineError(ErrAmbiguous, f.lineOf(first), `one bar does not show how long it lasts; set Reader.Interval, or Reader.Times to "close"`)
	}
	if timing == "" && !isNamedOpen {
		note(fmt.Sprintf(`times were taken as the bars' opens, so each ends %v later; if not, set Reader.Times to "close"`, time.Duration(c.interval)))
	}
	switch offset := f.rows.offset[first]; {
	case f.Zone != nil:
		c.zone = f.Zone
	case offset == noZone:
		note("times name no zone and were taken as UTC; if not, set Reader.Zone")
	case offset != 0:
		c.zone = time.FixedZone("", int(offset))
	}
	return c, nil
}

// lastTimeOfDate returns the time of day after which a daily bar's stamp belongs to
// the next date. Weekdays decide: times that close a day, as 17:30 does in Frankfurt,
// come on Fridays, and those that open the next come on Sundays.
func (f *file) lastTimeOfDate(slots []int32) int64 {
	const hour = int64(time.Hour)
	var evenings, eastern [7]int
	lastMinutes := 0
	for _, slot := range slots {
		wall := f.localWall(slot)
		weekday := time.Unix(0, wall).UTC().Weekday()
		switch clock := wall - floorDay(wall); {
		case clock >= day-int64(time.Minute):
			lastMinutes++
		case clock > eveningSession:
			evenings[weekday]++
		case clock > 12*hour && clock%hour == 0 && f.rows.offset[slot] == 0 && f.Zone == nil:
			eastern[weekday]++ // perhaps midnight from Sydney to Jakarta, written in UTC
		}
	}
	switch {
	case eastern[time.Sunday] > 2*eastern[time.Friday]:
		return 12 * hour
	case f.Times != AtOpen && (2*lastMinutes > len(slots) || evenings[time.Friday] > 2*evenings[time.Sunday]):
		return day - 1
	}
	return eveningSession
}

// startsPeriods reports whether most dates are the first days of weeks or months, and
// notes the guess. Only Mondays and Fridays leave little doubt: vendors start weeks on
// Sundays or on the first date asked for, and pandas ends them on Sundays.
func (f *file) startsPeriods(slots []int32, c barClock) bool {
	isWeekly := c.interval < 27*day
	starts, plain := 0, 0
	for _, slot := range slots {
		date := time.Unix(0, f.tradingDate(slot, c)).UTC()
		if isWeekly && date.Weekday() <= time.Monday || !isWeekly && date.Day() <= 4 {
			starts++
		}
		if !isWeekly || date.Weekday() == time.Monday || date.Weekday() >= time.Friday {
			plain++
		}
	}
	if len(slots) <= 2 {
		return false
	}
	kind, line := Assumed, f.lineOf(slots[0])
	if 2*plain < len(slots) {
		kind = Doubtful
	}
	opens := starts*4 >= len(slots)*3
	if opens {
		f.notes.add(kind, line, `dates were taken to start weeks or months, so each bar ends with its period; if not, set Reader.Times to "close"`)
	} else if kind == Doubtful {
		f.notes.add(kind, line, `dates were taken to end weeks; if they start them, set Reader.Times to "open"`)
	}
	return opens
}

// localWall returns a stamp's wall time, in the reader's zone if it has one.
func (f *file) localWall(slot int32) int64 {
	wall := f.rows.end[slot]
	if f.Zone != nil && f.rows.offset[slot] != noZone && wall%day != 0 {
		at := f.instant(slot)
		_, offset := time.Unix(0, at).In(f.Zone).Zone()
		wall = at + int64(offset)*1e9
	}
	return wall
}

// tradingDate returns the midnight that starts the date of a daily bar.
func (f *file) tradingDate(slot int32, c barClock) int64 {
	return floorDay(f.localWall(slot) + day - c.lastTime - 1)
}

// setEnds replaces an asset's times in the table by the ends of its bars. A bar
// that is stamped at its open ends after one interval, or when the next opens.
func (f *file) setEnds(a *asset, c barClock) error {
	start := f.instant
	if c.dateOnly {
		start = func(slot int32) int64 { return f.tradingDate(slot, c) }
	}
	at := start(a.slots[0])
	for i, slot := range a.slots {
		next := at + 400*day
		if i+1 < len(a.slots) {
			if next = start(a.slots[i+1]); next <= at {
				return lineError(ErrData, f.lineOf(a.slots[i+1]), "it is a second daily bar for the date of line %d", f.lineOf(slot))
			}
		}
		end := at
		switch {
		case c.opens && c.dateOnly:
			end = min(afterPeriod(at, c.interval), next) - day + dateEnd
		case c.opens:
			end = min(at+c.interval, next)
		case c.dateOnly:
			end = at + dateEnd
		}
		f.rows.end[slot], at = end, next
	}
	return nil
}

// afterPeriod returns the midnight after the weeks or months that start on a date.
func afterPeriod(date, interval int64) int64 {
	if interval < 27*day {
		return date + (interval+day/2)/day*day
	}
	year, month, _ := time.Unix(0, date).UTC().Date()
	months := time.Month((interval + 15*day) / (30 * day))
	return time.Date(year, month+months, 1, 0, 0, 0, 0, time.UTC).UnixNano()
}
