package split

import (
	"cmp"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/internal/setting"
)

// A Period is a length of calendar time, in the zone of the dataset's times.
// Years start on 1 January, quarters and half-years in their usual months, months
// on the 1st, whole weeks on Monday, and days at midnight. No field may exceed 1,000 years.
type Period struct{ Years, Months, Days int }

// mostYears is longer than any dataset, and keeps the arithmetic of dates from overflowing.
const mostYears = 1000

func (p Period) check(name string) error {
	return cmp.Or(
		setting.Between(name+".Years", p.Years, 0, mostYears),
		setting.Between(name+".Months", p.Months, 0, 12*mostYears),
		setting.Between(name+".Days", p.Days, 0, 366*mostYears))
}

func (p Period) add(t time.Time, count int) time.Time {
	return t.AddDate(count*p.Years, count*p.Months, count*p.Days)
}

// floor returns the latest start of a period that is not after t, or t for the
// zero Period.
func (p Period) floor(t time.Time) time.Time {
	year, month, day := t.Date()
	switch months := 12*p.Years + p.Months; {
	case p == Period{}:
		return t
	case p.Days > 0 && months == 0 && p.Days%7 == 0:
		day -= int(t.Weekday()+6) % 7
	case p.Days > 0:
	case months%12 == 0:
		month, day = time.January, 1
	case 12%months == 0:
		month, day = month-(month-1)%time.Month(months), 1
	default:
		day = 1
	}
	return time.Date(year, month, day, 0, 0, 0, 0, t.Location())
}

// indexOf returns how many of the rising times are before t.
func indexOf(times []time.Time, t time.Time) int {
	i, _ := slices.BinarySearchFunc(times, t, time.Time.Compare)
	return i
}
