package lstm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// An objective ties the network's raw scores to the task. For classes they go
// through a softmax, and for regression they are standardised targets.
type objective struct {
	classes      bool
	shift, scale []float64 // for each regression target
}

// standardising returns the objective for regression on so many outputs.
func standardising(targets, weights []float64, outputs int) objective {
	var o objective
	column := make([]float64, len(weights))
	for k := range outputs {
		for i := range column {
			column[i] = targets[i*outputs+k]
		}
		// Dividing by the largest keeps the squares in range, and makes the
		// spread of a constant exactly zero.
		var mean, spread float64
		largest := floats.Norm(column, math.Inf(1))
		if largest > 0 {
			for i := range column {
				column[i] /= largest
			}
			mean, spread = stat.PopMeanStdDev(column, weights)
		}
		if math.IsNaN(spread) { // the root of a rounding error below zero
			spread = 0
		}
		o.shift = append(o.shift, mean*largest)
		o.scale = append(o.scale, spread*largest)
	}
	return o
}

// standardise replaces regression targets by the scores that would predict them.
func (o *objective) standardise(targets []float64) {
	for i, y := range targets {
		if k := i % len(o.scale); o.scale[k] > 0 {
			targets[i] = y/o.scale[k] - o.shift[k]/o.scale[k]
		} else {
			targets[i] = 0
		}
	}
}

// predict turns scores into forecasts.
func (o *objective) predict(dst []float64, scores []float32) {
	if o.classes {
		softmax(dst, scores)
		return
	}
	for k, score := range scores {
		dst[k] = o.shift[k] + o.scale[k]*float64(score)
	}
}

// slope sets dScores to the gradient of one forecast, divided by the factor that
// it returns. The factor stays in float64, so tiny targets do not underflow.
func (o *objective) slope(dScores []float32, forecast []float64, output int) float64 {
	if !o.classes {
		clear(dScores)
		dScores[output] = 1
		return o.scale[output]
	}
	others := 0.0
	for k, p := range forecast {
		if k != output {
			dScores[k] = float32(-p)
			others += p
		}
	}
	dScores[output] = float32(others)
	return forecast[output]
}

// loss returns a row's log loss or mean squared error, and sets slope to its
// gradient by the scores. For classes the target is one value, the class's index.
func (o *objective) loss(slope []float64, scores []float32, target []float64) float64 {
	if o.classes {
		class := int(target[0])
		logSum := softmax(slope, scores)
		slope[class]--
		return logSum - float64(scores[class])
	}
	sum, n := 0.0, float64(len(scores))
	for k, score := range scores {
		miss := float64(score) - target[k]
		sum += miss * miss
		slope[k] = 2 * miss / n
	}
	return sum / n
}

// softmax returns the logarithm of its denominator.
func softmax(dst []float64, scores []float32) float64 {
	top, sum := float64(slices.Max(scores)), 0.0
	for k, score := range scores {
		dst[k] = math.Exp(float64(score) - top)
		sum += dst[k]
	}
	for k := range scores {
		dst[k] /= sum
	}
	return top + math.Log(sum)
}
