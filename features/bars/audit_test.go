package bars_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/features/bars"
)

// tradedBars makes daily bars of 20 trades each, at the prices that quote gives for a random walk.
func tradedBars(n int, quote func(rng *rand.Rand, value float64) float64) []bars.Bar {
	rng := rand.New(rand.NewPCG(7, uint64(n)))
	all := make([]bars.Bar, n)
	value := 100.0
	for i := range all {
		trades := make([]float64, 20)
		for k := range trades {
			value *= 1 + 0.002*rng.NormFloat64()
			trades[k] = quote(rng, value)
		}
		all[i] = bars.Bar{
			End: dateEnd(2020, 1, 1+i), Open: trades[0], High: slices.Max(trades), Low: slices.Min(trades), Close: trades[19],
			Volume: float64(6000 + 60*rng.IntN(50)),
		}
	}
	return all
}

func walk(n int) []bars.Bar {
	return tradedBars(n, func(_ *rand.Rand, value float64) float64 { return value })
}

// barsFile writes bars, and perhaps more columns.
func barsFile(all []bars.Bar, names string, cells func(i int) any) string {
	var text strings.Builder
	text.WriteString("date,open,high,low,close,volume," + names + "\n")
	for i, b := range all {
		fmt.Fprintf(&text, "%s,%v,%v,%v,%v,%v,", b.End.Format(time.DateOnly), b.Open, b.High, b.Low, b.Close, b.Volume)
		if cells != nil {
			fmt.Fprint(&text, cells(i))
		}
		text.WriteString("\n")
	}
	return text.String()
}

func readBars(t *testing.T, all []bars.Bar) *bars.Series {
	t.Helper()
	return readOne(t, bars.Reader{}, barsFile(all, "", nil))
}

func rescale(all []bars.Bar, prices, volumes float64) {
	for i, b := range all {
		all[i] = bars.Bar{End: b.End, Open: b.Open * prices, High: b.High * prices, Low: b.Low * prices, Close: b.Close * prices, Volume: b.Volume * volumes}
	}
}

func assertBars(t *testing.T, want []bars.Bar, got *bars.Series, name ...any) {
	t.Helper()
	require.Equal(t, len(want), got.Len(), name...)
	for i, w := range want {
		g := got.Bar(i)
		worst := max(math.Abs(g.Open/w.Open-1), math.Abs(g.High/w.High-1), math.Abs(g.Low/w.Low-1), math.Abs(g.Close/w.Close-1), math.Abs(g.Volume/w.Volume-1))
		if !(worst < 1e-9) {
			require.Equal(t, w, g, name...)
		}
	}
}

func TestBadPricesNeverRescaleHistory(t *testing.T) {
	clean := walk(40)
	for _, factor := range []float64{10, 100, 1000, 0.1, 0.01, 0.001} {
		for _, run := range [][2]int{{0, 1}, {0, 3}, {1, 2}, {20, 21}, {20, 24}, {38, 39}, {37, 40}, {39, 40}} {
			for _, columns := range []string{"o", "h", "l", "c", "hc", "ohlc"} {
				if factor == 0.1 && run[1] == 40 && columns == "ohlc" {
					continue // it may be real
				}
				spoilt := slices.Clone(clean)
				for i := run[0]; i < run[1]; i++ {
					b := &spoilt[i]
					for _, column := range columns {
						*map[rune]*float64{'o': &b.Open, 'h': &b.High, 'l': &b.Low, 'c': &b.Close}[column] *= factor
					}
				}
				s := readBars(t, spoilt)
				assertBars(t, clean, s, fmt.Sprint(factor, run, columns))
				assert.Equal(t, bars.BadPrice, s.Findings()[0].Kind)
			}
		}
	}
	spoilt := slices.Clone(clean)
	spoilt[20].Close = 4321
	assertBars(t, slices.Delete(clean, 20, 21), readBars(t, spoilt))
	assert.Equal(t, 4321.0, readOne(t, bars.Reader{Raw: true}, barsFile(spoilt, "", nil)).Bar(20).Close)
}

func TestCrashesStay(t *testing.T) {
	for _, from := range []int{70, 137, 139} {
		for _, left := range []float64{0.8, 2.0 / 3, 0.5, 0.1} {
			all := walk(140)
			rescale(all[from:], left, 2)
			all[from].Volume *= 30
			assertBars(t, all, readBars(t, all), fmt.Sprint(from, left))
		}
	}
	all := walk(140)
	rescale(all[70:], 0.5, 1)
	assertBars(t, all, readBars(t, all), "the volume shows no new shares")
}

func TestCollapsesOnTheLastBarsStay(t *testing.T) {
	for _, from := range []int{135, 138, 139} {
		for name, collapse := range map[string]func(all []bars.Bar){
			"to a tenth, with the usual volume": func(all []bars.Bar) { rescale(all[from:], 0.1, 1) },
			"by half, with twice the volume":    func(all []bars.Bar) { rescale(all[from:], 0.5, 2) },
			"to a hundredth, with a surge":      func(all []bars.Bar) { rescale(all[from:], 0.01, 20) },
			"to a hundredth, within the bar": func(all []bars.Bar) {
				rescale(all[from:], 0.01, 1)
				all[from].Open = all[from-1].Close
				all[from].High = all[from-1].Close
			},
		} {
			all := walk(140)
			collapse(all)
			s := readBars(t, all)
			assertBars(t, all, s, fmt.Sprint(name, from))
			assert.True(t, s.Findings()[0].Serious())
		}
	}
	for _, paid := range []float64{10, 1, 0.1} {
		closes := append(slices.Repeat([]float64{101, 100}, 12), paid)
		assert.Equal(t, closes, readOne(t, bars.Reader{}, closesFile(closes...)).Closes(), "a last row for what holders received")
	}
	for _, text := range []string{
		"date,open,high,low,close\n2024-03-04,9,9,9,9\n2024-03-05,0,0,0,0\n",
		"date,close,adj close\n2024-03-04,9,8\n2024-03-05,9,0\n",
	} {
		assert.ErrorContains(t, readError(t, bars.Reader{}, text), "total loss")
	}
}

func TestUnnamedColumnsMustMoveLikePrices(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	table := func(spread float64) string {
		text := "date,north,south\n"
		for i := range 300 {
			text += fmt.Sprintf("%s,%v,%v\n", dateEnd(2020, 1, 1+i).Format(time.DateOnly), math.Exp(spread*rng.NormFloat64()), math.Exp(spread*rng.NormFloat64()))
		}
		return text
	}
	assert.ErrorIs(t, readError(t, bars.Reader{}, table(0.5)), bars.ErrAmbiguous)
	assert.Len(t, read(t, bars.Reader{Raw: true}, table(0.5)), 2)
	assert.Len(t, read(t, bars.Reader{Columns: []string{"date", "close"}}, table(0.5)), 1)
	assert.Len(t, read(t, bars.Reader{}, table(0.2)), 2)
}

func TestSplitsThatTheTradingShowsAreUndone(t *testing.T) {
	for _, ratio := range []float64{1.5, 2, 7, 10, 0.2} {
		traded := walk(140)
		rescale(traded[:70], ratio, 1/ratio)
		s := readBars(t, traded)
		assertBars(t, walk(140), s, fmt.Sprint(ratio))
		assert.Equal(t, map[bars.FindingKind][]int{bars.Split: {72}}, linesByKind(s))
	}
}

func TestStatedSplitsLeaveNoStep(t *testing.T) {
	const at = 4 // too early for the trading to show a split
	clean := walk(30)
	for _, ratio := range []float64{1.5, 10, 0.25} {
		traded := slices.Clone(clean)
		rescale(traded[:at], ratio, 1/ratio)
		cells := func(before, on, after any) func(int) any {
			return func(i int) any { return []any{before, on, after}[min(max(i-at+1, 0), 2)] }
		}
		for names, cell := range map[string]func(int) any{
			"split_coefficient": cells(1, ratio, 1),
			"Stock Splits":      cells(0, ratio, 0),
			"Split":             cells("", fmt.Sprintf("%v:4", 4*ratio), ""),
			"AdjustmentFactor":  cells(1, 1/ratio, 1),
			"CFACPR":            cells(3*ratio, 3, 3),
			"adj_factor":        cells(2, 2*ratio, 2*ratio),
		} {
			assertBars(t, clean, readOne(t, bars.Reader{}, barsFile(traded, names, cell)), fmt.Sprint(names, ratio))
			assertBars(t, clean, readOne(t, bars.Reader{}, barsFile(clean, names, cell)), fmt.Sprint("already adjusted: ", names, ratio))
			assertBars(t, traded, readOne(t, bars.Reader{Raw: true}, barsFile(traded, names, cell)))
		}
		adjusted := func(i int) any { return clean[i].Close }
		assertBars(t, clean, readOne(t, bars.Reader{}, barsFile(traded, "adj close", adjusted)), "volume as traded")
		rescale(traded[:at], 1, ratio)
		assertBars(t, clean, readOne(t, bars.Reader{}, barsFile(traded, "adj close", adjusted)), "volume already adjusted")
	}
	s := readOne(t, bars.Reader{}, "datadate,prccd,ajexdi,trfd\n20240304,100,2,1\n20240305,50,1,1\n20240306,40,1,1.25\n")
	assert.InDeltaSlice(t, []float64{40, 40, 40}, s.Closes(), 1e-9)
}

func TestMixedPricesKeepOnlyCloses(t *testing.T) {
	all := walk(200)
	for i := range 60 {
		all[i].Close *= 0.95
	}
	s := readBars(t, all)
	assert.Equal(t, bars.MixedPrices, s.Findings()[0].Kind)
	assert.True(t, slices.Equal(s.Opens()[:60], s.Closes()[:60]))
	assertBars(t, all[60:], s.Slice(60, 200))
}

func TestLateRangesNeverReachFeatures(t *testing.T) {
	for _, c := range []struct {
		from, to int
		body     float64
	}{{0, 600, 0}, {0, 600, 0.05}, {200, 300, 0}, {450, 600, 0.05}} {
		all := walk(600)
		for i := c.from; i < c.to; i++ {
			all[i].Close = all[i].Open + c.body*(all[i].Close-all[i].Open)
		}
		made, err := bars.NewDaily("", all)
		require.NoError(t, err)
		var parts []*bars.Series
		for month := range slices.Chunk(all, 15) {
			part, err := bars.New("", month)
			require.NoError(t, err)
			parts = append(parts, part)
		}
		joined, err := bars.Join(parts...)
		require.NoError(t, err)
		for _, s := range []*bars.Series{readBars(t, all), made, joined} {
			require.Len(t, s.Findings(), 1)
			assert.True(t, s.Findings()[0].Kind == bars.LateRange && s.Findings()[0].Serious())
			late := s.Slice(c.from, c.to)
			assert.Equal(t, late.Closes(), late.Highs())
			assert.Equal(t, late.Closes(), late.Lows())
			assert.Equal(t, all[c.to-2].Volume, s.Bar(c.to-1).Volume)
			assertBars(t, all[:max(c.from-20, 0)], s.Slice(0, max(c.from-20, 0)))
		}
	}
}

func TestHonestRangesAreLeftAlone(t *testing.T) {
	bounce := func(tick float64) []bars.Bar {
		return tradedBars(3000, func(rng *rand.Rand, value float64) float64 {
			return tick * (math.Floor(value/tick) + float64(rng.IntN(2)))
		})
	}
	pegged := tradedBars(3000, func(rng *rand.Rand, _ float64) float64 { return 1 + 0.001*rng.NormFloat64() })
	ramp := walk(300)
	for i := range ramp {
		price := float64(100 + i)
		ramp[i] = bars.Bar{End: ramp[i].End, Open: price, High: price + 2, Low: price - 1, Close: price}
	}
	withoutOpens := func(all []bars.Bar) []bars.Bar {
		for i := range all {
			all[i].Open = all[i].Close
		}
		return all
	}
	for name, all := range map[string][]bars.Bar{
		"walk": walk(3000), "coarse ticks": bounce(5), "ticks": bounce(1), "pegged": pegged, "ramp": ramp,
		"no opens": withoutOpens(walk(3000)), "coarse ticks, no opens": withoutOpens(bounce(5)), "ticks, no opens": withoutOpens(bounce(1)),
	} {
		s, err := bars.NewDaily("", all)
		require.NoError(t, err)
		assert.Empty(t, s.Findings(), name)
	}
}

func TestWhateverIsMendedIsAValidSeries(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	factors := []float64{1e-150, 0.01, 0.1, 0.5, 1.5, 10, 37, 100, 1e150}
	factor := func() float64 { return factors[rng.IntN(len(factors))] }
	for range 500 {
		all := walk(1 + rng.IntN(25))
		for range 1 + rng.IntN(2) {
			from := rng.IntN(len(all))
			rescale(all[from:from+1+rng.IntN(len(all)-from)], factor(), factor())
			all[rng.IntN(len(all))].Close *= []float64{1, 0.01, 37}[rng.IntN(3)]
		}
		text := barsFile(all, []string{"", "split", "adj close"}[rng.IntN(3)], func(int) any { return []float64{1, 1, 1, factor()}[rng.IntN(4)] })
		assets, err := bars.Reader{UndoSplits: rng.IntN(2) == 0}.Read(t.Context(), strings.NewReader(text), "")
		if err != nil {
			require.ErrorContains(t, err, "overflows", text)
			continue
		}
		_, err = bars.NewDaily("", allBars(assets[0]))
		require.NoError(t, err, text)
	}
}
