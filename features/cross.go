package features

import (
	"math"
	"slices"
	"sort"

	"github.com/nopeek-go/nopeek/features/internal/asof"
)

// Rank is the share of the universe's members whose x is lower, counting ties and the
// asset itself as half, among those with a value at a bar that ends at the same time.
// The middle is 0.5. An asset outside the universe is placed among the members without
// moving them. Bars whose ends are not exact need [Inputs.OneMarket].
func Rank(x Expr) Expr { return apply(opRank, x) }

// CrossZScore is like [Rank], but gives the distance from the members' mean in their
// standard deviations, with denominator n-1. It is 0 where they are all equal.
func CrossZScore(x Expr) Expr { return apply(opCrossZ, x) }

// crossSection holds the members' values at one time. Sorting them makes the results
// independent of the assets' order.
type crossSection struct {
	values          []float64
	mean, deviation float64
}

func (c *crossSection) reset() { c.values = c.values[:0] }

func (c *crossSection) add(x float64) {
	if !math.IsNaN(x) {
		c.values = append(c.values, x)
	}
}

// summarise sorts the values, and finds their moments by Welford's recurrence.
func (c *crossSection) summarise() {
	slices.Sort(c.values)
	var mean, squares float64
	for i, x := range c.values {
		distance := x - mean
		mean += distance / float64(i+1)
		squares += float64(distance * (x - mean))
	}
	c.mean, c.deviation = mean, math.Sqrt(squares/float64(max(1, len(c.values)-1)))
}

// place gives the value of a cross-sectional node for an asset whose argument is x.
func (c *crossSection) place(n *node, x float64) float64 {
	switch {
	case math.IsNaN(x) || len(c.values) == 0:
		return math.NaN()
	case n.op == opRank:
		below := sort.SearchFloat64s(c.values, x)
		notAbove := sort.Search(len(c.values), func(i int) bool { return c.values[i] > x })
		return float64(below+notAbove) / float64(2*len(c.values))
	case c.deviation == 0:
		return 0
	}
	return (x - c.mean) / c.deviation
}

// checkComparable refuses to compare assets whose bars may not close when they seem to.
func checkComparable(sources []source, oneMarket bool) error {
	for _, s := range sources[min(1, len(sources)-1):] {
		if err := asof.Together(sources[0], s, oneMarket, "Inputs.OneMarket"); err != nil {
			return err
		}
	}
	return nil
}
