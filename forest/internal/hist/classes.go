package hist

import (
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/internal/num"
)

const (
	// maxStep bounds a Newton step, which has no limit as a probability nears 0.
	maxStep = 10
	// minProbability keeps running probabilities from underflowing for good.
	minProbability = 1e-100
)

// classification minimises the log loss of a softmax.
//
// It keeps probabilities rather than scores. A leaf then multiplies them, which takes
// one exponential for the leaf instead of one for each row.
//
// Two classes take one tree a round, which moves them in opposite directions.
type classification struct {
	labels, weights       []float64
	equal                 bool // every weight is 1
	start                 []float64
	probabilities         [][]float64 // by class and row, as of the start of the round
	moved                 [][]float64 // the same times this round's leaves
	gradients, curvatures []float64
}

func newClassification(classes int, labels, weights []float64, equal bool, n int) *classification {
	c := &classification{
		labels: labels, weights: weights, equal: equal, start: make([]float64, classes),
		gradients: make([]float64, n), curvatures: make([]float64, n),
	}
	for i, class := range labels[:n] {
		c.start[int(class)] += weights[i]
	}
	for k, weight := range c.start {
		if weight == 0 { // a class that was never seen is rare, not impossible
			c.start[k] = 0.5
		}
	}
	for k, share := range grow.Normalise(c.start) {
		c.start[k] = math.Log(share)
		c.probabilities = append(c.probabilities, make([]float64, len(labels)))
		c.moved = append(c.moved, slices.Repeat([]float64{share}, len(labels)))
	}
	return c
}

func (c *classification) base() []float64 { return c.start }

func (c *classification) binary() bool { return len(c.start) == 2 }

func (c *classification) trees() int { return len(c.start) - num.Bit(c.binary()) }

func (c *classification) derivatives() (gradients, curvatures []float64) {
	return c.gradients, c.curvatures
}

func (c *classification) differentiate(k int, s grow.Span) {
	// One of the K scores is redundant, which the factor K/(K-1) allows for (Friedman, 2001).
	factor := 1.0
	if classes := float64(len(c.start)); classes > 2 {
		factor = classes / (classes - 1)
	}
	own := c.probabilities[k][s.From:s.To]
	labels, w := c.labels[s.From:][:len(own)], c.weights[s.From:][:len(own)]
	g, h := c.gradients[s.From:][:len(own)], c.curvatures[s.From:][:len(own)]
	class := math.Float64bits(float64(k)) // integers compare in fewer steps
	for i, p := range own {
		g[i] = w[i] * (float64(num.Bit(math.Float64bits(labels[i]) == class)) - p)
		h[i] = w[i] * factor * p * (1 - p)
	}
}

func (c *classification) leafValue(_ []uint32, step, _ float64) float64 {
	return min(max(step, -maxStep), maxStep)
}

func (c *classification) add(k int, rows []uint32, value float64) {
	moved, factor := c.moved[k], math.Exp(value)
	for _, row := range rows {
		moved[row] *= factor
	}
}

func (c *classification) outputs(dst []float64, value float64) []float64 {
	if c.binary() {
		return append(dst, value/2, -value/2)
	}
	return append(dst, value)
}

func (c *classification) endRound(s grow.Span) (loss float64) {
	var buffer [256]float64
	for from := s.From; from < s.To; from += len(buffer) {
		totals := buffer[:min(len(buffer), s.To-from)]
		clear(totals)
		for _, moved := range c.moved {
			for i, p := range moved[from:][:len(totals)] {
				totals[i] += p
			}
		}
		for i, total := range totals {
			totals[i] = 1 / total
		}
		for k := range c.moved {
			moved := c.moved[k][from:][:len(totals)]
			for i, p := range moved {
				p *= totals[i]
				if p < minProbability {
					p = minProbability
				} else if p > 1 {
					p = 1
				}
				moved[i] = p
			}
			copy(c.probabilities[k][from:], moved)
		}
	}
	// With equal weights, one logarithm serves a product of many probabilities.
	product := 1.0
	for i := s.From; i < s.To; i++ {
		product *= c.probabilities[int(c.labels[i])][i]
		if !c.equal || product < minProbability || i == s.To-1 {
			loss -= float64(c.weights[i] * math.Log(product))
			product = 1
		}
	}
	return loss
}

func (c *classification) inUnits(loss float64) float64 { return loss }
