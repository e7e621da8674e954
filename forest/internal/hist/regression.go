package hist

import (
	"math"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/internal/num"
)

// An objective holds the running predictions for one target, or for the classes.
// Its rows are the training rows and then the validation rows.
type objective interface {
	// base is the best constant for each of its outputs.
	base() []float64
	// trees is how many trees it takes in a round.
	trees() int
	// differentiate brings the derivatives up to date for tree k, within s.
	differentiate(k int, s grow.Span)
	// derivatives returns, by row, the weighted downhill gradients and the weighted curvatures.
	derivatives() (gradients, curvatures []float64)
	// leafValue returns the value for rows, given their Newton step and its shrinkage.
	leafValue(rows []uint32, step, shrinkage float64) float64
	// add moves the predictions of rows by the value of a leaf of tree k.
	add(k int, rows []uint32, value float64)
	// outputs appends a leaf's value as it is in the finished model.
	outputs(dst []float64, value float64) []float64
	// endRound ends a round for the rows in s, and returns the weighted sum of their losses.
	endRound(s grow.Span) float64
	// inUnits turns such a loss into the target's own units.
	inUnits(loss float64) float64
}

// regression works in units of 2^exponent.
type regression struct {
	huber                         bool
	delta                         float64 // where Huber's loss turns linear
	quantile                      float64 // 0 but for the pinball loss
	start                         float64
	exponent                      int
	residuals, weights, gradients []float64
	items                         []weighted
}

// newRegression takes over labels, the first n of which are for training.
func newRegression(settings Settings, labels, weights []float64, n int) *regression {
	r := &regression{
		huber: settings.Huber, quantile: settings.Quantile, exponent: grow.Rescale(labels, n),
		residuals: labels, weights: weights, gradients: make([]float64, n),
	}
	if r.huber || r.quantile > 0 {
		rows := grow.Iota(make([]uint32, n))
		if r.huber {
			r.delta = huberDelta(r.residualsOf(rows))
		}
		r.start = r.leafValue(rows, 0, 1)
	} else {
		r.start, _ = grow.Moments(labels[:n], weights)
	}
	for i := range labels {
		labels[i] -= r.start
	}
	return r
}

// huberDelta is twice the median absolute deviation, or if that is 0, twice the mean one.
func huberDelta(items []weighted) float64 {
	median, sum := weightedQuantile(items, 0.5), 0.0
	for i, item := range items {
		items[i].value = math.Abs(item.value - median)
		sum += float64(items[i].value * item.weight)
	}
	if deviation := weightedQuantile(items, 0.5); deviation > 0 {
		return 2 * deviation
	}
	return 2 * sum / float64(len(items))
}

func (r *regression) base() []float64 { return r.outputs(nil, r.start) }

func (r *regression) trees() int { return 1 }

func (r *regression) derivatives() (gradients, curvatures []float64) { return r.gradients, r.weights }

func (r *regression) differentiate(_ int, s grow.Span) {
	residuals := r.residuals[s.From:s.To]
	g, w := r.gradients[s.From:][:len(residuals)], r.weights[s.From:][:len(residuals)]
	switch delta, q := r.delta, r.quantile; {
	case r.huber:
		for i, e := range residuals {
			g[i] = w[i] * min(max(e, -delta), delta)
		}
	case r.quantile > 0:
		slope := [3]float64{q - 1, 0, q}
		for i, e := range residuals {
			g[i] = w[i] * slope[num.Bit(e >= 0)+num.Bit(e > 0)]
		}
	default:
		for i, e := range residuals {
			g[i] = w[i] * e
		}
	}
}

func (r *regression) residualsOf(rows []uint32) []weighted {
	r.items = num.Resize(r.items, len(rows))
	for i, row := range rows {
		r.items[i] = weighted{r.residuals[row], r.weights[row]}
	}
	return r.items
}

// leafValue follows Friedman (2001) for the losses that lack a useful curvature: a quantile of
// the residuals, and for Huber's loss one step on from their median.
func (r *regression) leafValue(rows []uint32, step, shrinkage float64) float64 {
	switch {
	case r.quantile > 0:
		return shrinkage * weightedQuantile(r.residualsOf(rows), r.quantile)
	case r.huber:
		median := weightedQuantile(r.residualsOf(rows), 0.5)
		var sum, weight float64
		for _, item := range r.items {
			sum += float64(item.weight * min(max(item.value-median, -r.delta), r.delta))
			weight += item.weight
		}
		return shrinkage * (median + sum/weight)
	}
	return step
}

func (r *regression) add(_ int, rows []uint32, value float64) {
	residuals := r.residuals
	for _, row := range rows {
		residuals[row] -= value
	}
}

func (r *regression) outputs(dst []float64, value float64) []float64 {
	return append(dst, math.Ldexp(value, r.exponent))
}

func (r *regression) endRound(s grow.Span) (sum float64) {
	residuals := r.residuals[s.From:s.To]
	w := r.weights[s.From:][:len(residuals)]
	switch delta, q := r.delta, r.quantile; {
	case r.huber:
		for i, e := range residuals {
			d := min(math.Abs(e), delta)
			sum += float64(w[i] * d * (float64(2*math.Abs(e)) - d))
		}
	case r.quantile > 0:
		for i, e := range residuals {
			sum += float64(w[i] * max(q*e, (q-1)*e))
		}
	default:
		for i, e := range residuals {
			sum += float64(w[i] * e * e)
		}
	}
	return sum
}

func (r *regression) inUnits(loss float64) float64 {
	if r.quantile > 0 {
		return math.Ldexp(loss, r.exponent)
	}
	return math.Ldexp(loss, 2*r.exponent)
}

type weighted struct{ value, weight float64 }

// weightedQuantile returns the least value at or below which lies a share q of the weight.
// It is a weighted quickselect: it reorders items, and takes linear time on average.
func weightedQuantile(items []weighted, q float64) float64 {
	wanted := 0.0
	for _, item := range items {
		wanted += item.weight
	}
	wanted *= q
	// The pivots need only be unrelated to the order, so they come from a fixed
	// sequence: the linear congruential generator of Knuth's MMIX.
	state := uint64(len(items))
	for {
		state = state*6364136223846793005 + 1442695040888963407
		pivot := items[(state>>32)*uint64(len(items))>>32].value
		less, weight := moveBelow(items, pivot)
		if less > 0 && weight >= wanted {
			items = items[:less]
			continue
		}
		same, own := moveBelow(items[less:], math.Nextafter(pivot, math.Inf(1)))
		items = items[less+same:]
		wanted = wanted - weight - own
		if wanted <= 0 || len(items) == 0 || same == 0 {
			return pivot
		}
	}
}

// moveBelow brings the items below limit to the front, without branching on them.
func moveBelow(items []weighted, limit float64) (n int, weight float64) {
	for i, item := range items {
		items[i], items[n] = items[n], item
		n += num.Bit(item.value < limit)
	}
	for _, item := range items[:n] {
		weight += item.weight
	}
	return n, weight
}
