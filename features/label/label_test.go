package label_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
)

var nan = math.NaN()

func day(i int) time.Time { return time.Date(2024, 3, 1+i, 0, 0, 0, 0, time.UTC) }

// daily puts bars on consecutive dates. A bar with no close is a holiday.
func daily(t *testing.T, all ...bars.Bar) *bars.Series {
	t.Helper()
	var traded []bars.Bar
	for i, b := range all {
		if b.End = day(i); b.Close != 0 {
			traded = append(traded, b)
		}
	}
	s, err := bars.NewDaily("Z", traded)
	require.NoError(t, err)
	return s
}

func closes(t *testing.T, prices ...float64) *bars.Series {
	t.Helper()
	all := make([]bars.Bar, len(prices))
	for i, price := range prices {
		all[i].Close = price
	}
	return daily(t, all...)
}

func apply(t require.TestingT, l label.Labeler, s *bars.Series) *label.Labels {
	labels, err := l.Label(s)
	require.NoError(t, err)
	return labels
}

func simulate(t require.TestingT, seed uint64, n int) []*bars.Series {
	panel, err := bars.Market{Seed: seed, Bars: n, Correlation: 0.5}.Panel(2)
	require.NoError(t, err)
	return panel
}

func TestUnfinishedBarsHaveNoClass(t *testing.T) {
	s := closes(t, 10, 11, 12, 10, 13)
	labels := apply(t, label.Sign{Horizon: 2}, s)
	assert.InDeltaSlice(t, []float64{1, -1, 1, nan, nan}, labels.Targets, 0)
	assert.Equal(t, []time.Time{s.End(2), s.End(3), s.End(4), {}, {}}, labels.Until)
	assert.Equal(t, []float64{-1, 0, 1}, labels.Classes)
	assert.Zero(t, labels.LookBack)
}

func TestSeveralHorizonsEndWithTheLongest(t *testing.T) {
	s := closes(t, 100, 110, 99, 120)
	labels := apply(t, label.Return{Horizons: []int{1, 3}}, s)
	assert.Equal(t, []string{"return_1", "return_3"}, labels.Names)
	assert.InDeltaSlice(t, []float64{0.1, 0.2, nan, nan, nan, nan, nan, nan}, labels.Targets, 1e-12)
	assert.InDeltaSlice(t, []float64{0.1, nan, nan, nan}, labels.Return, 1e-12)
	assert.Equal(t, s.End(3), labels.Until[0])
	assert.Nil(t, labels.Classes)
}

func TestDelayedEntryLengthensTheSpan(t *testing.T) {
	s := closes(t, 50, 100, 105, 110)
	for _, l := range []label.Labeler{
		label.Return{Horizons: []int{2}, Delay: 1},
		label.Sign{Horizon: 2, Delay: 1},
		label.Barrier{Horizon: 2, Delay: 1, Fixed: true, Target: 0.5, Stop: 0.5},
	} {
		labels := apply(t, l, s)
		assert.InDeltaSlice(t, []float64{0.1, nan, nan, nan}, labels.Return, 1e-12)
		assert.Equal(t, s.End(3), labels.Until[0])
	}
}

func TestDirectionMatchesItsDefinition(t *testing.T) {
	s := simulate(t, 1, 400)[0]
	c := s.Closes()
	labels := apply(t, label.Direction{Horizon: 4, Threshold: 0.5, Window: 10}, s)
	assert.Equal(t, 10, labels.LookBack)
	seen := map[float64]bool{}
	for i := range c {
		if !assert.Equal(t, i >= 10 && i+4 < len(c), labels.Defined(i)) || !labels.Defined(i) {
			continue
		}
		var past []float64
		for j := i - 9; j <= i; j++ {
			past = append(past, c[j]/c[j-1]-1)
		}
		deviation, want := stat.StdDev(past, nil), 0.0
		if r := c[i+4]/c[i] - 1; r > deviation {
			want = 1
		} else if r < -deviation {
			want = -1
		}
		assert.InEpsilon(t, deviation, labels.Volatility[i], 1e-12)
		assert.Equal(t, want, labels.Targets[i])
		seen[want] = true
	}
	assert.Len(t, seen, 3)
}

func TestBarrierFills(t *testing.T) {
	for name, c := range map[string]struct {
		next        bars.Bar
		short       bool
		class, fill float64
	}{
		"opens beyond the stop":        {bars.Bar{Open: 93, High: 106, Low: 92, Close: 100}, false, -1, 93},
		"opens beyond the target":      {bars.Bar{Open: 107, High: 108, Low: 94, Close: 100}, false, 1, 107},
		"both reached, so the stop":    {bars.Bar{Open: 100, High: 106, Low: 94, Close: 103}, false, -1, 100},
		"short, opens beyond the stop": {bars.Bar{Open: 107, High: 108, Low: 94, Close: 100}, true, 1, 107},
		"short, opens beyond target":   {bars.Bar{Open: 93, High: 106, Low: 92, Close: 100}, true, -1, 93},
		"short, both reached":          {bars.Bar{Open: 100, High: 106, Low: 94, Close: 103}, true, 1, 100},
		"touches the stop":             {bars.Bar{Open: 100, High: 101, Low: 94, Close: 100}, false, -1, 95},
		"gap through the stop":         {bars.Bar{Open: 88, High: 90, Low: 87, Close: 89}, false, -1, 88},
		"touches the target":           {bars.Bar{Open: 100, High: 105, Low: 99, Close: 100}, false, 1, 105},
		"close outside the range":      {bars.Bar{Open: 100, High: 101, Low: 99, Close: 106}, false, 1, 105},
		"close only":                   {bars.Bar{Close: 107}, false, 1, 107},
		"time limit":                   {bars.Bar{Open: 100, High: 104, Low: 96, Close: 102}, false, 0, 102},
	} {
		labels := apply(t, label.Barrier{Horizon: 1, Fixed: true, Target: 0.05, Stop: 0.05, Short: c.short}, daily(t, bars.Bar{Close: 100}, c.next))
		assert.Equal(t, c.class, labels.Targets[0], name)
		assert.InDelta(t, c.fill/100-1, labels.Return[0], 1e-12, name)
	}
}

func TestBarrierEndsWithTheFirstBarToReachIt(t *testing.T) {
	s := simulate(t, 2, 400)[0]
	labels := apply(t, label.Barrier{Horizon: 9, Target: 1, Stop: 0.5}, s)
	assert.Equal(t, 20, labels.LookBack)
	for i := 20; i < s.Len()-9; i++ {
		entry, width := s.Bar(i).Close, 3*labels.Volatility[i]
		j := i + 1
		for j < i+9 && s.Bar(j).High < entry*(1+width) && s.Bar(j).Low > entry*(1-width/2) {
			j++
		}
		exit, fill := s.Bar(j), entry*(1+labels.Return[i])
		require.Equal(t, exit.End, labels.Until[i])
		require.True(t, fill > exit.Low-1e-9 && fill < exit.High+1e-9, "a fill lies within its bar")
	}
}

func TestWideBarsDoNotForetellTheReturnOfNarrowBarriers(t *testing.T) {
	s, err := bars.Market{Bars: 200_000, Interval: time.Minute}.Series()
	require.NoError(t, err)
	labels := apply(t, label.Barrier{Horizon: 1, Target: 0.5, Stop: 0.5}, s)
	var widths, returns []float64
	for i := 20; i < s.Len()-1; i++ {
		b, deviation := s.Bar(i), labels.Volatility[i]
		widths, returns = append(widths, (b.High-b.Low)/b.Close/deviation), append(returns, labels.Return[i]/deviation)
	}
	assert.InDelta(t, 0, stat.Mean(returns, nil), 0.005)
	assert.InDelta(t, 0, stat.Correlation(widths, returns, nil), 0.008)
}

func TestEarlyFinishersAreNotFavouredAtTheEnd(t *testing.T) {
	labels := apply(t, label.Barrier{Horizon: 3, Fixed: true, Target: 0.05, Stop: 0.05}, closes(t, 100, 100, 100, 120))
	assert.InDeltaSlice(t, []float64{1, nan, nan, nan}, labels.Targets, 0)
}

func TestDelistedAssetKeepsItsFinalFall(t *testing.T) {
	s := closes(t, 100, 50, 10).AsDelisted()
	for _, l := range []label.Labeler{
		label.Return{Horizons: []int{5}}, label.Sign{Horizon: 5}, label.Barrier{Horizon: 5, Fixed: true, Target: 1, Stop: math.Inf(1)},
	} {
		labels := apply(t, l, s)
		assert.InDeltaSlice(t, []float64{-0.9, -0.8, nan}, labels.Return, 1e-12)
		assert.Equal(t, []time.Time{s.End(2), s.End(2), {}}, labels.Until)
	}
}

func TestExcessReturnHoldsNoPastMoveOfTheBenchmark(t *testing.T) {
	s := closes(t, 100, 100, 110, 121, 121, 121)
	index := closes(t, 0, 200, 0, 210, 231)
	labels := apply(t, label.Return{Benchmark: index, SameMarket: true}, s)
	// On the index's holiday, bar 2, its next close stands in.
	assert.InDeltaSlice(t, []float64{nan, 0.1 - 0.05, 0.1, -0.1, nan, nan}, labels.Targets, 1e-12)
	assert.Equal(t, s.End(3), labels.Until[1])

	timed, err := index.ClosingAt(16, 0, time.UTC)
	require.NoError(t, err)
	_, err = label.Return{Benchmark: timed}.Label(s)
	assert.ErrorIs(t, err, bars.ErrSetting)
}

func TestAppendingBarsNeverChangesALabel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		panel := simulate(t, rapid.Uint64().Draw(t, "seed"), 60)
		horizon, delay := rapid.IntRange(1, 8).Draw(t, "horizon"), rapid.IntRange(0, 2).Draw(t, "delay")
		window, n := rapid.IntRange(2, 10).Draw(t, "window"), rapid.IntRange(0, 60).Draw(t, "bars")
		labelers := func(index *bars.Series) []label.Labeler {
			return []label.Labeler{
				label.Return{Horizons: []int{horizon, 9}, Delay: delay},
				label.Sign{Horizon: horizon, Delay: delay},
				label.Direction{Horizon: horizon, Delay: delay, Window: window, Benchmark: index, SameMarket: true},
				label.Barrier{Horizon: horizon, Delay: delay, Window: window},
			}
		}
		for k, l := range labelers(panel[1].Slice(0, n)) {
			early, late := apply(t, l, panel[0].Slice(0, n)), apply(t, labelers(panel[1])[k], panel[0])
			require.InDeltaSlice(t, late.Volatility[:n], early.Volatility, 0)
			for i, width := 0, len(early.Names); i < n; i++ {
				if early.Defined(i) {
					require.Equal(t, late.Targets[i*width:][:width], early.Targets[i*width:][:width])
					require.Equal(t, late.Until[i], early.Until[i])
				}
			}
		}
	})
}

func TestLookBackCoversEveryBarThatALabelReads(t *testing.T) {
	s := simulate(t, 3, 120)[0]
	for _, l := range []label.Labeler{label.Return{}, label.Sign{}, label.Direction{Window: 7}, label.Barrier{}} {
		whole := apply(t, l, s)
		for i := whole.LookBack; i < 100; i++ {
			part := apply(t, l, s.Slice(i-whole.LookBack, s.Len()))
			require.Equal(t, whole.Targets[i], part.Targets[whole.LookBack], "%T", l)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, l := range []label.Labeler{
		label.Return{Horizons: []int{0}}, label.Return{Horizons: []int{2, 2}}, label.Return{Delay: -1}, label.Sign{Horizon: math.MaxInt},
		label.Direction{Horizon: -1}, label.Direction{Threshold: nan}, label.Direction{Window: 1},
		label.Barrier{Stop: -1}, label.Barrier{Fixed: true},
	} {
		_, err := l.Label(closes(t, 1, 2))
		assert.ErrorIs(t, err, bars.ErrSetting, "%+v", l)
	}
	_, err := label.Return{}.Label(nil)
	assert.ErrorIs(t, err, bars.ErrSetting)
}

func BenchmarkLabel(b *testing.B) {
	s := simulate(b, 1, 5000)[0]
	for name, l := range map[string]label.Labeler{"direction": label.Direction{Horizon: 2}, "barrier": label.Barrier{}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				apply(b, l, s)
			}
		})
	}
}
