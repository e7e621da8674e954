package bars

import (
	"slices"
	"time"
)

// A period is how the dates of date-only bars turn into their ends. A bar that is
// longer than a day may be dated by its first day or by its last.
type period struct {
	// timing is which of the two the dates are, or "" while that is open.
	timing Timing
	// length is the usual time between bars, or 0 while too few dates have shown it.
	length int64
}

const (
	week = 7 * day
	// shortestMonth leaves a day for a month that starts on a holiday.
	shortestMonth = 27 * day
	// longestBreak is a weekend with two holidays, such as Easter.
	longestBreak = 4 * day
	// datesThatShowLength is 3, since two dates may be a Friday and a Monday.
	datesThatShowLength = 3
)

// lengthOf returns the length of the bars that have the given gaps, in rising order.
// Daily bars of an asset that seldom trades have long gaps too, but soon one of a day.
func (p period) lengthOf(gaps []int64) int64 {
	const gapsThatRuleOutChance = 5
	isSure := p.timing == AtOpen || len(gaps) >= gapsThatRuleOutChance
	if median := gaps[(len(gaps)-1)/2]; median >= week-day || isSure && gaps[len(gaps)/20] > day+day/2 {
		return (median + day/2) / day * day
	}
	return day
}

// months is the number of calendar months in a bar, or 0.
func (p period) months() int64 {
	if p.length < shortestMonth {
		return 0
	}
	return (p.length + 15*day) / (30 * day)
}

// inferTiming guesses the timing from the dates if it is open, and says how wrong the ends
// may then be. The finding is nil if there is nothing to report.
func (p *period) inferTiming(dates []int64, hasOpens bool) (u Uncertainty, guess *Finding) {
	u.DateOnly = true
	if p.length <= day {
		return u, nil
	}
	longest := max(p.length, p.months()*31*day)
	if p.length < week-day {
		longest += longestBreak
	}
	if p.timing == "" {
		guess = p.guessTiming(dates, hasOpens)
		if p.timing == AtOpen {
			u.Early = time.Duration(longest - day)
		} else {
			u.Late = time.Duration(longest)
		}
	} else if p.timing == AtOpen {
		u.Idle = time.Duration(min(p.length-day, longestBreak))
	}
	return u, guess
}

// guessTiming goes by custom. Vendors start weeks on Mondays, on Sundays or on the first
// date asked for, and end them on Fridays; pandas ends them on Sundays.
func (p *period) guessTiming(dates []int64, hasOpens bool) *Finding {
	starts, customary := 0, 0
	for i, end := range dates {
		date := time.Unix(0, end).UTC()
		isStart, isCustomary := date.Day() <= 4, true
		switch {
		case p.length < week-day:
			isStart = hasOpens || i == 0 || end-dates[i-1] == p.length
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
		p.timing = AtOpen
		guess.Message = `bars are longer than a day, and their dates were taken to start them; set Reader.Times to "open" to confirm that, or to "close"`
	} else {
		p.timing = AtClose
		guess.Message = `bars are longer than a day, and their dates were taken to end them; set Reader.Times to "close" to confirm that, or to "open"`
	}
	return guess
}

// end returns the end of bar i, given the dates of bars i and later as date-only ends.
func (p period) end(dates []int64, i int) int64 {
	if p.timing != AtOpen || p.length <= day {
		return dates[i]
	}
	next := dates[i] + p.length
	if months := p.months(); months > 0 {
		year, month, _ := time.Unix(0, dates[i]).UTC().Date()
		first := 1
		if date := time.Unix(0, dates[i]).UTC().Day(); date > 4 {
			first = date // such months run from the middle of one to the middle of the next
		}
		next = time.Date(year, month+time.Month(months), first, 0, 0, 0, 0, time.UTC).UnixNano() + dateEnd
	}
	if i+1 < len(dates) {
		// A bar of a few trading days is longer where it holds a weekend.
		if stretched := p.length < week-day && dates[i+1] <= next+longestBreak; stretched || dates[i+1] < next {
			next = dates[i+1]
		}
	}
	return next - day
}

// extendShortParts gives their ends to the bars of a joined series that came from files
// too short to show how long a bar is, such as one file for each monthly bar.
func (s *Series) extendShortParts(short []int) {
	if s.period.length == 0 {
		if s.Len() < datesThatShowLength {
			return
		}
		gaps := make([]int64, s.Len()-1)
		for i := range gaps {
			gaps[i] = s.end[i+1] - s.end[i]
		}
		slices.Sort(gaps)
		s.period.length = s.period.lengthOf(gaps)
		u, guess := s.period.inferTiming(s.end, !s.closeOnly)
		s.uncertainty = s.uncertainty.widest(u)
		if guess != nil {
			guess.File = s.origin()
			s.findings = append(s.findings, *guess)
		}
	}
	for _, i := range short {
		s.end[i] = s.period.end(s.end, i)
	}
}
