package features

import (
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/features/bars"
)

// Standard returns a compact set for any price series: 17 columns, and up to two
// more where the series has ranges and volume. Its warm-up is 60 bars. All values
// are finite, and none changes when every price is multiplied by a constant.
//
//	return_0, return_1, return_2          the last three log returns, over volatility_20
//	momentum_5, momentum_20, momentum_60  log returns over that many bars, in 60-bar volatilities
//	rsi_14, zscore_20                     how stretched the close is
//	volatility_20                         realised, per bar
//	volatility_5_20, volatility_20_60     short over long realised volatility
//	efficiency_20, drawdown_60            trend or chop, and depth below the high
//	week_sin, week_cos                    the day of the week
//	year_sin, year_cos                    the day of the year; day_sin and day_cos for intraday bars
//	range_5                               Parkinson's share of itself plus volatility_20, if the warm-up has ranges
//	volume_20                             ln(1 + volume / its mean), if most of the warm-up has volume
//
// [Set.For] says which of the optional columns a series gets.
func Standard() Set {
	price := Close()
	short := RealisedVolatility(price, 5)
	medium := RealisedVolatility(price, 20)
	long := RealisedVolatility(price, 60)
	var set Set
	for lag := range 3 {
		set = append(set, Lag(LogReturns(price, 1), lag).DivOr(medium, 0).Named(fmt.Sprint("return_", lag)))
	}
	for _, n := range []int{5, 20, 60} {
		move := Sum(LogReturns(price, 1), n).Times(1 / math.Sqrt(float64(n)))
		set = append(set, move.DivOr(long, 0).Named(fmt.Sprint("momentum_", n)))
	}
	weekSin, weekCos := Cycle(Calendar{}.Weekday(), 7)
	yearSin, yearCos := Cycle(Calendar{}.DayOfYear(), 365.25)
	daySin, dayCos := Cycle(Calendar{}.Hour(), 24)
	return append(set,
		RSI(price, 14).Named("rsi_14"),
		ZScore(price, 20).Named("zscore_20"),
		medium.Named("volatility_20"),
		short.DivOr(medium, 1).Named("volatility_5_20"),
		medium.DivOr(long, 1).Named("volatility_20_60"),
		EfficiencyRatio(price, 20).Named("efficiency_20"),
		Drawdown(price, 60).Named("drawdown_60"),
		weekSin.Named("week_sin"), weekCos.Named("week_cos"),
		yearSin.Named("year_sin").only(notIntraday), yearCos.Named("year_cos").only(notIntraday),
		daySin.Named("day_sin").only(intraday), dayCos.Named("day_cos").only(intraday),
		Parkinson(5).DivOr(Parkinson(5).Add(medium), 0.5).Named("range_5").only(ranged),
		Log(RelativeToMean(reportedVolume(), 20).Add(Const(2))).Named("volume_20").only(traded),
	)
}

// reportedVolume counts a missing volume as 0.
func reportedVolume() Expr { return apply("else", Volume(), Const(0)) }

// PruningStudy returns the twenty features of Zahra and Zaky's study of feature
// pruning for an LSTM, with index as the market. Each name starts with its group.
// The study names only some of them; docs/features.md says which are our reading.
// Its stocks and index close together, so set [Context.SameMarket] to repeat it.
//
//	stock_open, stock_high, stock_low   over the close, less 1
//	stock_return, stock_volume          over the previous close and the 20-bar mean, less 1
//	index_open ... index_volume         the same five, of the index
//	sma_5, sma_20, ema_12, ema_26       over the close, less 1
//	bollinger_upper, _middle, _lower    likewise; the middle band equals sma_20
//	macd_line, macd_signal              over the close
//	rsi_14                              Wilder's
func PruningStudy(index Context) Set {
	price := Close()
	relative := func(name string, x Expr) Expr { return x.RelativeTo(price).Named(name) }
	day := Set{relative("open", Open()), relative("high", High()), relative("low", Low()),
		Returns(price, 1).Named("return"), RelativeToMean(reportedVolume(), 20).Named("volume")}
	var set Set
	for _, x := range day {
		set = append(set, x.Named("stock_"+x.name))
	}
	for _, x := range day {
		set = append(set, index.Of(x).Named("index_"+x.name))
	}
	upper, middle, lower := Bollinger(price, 20, 2)
	line, signal, _ := MACD(price, 12, 26, 9)
	return append(set,
		relative("sma_5", SMA(price, 5)), relative("sma_20", SMA(price, 20)),
		relative("ema_12", EMA(price, 12)), relative("ema_26", EMA(price, 26)),
		relative("bollinger_upper", upper), relative("bollinger_middle", middle), relative("bollinger_lower", lower),
		line.Div(price).Named("macd_line"), signal.Div(price).Named("macd_signal"),
		RSI(price, 14).Named("rsi_14"),
	)
}

// condition says which series an optional column suits.
type condition int

const (
	always condition = iota
	intraday
	notIntraday
	ranged
	traded
	conditions
)

func (e Expr) only(when condition) Expr {
	e.when = when
	return e
}

func (c condition) suits(s *bars.Series) bool {
	const mostDailyBarsInAYear = 400
	switch c {
	case intraday:
		return !s.DateOnly() && s.PeriodsPerYear() > mostDailyBarsInAYear
	case notIntraday:
		return !intraday.suits(s)
	case ranged:
		return countBars(s, func(b bars.Bar) bool { return b.High > b.Low }) > 0
	case traded:
		return 2*countBars(s, func(b bars.Bar) bool { return b.Volume > 0 }) > s.Len()
	}
	return true
}

func countBars(s *bars.Series, counts func(bars.Bar) bool) (n int) {
	for i := range s.Len() {
		if counts(s.Bar(i)) {
			n++
		}
	}
	return n
}

// For returns the set with its optional columns settled: those that suit the series stay
// for good, and the others go. Only [Standard] has such columns. The calls that take
// series do this themselves.
//
// Nothing after the first row may decide, so it reads only the warm-up of the series
// that have that row.
func (s Set) For(series ...*bars.Series) Set {
	deciding := warmUps(series, s.WarmUp())
	var settled Set
	for _, e := range s {
		if !slices.ContainsFunc(deciding, func(one *bars.Series) bool { return !e.when.suits(one) }) {
			settled = append(settled, e.only(always))
		}
	}
	return settled
}

// warmUps returns the series that are first to warm up, as far as that bar. If none is
// long enough, it returns them all.
func warmUps(series []*bars.Series, warmUp int) []*bars.Series {
	series = slices.DeleteFunc(slices.Clone(series), func(s *bars.Series) bool { return s == nil })
	var first []*bars.Series
	for _, s := range series {
		switch {
		case s.Len() <= warmUp:
		case first == nil || s.End(warmUp).Before(first[0].End(warmUp)):
			first = []*bars.Series{s.Slice(0, warmUp+1)}
		case s.End(warmUp).Equal(first[0].End(warmUp)):
			first = append(first, s.Slice(0, warmUp+1))
		}
	}
	if first == nil {
		return series
	}
	return first
}
