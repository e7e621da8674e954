package bars_test

import (
	"math"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/features/bars"
)

func march(day int) time.Time { return time.Date(2024, 3, day, 0, 0, 0, 0, time.UTC) }

func daily(t *testing.T, firstDay int, closes ...float64) *bars.Series {
	t.Helper()
	all := make([]bars.Bar, len(closes))
	for i, c := range closes {
		all[i] = bars.Bar{End: march(firstDay + i), Close: c}
	}
	s, err := bars.NewDaily("Z", all)
	require.NoError(t, err)
	return s
}

func TestSeriesSharesNoMemory(t *testing.T) {
	given := []bars.Bar{{End: march(1), Open: 2, High: 4, Low: 1, Close: 3, Volume: 5}}
	s, err := bars.New("Z", given)
	require.NoError(t, err)
	want := given[0]
	given[0].Close = 9
	for _, column := range [][]float64{s.Opens(), s.Highs(), s.Lows(), s.Closes(), s.Volumes()} {
		column[0] = 9
	}
	assert.Equal(t, want, s.Bar(0))
	assert.True(t, s.HasVolume() && !s.CloseOnly() && !s.DateOnly())
}

func TestNewRefusesBadBars(t *testing.T) {
	for _, second := range []bars.Bar{
		{End: march(1), Close: 1}, {Close: 1}, {End: march(2)}, {End: march(2), Close: math.NaN()}, {End: march(2), Close: math.Inf(1)},
		{End: march(2), Open: 1, Close: 1}, {End: march(2), Close: 1, Volume: -1},
	} {
		_, err := bars.New("Z", []bars.Bar{{End: march(1), Close: 1}, second})
		assert.ErrorIs(t, err, bars.ErrData)
		assert.ErrorContains(t, err, "bar 1")
	}
}

func TestDateOnlyBarsKeepTheirOwnDate(t *testing.T) {
	s, err := bars.NewDaily("Z", []bars.Bar{{End: time.Date(2024, 3, 4, 0, 0, 0, 0, time.FixedZone("", 9*3600)), Close: 1}})
	require.NoError(t, err)
	assert.Equal(t, []time.Time{dateEnd(2024, 3, 4)}, s.Ends())
}

func TestBetweenIncludesBothDates(t *testing.T) {
	s := daily(t, 1, 1, 2, 3, 4).AsDelisted()
	assert.Equal(t, []float64{2, 3}, s.Between(march(2), march(3)).Closes())
	assert.Zero(t, s.Between(march(4), march(1)).Len())
	assert.True(t, s.Between(march(2), time.Time{}).Delisted())
	assert.False(t, s.Between(time.Time{}, march(3)).Delisted(), "the asset lived on after this part")
}

func TestClosingTimesFollowDaylightSaving(t *testing.T) {
	newYork, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	s, err := daily(t, 9, 1, 2).ClosingAt(16, 0, newYork)
	require.NoError(t, err)
	assert.Equal(t, []int{21, 20}, []int{s.End(0).UTC().Hour(), s.End(1).UTC().Hour()})
	assert.False(t, s.DateOnly())
	_, err = s.ClosingAt(16, 0, newYork)
	assert.ErrorIs(t, err, bars.ErrSetting)
}

func TestPeriodsPerYear(t *testing.T) {
	assert.InDelta(t, 365.25, daily(t, 1, 1, 2, 3).PeriodsPerYear(), 1e-9)
	assert.InDelta(t, 365.25*5/7, simulate(t, bars.Market{}).PeriodsPerYear(), 0.1)
	assert.True(t, math.IsNaN(daily(t, 1, 1).PeriodsPerYear()))
}

func TestJoin(t *testing.T) {
	s, err := bars.Join(daily(t, 3, 12, 13).AsDelisted(), daily(t, 1, 10, 11, 12))
	require.NoError(t, err)
	assert.Equal(t, []float64{10, 11, 12, 13}, s.Closes())
	assert.True(t, s.Delisted())
	assert.Empty(t, s.Findings())

	_, err = bars.Join(daily(t, 1, 10, 11), daily(t, 2, 12))
	assert.ErrorContains(t, err, "2024-03-02")

	s, err = bars.Join(daily(t, 1, 40, 40), daily(t, 3, 10))
	require.NoError(t, err)
	assert.True(t, s.Findings()[0].Serious(), "a jump where parts meet")
}
