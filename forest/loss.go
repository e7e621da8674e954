package forest

import (
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel/trees"
)

// A Loss is what [Boosted] minimises. For an error e, actual less predicted:
type Loss int

const (
	// Squared is e², and forecasts the mean.
	Squared Loss = iota + 1
	// Huber is e² up to |e| = d, and d(2|e| - d) beyond, so that outliers pull less.
	// d is twice the training targets' median absolute deviation from their median,
	// or if that is 0, twice their mean absolute deviation from it.
	Huber
	// Quantile is q e above the forecast and (q-1) e below, and forecasts quantile q.
	Quantile
	// Log is minus the logarithm of the probability of the actual class.
	Log
)

// An objective holds the running predictions for one target, or for the classes.
// Its rows are the training rows and then the validation rows.
type objective interface {
	// base is the best constant for each of its outputs.
	base() []float64
	// trees is how many trees it takes in a round.
	trees() int
	// slopes returns, by row, the weighted downhill gradients and the weighted
	// curvatures for tree k. It brings them up to date within s.
	slopes(k int, s span) (gradients, curvatures []float64)
	// leaf returns the value for rows, given the Newton step and what share of the
	// plain step the penalties have left of it.
	leaf(rows []uint32, step, share float64) float64
	// add moves the predictions of rows by the value of a leaf of tree k.
	add(k int, rows []uint32, value float64)
	// outputs appends a leaf's value as it is in the finished model.
	outputs(dst []float64, value float64) []float64
	// finish ends a round for the rows in s, and returns the weighted sum of their losses.
	finish(s span) float64
	// inUnits turns such a loss into the target's own units.
	inUnits(loss float64) float64
}

// regression works in units of 2^exponent.
type regression struct {
	loss                          Loss
	level                         float64 // the quantile, or where Huber's loss turns
	start                         float64
	exponent                      int
	residuals, weights, gradients []float64
	items                         []weighted
}

// newRegression takes over labels, the first n of which are for training.
func newRegression(settings *Boosted, labels, weights []float64, n int) *regression {
	r := &regression{
		loss: settings.Loss, level: settings.Quantile, exponent: magnitude(labels[:n]),
		residuals: labels, weights: weights, gradients: make([]float64, n),
	}
	shift(labels, -r.exponent)
	if r.loss == Squared {
		r.start, _ = moments(labels[:n], weights)
	} else {
		rows := make([]uint32, n)
		ascend(rows, 0)
		if r.loss == Huber {
			r.level = huberLevel(r.weigh(rows))
		}
		r.start = r.leaf(rows, 0, 1)
	}
	for i := range labels {
		labels[i] -= r.start
	}
	return r
}

func huberLevel(items []weighted) float64 {
	median, sum := quantile(items, 0.5), 0.0
	for i, item := range items {
		items[i].value = math.Abs(item.value - median)
		sum += float64(items[i].value * item.weight)
	}
	if deviation := quantile(items, 0.5); deviation > 0 {
		return 2 * deviation
	}
	return 2 * sum / float64(len(items))
}

func (r *regression) base() []float64 { return r.outputs(nil, r.start) }

func (r *regression) trees() int { return 1 }

func (r *regression) slopes(_ int, s span) (gradients, curvatures []float64) {
	residuals := r.residuals[s.from:s.to]
	g, w, level := r.gradients[s.from:][:len(residuals)], r.weights[s.from:][:len(residuals)], r.level
	switch r.loss {
	case Huber:
		for i, e := range residuals {
			g[i] = w[i] * min(max(e, -level), level)
		}
	case Quantile:
		slope := [3]float64{level - 1, 0, level}
		for i, e := range residuals {
			g[i] = w[i] * slope[trees.Bit(e >= 0)+trees.Bit(e > 0)]
		}
	default:
		for i, e := range residuals {
			g[i] = w[i] * e
		}
	}
	return r.gradients, r.weights
}

func (r *regression) weigh(rows []uint32) []weighted {
	r.items = resized(r.items, len(rows))
	for i, row := range rows {
		r.items[i] = weighted{r.residuals[row], r.weights[row]}
	}
	return r.items
}

// leaf follows Friedman for the losses that lack a useful curvature: a quantile of
// the residuals, and for Huber's loss one step on from their median.
func (r *regression) leaf(rows []uint32, step, share float64) float64 {
	switch r.loss {
	case Quantile:
		return share * quantile(r.weigh(rows), r.level)
	case Huber:
		median, sum, weight := quantile(r.weigh(rows), 0.5), 0.0, 0.0
		for _, item := range r.items {
			sum += float64(item.weight * min(max(item.value-median, -r.level), r.level))
			weight += item.weight
		}
		return share * (median + sum/weight)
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

func (r *regression) finish(s span) (sum float64) {
	residuals := r.residuals[s.from:s.to]
	w, level := r.weights[s.from:][:len(residuals)], r.level
	switch r.loss {
	case Huber:
		for i, e := range residuals {
			d := min(math.Abs(e), level)
			sum += float64(w[i] * d * (float64(2*math.Abs(e)) - d))
		}
	case Quantile:
		for i, e := range residuals {
			sum += float64(w[i] * max(level*e, (level-1)*e))
		}
	default:
		for i, e := range residuals {
			sum += float64(w[i] * e * e)
		}
	}
	return sum
}

func (r *regression) inUnits(loss float64) float64 {
	if r.loss == Quantile {
		return math.Ldexp(loss, r.exponent)
	}
	return math.Ldexp(loss, 2*r.exponent)
}

type weighted struct{ value, weight float64 }

// quantile returns the least value at or below which lies a share q of the weight.
// It reorders items, and takes linear time on average.
func quantile(items []weighted, q float64) float64 {
	wanted := 0.0
	for _, item := range items {
		wanted += item.weight
	}
	wanted *= q
	// The pivots need only be unrelated to the order, so a fixed sequence will do.
	for state := uint64(len(items)); ; {
		state = state*6364136223846793005 + 1442695040888963407
		pivot := items[(state>>32)*uint64(len(items))>>32].value
		less, weight := moveBelow(items, pivot)
		if less > 0 && weight >= wanted {
			items = items[:less]
			continue
		}
		same, own := moveBelow(items[less:], math.Nextafter(pivot, math.Inf(1)))
		if items, wanted = items[less+same:], wanted-weight-own; wanted <= 0 || len(items) == 0 || same == 0 {
			return pivot
		}
	}
}

// moveBelow brings the items below limit to the front, without branching on them.
func moveBelow(items []weighted, limit float64) (n int, weight float64) {
	for i, item := range items {
		items[i], items[n] = items[n], item
		n += trees.Bit(item.value < limit)
	}
	for _, item := range items[:n] {
		weight += item.weight
	}
	return n, weight
}

func ascend(rows []uint32, first int) {
	for i := range rows {
		rows[i] = uint32(first + i)
	}
}
