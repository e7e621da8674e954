package features

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// Calendar makes features from the time at which a bar ends. The zero value reads
// times in UTC, whatever zone they came in, so that training and serving agree.
// A date-only bar always has its own date.
type Calendar struct {
	// Zone is a name for [time.LoadLocation], such as "Asia/Jakarta".
	Zone string
}

// The terms, as numbered in saved definitions.
const (
	weekday = iota
	month
	dayOfMonth
	dayOfYear
	hourOfDay
)

var termNames = []string{"weekday", "month", "day_of_month", "day_of_year", "hour"}

func (c Calendar) term(term int) Expr {
	return build(&node{settings: settings{op: opCalendar, bars: term, text: c.Zone}}, termNames[term])
}

// Weekday is 0 on Sundays, up to 6 on Saturdays.
func (c Calendar) Weekday() Expr { return c.term(weekday) }

// Month is from 1 to 12.
func (c Calendar) Month() Expr { return c.term(month) }

// DayOfMonth is from 1 to 31.
func (c Calendar) DayOfMonth() Expr { return c.term(dayOfMonth) }

// DayOfYear is from 1 to 366.
func (c Calendar) DayOfYear() Expr { return c.term(dayOfYear) }

// Hour is the time of day in hours, with their fraction, from 0 up to 24.
func (c Calendar) Hour() Expr { return c.term(hourOfDay) }

// Cycle puts x on a circle of the given length, so that December lies next to
// January in Cycle(Calendar{}.Month(), 12).
func Cycle(x Expr, length float64) (sin, cos Expr) {
	angle := x.Times(2 * math.Pi / length)
	if !(length > 0) {
		angle = refuse("the length of a cycle must be above 0, not %v", length)
	}
	return apply("sin", angle).called("sin", x, length), apply("cos", angle).called("cos", x, length)
}

func prepareCalendar(n *node) (err error) {
	switch {
	case n.bars >= len(termNames):
		return fmt.Errorf("unknown calendar term %d", n.bars)
	case n.text == "Local":
		return errors.New(`the zone "Local" differs between machines; give its name`)
	}
	if n.zone, err = time.LoadLocation(n.text); err != nil {
		return fmt.Errorf(`%w; if the name is right, this machine has no zone files: install tzdata, or add import _ "time/tzdata" to the program`, err)
	}
	return nil
}

func calendarTerm(n *node, at moment) float64 {
	t := at.end.In(n.zone)
	if at.dateOnly {
		t = at.end.UTC()
	}
	switch n.bars {
	case weekday:
		return float64(t.Weekday())
	case month:
		return float64(t.Month())
	case dayOfMonth:
		return float64(t.Day())
	case dayOfYear:
		return float64(t.YearDay())
	}
	hour, minute, second := t.Clock()
	return float64(hour*3600+minute*60+second) / 3600
}
