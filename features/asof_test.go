package features_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/nopeek-go/nopeek/features" //nolint:staticcheck // formulas read better unqualified
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

const oneDay = 24 * time.Hour

var newYork, tokyo = time.FixedZone("", -5*3600), time.FixedZone("", 9*3600)

// A feed is a way of writing a file. Each bar's price is the hour at which it truly
// ended, so that a join which is too early shows as a higher price.
type feed struct {
	first  time.Time // the first stamp
	step   time.Duration
	months int
	layout string
	toEnd  time.Duration // from a stamp to the true end; for months, from the next stamp if negative
	closed func(time.Time) bool
}

func hoursOf(t time.Time) float64 { return float64(t.Unix()) / 3600 }

func (f feed) read(r bars.Reader, symbol string) *bars.Series {
	text := new(strings.Builder)
	text.WriteString("time,close\n")
	for at := f.first; at.Before(f.first.AddDate(0, 5, 0)) && text.Len() < 15_000; {
		next := at.AddDate(0, f.months, 0).Add(f.step)
		end := at.Add(f.toEnd)
		if f.toEnd < 0 {
			end = next.Add(f.toEnd)
		}
		if f.closed == nil || !f.closed(at) {
			fmt.Fprintf(text, "%s,%v\n", at.Format(f.layout), hoursOf(end))
		}
		at = next
	}
	return fixture.Must(r.Read(ctx, strings.NewReader(text.String()), symbol))[0]
}

func atHour(day int, hours float64, zone *time.Location) time.Time {
	return time.Date(2024, 1, day, 0, int(hours*60), 0, 0, zone)
}

func onDays(days ...time.Weekday) func(time.Time) bool {
	return func(t time.Time) bool { return slices.Contains(days, t.Weekday()) }
}

func feeds() map[string]feed {
	weekend := onDays(time.Saturday, time.Sunday)
	all := map[string]feed{
		"daily, west":         {first: atHour(1, 0, time.UTC), step: oneDay, layout: time.DateOnly, toEnd: 21 * time.Hour, closed: weekend},
		"daily, east":         {first: atHour(1, 0, time.UTC), step: oneDay, layout: time.DateOnly, toEnd: 6 * time.Hour, closed: weekend},
		"currency":            {first: atHour(1, 17, newYork), step: oneDay, layout: time.RFC3339, toEnd: oneDay, closed: onDays(time.Friday, time.Saturday)},
		"coin from 16:00":     {first: atHour(1, 16, time.UTC), step: oneDay, layout: time.RFC3339, toEnd: oneDay},
		"coin to 16:00":       {first: atHour(1, 16, time.UTC), step: oneDay, layout: time.RFC3339},
		"coin from 08:00":     {first: atHour(1, 8, time.UTC), step: oneDay, layout: time.RFC3339, toEnd: oneDay},
		"three days, started": {first: atHour(1, 0, time.UTC), step: 3 * oneDay, layout: time.DateOnly, toEnd: 3*oneDay - time.Hour},
		"three days, ended":   {first: atHour(1, 0, time.UTC), step: 3 * oneDay, layout: time.DateOnly, toEnd: 6 * time.Hour},
		"hourly, UTC":         {first: atHour(1, 0, time.UTC), step: time.Hour, layout: time.RFC3339, toEnd: time.Hour},
		"hourly, by closes":   {first: atHour(1, 0, time.UTC), step: time.Hour, layout: time.RFC3339},
		"hourly, New York":    {first: atHour(1, 0, newYork), step: time.Hour, layout: time.DateTime, toEnd: time.Hour},
		"hourly, Tokyo":       {first: atHour(1, 0, tokyo), step: time.Hour, layout: time.DateTime, toEnd: time.Hour},
	}
	for day := 1; day <= 7; day++ {
		all[fmt.Sprint("weeks from day ", day)] = feed{first: atHour(day, 0, time.UTC), step: 7 * oneDay, layout: time.DateOnly, toEnd: 7*oneDay - 3*time.Hour}
		all[fmt.Sprint("weeks to day ", day)] = feed{first: atHour(day, 0, time.UTC), step: 7 * oneDay, layout: time.DateOnly, toEnd: 6 * time.Hour}
	}
	for _, day := range []int{1, 15, 28} {
		all[fmt.Sprint("months from day ", day)] = feed{first: atHour(day, 0, time.UTC), months: 1, layout: time.DateOnly, toEnd: -3 * time.Hour}
		all[fmt.Sprint("months to day ", day)] = feed{first: atHour(day, 0, time.UTC), months: 1, layout: time.DateOnly, toEnd: 6 * time.Hour}
	}
	return all
}

// staleness returns the hours from the true end of each context bar to that of the bar that sees it.
func staleness(t *testing.T, asset, context *bars.Series, sameMarket bool) (hours []float64) {
	set := Set{Close().Sub(Context{Symbol: "context", SameMarket: sameMarket}.Of(Close()))}
	columns, err := Inputs{Context: []*bars.Series{context.Named("context")}}.Compute(ctx, set, asset)
	require.NoError(t, err)
	return slices.DeleteFunc(columns[0].Values[0], math.IsNaN)
}

func TestNoBarSeesOneThatEndedLater(t *testing.T) {
	series := map[string]*bars.Series{}
	for name, f := range feeds() {
		series[name] = f.read(bars.Reader{}, name)
	}
	joined := 0
	for _, asset := range series {
		for _, context := range series {
			if hours := staleness(t, asset, context, false); len(hours) > 0 {
				joined++
				assert.GreaterOrEqual(t, slices.Min(hours), 0.0, "%s sees %s", asset.Symbol(), context.Symbol())
			}
		}
	}
	assert.Greater(t, joined, len(series)*len(series)*9/10)
}

func TestSettledTimesAreNotHeldBack(t *testing.T) {
	all, opens := feeds(), bars.Reader{Times: bars.AtOpen}
	hourly, local := all["hourly, UTC"].read(opens, "A"), all["hourly, New York"]
	assert.Zero(t, slices.Min(staleness(t, hourly, local.read(bars.Reader{Times: bars.AtOpen, Zone: newYork}, ""), false)))
	assert.Zero(t, slices.Max(staleness(t, local.read(bars.Reader{}, "A"), local.read(bars.Reader{}, ""), true)))
	assert.Equal(t, 12.0-5, slices.Min(staleness(t, hourly, local.read(opens, ""), true)), "one market does not give a zone")

	daily, weekly := all["daily, west"].read(bars.Reader{}, "A"), all["weeks from day 3"]
	assert.Zero(t, slices.Min(staleness(t, daily, weekly.read(opens, ""), true)))
	assert.Positive(t, slices.Min(staleness(t, daily, weekly.read(bars.Reader{}, ""), true)), "one market does not say where weeks start")
}

func TestALastBarThatIsCutShortSeesNothingAfterTheClose(t *testing.T) {
	opens := bars.Reader{Times: bars.AtOpen}
	text := "time,close\n"
	for day := 1; day < 10; day++ {
		for hour := 9.5; hour < 16; hour++ {
			text += fmt.Sprintf("%s,%v\n", atHour(day, hour, newYork).Format(time.RFC3339), hoursOf(atHour(day, min(hour+1, 16), newYork)))
		}
	}
	stock := fixture.Must(opens.Read(ctx, strings.NewReader(text), "stock"))[0]
	future := feed{first: atHour(1, 0, time.UTC), step: 30 * time.Minute, layout: time.RFC3339, toEnd: 30 * time.Minute}
	assert.Zero(t, slices.Min(staleness(t, stock, future.read(opens, ""), false)))
}

func TestAStreamHoldsAContextBackAsABatchDoes(t *testing.T) {
	all := feeds()
	asset := all["hourly, Tokyo"].read(bars.Reader{}, "A")
	in := Inputs{Context: []*bars.Series{all["hourly, New York"].read(bars.Reader{}, "I")}}
	set := Set{Context{Symbol: "I"}.Of(Close())}
	batch := fixture.Must(in.Compute(ctx, set, asset))[0]
	stream := fixture.Reload(fixture.Must(in.Streams(ctx, set, 1, asset.Slice(0, 50)))[0])
	for i := 50; i < 100; i++ {
		require.NoError(t, stream.Push(asset.Bar(i)))
		near(t, rowOf(batch, i), stream.Row(nil), 0)
	}
}

func TestBenchmarksAndRanksNeedEndsThatLineUp(t *testing.T) {
	all, exact := feeds(), bars.Reader{Times: bars.AtOpen, Zone: time.UTC}
	try := func(a, b *bars.Series, oneMarket bool) []error {
		_, ranked := Inputs{OneMarket: oneMarket}.Compute(ctx, Set{Rank(Returns(Close(), 1))}, a, b)
		_, returns := label.Return{Benchmark: b, SameMarket: oneMarket}.Label(a)
		_, signs := label.Sign{Benchmark: b, SameMarket: oneMarket}.Label(a)
		_, directions := label.Direction{Benchmark: b, SameMarket: oneMarket}.Label(a)
		return []error{ranked, returns, signs, directions}
	}
	west, east := all["daily, west"].read(bars.Reader{}, "A"), all["daily, east"].read(bars.Reader{}, "B")
	hourly := all["hourly, New York"]
	for _, c := range []struct {
		a, b      *bars.Series
		oneMarket bool
		remedy    string
	}{
		{west, east, false, "ClosingAt"},
		{west, east, true, ""},
		{fixture.Must(west.ClosingAt(16, 0, newYork)), fixture.Must(east.ClosingAt(15, 0, tokyo)), false, ""},
		{hourly.read(exact, "A"), hourly.read(exact, "B"), false, ""},
		{hourly.read(bars.Reader{}, "A"), hourly.read(bars.Reader{}, "B"), false, "Reader.Zone"},
		{hourly.read(bars.Reader{}, "A"), hourly.read(bars.Reader{}, "B"), true, ""},
		{hourly.read(exact, "A"), hourly.read(bars.Reader{}, "B"), true, "Reader.Zone"},
		{west, all["weeks from day 5"].read(bars.Reader{}, "B"), true, "Reader.Times"},
	} {
		for _, err := range try(c.a, c.b, c.oneMarket) {
			if c.remedy == "" {
				assert.NoError(t, err)
			} else if assert.ErrorIs(t, err, split.ErrLeak) {
				assert.ErrorContains(t, err, c.remedy)
			}
		}
	}
}

func TestAFactDatedAtMidnightIsSeenFromTheNextDate(t *testing.T) {
	all := feeds()
	hourly := all["hourly, New York"].read(bars.Reader{Times: bars.AtOpen, Zone: newYork}, "A")
	daily := all["daily, west"].read(bars.Reader{}, "A")
	firstSeen := func(asset *bars.Series, published time.Time) time.Time {
		in := Inputs{Facts: []Fact{{Name: "eps", Published: published, Value: 7}}}
		return asset.End(slices.Index(fixture.Must(in.Compute(ctx, Set{Published("eps", 9*oneDay)}, asset))[0].Values[0], 7))
	}
	for _, zone := range []*time.Location{time.UTC, newYork, tokyo} {
		assert.WithinDuration(t, atHour(4, 0, newYork), firstSeen(hourly, atHour(3, 0, zone)), 0)
		assert.Equal(t, 4, firstSeen(daily, atHour(3, 0, zone)).Day())
	}
	assert.WithinDuration(t, atHour(3, 9, newYork), firstSeen(hourly, atHour(3, 8.5, newYork)), 0)
}

func TestFindingsTravelWithTheData(t *testing.T) {
	jumping := func(name string) *bars.Series {
		text := "date,close\n"
		for day := range 28 {
			text += fmt.Sprintf("2024-01-%02d,%v\n", day+1, 10+17*min(day/20, 1))
		}
		return fixture.Must(bars.Reader{}.Read(ctx, strings.NewReader(text), name))[0]
	}
	in := Inputs{Context: []*bars.Series{jumping("index"), feeds()["hourly, Tokyo"].read(bars.Reader{}, "local")}}
	set := Set{Context{Symbol: "index"}.Of(Close()), Context{Symbol: "index"}.Of(Returns(Close(), 1)), Context{Symbol: "local"}.Of(Close())}
	data, _, err := in.Dataset(ctx, set, label.Return{Benchmark: jumping("benchmark"), SameMarket: true}, jumping("asset"))
	require.NoError(t, err)
	require.Len(t, data.Findings(), 4)
	for _, part := range []string{"index: line 22", "asset: line 22", "benchmark: line 22", `"local" is held back by 12h`} {
		assert.Contains(t, strings.Join(data.Findings(), "\n"), part)
	}
}
