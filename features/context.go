package features

import (
	"cmp"
	"fmt"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/internal/asof"
)

// Context names another series, such as an index, whose features are joined to an
// asset's bars as of each one. Give the series itself in [Inputs.Context].
//
// A bar sees the context's last bar that surely ended no later. A date-only bar may have
// closed at any time on its date, so where either series is date-only, a bar sees
// earlier dates only. To see the same date, give both series their closing times
// with [bars.Series.ClosingAt], or set SameMarket. Where the reader had to guess a zone
// or which end of a bar a time marks, the context is held back by as much as the guess
// may be wrong, and the dataset has a finding that says so.
type Context struct {
	// Symbol is that of the series.
	Symbol string
	// SameMarket declares that bars of the context and the asset close together
	// where their dates or times are written alike.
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

// rule says what an asset sees of a context node's series.
func (n *node) rule(asset, context bars.Uncertainty) asof.Rule {
	return asof.Between(asset, context, n.flag)
}

func delayRemedy(n *node, asset, context source) string {
	if n.flag {
		return asof.Remedy(context, asset)
	}
	return "if it closes with the asset set Context.SameMarket, or else " + asof.Remedy(context, asset)
}
