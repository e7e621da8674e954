package features_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	. "github.com/nopeek-go/nopeek/features" //nolint:staticcheck // formulas read better unqualified
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/split"
)

func TestIndicatorsAgreeWithTALibAndPandas(t *testing.T) {
	file := fixture.Must(os.Open("testdata/reference.csv"))
	defer file.Close()
	records := fixture.Must(csv.NewReader(file).ReadAll())
	want := map[string][]float64{}
	var list []bars.Bar
	for i, record := range records[1:] {
		for j, name := range records[0] {
			want[name] = append(want[name], fixture.Must(strconv.ParseFloat(record[j], 64)))
		}
		list = append(list, bars.Bar{Open: want["open"][i], High: want["high"][i], Low: want["low"][i], Close: want["close"][i], Volume: want["volume"][i]})
	}
	series, c := daily("A", list...), Close()
	line, signal, histogram := MACD(c, 12, 26, 9)
	upper, middle, lower := Bollinger(c, 20, 2)
	k, d := Stochastic(14, 3, 3)
	ours := map[string]Expr{
		"open": Open(), "high": High(), "low": Low(), "close": c, "volume": Volume(),
		"sma": SMA(c, 20), "ema": EMA(c, 20), "wma": WMA(c, 11), "sum": Sum(c, 7), "rsi": RSI(c, 14), "atr": ATR(14),
		"true_range": TrueRange(), "williams_r": WilliamsR(14), "adx": ADX(14), "adx_2": ADX(2), "cci": CCI(20), "mfi": MFI(14),
		"obv": OBV(), "roc": ROC(c, 10), "returns": Returns(c, 3), "change": Change(c, 5), "lowest": Lowest(c, 13),
		"highest": Highest(c, 30), "correlation": Correlation(High(), Volume(), 15), "beta": Beta(Returns(c, 1), Returns(Open(), 1), 12),
		"ema_of_rsi": EMA(RSI(c, 5), 4), "stddev": StdDev(c, 9), "skew": Skew(Returns(c, 1), 21), "zscore": ZScore(c, 10),
		"simple_rsi": SimpleRSI(c, 14), "efficiency": EfficiencyRatio(c, 10), "drawdown": Drawdown(c, 25), "peak_drawdown": PeakDrawdown(c),
		"realised": RealisedVolatility(c, 20), "parkinson": Parkinson(10), "garman_klass": GarmanKlass(10), "fracdiff": FracDiff(c, 0.4, 12),
		"macd": line, "macd_signal": signal, "macd_histogram": histogram, "upper": upper, "middle": middle, "lower": lower,
		"k": k, "d": d, "percent_b": PercentB(c, 20, 2),
	}
	heldBack := map[string]int{"macd": signal.WarmUp(), "k": d.WarmUp()} // by TA-Lib, until the second line starts
	require.Len(t, ours, len(want))
	kernel.Each(func(level kernel.Level) {
		for name, e := range ours {
			near(t, want[name][heldBack[name]:], onBars(e, series)[heldBack[name]:], 1e-9, name, level)
		}
	})
}

func TestWindowsAgreeWithBruteForceAtEveryPeriod(t *testing.T) {
	values := fixture.Normal(1, 1, 600)[0] // longer than a block
	weighted := func(w []float64) float64 {
		return stat.Mean(w, floats.Span(make([]float64, len(w)), 1, float64(len(w))))
	}
	for _, n := range []int{3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 31, 63, 100, 530} {
		for _, c := range []struct {
			e    Expr
			want func([]float64) float64
		}{
			{Sum(x, n), floats.Sum}, {Lowest(x, n), floats.Min}, {Highest(x, n), floats.Max}, {WMA(x, n), weighted},
			{SMA(x, n), func(w []float64) float64 { return stat.Mean(w, nil) }},
			{StdDev(x, n), func(w []float64) float64 { return stat.StdDev(w, nil) }},
			{Skew(x, n), func(w []float64) float64 { return stat.Skew(w, nil) }},
		} {
			want := slices.Repeat([]float64{nan}, n-1)
			for i := n; i <= len(values); i++ {
				want = append(want, c.want(values[i-n:i]))
			}
			near(t, want, onValues(c.e, values...), 1e-11, c.e)
		}
	}
}

func TestAppendingBarsNeverChangesAnEarlierValue(t *testing.T) {
	for _, n := range []int{1, 2, 3, 4} {
		set, series := append(catalogue(n), Standard()...), market(uint64(n), 70)
		whole := fixture.Must(set.For(series).Compute(ctx, series))
		for k := range 20 {
			part := fixture.Must(set.For(series).Compute(ctx, series.Slice(0, k)))
			for j, name := range whole.Names {
				near(t, whole.Values[j][:k], part.Values[j], 0, name, k)
			}
		}
	}
	series := market(9, 600)
	rapid.Check(t, func(t *rapid.T) {
		set, k := catalogue(rapid.IntRange(1, 40).Draw(t, "period")), rapid.IntRange(0, 600).Draw(t, "bars")
		whole, part := fixture.Must(set.Compute(ctx, series)), fixture.Must(set.Compute(ctx, series.Slice(0, k)))
		for j, name := range whole.Names {
			near(t, whole.Values[j][:k], part.Values[j], 0, name)
		}
	})
}

func TestDeclaredWarmUpIsExact(t *testing.T) {
	series := market(1, 80)
	for _, n := range []int{1, 2, 4, 14} {
		set := catalogue(n)
		for j, values := range fixture.Must(set.Compute(ctx, series)).Values {
			for i, v := range values {
				require.Equal(t, i < set[j].WarmUp(), math.IsNaN(v), "%v at bar %d", set[j], i)
			}
		}
	}
}

func TestBarsBeyondTheLookBackDoNotCount(t *testing.T) {
	const changed = 50
	series := market(2, 300)
	other := edited(series, func(i int, b *bars.Bar) {
		if i <= changed {
			b.Open, b.High, b.Low, b.Close, b.Volume = 1.1*b.Open, 1.1*b.High, 1.1*b.Low, 1.1*b.Close, 2*b.Volume
		}
	})
	for _, e := range catalogue(5) {
		if e.LookBack() == e.WarmUp() { // no recursion
			from := changed + e.LookBack() + 1
			near(t, onBars(e, series)[from:], onBars(e, other)[from:], 0, e)
		}
	}
	// After a step from 1 to 0, a mean holds just the weight of the bars before it.
	step := append(slices.Repeat([]float64{1}, 60), make([]float64, 200)...)
	for _, e := range []Expr{EMA(x, 2), EMA(x, 20), Wilder(x, 14)} {
		left := onValues(e, step...)[60:]
		assert.Less(t, left[e.LookBack()], 0.01, e)
		assert.GreaterOrEqual(t, left[e.LookBack()-1], 0.01, e)
	}
	for _, e := range []Expr{OBV(), Change(OBV(), 5), CumSum(x), PeakDrawdown(x), streak.Of(x)} {
		assert.Equal(t, split.Unbounded, e.LookBack(), e)
	}
}

func TestEveryVectorLevelAndWorkerCountGivesTheSameBits(t *testing.T) {
	set, series := catalogue(6), market(3, 20_000)
	want := fixture.Must(Inputs{Workers: 1}.Compute(ctx, set, series))[0]
	kernel.Each(func(level kernel.Level) {
		got := fixture.Must(Inputs{Workers: 2 + int(level)}.Compute(ctx, set, series))[0]
		for j, name := range want.Names {
			near(t, want.Values[j], got.Values[j], 0, name, level)
		}
	})
	for j, feature := range set { // alone, one without a state has its bars divided among workers
		near(t, want.Values[j], fixture.Must(Inputs{Workers: 2}.Compute(ctx, Set{feature}, series))[0].Values[0], 0, feature)
	}
}

func TestVarianceKeepsNoResidue(t *testing.T) {
	got := onValues(StdDev(x, 3), 3e12, 5, 7, 9, 9, 9)
	near(t, []float64{2, 1.1547005384}, got[3:5], 1e-9)
	assert.Zero(t, got[5])
	near(t, []float64{nan, nan, 1}, onValues(StdDev(x, 3), 1e9+1, 1e9+2, 1e9+3), 1e-12)
}

func TestFlatPricesGiveTheNeutralValue(t *testing.T) {
	c := Close()
	k, d := Stochastic(3, 2, 2)
	for _, price := range []float64{7, 0.1} {
		flat := daily("A", slices.Repeat([]bars.Bar{{Close: price, Volume: 10}}, 6)...)
		for want, set := range map[float64]Set{
			50: {RSI(c, 3), SimpleRSI(c, 3), k, d, MFI(3)}, -50: {WilliamsR(3)}, 0.5: {PercentB(c, 3, 2)},
			0: {ZScore(c, 3), ZScore(EMA(c, 2), 3), Skew(c, 3), CCI(3), ADX(3), Correlation(c, c, 3), Beta(c, c, 3), EfficiencyRatio(c, 3), GarmanKlass(3)},
		} {
			for _, e := range set {
				assert.Equal(t, want, onBars(e, flat)[5], e)
			}
		}
	}
}

func TestAGapSpoilsOnlyTheWindowsThatHoldIt(t *testing.T) {
	values := []float64{2, 4, nan, 6, 8, 10}
	near(t, []float64{nan, 3, nan, nan, 7, 9}, onValues(SMA(x, 2), values...), 0)
	near(t, []float64{nan, 4, nan, nan, 8, 10}, onValues(Highest(x, 2), values...), 0)
	near(t, []float64{nan, 3, nan, 4.5, 6.25, 8.125}, onValues(Wilder(x, 2), values...), 0)
	near(t, []float64{2, 6, nan, 12, 20, 30}, onValues(CumSum(x), values...), 0)

	long := slices.Repeat([]float64{5}, 1200)
	long[700] = nan // in a block after the means have started
	near(t, long[9:], onValues(EMA(x, 10).Add(EMA(Const(0), 3)), long...)[9:], 0)
}

func TestMACDWithSignalOfOneBar(t *testing.T) {
	values := []float64{10, 11, 13, 12, 15, 14}
	line, signal, histogram := MACD(x, 2, 3, 1)
	near(t, onValues(line, values...), onValues(signal, values...), 0)
	near(t, []float64{nan, nan, 0, 0, 0, 0}, onValues(histogram, values...), 0)
}

func TestSmallCases(t *testing.T) {
	near(t, []float64{nan, 0.1}, onValues(Returns(x, 1), 100, 110, 1000)[:2], 1e-15)
	near(t, []float64{nan, -1, nan}, onValues(Returns(x, 1), 5, 0, 3), 0)
	near(t, []float64{nan, nan, 4, 6}, onValues(EMA(x, 3), 2, 4, 6, 8), 0)
	near(t, []float64{nan, nan, 0}, onValues(Log(x), -1, 0, 1), 0)
	near(t, []float64{nan, nan, 2, 3}, onValues(median.Of(x), 1, 9, 2, 3), 0)
	near(t, []float64{nan, 1, 2, 0, 1}, onValues(streak.Of(x), 1, 2, 3, 3, 4), 0)
	near(t, []float64{10, 10, 40}, onBars(OBV(), daily("A", bars.Bar{Close: 5, Volume: 10}, bars.Bar{Close: 5, Volume: 20}, bars.Bar{Close: 6, Volume: 30})), 0)
}

func TestTrueRangeCountsGaps(t *testing.T) {
	for want, bar := range map[float64]bars.Bar{8: {Open: 57, High: 58, Low: 56, Close: 57}, 9: {Open: 42, High: 44, Low: 41, Close: 42}} {
		near(t, []float64{nan, want}, onBars(TrueRange(), daily("A", bars.Bar{Close: 50}, bar)), 0)
	}
}

func TestCustomIndicatorCannotReachLaterBars(t *testing.T) {
	greedy := Custom{Name: "greedy", Window: 2, Next: func(past [][]float64, _ []float64) float64 {
		all := past[0][:cap(past[0])]
		last := all[len(all)-1]
		clear(all)
		return last
	}}
	got := fixture.Must(timed(1, 2, 3, 4).Compute(ctx, Set{greedy.Of(x, Lag(x, 0)), x}))
	near(t, []float64{nan, 2, 3, 4}, got.Values[0], 0)
	near(t, []float64{1, 2, 3, 4}, got.Values[1], 0)
}

func TestBadSettingsAreErrors(t *testing.T) {
	c, series := Close(), market(1, 10)
	line, _, _ := MACD(c, 26, 12, 9)
	upper, _, _ := Bollinger(c, 20, -1)
	sin, _ := Cycle(c, 0)
	bad := Set{{}, SMA(Expr{}, 3), line, upper, sin, Lag(c, -1), StdDev(c, 1), Skew(c, 2), ADX(1), Const(nan), FracDiff(c, nan, 5), FracDiff(c, 3, 5),
		Clip(c, 2, 1), Calendar{Zone: "Nowhere/Land"}.Hour(), Calendar{Zone: "Local"}.Hour(), Published("eps", 0), Ahead("x", -1),
		Custom{}.Of(c), median.Of(), Custom{Name: "a", Window: -1, Next: median.Next}.Of(c), Custom{Name: "a", State: -1, Next: median.Next}.Of(c),
		Context{Symbol: "I"}.Of(SMA(Rank(c), 2)), c.Named("")}
	for _, n := range []int{0, -1, MaxPeriod + 1, math.MaxInt, math.MinInt} {
		k, _ := Stochastic(n, 3, 3)
		_, d := Stochastic(3, 3, n)
		_, signal, _ := MACD(c, 2, 3, n)
		line, _, _ := MACD(c, n, 3, 3)
		bad = append(bad, k, d, signal, line, ATR(n), WilliamsR(n), ADX(n), CCI(n), MFI(n), Parkinson(n), GarmanKlass(n),
			PercentB(c, n, 2), Correlation(c, c, n), Beta(c, c, n), FracDiff(c, 0.5, n))
		for _, f := range []func(Expr, int) Expr{Change, Returns, LogReturns, ROC, Sum, Lowest, Highest, SMA, WMA, EMA, Wilder,
			RelativeToMean, StdDev, ZScore, Skew, EfficiencyRatio, Drawdown, RSI, SimpleRSI, RealisedVolatility} {
			bad = append(bad, f(c, n))
		}
	}
	for _, e := range bad {
		_, err := Set{e}.Compute(ctx, series)
		assert.ErrorIs(t, err, split.ErrSetting, e)
	}
	var huge, heavy Set
	for i := range 100 {
		huge = append(huge, SMA(c.Times(float64(i)), MaxPeriod).Named(fmt.Sprint(i)))
		heavy = append(heavy, FracDiff(c, float64(i)/100, MaxPeriod))
	}
	for _, set := range []Set{nil, {c, c}, huge, heavy} {
		_, err := set.Compute(ctx, series)
		assert.ErrorIs(t, err, split.ErrSetting)
	}
	for _, e := range []Expr{x, Volume(), Ahead("close", 1), Published("eps", 1), Context{Symbol: "I"}.Of(c)} {
		_, err := Set{e}.Compute(ctx, closes("A", 1, 2))
		assert.ErrorIs(t, err, split.ErrMismatch, e)
		_, err = Set{e}.Stream(ctx, closes("A", 1, 2))
		assert.ErrorIs(t, err, split.ErrMismatch, e)
	}
}

func BenchmarkStandard(b *testing.B) {
	set, series := Standard(), market(1, 50_000)
	for b.Loop() {
		fixture.Must(set.Compute(ctx, series))
	}
}
