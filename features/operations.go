package features

import (
	"fmt"
	"math"

	"github.com/nopeek-go/nopeek/features/internal/flow"
	"github.com/nopeek-go/nopeek/internal/kernel/elementwise"
	"github.com/nopeek-go/nopeek/internal/num"
)

// The operations whose values come from outside the machine.
const (
	opColumn    = "column"
	opCalendar  = "calendar"
	opContext   = "context"
	opPublished = "published"
	opScheduled = "scheduled"
	opRank      = "rank"
	opCrossZ    = "cross_zscore"
)

// operation is one kind of node. Saved definitions use these names, so an
// operation's meaning can never change.
type operation struct {
	args    int               // -1 for any number
	least   int               // the shortest period
	prepare func(*node) error // checks the other settings and sets the node's own span
	lower   lowering          // nil if the values come from outside
}

type lowering func(g *flow.Graph, n *node, in []flow.Ref) flow.Ref

var operations = map[string]operation{
	opColumn:    {},
	opCalendar:  {prepare: prepareCalendar},
	opContext:   {args: 1, prepare: prepareContext},
	opPublished: {prepare: prepareAge},
	opScheduled: {},
	opRank:      {args: 1},
	opCrossZ:    {args: 1},

	"const":  {lower: func(g *flow.Graph, n *node, _ []flow.Ref) flow.Ref { return g.Const(n.number) }},
	"add":    arithmetic(elementwise.Add, 2),
	"sub":    arithmetic(elementwise.Sub, 2),
	"mul":    arithmetic(elementwise.Mul, 2),
	"min":    arithmetic(elementwise.Min, 2),
	"max":    arithmetic(elementwise.Max, 2),
	"abs":    arithmetic(elementwise.Abs, 1),
	"sqrt":   arithmetic(elementwise.Sqrt, 1),
	"else":   arithmetic(elementwise.Else, 2),
	"above":  arithmetic(elementwise.Above, 3),
	"div_or": arithmetic(elementwise.DivOr, 3),
	"div": {args: 2, lower: func(g *flow.Graph, _ *node, in []flow.Ref) flow.Ref {
		return g.Do(elementwise.DivOr, in[0], in[1], g.Const(math.NaN()))
	}},
	"log": mapping(num.Log),
	"sin": mapping(num.Sin),
	"cos": mapping(num.Cos),

	"lag": {args: 1,
		prepare: func(n *node) error { n.own = span{n.bars, n.bars}; return nil },
		lower:   func(g *flow.Graph, n *node, in []flow.Ref) flow.Ref { return g.Lag(in[0], n.bars) }},
	"sum":     folding(elementwise.Add),
	"lowest":  folding(elementwise.Min),
	"highest": folding(elementwise.Max),
	"sma":     statistic((*flow.Graph).Mean),
	"wma":     statistic((*flow.Graph).WeightedMean),
	"moment3": statistic((*flow.Graph).ThirdMoment),
	"comoment": windowed(2, 2, func(g *flow.Graph, n *node, in []flow.Ref) flow.Ref {
		return g.Comoment(in[0], in[1], n.bars)
	}),
	"mean_deviation": windowed(1, 1, lowerMeanDeviation),
	"fracdiff":       windowed(1, 1, lowerFracDiff),

	"ema":    smoothing(func(n float64) float64 { return 2 / (n + 1) }),
	"wilder": smoothing(func(n float64) float64 { return 1 / n }),
	"cumsum": cumulative(runningSum),
	"peak":   cumulative(runningPeak),
	"obv":    {args: 2, prepare: prepareCumulative, lower: lowerOBV},
	"custom": {args: -1, prepare: prepareCustom, lower: lowerCustom},
}

func arithmetic(op elementwise.Op, args int) operation {
	return operation{args: args, lower: func(g *flow.Graph, _ *node, in []flow.Ref) flow.Ref { return g.Do(op, in...) }}
}

// blockFunc is the body of a [flow.Routine].
type blockFunc = func(dst []float64, in [][]float64, state []float64)

// routine wraps a body that needs no scratch space of its own.
func routine(window, state int, run blockFunc) flow.Routine {
	return flow.Routine{Window: window, State: state, New: func() blockFunc { return run }}
}

func mapping(f func(float64) float64) operation {
	r := routine(1, 0, func(dst []float64, in [][]float64, _ []float64) {
		for i, x := range in[0] {
			dst[i] = f(x)
		}
	})
	return operation{args: 1, lower: func(g *flow.Graph, _ *node, in []flow.Ref) flow.Ref { return g.Call(r, in...) }}
}

func windowed(args, least int, lower lowering) operation {
	return operation{args, least, func(n *node) error { n.own = span{n.bars - 1, n.bars - 1}; return nil }, lower}
}

func statistic(f func(*flow.Graph, flow.Ref, int) flow.Ref) operation {
	return windowed(1, 1, func(g *flow.Graph, n *node, in []flow.Ref) flow.Ref { return f(g, in[0], n.bars) })
}

func folding(op elementwise.Op) operation {
	return statistic(func(g *flow.Graph, x flow.Ref, n int) flow.Ref { return g.Fold(op, x, n) })
}

// forgotten is the weight below which a recursion no longer counts as depending on a bar.
const forgotten = 0.01

func smoothing(weight func(n float64) float64) operation {
	prepare := func(n *node) error {
		// All bars more than m ago together weigh (1-weight)^(m+1).
		memory := int(math.Log(forgotten) / math.Log1p(-weight(float64(n.bars))))
		n.own = span{n.skip + n.bars - 1, memory}
		return nil
	}
	return operation{1, 1, prepare, func(g *flow.Graph, n *node, in []flow.Ref) flow.Ref {
		if n.bars == 1 && n.skip == 0 {
			return in[0]
		}
		return g.Smooth(in[0], flow.Smoother{Weight: weight(float64(n.bars)), Skip: n.skip, Seed: n.bars, Short: n.flag})
	}}
}

func prepareCumulative(n *node) error {
	n.own.lookBack = endless
	return nil
}

func cumulative(r flow.Routine) operation {
	return operation{args: 1, prepare: prepareCumulative,
		lower: func(g *flow.Graph, _ *node, in []flow.Ref) flow.Ref { return g.Call(r, in...) }}
}

// runningSum passes over a NaN, and gives NaN there.
var runningSum = routine(1, 1, func(dst []float64, in [][]float64, state []float64) {
	total := state[0]
	dst = dst[:len(in[0])]
	for i, x := range in[0] {
		if !math.IsNaN(x) {
			total += x
			x = total
		}
		dst[i] = x
	}
	state[0] = total
})

// runningPeak is the highest value so far, or 0 if that is higher.
var runningPeak = routine(1, 1, func(dst []float64, in [][]float64, state []float64) {
	for i, x := range in[0] {
		if x > state[0] {
			state[0] = x
		}
		dst[i] = max(x, state[0])
	}
})

// lowerOBV takes prices within a share of n.number of each other as equal.
func lowerOBV(g *flow.Graph, n *node, in []flow.Ref) flow.Ref {
	price, volume := in[0], in[1]
	before, margin := g.Lag(price, 1), g.Const(1+n.number)
	rose := g.Do(elementwise.Above, price, g.Do(elementwise.Mul, before, margin), volume)
	fell := g.Do(elementwise.Above, before, g.Do(elementwise.Mul, price, margin), volume)
	signed := g.Do(elementwise.Sub, rose, fell)
	return g.Call(runningSum, g.Do(elementwise.Else, signed, volume))
}

// lowerMeanDeviation gives the mean distance of a window's values from their mean.
func lowerMeanDeviation(g *flow.Graph, n *node, in []flow.Ref) flow.Ref {
	return g.Call(routine(n.bars, 0, func(dst []float64, in [][]float64, _ []float64) {
		clear(dst)
		for k := range n.bars {
			elementwise.Do(elementwise.AddGap, dst, in[0][k:], in[1][n.bars-1:], dst)
		}
		for i := range dst {
			dst[i] /= float64(n.bars)
		}
	}), in[0], g.Mean(in[0], n.bars))
}

func lowerFracDiff(g *flow.Graph, n *node, in []flow.Ref) flow.Ref {
	return g.Call(flow.Routine{Window: n.bars, New: func() blockFunc {
		weights := make([]float64, n.bars) // oldest first
		w := 1.0
		for k := range n.bars {
			weights[n.bars-1-k] = w
			w *= (float64(k) - n.number) / float64(k+1)
		}
		return func(dst []float64, in [][]float64, _ []float64) {
			for i := range dst {
				sum := 0.0
				for k, x := range in[0][i:][:len(weights)] {
					sum += float64(weights[k] * x)
				}
				dst[i] = sum
			}
		}
	}}, in...)
}

func prepareAge(n *node) error {
	if n.age <= 0 {
		return fmt.Errorf("the maximum age of %q must be above zero, not %v", n.text, n.age)
	}
	return nil
}
