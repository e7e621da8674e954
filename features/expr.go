package features

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

// MaxPeriod is the longest window or lag, in bars.
const MaxPeriod = 100_000

// Expr is the definition of one feature: a value for each bar that depends on
// that bar and earlier ones only. It is immutable. A bad setting, such as a period
// of 0, travels with the Expr, and is returned by the first call that uses it.
//
// A value is NaN during the warm-up, and while a NaN is in one of its windows.
type Expr struct {
	node *node
	name string
	err  error
	when condition
}

// settings is the part of a node that is saved.
type settings struct {
	op     string
	bars   int           // a period or lag; a calendar's term
	skip   int           // values that a mean ignores at its start; the size of a custom indicator's state
	number float64       // a constant; the order of a fractional difference; the margin of a tie in OBV
	text   string        // the name of a column, context, fact, event, zone or custom indicator
	age    time.Duration // the greatest age of a context's bar or a fact; how far ahead an event is read
	flag   bool          // a context's SameMarket; a mean's Short
}

// node is one operation of a definition.
type node struct {
	settings
	args   []*node
	lower  lowering
	custom *Custom
	zone   *time.Location
	joins  bool // it or an argument reads more than one series' own bars
	own    span // of the operation alone
	total  span // with its arguments'
}

// span counts earlier bars: those needed for a first value, and those that a value depends on.
type span struct{ warmUp, lookBack int }

// endless is the look-back of a cumulative indicator. Sums of spans stop there.
const endless = math.MaxInt32 / 2

func (s span) plus(t span) span {
	return span{min(s.warmUp+t.warmUp, endless), min(s.lookBack+t.lookBack, endless)}
}

func (s span) widest(t span) span { return span{max(s.warmUp, t.warmUp), max(s.lookBack, t.lookBack)} }

func (s span) declaredLookBack() int {
	if s.lookBack >= endless {
		return split.Unbounded
	}
	return s.lookBack
}

// validate checks a node whose settings and arguments are in place, and works out the rest.
func (n *node) validate() error {
	op, ok := operations[n.op]
	switch {
	case !ok:
		return fmt.Errorf("unknown operation %q", n.op)
	case op.args >= 0 && len(n.args) != op.args:
		return fmt.Errorf("%s takes %d arguments, not %d", n.op, op.args, len(n.args))
	case n.bars < op.least || n.bars > MaxPeriod:
		return fmt.Errorf("the period must be from %d to %d bars, not %d", op.least, MaxPeriod, n.bars)
	case n.skip < 0 || n.skip > MaxPeriod:
		return fmt.Errorf("the start must be from 0 to %d bars late, not %d", MaxPeriod, n.skip)
	case !num.Finite(n.number):
		return fmt.Errorf("a number must be finite, not %v", n.number)
	}
	n.lower = op.lower
	if op.prepare != nil {
		if err := op.prepare(n); err != nil {
			return err
		}
	}
	var below span
	n.joins = n.supplied() && n.op != opColumn && n.op != opCalendar
	for _, arg := range n.args {
		below = below.widest(arg.total)
		n.joins = n.joins || arg.joins
	}
	if n.op == opContext {
		below.warmUp = 0 // it passes in the other series' bars
	}
	n.total = below.plus(n.own)
	return nil
}

var errEmptyExpr = fmt.Errorf("%w: the zero Expr is no feature", split.ErrSetting)

// Err returns what is wrong with the definition, if anything.
func (e Expr) Err() error {
	if e.err == nil && e.node == nil {
		return errEmptyExpr
	}
	return e.err
}

func build(n *node, name string, args ...Expr) Expr {
	for _, arg := range args {
		if err := arg.Err(); err != nil {
			return Expr{name: name, err: err}
		}
		n.args = append(n.args, arg.node)
	}
	if err := n.validate(); err != nil {
		return Expr{name: name, err: fmt.Errorf("%w: %w", split.ErrSetting, err)}
	}
	return Expr{node: n, name: name}
}

func refuse(format string, values ...any) Expr {
	return Expr{err: fmt.Errorf("%w: "+format, append([]any{split.ErrSetting}, values...)...)}
}

// apply makes an operation that has no settings.
func apply(op string, args ...Expr) Expr {
	return build(&node{settings: settings{op: op}}, "", args...).called(op, joinNames(args))
}

func joinNames(s Set) string { return strings.Join(s.Names(), ",") }

// over makes an operation on a period of n bars.
func over(op string, n int, args ...Expr) Expr {
	return build(&node{settings: settings{op: op, bars: n}}, "", args...).called(op, args[0], n)
}

// called gives the default name, as in "sma(close,20)".
func (e Expr) called(function string, params ...any) Expr {
	const longest = 200 // names would otherwise double with each use of a shared part
	texts := make([]string, len(params))
	for i, p := range params {
		texts[i] = fmt.Sprint(p)
	}
	return e.Named(fmt.Sprintf("%s(%.*s)", function, longest, strings.Join(texts, ",")))
}

// Named returns the same feature under another column name.
func (e Expr) Named(name string) Expr {
	e.name = name
	return e
}

// String returns the column name, which by default reads like "sma(close,20)".
func (e Expr) String() string { return e.name }

func (e Expr) span() span { return cmp.Or(e.node, &node{}).total }

// WarmUp is the number of leading bars that have no value. A context series
// warms up on its own bars, which are not counted here.
func (e Expr) WarmUp() int { return e.span().warmUp }

// LookBack is the number of earlier bars that a value depends on. A recursive
// indicator counts to where the weight of all older bars falls below 1%, and a
// cumulative one gives [split.Unbounded].
func (e Expr) LookBack() int { return e.span().declaredLookBack() }

// Open is the bar's first price.
func Open() Expr { return Column("open") }

// High is the bar's highest price.
func High() Expr { return Column("high") }

// Low is the bar's lowest price.
func Low() Expr { return Column("low") }

// Close is the bar's last price.
func Close() Expr { return Column("close") }

// Volume is the bar's volume. A series that has none is refused.
func Volume() Expr { return Column("volume") }

// Column is a column of a [Timed] series.
func Column(name string) Expr {
	return build(&node{settings: settings{op: opColumn, text: name}}, name)
}

// Const is the same finite number at every bar.
func Const(v float64) Expr {
	return build(&node{settings: settings{op: "const", number: v}}, fmt.Sprint(v))
}

// Add is e + x.
func (e Expr) Add(x Expr) Expr { return apply("add", e, x) }

// Sub is e - x.
func (e Expr) Sub(x Expr) Expr { return apply("sub", e, x) }

// Mul is e * x.
func (e Expr) Mul(x Expr) Expr { return apply("mul", e, x) }

// Times is e * k.
func (e Expr) Times(k float64) Expr { return e.Mul(Const(k)) }

// Div is e / x, and NaN where x is 0.
func (e Expr) Div(x Expr) Expr { return apply("div", e, x) }

// DivOr is e / x, and fallback where x is 0.
func (e Expr) DivOr(x Expr, fallback float64) Expr { return apply("div_or", e, x, Const(fallback)) }

// RelativeTo is e/x - 1, and NaN where x is 0. SMA(Close(), 20).RelativeTo(Close())
// does not depend on the level of prices.
func (e Expr) RelativeTo(x Expr) Expr { return e.Div(x).Sub(Const(1)).called("relative", e, x) }

// Above is 1 where e > x by more than rounding (6e-14 of x), and otherwise 0.
func (e Expr) Above(x Expr) Expr { return whereAbove(e, x, Const(1)).called("above", e, x) }

// Abs is the absolute value of x.
func Abs(x Expr) Expr { return apply("abs", x) }

// Sqrt is the square root of x, and NaN where x is negative.
func Sqrt(x Expr) Expr { return apply("sqrt", x) }

// Log is the natural logarithm of x, and NaN where x is not positive.
func Log(x Expr) Expr { return apply("log", x) }

// Clip keeps x within low and high.
func Clip(x Expr, low, high float64) Expr {
	if low > high {
		return refuse("cannot clip %v from %v down to %v", x, low, high)
	}
	return apply("min", apply("max", x, Const(low)), Const(high)).called("clip", x, low, high)
}
