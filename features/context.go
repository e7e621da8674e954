package features

import (
	"cmp"
	"fmt"
	"time"
)

// Context names another series, such as an index, whose features are joined to an
// asset's bars as of each one. Give the series itself in [Inputs.Context].
//
// A bar sees the context's last bar that ended no later. A date-only bar may have
// closed at any time on its date, so where either series is date-only, a bar sees
// earlier dates only. To see the same date, give both series their closing times
// with [bars.Series.ClosingAt], or set SameMarket.
type Context struct {
	// Symbol is that of the series.
	Symbol string
	// SameMarket declares that date-only bars of the context and the asset close together.
	SameMarket bool
	// MaxAge is how long after its end a context bar still stands in for a missing
	// one. After that the feature is NaN. The default is 35 days.
	MaxAge time.Duration
}

// Of computes x on the context's own bars, and joins it. The result composes like
// any feature: Beta(Returns(Close(), 1), index.Of(Returns(Close(), 1)), 60).
// x itself cannot contain joins or ranks.
func (c Context) Of(x Expr) Expr {
	s := settings{op: opContext, text: c.Symbol, flag: c.SameMarket, age: cmp.Or(c.MaxAge, 35*day)}
	return build(&node{settings: s}, "", x).called(c.Symbol, x)
}

func prepareContext(n *node) error {
	if n.args[0].joins {
		return fmt.Errorf("a feature of the context %q can read its bars and the calendar only", n.text)
	}
	n.own.lookBack = 1 // the date before
	return prepareAge(n)
}

// sees reports whether a context node at an asset's bar may use the context's bar.
func (n *node) sees(asset, context moment) bool {
	if n.flag && asset.dateOnly && context.dateOnly {
		return !context.end.After(asset.end)
	}
	return !context.end.After(asset.certain()) && (!context.dateOnly || context.end.Before(dateOf(asset.end)))
}

// fresh reports whether a value from a given time is young enough for n at a bar.
func (n *node) fresh(at moment, from time.Time) bool { return at.end.Sub(from) <= n.age }
