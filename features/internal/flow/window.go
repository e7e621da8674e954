package flow

import (
	"math/bits"

	"github.com/nopeek-go/nopeek/internal/kernel/elementwise"
)

// A statistic of the last n bars is merged from that of a newer and an older
// part, and those likewise, in about log2(n) vector steps, by the pairwise updates of
// Chan, Golub and LeVeque (1979) and, for the third moment, Pébay (2008). Nothing is ever
// subtracted as it leaves the window, so a result depends on the window's values
// alone: it keeps no rounding residue, and a NaN is gone once it has left.

// parts returns the lengths of the two parts of a window of n > 1 bars, and
// stat for each. The newer is a power of two, so that windows share steps.
func (g *Graph) parts(n int, stat func(n int) Ref) (newer, older Ref, nNewer, nOlder float64) {
	p := 1 << (bits.Len(uint(n-1)) - 1)
	newer = stat(p)
	older = newer
	if n-p != p {
		older = stat(n - p)
	}
	return newer, g.Lag(older, p), float64(p), float64(n - p)
}

// Fold is the sum, minimum or maximum of the last n values of x.
func (g *Graph) Fold(op elementwise.Op, x Ref, n int) Ref {
	if n == 1 {
		return x
	}
	newer, older, _, _ := g.parts(n, func(n int) Ref { return g.Fold(op, x, n) })
	return g.Do(op, newer, older)
}

// window names a mean of x, or a comoment of x and y.
type window struct {
	x, y     Ref
	n        int
	comoment bool
}

func (g *Graph) once(w window, build func() Ref) Ref {
	r, ok := g.windows[w]
	if !ok {
		r = build()
		g.windows[w] = r
	}
	return r
}

// Mean is the mean of the last n values. That of equal values is exact.
func (g *Graph) Mean(x Ref, n int) Ref {
	if n == 1 {
		return x
	}
	return g.once(window{x: x, n: n}, func() Ref {
		newer, older, _, nOlder := g.parts(n, func(n int) Ref { return g.Mean(x, n) })
		return g.plus(newer, nOlder/float64(n), g.Do(elementwise.Sub, older, newer))
	})
}

// plus is x + k*y.
func (g *Graph) plus(x Ref, k float64, y Ref) Ref { return g.Do(elementwise.MulAdd, y, g.Const(k), x) }

// shift is the older part's mean less the newer part's.
func (g *Graph) shift(x Ref, n int) Ref {
	newer, older, _, _ := g.parts(n, func(n int) Ref { return g.Mean(x, n) })
	return g.Do(elementwise.Sub, older, newer)
}

// Comoment is the sum of (x - mean x)(y - mean y) over the last n bars.
func (g *Graph) Comoment(x, y Ref, n int) Ref {
	if n == 1 {
		return g.Const(0)
	}
	return g.once(window{x, y, n, true}, func() Ref {
		newer, older, a, b := g.parts(n, func(n int) Ref { return g.Comoment(x, y, n) })
		within := newer
		if n > 2 {
			within = g.Do(elementwise.Add, newer, older)
		}
		return g.Do(elementwise.MulAdd, g.Do(elementwise.Mul, g.shift(x, n), g.Const(a*b/(a+b))), g.shift(y, n), within)
	})
}

// ThirdMoment is the sum of (x - mean x)³ over the last n bars.
func (g *Graph) ThirdMoment(x Ref, n int) Ref {
	if n == 1 {
		return g.Const(0)
	}
	newer, older, a, b := g.parts(n, func(n int) Ref { return g.ThirdMoment(x, n) })
	newer2, older2, _, _ := g.parts(n, func(n int) Ref { return g.Comoment(x, x, n) })
	d, total := g.shift(x, n), a+b
	factor := g.Do(elementwise.Mul, g.Do(elementwise.Mul, d, d), g.Const(a*b*(a-b)/(total*total)))
	factor = g.plus(g.plus(factor, 3*a/total, older2), -3*b/total, newer2)
	return g.Do(elementwise.MulAdd, d, factor, g.Do(elementwise.Add, newer, older))
}

// WeightedMean is the mean of the last n values, weighted n for the newest down
// to 1 for the oldest.
func (g *Graph) WeightedMean(x Ref, n int) Ref {
	if n == 1 {
		return x
	}
	newer, older, a, b := g.parts(n, func(n int) Ref { return g.WeightedMean(x, n) })
	// Each of the newer part's weights is b more than it would be on its own.
	total := (a + b) * (a + b + 1)
	mean := g.plus(newer, b*(b+1)/total, g.Do(elementwise.Sub, older, newer))
	return g.plus(mean, 2*a*b/total, g.Do(elementwise.Sub, g.Mean(x, int(a)), newer))
}
