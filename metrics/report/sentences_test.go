package report_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/report"
	"github.com/nopeek-go/nopeek/split"
)

func days(n int) []time.Time {
	times := make([]time.Time, n)
	for i := range times {
		times[i] = time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC)
	}
	return times
}

// walk is a price that is four times as volatile from bar 200 to bar 240.
func walk(seed uint64, n int) []float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	prices := []float64{100}
	for i := 1; i < n; i++ {
		deviation := 0.01
		if i > 200 && i <= 240 {
			deviation = 0.04
		}
		prices = append(prices, prices[i-1]*math.Exp(deviation*random.NormFloat64()))
	}
	return prices
}

func TestEveryFigureOfAnEpisodeCanBeRecomputed(t *testing.T) {
	times := days(600)
	for seed := range uint64(20) {
		prices := walk(seed, len(times))
		sentences := fixture.Must(report.History{Symbol: "X", Times: times, Prices: prices, PeriodsPerYear: 252, Each: 3}.Episodes())
		assert.InDelta(t, -metrics.MaxDrawdown(metrics.Returns(prices)), sentences[0].Figures["change"], 1e-12)
		for _, s := range sentences {
			span := prices[slices.Index(times, s.From) : slices.Index(times, s.To)+1]
			assert.EqualValues(t, len(span)-1, s.Figures["bars"])
			assert.NotContains(t, s.Text, "event")
			if s.Topic == report.VolatileSpell {
				assert.Equal(t, metrics.Volatility(metrics.Returns(span), 252), s.Figures["volatility"])
				continue
			}
			assert.InDelta(t, span[len(span)-1]/span[0]-1, s.Figures["change"], 1e-12)
			if s.Topic == report.Rally {
				assert.LessOrEqual(t, metrics.MaxDrawdown(metrics.Returns(span)), s.Figures["pullback_limit"])
			}
		}
		spell := sentences[slices.IndexFunc(sentences, func(s report.Sentence) bool { return s.Topic == report.VolatileSpell })]
		assert.True(t, spell.From.Before(times[220]) && spell.To.After(times[220]))
		_, err := json.Marshal(sentences)
		assert.NoError(t, err)
	}
}

func TestEventsAreNamedOnlyForTheirAssetAndDates(t *testing.T) {
	events := fixture.Must(report.ReadEvents(strings.NewReader("\ufeffDate,Event,Symbol\r\n" +
		"2020-01-01,Too early,\n2020-01-04,\"Last day, late\",x\n2020-01-03,Another asset,Y\n2020-01-02,First day\n2020-01-05,Too late,\n")))
	h := report.History{Symbol: "X", Times: days(5), Prices: []float64{90, 100, 95, 80, 85}, PeriodsPerYear: 252, Events: events}
	assert.Equal(t, "From 2 Jan 2020 to 4 Jan 2020, X fell 20.0% in 2 bars. On 5 Jan 2020 it was still 15.0% below that peak. "+
		"In the event file for that period: First day (2 Jan 2020); Last day, late (4 Jan 2020).", fixture.Must(h.Episodes())[0].Text)
}

func TestBadEventFilesNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"2020-01-01,a\n01/02/2020,b":             "line 2",
		"date,event\n\n2020-01-01,Rates, raised": "line 3",
		"2020-01-01":                             "line 1",
		"date,symbol,event":                      "order",
		"2020-01-01,\"open":                      "line 1",
	} {
		_, err := report.ReadEvents(strings.NewReader(text))
		require.ErrorIs(t, err, split.ErrData)
		assert.ErrorContains(t, err, want)
	}
	_, err := report.ReadEvents(strings.NewReader(strings.Repeat("x", 17<<20)))
	assert.ErrorContains(t, err, "16777216 bytes")
}

func TestAFlatHistoryHasNoEpisodesAndABadOneIsRefused(t *testing.T) {
	assert.Empty(t, fixture.Must(report.History{Times: days(40), Prices: slices.Repeat([]float64{7}, 40), PeriodsPerYear: 252}.Episodes()))
	for _, h := range []report.History{
		{Times: days(3), Prices: []float64{1, 2, 3}},
		{Times: days(3), Prices: []float64{1, 0, 3}, PeriodsPerYear: 1},
		{Times: days(2), Prices: []float64{1, 2, 3}, PeriodsPerYear: 1},
		{Times: make([]time.Time, 3), Prices: []float64{1, 2, 3}, PeriodsPerYear: 1},
		{PeriodsPerYear: 1},
	} {
		_, err := h.Episodes()
		assert.Error(t, err)
	}
}

func TestDriversLeaveOutInputsWithNoEffect(t *testing.T) {
	sentences := fixture.Must(report.Explanation{Names: []string{"a", "b", "c"}, Contributions: []float64{1, 0, -3}, Base: 5}.Drivers())
	require.Len(t, sentences, 3)
	assert.Equal(t, map[string]float64{"forecast": 3, "base": 5}, sentences[0].Figures)
	assert.Equal(t, "In the model, c lowered it by 3.00: 75% of all the inputs' effect.", sentences[1].Text)
	_, err := report.Explanation{Names: []string{"a"}, Contributions: []float64{math.NaN()}}.Drivers()
	assert.ErrorIs(t, err, split.ErrData)
}
