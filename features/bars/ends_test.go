package bars_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/features/bars"
)

const oneDay = 24 * time.Hour

var (
	saturdayAndSunday = []time.Weekday{time.Saturday, time.Sunday}
	fridayAndSaturday = []time.Weekday{time.Friday, time.Saturday}
)

// stampsFrom gives n times, a step apart, but none on the closed days.
func stampsFrom(t *testing.T, first string, step time.Duration, n int, closed ...time.Weekday) (times []time.Time) {
	at, err := time.Parse(time.RFC3339, first)
	require.NoError(t, err)
	for ; len(times) < n; at = at.Add(step) {
		if !slices.Contains(closed, at.Weekday()) {
			times = append(times, at)
		}
	}
	return times
}

func stampedFile(layout string, times []time.Time) string {
	text := "time,open,high,low,close\n"
	for _, at := range times {
		text += at.Format(layout) + ",10,12,9,11\n"
	}
	return text
}

func everyNth(times []time.Time, n int) (some []time.Time) {
	for chunk := range slices.Chunk(times, n) {
		some = append(some, chunk[0])
	}
	return some
}

func candle(opening, next time.Time) string {
	return fmt.Sprintf("%d,10,12,9,11,5,%d,1,1,1,1,0\n", opening.UnixMilli(), next.UnixMilli()-1)
}

func TestBarsOfAFewDaysEndOnTheirLast(t *testing.T) {
	for days := 2; days <= 5; days++ {
		times := stampsFrom(t, "2024-01-01T00:00:00Z", time.Duration(days)*oneDay, 20)
		candles := ""
		for _, at := range times {
			candles += candle(at, at.AddDate(0, 0, days))
		}
		stated := readOne(t, bars.Reader{}, candles)
		guessed := readOne(t, bars.Reader{}, stampedFile(time.DateOnly, times))
		told := readOne(t, bars.Reader{Times: bars.AtOpen}, stampedFile(time.DateOnly, times))
		for _, s := range []*bars.Series{stated, guessed, told} {
			assert.Equal(t, dateEnd(2024, 1, days), s.End(0))
			assert.Equal(t, dateEnd(2024, 1, 20*days), s.End(19))
		}
		assert.Zero(t, stated.Uncertainty().Early+told.Uncertainty().Early)
		assert.GreaterOrEqual(t, guessed.Uncertainty().Early, time.Duration(days-1)*oneDay)
	}

	weekdays := stampsFrom(t, "2024-01-01T00:00:00Z", oneDay, 60, saturdayAndSunday...)
	s := readOne(t, bars.Reader{}, stampedFile(time.DateOnly, everyNth(weekdays, 3)))
	assert.Equal(t, dateEnd(2024, 1, 8), s.End(1), "Thursday, Friday and Monday")
}

func TestDailyBarsThatSeldomTradeKeepTheirDates(t *testing.T) {
	s := readOne(t, bars.Reader{}, datedFile("", 2, 5, 9, 10, 12, 16, 19, 23, 26))
	assert.Equal(t, dateEnd(2024, 1, 2), s.End(0))
	assert.Equal(t, bars.Uncertainty{DateOnly: true}, s.Uncertainty())
}

func TestFilesOfOneLongBarJoinWithTheirEnds(t *testing.T) {
	january := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	dated := func(opening, _ time.Time) string { return stampedFile(time.DateOnly, []time.Time{opening}) }
	for _, file := range []func(opening, next time.Time) string{candle, dated} {
		for _, step := range []struct{ months, days int }{{1, 0}, {3, 0}, {0, 7}} {
			start := func(i int) time.Time { return january.AddDate(0, i*step.months, i*step.days) }
			var parts []*bars.Series
			for i := range 6 {
				parts = append(parts, readOne(t, bars.Reader{}, file(start(i), start(i+1))))
			}
			joined, err := bars.Join(parts...)
			require.NoError(t, err)
			for i := range 6 {
				assert.Equal(t, start(i+1).Add(-time.Second), joined.End(i))
			}
		}
	}

	year := readOne(t, bars.Reader{}, "date,close\n2023-10-01,1\n2023-11-01,1\n2023-12-01,1\n")
	joined, err := bars.Join(readOne(t, bars.Reader{}, "date,close\n2024-01-01,1\n"), year)
	require.NoError(t, err)
	assert.Equal(t, dateEnd(2024, 1, 31), joined.End(3))
}

func TestDaysThatOpenInTheAfternoonEndOnTheNextDate(t *testing.T) {
	for name, times := range map[string][]time.Time{
		"New York":        stampsFrom(t, "2024-01-01T17:00:00-05:00", oneDay, 30, fridayAndSaturday...),
		"Chicago":         stampsFrom(t, "2024-01-01T16:00:00-06:00", oneDay, 30, fridayAndSaturday...),
		"round the clock": stampsFrom(t, "2024-01-01T16:00:00Z", oneDay, 30),
		"from noon":       stampsFrom(t, "2024-01-01T12:00:00+08:00", oneDay, 30),
	} {
		for _, r := range []bars.Reader{{}, {Times: bars.AtOpen}, {Zone: times[0].Location()}} {
			for _, layout := range []string{time.RFC3339, time.DateTime} {
				s := readOne(t, r, stampedFile(layout, times))
				assert.Equal(t, dateEnd(2024, 1, 2), s.End(0), name)
				assert.Equal(t, r.Times == "", s.Uncertainty().Early == oneDay, name)
			}
		}
	}
}

func TestASeriesKnowsWhatWasGuessed(t *testing.T) {
	hours := stampsFrom(t, "2024-01-01T00:00:00Z", time.Hour, 100)
	session := slices.DeleteFunc(stampsFrom(t, "2024-01-01T09:30:00-05:00", time.Hour, 100), func(at time.Time) bool { return at.Hour() < 9 || at.Hour() > 15 })
	fridays := stampedFile(time.DateOnly, stampsFrom(t, "2024-01-05T00:00:00Z", 7*oneDay, 9))
	mondays := stampedFile(time.DateOnly, stampsFrom(t, "2024-01-01T00:00:00Z", 7*oneDay, 9))
	opens := bars.Reader{Times: bars.AtOpen}
	for i, c := range []struct {
		reader bars.Reader
		text   string
		want   bars.Uncertainty
	}{
		{opens, stampedFile(time.RFC3339, hours), bars.Uncertainty{}},
		{bars.Reader{}, candle(hours[0], hours[1]) + candle(hours[1], hours[2]), bars.Uncertainty{}},
		{bars.Reader{}, stampedFile(time.RFC3339, hours), bars.Uncertainty{Early: time.Hour}},
		{opens, stampedFile(time.DateTime, hours), bars.Uncertainty{NoZone: true}},
		{bars.Reader{Times: bars.AtClose, Zone: time.UTC}, stampedFile(time.DateTime, hours), bars.Uncertainty{}},
		{opens, stampedFile(time.RFC3339, session), bars.Uncertainty{Idle: 30 * time.Minute}},
		{bars.Reader{}, fridays, bars.Uncertainty{DateOnly: true, Late: 7 * oneDay}},
		{bars.Reader{Times: bars.AtClose}, fridays, bars.Uncertainty{DateOnly: true}},
		{bars.Reader{}, mondays, bars.Uncertainty{DateOnly: true, Early: 6 * oneDay}},
		{opens, mondays, bars.Uncertainty{DateOnly: true, Idle: 4 * oneDay}},
		{bars.Reader{}, stampedFile(time.RFC3339, stampsFrom(t, "2024-01-01T08:00:00Z", oneDay, 30)), bars.Uncertainty{DateOnly: true, Late: 8 * time.Hour}},
		{bars.Reader{}, stampedFile(time.RFC3339, stampsFrom(t, "2024-01-01T14:30:00Z", oneDay, 30, saturdayAndSunday...)), bars.Uncertainty{DateOnly: true}},
	} {
		assert.Equal(t, c.want, readOne(t, c.reader, c.text).Uncertainty(), "case %d", i)
	}
}

func TestBarsAtMidnightAreDates(t *testing.T) {
	inZone := func(times []time.Time, zone *time.Location) (list []bars.Bar) {
		for _, at := range times {
			list = append(list, bars.Bar{End: at.In(zone), Close: 1})
		}
		return list
	}
	west, east := time.FixedZone("", -5*3600), time.FixedZone("", 9*3600)
	for first, zone := range map[string]*time.Location{
		"2024-01-02T00:00:00Z": time.UTC, "2024-01-02T00:00:00+09:00": east, "2024-01-02T00:00:00+00:00": west, "2024-01-02T23:59:59Z": east,
	} {
		s, err := bars.New("Z", inZone(stampsFrom(t, first, oneDay, 5), zone))
		require.NoError(t, err)
		assert.True(t, s.DateOnly(), first)
		assert.Equal(t, dateEnd(2024, 1, 2), s.End(0), first)
	}
	for _, step := range []time.Duration{time.Millisecond, 12 * time.Hour} {
		s, err := bars.New("Z", inZone(stampsFrom(t, "2024-01-02T00:00:00Z", step, 5), time.UTC))
		require.NoError(t, err)
		assert.False(t, s.DateOnly())
	}
}

func TestShortSamplesHaveTheirShareOfNights(t *testing.T) {
	session := func(step time.Duration, days int) []time.Time {
		all := stampsFrom(t, "2024-03-04T00:00:00Z", step, days*int(oneDay/step), saturdayAndSunday...)
		return slices.DeleteFunc(all, func(at time.Time) bool {
			return strings.Compare(at.Format("15:04"), "09:30") < 0 || at.Hour() >= 16
		})
	}
	for _, c := range []struct {
		times []time.Time
		want  float64
	}{
		{session(15*time.Minute, 5), 26 * 252},
		{session(5*time.Minute, 2), 78 * 252},
		{session(30*time.Minute, 11), 13 * 252},
		{stampsFrom(t, "2024-03-04T00:00:00Z", time.Hour, 120), 24 * 252},
		{stampsFrom(t, "2024-03-04T00:00:00Z", time.Hour, 200), 24 * 365.25},
		{stampsFrom(t, "2024-03-04T00:00:00Z", oneDay, 5), 252},
		{stampsFrom(t, "2024-03-04T00:00:00Z", 7*oneDay, 5), 365.25 / 7},
	} {
		assert.InEpsilon(t, c.want, readOne(t, bars.Reader{}, stampedFile(time.DateTime, c.times)).PeriodsPerYear(), 1e-9)
	}
}
