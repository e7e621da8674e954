package ohlcv

import (
	"slices"
	"time"
)

// A Period is how the dates of date-only bars turn into their ends. A bar that is
// longer than a day may be dated by its first day or by its last.
type Period struct {
	// Timing is which of the two the dates are, or "" while that is open.
	Timing Timing
	// Length is the usual time between bars, or 0 while too few dates have shown it.
	Length int64
}

const (
	Week = 7 * Day
	// shortestMonth leaves a day for a month that starts on a holiday.
	shortestMonth = 27 * Day
	// longestBreak is a weekend with two holidays, such as Easter.
	longestBreak = 4 * Day
	// DatesThatShowLength is 3, since two dates may be a Friday and a Monday.
	DatesThatShowLength = 3
)

// LengthOf returns the length of the bars that have the given gaps, in rising order.
// Daily bars of an asset that seldom trades have long gaps too, but soon one of a day.
func (p Period) LengthOf(gaps []int64) int64 {
	const gapsThatRuleOutChance = 5
	isSure := p.Timing == AtOpen || len(gaps) >= gapsThatRuleOutChance
	if median := gaps[(len(gaps)-1)/2]; median >= Week-Day || isSure && gaps[len(gaps)/20] > Day+Day/2 {
		return (median + Day/2) / Day * Day
	}
	return Day
}

// months is the number of calendar months in a bar, or 0.
func (p Period) months() int64 {
	if p.Length < shortestMonth {
		return 0
	}
	return (p.Length + 15*Day) / (30 * Day)
}

// InferTiming guesses the timing from the dates if it is open, and says how wrong the ends
// may then be. The finding is nil if there is nothing to report.
func (p *Period) InferTiming(dates []int64, hasOpens bool) (u Uncertainty, guess *Finding) {
	u.DateOnly = true
	if p.Length <= Day {
		return u, nil
	}
	longest := max(p.Length, p.months()*31*Day)
	if p.Length < Week-Day {
		longest += longestBreak
	}
	switch p.Timing {
	case "":
		guess = p.guessTiming(dates, hasOpens)
		if p.Timing == AtOpen {
			u.Early = time.Duration(longest - Day)
		} else {
			u.Late = time.Duration(longest)
		}
	case AtOpen:
		u.Idle = time.Duration(min(p.Length-Day, longestBreak))
	}
	return u, guess
}

// guessTiming goes by custom. Vendors start weeks on Mondays, on Sundays or on the first
// date asked for, and end them on Fridays; pandas ends them on Sundays.
func (p *Period) guessTiming(dates []int64, hasOpens bool) *Finding {
	starts, customary := 0, 0
	for i, end := range dates {
		date := time.Unix(0, end).UTC()
		isStart, isCustomary := date.Day() <= 4, true
		switch {
		case p.Length < Week-Day:
			isStart = hasOpens || i == 0 || end-dates[i-1] == p.Length
		case p.months() == 0:
			isStart = date.Weekday() <= time.Monday
			isCustomary = date.Weekday() == time.Monday || date.Weekday() >= time.Friday
		}
		if isStart {
			starts++
		}
		if isCustomary {
			customary++
		}
	}
	guess := &Finding{Kind: Assumed}
	if 2*customary < len(dates) {
		guess.Kind = Doubtful
	}
	if 4*starts >= 3*len(dates) {
		p.Timing = AtOpen
		guess.Message = `bars are longer than a day, and their dates were taken to start them; set Reader.Times to "open" to confirm that, or to "close"`
	} else {
		p.Timing = AtClose
		guess.Message = `bars are longer than a day, and their dates were taken to end them; set Reader.Times to "close" to confirm that, or to "open"`
	}
	return guess
}

// End returns the end of bar i, given the dates of bars i and later as date-only ends.
func (p Period) End(dates []int64, i int) int64 {
	if p.Timing != AtOpen || p.Length <= Day {
		return dates[i]
	}
	next := dates[i] + p.Length
	if months := p.months(); months > 0 {
		year, month, _ := time.Unix(0, dates[i]).UTC().Date()
		first := 1
		if date := time.Unix(0, dates[i]).UTC().Day(); date > 4 {
			first = date // such months run from the middle of one to the middle of the next
		}
		next = time.Date(year, month+time.Month(months), first, 0, 0, 0, 0, time.UTC).UnixNano() + DateEnd
	}
	if i+1 < len(dates) {
		// A bar of a few trading days is longer where it holds a weekend.
		if stretched := p.Length < Week-Day && dates[i+1] <= next+longestBreak; stretched || dates[i+1] < next {
			next = dates[i+1]
		}
	}
	return next - Day
}

// extendShortParts gives their ends to the bars of a joined series that came from files
// too short to show how long a bar is, such as one file for each monthly bar.
func (d *Data) extendShortParts(short []int) {
	if d.Period.Length == 0 {
		if d.Len() < DatesThatShowLength {
			return
		}
		gaps := make([]int64, d.Len()-1)
		for i := range gaps {
			gaps[i] = d.Ends[i+1] - d.Ends[i]
		}
		slices.Sort(gaps)
		d.Period.Length = d.Period.LengthOf(gaps)
		u, guess := d.Period.InferTiming(d.Ends, !d.CloseOnly)
		d.Uncertainty = d.Uncertainty.widest(u)
		if guess != nil {
			guess.File = d.Origin()
			d.Findings = append(d.Findings, *guess)
		}
	}
	for _, i := range short {
		d.Ends[i] = d.Period.End(d.Ends, i)
	}
}

// Timing is the end of a bar that a file's time marks.
type Timing string

// The two ends of a bar.
const (
	AtOpen  Timing = "open"
	AtClose Timing = "close"
)
