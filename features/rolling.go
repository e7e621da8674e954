package features

import "math"

// Lag is x as it was n >= 0 bars ago. Warm-up: n.
func Lag(x Expr, n int) Expr { return over("lag", n, x) }

// earlier is Lag for the indicators that compare two different bars.
func earlier(x Expr, n int) Expr {
	if n < 1 {
		return refuse("the period must be from 1 to %d bars, not %d", MaxPeriod, n)
	}
	return Lag(x, n)
}

// Change is x less its value n bars ago. Warm-up: n.
func Change(x Expr, n int) Expr { return x.Sub(earlier(x, n)).called("change", x, n) }

// Returns is x over its value n bars ago, less 1. It is NaN where that value is 0,
// so use [Change] for a series that has zeros. Warm-up: n.
func Returns(x Expr, n int) Expr { return x.RelativeTo(earlier(x, n)).called("returns", x, n) }

// LogReturns is the logarithm of x over its value n bars ago. Warm-up: n.
func LogReturns(x Expr, n int) Expr { return Log(x.Div(earlier(x, n))).called("log_returns", x, n) }

// ROC is the rate of change: [Returns] in percent. Warm-up: n.
func ROC(x Expr, n int) Expr { return Returns(x, n).Times(100).called("roc", x, n) }

// Sum is the sum of the last n values. Warm-up: n-1.
func Sum(x Expr, n int) Expr { return over("sum", n, x) }

// CumSum is the sum of all values so far. It passes over a NaN, and is NaN there.
// Its look-back is unbounded.
func CumSum(x Expr) Expr { return apply("cumsum", x) }

// Lowest is the least of the last n values. Warm-up: n-1.
func Lowest(x Expr, n int) Expr { return over("lowest", n, x) }

// Highest is the greatest of the last n values. Warm-up: n-1.
func Highest(x Expr, n int) Expr { return over("highest", n, x) }

// SMA is the mean of the last n values. Warm-up: n-1.
func SMA(x Expr, n int) Expr { return over("sma", n, x) }

// WMA is the mean of the last n values, weighted n for the newest down to 1 for
// the oldest. Warm-up: n-1.
func WMA(x Expr, n int) Expr { return over("wma", n, x) }

// EMA is the exponential mean with weight 2/(n+1), started from the plain mean of
// the first n values. It passes over a NaN, and is NaN there. Warm-up: n-1.
func EMA(x Expr, n int) Expr { return over("ema", n, x) }

// Wilder is like [EMA] with weight 1/n. Warm-up: n-1.
func Wilder(x Expr, n int) Expr { return over("wilder", n, x) }

// RelativeToMean is x over the mean of its last n values, less 1, and 0 where that
// mean is 0. It suits volume. Warm-up: n-1.
func RelativeToMean(x Expr, n int) Expr {
	return x.DivOr(SMA(x, n), 1).Sub(Const(1)).called("relative_to_mean", x, n)
}

// comoment is the sum of (x - mean x)(y - mean y) over n >= 2 bars.
func comoment(x, y Expr, n int) Expr { return over("comoment", n, x, y) }

// deviation is the standard deviation of the last n values, with the given denominator.
func deviation(x Expr, n, denominator int) Expr {
	return Sqrt(comoment(x, x, n).Times(1 / float64(denominator)))
}

// StdDev is the sample standard deviation of the last n >= 2 values, with
// denominator n-1. (TA-Lib's STDDEV divides by n.) Warm-up: n-1.
func StdDev(x Expr, n int) Expr { return deviation(x, n, n-1).called("stddev", x, n) }

// ZScore is (x - SMA) / StdDev over the last n >= 2 values, and 0 where they are
// all equal. Warm-up: n-1.
func ZScore(x Expr, n int) Expr {
	return x.Sub(SMA(x, n)).DivOr(StdDev(x, n), 0).called("zscore", x, n)
}

// Skew is the sample skewness of the last n >= 3 values, with the correction for
// bias that pandas makes, and 0 where they are all equal. Warm-up: n-1.
func Skew(x Expr, n int) Expr {
	if n < 3 {
		return refuse("skew needs a period of at least 3 bars, not %d", n)
	}
	size, squares := float64(n), comoment(x, x, n)
	return over("moment3", n, x).DivOr(squares.Mul(Sqrt(squares)), 0).
		Times(size*math.Sqrt(size-1)/(size-2)).called("skew", x, n)
}

// Correlation is Pearson's, of x and y over the last n >= 2 bars, and 0 where
// either is flat. Warm-up: n-1.
func Correlation(x, y Expr, n int) Expr {
	spreads := Sqrt(comoment(x, x, n)).Mul(Sqrt(comoment(y, y, n)))
	return Clip(comoment(x, y, n).DivOr(spreads, 0), -1, 1).called("correlation", x, y, n)
}

// Beta is the slope of x on market over the last n >= 2 bars, and 0 where market
// is flat. Give it returns. (TA-Lib's BETA takes prices, the market's first.)
// Warm-up: n-1.
func Beta(x, market Expr, n int) Expr {
	return comoment(x, market, n).DivOr(comoment(market, market, n), 0).called("beta", x, market, n)
}

// EfficiencyRatio is Kaufman's: the size of the change over n bars, over the sum
// of the sizes of the n one-bar changes. It is 0 where x is flat. Warm-up: n.
func EfficiencyRatio(x Expr, n int) Expr {
	return Clip(Abs(Change(x, n)).DivOr(Sum(Abs(Change(x, 1)), n), 0), 0, 1).called("efficiency", x, n)
}

// Drawdown is a positive x over the greatest of its last n values, less 1: 0 at a
// high, and -0.2 a fifth below it. Warm-up: n-1.
func Drawdown(x Expr, n int) Expr { return x.RelativeTo(Highest(x, n)).called("drawdown", x, n) }

// PeakDrawdown is like [Drawdown] from the greatest value so far. Its look-back is unbounded.
func PeakDrawdown(x Expr) Expr { return x.RelativeTo(apply("peak", x)).called("peak_drawdown", x) }

// FracDiff is the fractional difference of order d, from 0 to 2, over a fixed window:
// the sum for k < n of w[k] * Lag(x, k), with w[0] = 1 and w[k+1] = w[k]*(k-d)/(k+1).
// The weights do not sum to 0, so a little of x's level remains. Warm-up: n-1.
func FracDiff(x Expr, d float64, n int) Expr {
	if d < 0 || d > 2 {
		return refuse("the order of a fractional difference must be from 0 to 2, not %v", d)
	}
	return build(&node{settings: settings{op: "fracdiff", bars: n, number: d}}, "", x).called("fracdiff", x, d, n)
}
