package features

import (
	"math"

	"github.com/nopeek-go/nopeek/internal/num"
)

// share is 100 * part / whole, and 50 where whole is 0.
func share(part, whole Expr) Expr { return part.DivOr(whole, 0.5).Times(100) }

// where is value at the bars where a > b, and 0 at the others.
func where(a, b, value Expr) Expr { return apply("above", a, b, value) }

// margin is how far from x a value may be through rounding alone. An indicator that
// jumps at a tie needs it, or it would change when all prices are rescaled.
func margin(x Expr) Expr { return Abs(x).Times(num.Tie) }

// whereAbove is like where, but takes a and b as equal within the margin.
func whereAbove(a, b, value Expr) Expr { return where(a, b.Add(margin(b)), value) }

// gap is a - b, and 0 within the margin.
func gap(a, b Expr) Expr { return where(Abs(a.Sub(b)), margin(b), a.Sub(b)) }

func strength(change Expr, n int, mean func(Expr, int) Expr) Expr {
	rise := apply("max", change, Const(0))
	gain, loss := mean(rise, n), mean(rise.Sub(change), n)
	return share(gain, gain.Add(loss))
}

// RSI is Wilder's relative strength index: 100 * gain / (gain + loss), where those
// are the [Wilder] means of the one-bar rises and falls. It is 50 where both are 0
// (TA-Lib gives 0). Warm-up: n.
func RSI(x Expr, n int) Expr { return strength(Change(x, 1), n, Wilder).called("rsi", x, n) }

// SimpleRSI is Cutler's form of [RSI], with plain means. Warm-up: n.
func SimpleRSI(x Expr, n int) Expr {
	return strength(gap(x, Lag(x, 1)), n, SMA).called("simple_rsi", x, n)
}

// MACD gives the fast [EMA] less the slow one, the EMA of that, and the difference
// of the two. The usual periods are 12, 26 and 9. As in TA-Lib, both means start at
// the same bar; unlike there, the line does not wait for the signal.
// Warm-up: slow-1 for the line, and slow+signal-2 for the others.
func MACD(x Expr, fast, slow, signal int) (line, signalLine, histogram Expr) {
	line = refuse("MACD's fast period, %d, must be below its slow one, %d", fast, slow)
	if fast < slow {
		line = build(&node{settings: settings{op: "ema", bars: fast, skip: slow - fast}}, "", x).Sub(EMA(x, slow))
	}
	signalLine = EMA(line, signal)
	return line.called("macd", x, fast, slow),
		signalLine.called("macd_signal", x, fast, slow, signal),
		line.Sub(signalLine).called("macd_histogram", x, fast, slow, signal)
}

// Bollinger gives the [SMA] of n >= 2 values, and that plus and minus width standard
// deviations, with denominator n. The usual settings are 20 and 2. Warm-up: n-1.
func Bollinger(x Expr, n int, width float64) (upper, middle, lower Expr) {
	middle, reach := SMA(x, n), deviation(x, n, n).Times(width)
	if width <= 0 {
		reach = refuse("the width of Bollinger bands must be above 0, not %v", width)
	}
	return middle.Add(reach).called("bollinger_upper", x, n, width),
		middle.called("bollinger_middle", x, n),
		middle.Sub(reach).called("bollinger_lower", x, n, width)
}

// PercentB is where x lies in its [Bollinger] bands: 0 at the lower, 1 at the upper,
// and 0.5 where they meet. Warm-up: n-1.
func PercentB(x Expr, n int, width float64) Expr {
	upper, _, lower := Bollinger(x, n, width)
	return x.Sub(lower).DivOr(upper.Sub(lower), 0.5).called("percent_b", x, n, width)
}

// TrueRange is the greatest of high - low and the distances of each from the
// previous close. Warm-up: 1.
func TrueRange() Expr {
	before := Lag(Close(), 1)
	jump := apply("max", Abs(High().Sub(before)), Abs(Low().Sub(before)))
	return apply("max", High().Sub(Low()), jump).Named("true_range")
}

// ATR is the [Wilder] mean of the [TrueRange]. Warm-up: n.
func ATR(n int) Expr { return Wilder(TrueRange(), n).called("atr", n) }

// position is where the close lies in the range of the last n bars, from 0 to 100.
func position(n int) Expr {
	lowest := Lowest(Low(), n)
	return share(Close().Sub(lowest), gap(Highest(High(), n), lowest))
}

// Stochastic gives %K, the [SMA] over smoothK bars of where the close lies in the
// range of the last n bars, from 0 to 100, and %D, the SMA of %K over smoothD bars.
// A range of 0 counts as 50 (in TA-Lib, as 0). The usual periods are 14, 3 and 3;
// a smoothK of 1 gives the fast form. Warm-up: n+smoothK-2, and smoothD-1 more for %D.
func Stochastic(n, smoothK, smoothD int) (k, d Expr) {
	k = SMA(position(n), smoothK)
	return k.called("stochastic_k", n, smoothK), SMA(k, smoothD).called("stochastic_d", n, smoothK, smoothD)
}

// WilliamsR is where the close lies in the range of the last n bars, from -100 to 0.
// It is -50 where the range is 0 (TA-Lib gives 0). Warm-up: n-1.
func WilliamsR(n int) Expr { return position(n).Sub(Const(100)).called("williams_r", n) }

// ADX is Wilder's average directional index over n >= 2 bars, from 0 to 100. Until
// the prices first move, a bar's directional index counts as 0. Warm-up: 2n-1.
func ADX(n int) Expr {
	if n < 2 {
		return refuse("ADX needs a period of at least 2 bars, not %d", n)
	}
	up, down := Change(High(), 1), Lag(Low(), 1).Sub(Low())
	movement := func(this, other Expr) Expr {
		return build(&node{settings: settings{op: "wilder", bars: n, flag: true}}, "",
			where(this, apply("max", other, Const(0)).Add(margin(High())), this))
	}
	// The true range divides both directional indicators, and so cancels.
	plus, minus := movement(up, down), movement(down, up)
	return Wilder(Abs(plus.Sub(minus)).DivOr(plus.Add(minus), 0).Times(100), n).called("adx", n)
}

func typicalPrice() Expr { return High().Add(Low()).Add(Close()).Div(Const(3)) }

// CCI is the commodity channel index: the distance of (high+low+close)/3 from its
// [SMA], over 0.015 times the mean absolute deviation. It is 0 for flat prices.
// Warm-up: n-1.
func CCI(n int) Expr {
	price := typicalPrice()
	return gap(price, SMA(price, n)).DivOr(over("mean_deviation", n, price).Times(0.015), 0).called("cci", n)
}

// MFI is the money flow index: of the last n bars' volume times (high+low+close)/3,
// the percentage on rises of that price, out of rises and falls. It is 50 where
// there is no flow (TA-Lib gives 0 where it is below 1). Warm-up: n.
func MFI(n int) Expr {
	price := typicalPrice()
	before, money := Lag(price, 1), price.Mul(Volume())
	in, out := Sum(whereAbove(price, before, money), n), Sum(whereAbove(before, price, money), n)
	return share(in, in.Add(out)).called("mfi", n)
}

// OBV is the on-balance volume: the first bar's volume, plus that of every bar whose
// close rose, less that of every bar whose close fell. Its look-back is unbounded,
// also under [Change], so splitters that train after testing refuse it.
func OBV() Expr {
	return build(&node{settings: settings{op: "obv", number: num.Tie}}, "obv", Close(), Volume())
}

func square(x Expr) Expr { return x.Mul(x) }

// RealisedVolatility is the root mean square of the last n one-bar [LogReturns].
// It is per bar, not annualised. Warm-up: n.
func RealisedVolatility(x Expr, n int) Expr {
	return Sqrt(SMA(square(LogReturns(x, 1)), n)).called("realised_volatility", x, n)
}

func squaredRange() Expr { return square(Log(High().Div(Low()))) }

// Parkinson is the volatility per bar from the last n ranges: the square root of the
// mean of ln(high/low)² / (4 ln 2). Warm-up: n-1.
func Parkinson(n int) Expr {
	return Sqrt(SMA(squaredRange(), n).Times(1/(4*math.Ln2))).called("parkinson", n)
}

// GarmanKlass is the volatility per bar from the last n bars: the square root of the
// mean of ln(high/low)²/2 - (2 ln 2 - 1) ln(close/open)². It is 0 where closes outside
// their bars' ranges make that mean negative. Warm-up: n-1.
func GarmanKlass(n int) Expr {
	variance := squaredRange().Times(0.5).Sub(square(Log(Close().Div(Open()))).Times(2*math.Ln2 - 1))
	return Sqrt(apply("max", SMA(variance, n), Const(0))).called("garman_klass", n)
}
