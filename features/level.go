package features

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/split"
)

// checkLevels refuses a panel's column that depends on the level of prices or volumes,
// unless they are as traded. Adjusting lowers the past of just those assets that will
// rise and split, so their level tells them from the others.
func (b *batch) checkLevels(ctx context.Context, series []*bars.Series) error {
	adjusted := slices.IndexFunc(series, func(s *bars.Series) bool { return !s.LevelsKnown() })
	if len(series) < 2 || adjusted < 0 || series[b.longest()].Len() <= b.set.WarmUp() {
		return nil
	}
	depends, err := dependOnLevel(ctx, b.onOwnBars(), b.set.WarmUp())
	if err != nil {
		return err
	}
	ranksLevel := map[*node]bool{}
	for _, n := range b.nodes {
		ranksLevel[n] = n.crossSectional() && depends[n.args[0]] || slices.ContainsFunc(n.args, func(arg *node) bool { return ranksLevel[arg] })
	}
	for _, e := range b.set {
		if depends[e.node] || ranksLevel[e.node] {
			return fmt.Errorf("%w: the column %q depends on the level of prices or volumes, and those of %q may be adjusted for later splits and dividends; "+
				"use a ratio to the asset's own past, or mark series that are not adjusted with AsTraded", split.ErrLeak, e.name, series[adjusted].Symbol())
		}
	}
	return nil
}

// dependOnLevel finds the nodes whose values change when a simulated asset's prices and
// volumes are rescaled. Trying it covers a user's own indicators, as no algebra could.
func dependOnLevel(ctx context.Context, nodes []*node, warmUp int) (map[*node]bool, error) {
	const barsTried = 200
	p, err := compile(nodes, false)
	if err != nil {
		return nil, err
	}
	sample, err := bars.Market{Bars: warmUp + barsTried, Interval: time.Minute}.Series()
	if err != nil {
		return nil, err
	}
	rescaled := func(prices, volumes float64) ([][]float64, error) {
		j := newJob(p, len(nodes), sample.Len())
		for k, leaf := range p.leaves {
			values, factor := sample.Volumes(), 1e-6 // stands for whatever is not the asset's own
			if leaf.op == opColumn {
				if values, err = (barSource{sample}).values(leaf); err != nil {
					return nil, err
				}
				factor = prices
			}
			if leaf.isVolume() {
				factor = volumes
			}
			j.inputs[k] = floats.ScaleTo(make([]float64, len(values)), factor, values)
		}
		return j.outputs, piece{j, 0, sample.Len()}.run(ctx)
	}
	original, err := rescaled(1, 1)
	if err != nil {
		return nil, err
	}
	depends := map[*node]bool{}
	// Powers of two scale without rounding, and these pass any usual threshold of price.
	for _, factor := range []float64{256, 1.0 / 256} {
		changed, err := rescaled(factor, math.Sqrt(factor))
		if err != nil {
			return nil, err
		}
		for k, n := range nodes {
			depends[n] = depends[n] || differ(original[k][warmUp:], changed[k][warmUp:])
		}
	}
	return depends, nil
}

// differ allows a thousandth of a column's range, for a small number added to a divisor.
func differ(original, changed []float64) bool {
	tolerance := (floats.Max(original)-floats.Min(original))/1000 + 1e-12
	return !slices.EqualFunc(original, changed, func(x, y float64) bool {
		return x == y || math.Abs(x-y) <= tolerance || math.IsNaN(x) && math.IsNaN(y)
	})
}
