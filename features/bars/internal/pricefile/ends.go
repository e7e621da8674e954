package pricefile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

// barClock is how a file's times turn into the ends of bars.
type barClock struct {
	ohlcv.Uncertainty
	// interval is the usual time between bars, or 0 if no asset has two.
	interval int64
	// midnights is set if no stamp has a time of day.
	midnights bool
	// timing is which end of a bar the file or the user says that a stamp marks, or "".
	timing ohlcv.Timing
	zone   *time.Location

	// For date-only bars: the time of day from which a stamp belongs to the next
	// date, and how dates become ends.
	nextDateFrom int64
	period       ohlcv.Period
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
		c.midnights = c.midnights && !slices.ContainsFunc(a.slots, func(slot int32) bool { return f.rows.Ends[slot]%ohlcv.Day != 0 })
		// An odd stride keeps the sample from missing every night.
		for i := 1; i < len(a.slots); i += len(a.slots)/1000 | 1 {
			gaps = append(gaps, int64(min(uint64(f.instant(a.slots[i])-f.instant(a.slots[i-1])), uint64(366*ohlcv.Day))))
		}
	}
	slices.Sort(gaps)
	if len(gaps) > 0 {
		c.interval = gaps[(len(gaps)-1)/2]
	}
	stated := f.statedLength()
	c.interval = cmp.Or(int64(f.Interval), c.interval, stated)
	isDaily := c.interval >= ohlcv.Day-hour // a day is shorter when the clocks change
	switch header := f.headers[f.date]; {
	case c.timing != "":
	case isNamed(header, endStampNames):
		c.timing = ohlcv.AtClose
	case isNamed(header, openStampNames), stated > 0, !c.midnights && !isDaily && f.stampsOpens():
		c.timing = ohlcv.AtOpen
	}

	longest := slices.MaxFunc(assets, func(a, b *asset) int { return len(a.slots) - len(b.slots) }).slots
	if isDaily && (c.midnights || c.timing != ohlcv.AtClose && f.Interval == 0) || c.midnights && c.interval == 0 {
		c.period = ohlcv.Period{Timing: c.timing, Length: (cmp.Or(int64(f.Interval), stated) + ohlcv.Day/2) / ohlcv.Day * ohlcv.Day}
		if f.Interval == 0 && len(gaps) > 0 && (len(longest) >= ohlcv.DatesThatShowLength || c.timing == ohlcv.AtOpen && c.interval >= ohlcv.Week) {
			c.period.Length = c.period.LengthOf(gaps)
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
	if !isOpening || !isClosing || f.clock >= 0 || length <= 0 || length > 366*ohlcv.Day {
		return 0
	}
	if opening.wall%ohlcv.Day == 0 && closing.wall%ohlcv.Day == 0 && f.dates.unit == 0 && !isNamed(f.headers[f.date], openStampNames) {
		length += ohlcv.Day // a last date is part of the bar
	}
	return int64((time.Duration(length) + time.Second - 1).Truncate(time.Second))
}

// inferTimedEnds completes the clock of bars that end at a time of day.
func (f *file) inferTimedEnds(c *barClock, slots []int32) error {
	line := f.lineOf(slots[0])
	if c.timing != ohlcv.AtClose && c.interval == 0 {
		return lineError(ErrAmbiguous, line, `one bar does not show how long it lasts; set Reader.Interval, or Reader.Times to "close"`)
	}
	const sessionStep = hour / 2 // exchanges close on the hour or the half hour
	switch {
	case c.timing == "":
		c.Early = time.Duration(c.interval)
		f.notes.Add(ohlcv.Assumed, line, fmt.Sprintf(`times were taken as the bars' opens, so each ends %v later; `+
			`set Reader.Times to "open" to confirm that, or to "close"`, c.Early))
	case c.timing == ohlcv.AtOpen && c.interval > sessionStep && c.interval < ohlcv.Day && f.closesNightly(slots, c.interval):
		c.Idle = time.Duration(c.interval - sessionStep)
	}
	switch offset := f.rows.offset[slots[0]]; {
	case f.Zone != nil:
		c.zone = f.Zone
	case offset == noZone:
		c.NoZone = true
		f.notes.Add(ohlcv.Assumed, line, "times name no zone and were taken as UTC; set Reader.Zone to confirm or change that")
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
		previous, current := f.rows.Ends[slots[i-1]], f.rows.Ends[slots[i]]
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
	c.nextDateFrom = ohlcv.Day
	days := f.countWeekdays(slots)
	if !c.midnights {
		c.nextDateFrom = days.nextDateFrom(c.timing)
		message := "daily bars have a time but no known end, so each was given its date"
		if c.nextDateFrom < ohlcv.Day {
			message += fmt.Sprintf(", or the next for a time from %d:00 on", c.nextDateFrom/hour)
		}
		f.notes.Add(ohlcv.Assumed, line, message+`; Reader.Times "close" or Reader.Interval gives true ends`)
	}
	dates := make([]int64, len(slots))
	for i, slot := range slots {
		dates[i] = f.dateEnd(slot, *c)
	}
	var guess *ohlcv.Finding
	c.Uncertainty, guess = c.period.InferTiming(dates, f.groups[0].column[roleOpen] >= 0)
	if guess != nil {
		f.notes.Add(guess.Kind, line, guess.Message)
	}
	if c.period.Length > ohlcv.Day || c.timing == ohlcv.AtClose {
		return
	}
	for i, slot := range slots {
		clock := f.localWall(slot) - floorDay(f.localWall(slot))
		switch {
		case clock >= ohlcv.Day-int64(time.Minute):
		case clock >= c.nextDateFrom && c.timing == "":
			c.Early = time.Duration(ohlcv.Day) // the time may have been the close
		case clock >= eveningSession && c.timing == "":
			c.Late = time.Duration(ohlcv.Day) // the time may have been the open
		case days.allWeek():
			// A market that never closes trades for 24 hours from its stamp.
			c.Late = max(c.Late, time.Duration(f.instant(slot)+ohlcv.DateEnd-dates[i]))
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
		case clock >= ohlcv.Day-int64(time.Minute):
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
func (w weekdays) nextDateFrom(timing ohlcv.Timing) int64 {
	switch {
	case timing != ohlcv.AtOpen && 2*w.lastMinutes > w.total:
		return ohlcv.Day
	case w.allWeek(), w.afternoons[time.Sunday] > 2*w.afternoons[time.Friday]:
		return noon
	case timing != ohlcv.AtOpen && w.evenings[time.Friday] > 2*w.evenings[time.Sunday]:
		return ohlcv.Day
	}
	return eveningSession
}

// localWall returns a stamp's wall time, in the reader's zone if it has one.
func (f *file) localWall(slot int32) int64 {
	wall := f.rows.Ends[slot]
	if f.Zone != nil && f.rows.offset[slot] != noZone && wall%ohlcv.Day != 0 {
		return f.instant(slot) + offsetAt(f.Zone, f.instant(slot))
	}
	return wall
}

// dateEnd returns the end of the date to which a stamp belongs.
func (f *file) dateEnd(slot int32, c barClock) int64 {
	return floorDay(f.localWall(slot)+ohlcv.Day-c.nextDateFrom) + ohlcv.DateEnd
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
			f.rows.Ends[slot] = c.period.End(stamps, i)
		case c.timing == ohlcv.AtClose:
			f.rows.Ends[slot] = stamps[i]
		case i+1 < len(stamps):
			f.rows.Ends[slot] = min(stamps[i]+c.interval, stamps[i+1])
		default:
			f.rows.Ends[slot] = stamps[i] + c.interval
		}
	}
	return nil
}
