package features_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	. "github.com/nopeek-go/nopeek/features" //nolint:staticcheck // formulas read better unqualified
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

var (
	nan = math.NaN()
	ctx = context.Background()
	x   = Column("x")
)

func date(day int) time.Time { return time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC) }

func market(seed uint64, n int) *bars.Series {
	return fixture.Must(bars.Market{Seed: seed, Bars: n}.Series())
}

func listOf(s *bars.Series) []bars.Bar {
	list := make([]bars.Bar, s.Len())
	for i := range list {
		list[i] = s.Bar(i)
	}
	return list
}

// daily dates the bars one day apart.
func daily(symbol string, list ...bars.Bar) *bars.Series {
	for i := range list {
		list[i].End = date(i)
	}
	return fixture.Must(bars.NewDaily(symbol, list))
}

func closes(symbol string, prices ...float64) *bars.Series {
	list := make([]bars.Bar, len(prices))
	for i, price := range prices {
		list[i].Close = price
	}
	return daily(symbol, list...)
}

func edited(s *bars.Series, edit func(i int, b *bars.Bar)) *bars.Series {
	list := listOf(s)
	for i := range list {
		edit(i, &list[i])
	}
	return fixture.Must(bars.NewDaily(s.Symbol(), list))
}

func timed(values ...float64) Timed {
	s := Timed{Name: "load", Columns: map[string][]float64{"x": values}}
	for i := range values {
		s.Times = append(s.Times, date(i))
	}
	return s
}

func onBars(e Expr, s *bars.Series) []float64 { return fixture.Must(Set{e}.Compute(ctx, s)).Values[0] }

func onValues(e Expr, values ...float64) []float64 {
	return fixture.Must(timed(values...).Compute(ctx, Set{e})).Values[0]
}

func rowOf(c Columns, i int) (row []float64) {
	for _, column := range c.Values {
		row = append(row, column[i])
	}
	return row
}

func valuesOf(rows split.Rows) []float64 {
	values := make([]float64, rows.Len()*rows.Layout().Width())
	rows.Read(values, 0, rows.Len())
	return values
}

// near requires NaN in the same places, and other values within a tolerance that is
// relative above 1. A tolerance of 0 asks for equal bits.
func near(t require.TestingT, want, got []float64, tolerance float64, about ...any) {
	if h, ok := t.(testing.TB); ok {
		h.Helper()
	}
	require.Equal(t, len(want), len(got), "%v", about)
	for i, w := range want {
		same := math.IsNaN(w) && math.IsNaN(got[i]) || math.Float64bits(w) == math.Float64bits(got[i])
		if !same && (tolerance == 0 || !(math.Abs(w-got[i]) <= tolerance*max(1, math.Abs(w)))) {
			t.Errorf("%v: value %d is %v, want %v", about, i, got[i], w)
			t.FailNow()
		}
	}
}

// median reorders its window, which a custom indicator may do.
var median = Custom{Name: "median", Window: 3, Next: func(past [][]float64, _ []float64) float64 {
	w := past[0]
	w[0], w[1] = min(w[0], w[1]), max(w[0], w[1])
	return max(w[0], min(w[1], w[2]))
}}

// streak counts the rises in a row.
var streak = Custom{Name: "streak", Window: 2, State: 1, Next: func(past [][]float64, state []float64) float64 {
	if state[0]++; past[0][1] <= past[0][0] {
		state[0] = 0
	}
	return state[0]
}}

func init() {
	Register(median)
	Register(streak)
}

// catalogue is every indicator at period n, or at its smallest if that is longer.
func catalogue(n int) Set {
	price, two := Close(), max(n, 2)
	line, signal, histogram := MACD(price, n, n+1, n)
	upper, middle, lower := Bollinger(price, two, 2)
	k, d := Stochastic(n, n, n)
	sin, cos := Cycle(Calendar{}.Month(), 12)
	return Set{
		Lag(price, n), Change(price, n), Returns(price, n), LogReturns(price, n), ROC(price, n), Sum(price, n), CumSum(price),
		Lowest(price, n), Highest(price, n), SMA(price, n), WMA(price, n), EMA(price, n), Wilder(price, n),
		RelativeToMean(Volume(), n), StdDev(price, two), ZScore(price, two), Skew(price, max(n, 3)),
		Correlation(price, Volume(), two), Beta(price, Open(), two), EfficiencyRatio(price, n), Drawdown(price, n),
		PeakDrawdown(price), FracDiff(price, 0.4, n), RSI(price, n), SimpleRSI(price, n), line, signal, histogram,
		upper, middle, lower, PercentB(price, two, 2), TrueRange(), ATR(n), k, d, WilliamsR(n), ADX(two), CCI(n), MFI(n), OBV(),
		RealisedVolatility(price, n), Parkinson(n), GarmanKlass(n), sin, cos, Calendar{}.DayOfMonth(),
		price.Above(SMA(price, n)), Clip(price, 90, 110), EMA(EMA(Lag(price, 1), n), n), SMA(RSI(price, n), n),
		median.Of(price), SMA(streak.Of(EMA(price, n)), n), streak.Of(price), streak.Of(price).Named("twin"),
	}
}
