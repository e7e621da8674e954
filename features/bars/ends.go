package bars

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// barClock is how a file's times turn into the ends of bars.
type barClock struct {
	Uncertainty
	// interval is the usual time between bars, or 0 if no asset has two.
	interval int64
	// midnights is set if no stamp has a time of day.
	midnights bool
	// timing is which end of a bar the file or the user says that a stamp marks, or "".
	timing Timing
	zone   *time.Location

	// For date-only bars: the time of day from which a stamp belongs to the next
	// date, and how dates become ends.
	nextDateFrom int64
	period       period
}

const (
	hour = int64(time.Hour)
	noon = 12 * hour
	// eveningSession is when currencies and futures open the next date's trading.
	eveningSession = 17 * hour
)

func (f *file) inferClock(assets []*asset) (barClock, error) {
	c := barClock{midnights: true, timing: f.Times, zone: time.UTC}
	var gaps []int64
	for _, a := range assets {
		c.midnights = c.midnights && !slices.ContainsFunc(a.slots, func(slot int32) bool { return f.rows.end[slot]%day != 0 })
		// An odd stride keeps the sample from missing every night.
		for i := 1; i < len(a.slots); i += len(a.slots)/1000 | 1 {
			gaps = append(gaps, int64(min(uint64(f.instant(a.slots[i])-f.instant(a.slots[i-1])), uint64(366*day))))
		}
	}
	slices.Sort(gaps)
	if len(gaps) > 0 {
		c.interval = gaps[(len(gaps)-1)/2]
	}
	stated := f.statedLength()
	c.interval = cmp.Or(int64(f.Interval), c.interval, stated)
	switch header := f.headers[f.date]; {
	case c.timing != "":
	case isNamed(header, endStampNames):
		c.timing = AtClose
	case isNamed(header, openStampNames), stated > 0:
		c.timing = AtOpen
	}

	if c.timing == "" && !c.midnights && c.interval < day-hour && f.stampsOpens() {
		c.timing = AtOpen
	}

	longest := slices.MaxFunc(assets, func(a, b *asset) int { return len(a.slots) - len(b.slots) }).slots
	isDaily := c.interval >= day-hour // a day is shorter when the clocks change
	if isDaily && (c.midnights || c.timing != AtClose && f.Interval == 0) || c.midnights && c.interval == 0 {
		c.period = period{timing: c.timing, length: (cmp.Or(int64(f.Interval), stated) + day/2) / day * day}
		if f.Interval == 0 && len(gaps) > 0 && (len(longest) >= datesThatShowLength || c.timing == AtOpen && c.interval >= week) {
			c.period.length = c.period.lengthOf(gaps)
		}
		f.inferDateOnlyEnds(&c, longest)
		return c, nil
	}
	return c, f.inferTimedEnds(&c, longest)
}

// stampsOpens reports whether the layout is that of a vendor who stamps the bars of a day at their opens.
func (f *file) stampsOpens() bool {
	has := func(names string) bool {
		return slices.ContainsFunc(f.headers, func(header string) bool { return isNamed(header, names) })
	}
	isKraken := f.dates.unit == int64(time.Second) && (has("vwap") && has("count") || f.isPositional && len(f.headers) >= 7)
	return isKraken || has(openVendorNames)
}

// statedLength is the length of the first row's bar by a column of closing times, or 0.
func (f *file) statedLength() int64 {
	const candleColumns, candleCloseTime = 12, 6 // Binance's files have no header
	column := slices.IndexFunc(f.headers, func(header string) bool { return isNamed(header, endStampNames) })
	if column < 0 && len(f.headers) == candleColumns && f.headers[candleCloseTime] == "" {
		column = candleCloseTime
	}
	row := f.body.fork()
	row.next()
	opening, isOpening := f.dates.parse(row.cell(f.date))
	closing, isClosing := f.dates.parse(row.cell(column))
	length := closing.wall - opening.wall
	if !isOpening || !isClosing || f.clock >= 0 || length <= 0 || length > 366*day {
		return 0
	}
	if opening.wall%day == 0 && closing.wall%day == 0 && f.dates.unit == 0 && !isNamed(f.headers[f.date], openStampNames) {
		length += day // a last date is part of the bar
	}
	return int64((time.Duration(length) + time.Second - 1).Truncate(time.Second))
}

// inferTimedEnds completes the clock of bars that end at a time of day.
func (f *file) inferTimedEnds(c *barClock, slots []int32) error {
	line := f.lineOf(slots[0])
	if c.timing != AtClose && c.interval == 0 {
		return lineError(ErrAmbiguous, line, `one bar does not show how long it lasts; set Reader.Interval, or Reader.Times to "close"`)
	}
	const sessionStep = hour / 2 // exchanges close on the hour or the half hour
	switch {
	case c.timing == "":
		c.Early = time.Duration(c.interval)
		f.notes.add(Assumed, line, fmt.Sprintf(`times were taken as the bars' opens, so each ends %v later; `+
			`set Reader.Times to "open" to confirm that, or to "close"`, c.Early))
	case c.timing == AtOpen && c.interval > sessionStep && c.interval < day && f.closesNightly(slots, c.interval):
		c.Idle = time.Duration(c.interval - sessionStep)
	}
	switch offset := f.rows.offset[slots[0]]; {
	case f.Zone != nil:
		c.zone = f.Zone
	case offset == noZone:
		c.NoZone = true
		f.notes.add(Assumed, line, "times name no zone and were taken as UTC; set Reader.Zone to confirm or change that")
	case offset != 0:
		c.zone = time.FixedZone("", int(offset))
	}
	return nil
}

// closesNightly reports whether trading breaks off on most dates, so that the last bar
// of a date may be cut short.
func (f *file) closesNightly(slots []int32, interval int64) bool {
	breaks, dates := 0, 0
	for i := 1; i < len(slots); i++ {
		previous, current := f.rows.end[slots[i-1]], f.rows.end[slots[i]]
		if current-previous > interval {
			breaks++
		}
		if floorDay(current) != floorDay(previous) {
			dates++
		}
	}
	return 2*breaks > dates
}

// inferDateOnlyEnds completes the clock of bars that last a day or more.
func (f *file) inferDateOnlyEnds(c *barClock, slots []int32) {
	line := f.lineOf(slots[0])
	c.nextDateFrom = day
	days := f.countWeekdays(slots)
	if !c.midnights {
		c.nextDateFrom = days.nextDateFrom(c.timing)
		message := "daily bars have a time but no known end, so each was given its date"
		if c.nextDateFrom < day {
			message += fmt.Sprintf(", or the next for a time from %d:00 on", c.nextDateFrom/hour)
		}
		f.notes.add(Assumed, line, message+`; Reader.Times "close" or Reader.Interval gives true ends`)
	}
	dates := make([]int64, len(slots))
	for i, slot := range slots {
		dates[i] = f.dateEnd(slot, *c)
	}
	var guess *Finding
	c.Uncertainty, guess = c.period.inferTiming(dates, f.groups[0].column[roleOpen] >= 0)
	if guess != nil {
		f.notes.add(guess.Kind, line, guess.Message)
	}
	if c.period.length > day || c.timing == AtClose {
		return
	}
	for i, slot := range slots {
		clock := f.localWall(slot) - floorDay(f.localWall(slot))
		switch {
		case clock >= day-int64(time.Minute):
		case clock >= c.nextDateFrom && c.timing == "":
			c.Early = time.Duration(day) // the time may have been the close
		case clock >= eveningSession && c.timing == "":
			c.Late = time.Duration(day) // the time may have been the open
		case days.allWeek():
			// A market that never closes trades for 24 hours from its stamp.
			c.Late = max(c.Late, time.Duration(f.instant(slot)+dateEnd-dates[i]))
		}
	}
}

// weekdays counts daily stamps by their day of the week, which shows what they mark:
// times that close a day come on Fridays, and those that open the next on Sundays.
type weekdays struct {
	all, evenings, afternoons [7]int
	total, lastMinutes        int
}

func (f *file) countWeekdays(slots []int32) weekdays {
	w := weekdays{total: len(slots)}
	for _, slot := range slots {
		wall := f.localWall(slot)
		weekday := time.Unix(0, wall).UTC().Weekday()
		w.all[weekday]++
		switch clock := wall - floorDay(wall); {
		case clock >= day-int64(time.Minute):
			w.lastMinutes++
		case clock >= eveningSession:
			w.evenings[weekday]++
		case clock >= noon && clock%hour == 0 && f.rows.offset[slot] <= 0:
			// East of Greenwich, such times close the markets that trade on Sundays.
			w.afternoons[weekday]++
		}
	}
	return w
}

func (w weekdays) allWeek() bool { return min(w.all[time.Saturday], w.all[time.Sunday])*14 > w.total }

// nextDateFrom returns the time of day from which a stamp belongs to the next date.
func (w weekdays) nextDateFrom(timing Timing) int64 {
	switch {
	case timing != AtOpen && 2*w.lastMinutes > w.total:
		return day
	case w.allWeek(), w.afternoons[time.Sunday] > 2*w.afternoons[time.Friday]:
		return noon
	case timing != AtOpen && w.evenings[time.Friday] > 2*w.evenings[time.Sunday]:
		return day
	}
	return eveningSession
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

// dateEnd returns the end of the date to which a stamp belongs.
func (f *file) dateEnd(slot int32, c barClock) int64 {
	return floorDay(f.localWall(slot)+day-c.nextDateFrom) + dateEnd
}

// setEnds replaces an asset's times in the table by the ends of its bars. A bar
// that is stamped at its open ends after one interval, or when the next opens.
func (f *file) setEnds(a *asset, c barClock) error {
	stamps := make([]int64, len(a.slots))
	for i, slot := range a.slots {
		if !c.DateOnly {
			stamps[i] = f.instant(slot)
			continue
		}
		stamps[i] = f.dateEnd(slot, c)
		if i > 0 && stamps[i] <= stamps[i-1] {
			return lineError(ErrData, f.lineOf(slot), "it is a second daily bar for the date of line %d", f.lineOf(a.slots[i-1]))
		}
	}
	for i, slot := range a.slots {
		switch {
		case c.DateOnly:
			f.rows.end[slot] = c.period.end(stamps, i)
		case c.timing == AtClose:
			f.rows.end[slot] = stamps[i]
		case i+1 < len(stamps):
			f.rows.end[slot] = min(stamps[i]+c.interval, stamps[i+1])
		default:
			f.rows.end[slot] = stamps[i] + c.interval
		}
	}
	return nil
}
