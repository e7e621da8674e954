package bars_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/features/bars"
)

func simulate(t testing.TB, m bars.Market) *bars.Series {
	t.Helper()
	s, err := m.Series()
	require.NoError(t, err)
	return s
}

func returns(s *bars.Series) (signed, sizes []float64) {
	closes := s.Closes()
	for i := 1; i < len(closes); i++ {
		r := closes[i]/closes[i-1] - 1
		signed, sizes = append(signed, r), append(sizes, math.Abs(r))
	}
	return signed, sizes
}

func lagged(x, y []float64) float64 { return stat.Correlation(x[:len(x)-1], y[1:], nil) }

func TestMarketHasTheStatedMoments(t *testing.T) {
	for _, m := range []bars.Market{{}, {Drift: 0.15}, {Skew: -1}, {Autocorrelation: 0.2}} {
		m.Bars, m.Interval, m.Volatility = 400_000, time.Minute, 0.002
		r, sizes := returns(simulate(t, m))
		mean, deviation := stat.MeanStdDev(r, nil)
		assert.InDelta(t, m.Drift, mean/m.Volatility, 0.006, "%+v", m)
		assert.InEpsilon(t, m.Volatility, deviation, 0.05, "%+v", m)
		assert.InDelta(t, m.Autocorrelation, lagged(r, r), 0.015, "%+v", m)
		assert.InDelta(t, 0, lagged(sizes, r), 0.015, "volatility must not foretell direction: %+v", m)
		assert.InDelta(t, m.Skew, stat.Skew(r, nil), 0.7, "clusters add to the shocks' skew: %+v", m)
		assert.Greater(t, stat.ExKurtosis(r, nil), 3.0, "fat tails")
		assert.Greater(t, lagged(sizes, sizes), 0.1, "volatility clusters")
	}
}

func TestPanelIsCorrelatedButNoAssetLeadsAnother(t *testing.T) {
	m := bars.Market{Bars: 50_000, Correlation: 0.5, Seed: 3}
	panel, err := m.Panel(2)
	require.NoError(t, err)
	a, _ := returns(panel[0])
	b, _ := returns(panel[1])
	assert.InDelta(t, 0.5, stat.Correlation(a, b, nil), 0.05)
	assert.InDelta(t, 0, lagged(a, b), 0.02)
	assert.Equal(t, simulate(t, m).Closes(), panel[0].Closes())
}

func TestSimulatedBarsAreValidAtExtremeSettings(t *testing.T) {
	for _, m := range []bars.Market{{}, {Volatility: 0.1, Skew: -1, Drift: -1, Autocorrelation: 0.9, Bars: 1000}} {
		all := allBars(simulate(t, m))
		_, err := bars.NewDaily("", all)
		require.NoError(t, err)
		for _, b := range all {
			require.True(t, b.Low <= min(b.Open, b.Close) && b.High >= max(b.Open, b.Close) && b.Volume > 0, "%+v", b)
			require.NotContains(t, []time.Weekday{time.Saturday, time.Sunday}, b.End.Weekday())
		}
	}
}

func TestSeedFixesThePath(t *testing.T) {
	long := simulate(t, bars.Market{Seed: 1, Bars: 20}).Closes()
	assert.Equal(t, long[:10], simulate(t, bars.Market{Seed: 1, Bars: 10}).Closes())
	assert.NotEqual(t, long, simulate(t, bars.Market{Seed: 2, Bars: 20}).Closes())
}

func TestMarketRefusesBadSettings(t *testing.T) {
	for _, m := range []bars.Market{
		{Bars: -1}, {Bars: 100_000}, {Volatility: math.NaN()}, {Autocorrelation: 1}, {Correlation: -0.1}, {Interval: -1},
		{Bars: 60_000, Drift: 1, Volatility: 0.1},
	} {
		_, err := m.Series()
		assert.ErrorIs(t, err, bars.ErrSetting, "%+v", m)
	}
	_, err := bars.Market{}.Panel(0)
	assert.ErrorIs(t, err, bars.ErrSetting)
}

func BenchmarkMarket(b *testing.B) {
	for b.Loop() {
		simulate(b, bars.Market{})
	}
}
