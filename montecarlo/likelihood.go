package montecarlo

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/optimize"
)

// maxPersistence bounds alpha + beta, so that the variance has a long-run level.
const maxPersistence = 0.999

// nextVariance is the GARCH(1,1) recursion (Bollerslev) with a long-run variance of 1.
func nextVariance(variance, r, alpha, beta float64) float64 {
	return 1 - alpha - beta + alpha*r*r + beta*variance
}

// fitGARCH maximises the normal likelihood of returns x with mean 0 and variance 1.
//
// On a short sample that likelihood has several peaks, and it is flat in beta where
// alpha is 0. So Nelder-Mead starts from every peak of a grid.
func fitGARCH(x []float64) (alpha, beta float64, err error) {
	// The search is over two angles, whose squared sines are alpha + beta as a share of
	// its limit, and alpha's share of that. Unlike a logistic, a sine reaches its bounds.
	weights := func(angles []float64) (alpha, beta float64) {
		persistence := maxPersistence * squaredSine(angles[0])
		alpha = persistence * squaredSine(angles[1])
		return alpha, max(persistence-alpha, 0)
	}
	deviance := func(angles []float64) float64 {
		alpha, beta := weights(angles)
		var logs logSum
		var squares float64
		variance := 1.0
		for _, r := range x {
			logs.add(variance)
			squares += r * r / variance
			variance = nextVariance(variance, r, alpha, beta)
		}
		return logs.total() + squares
	}
	persistences := mapped([]float64{0.02, 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.88, 0.93, 0.96, 0.98, 0.992, 0.999}, angleOf)
	shares := mapped([]float64{0.001, 0.005, 0.015, 0.04, 0.08, 0.15, 0.3, 0.5, 0.75, 0.98}, angleOf)
	best, err := minimise(deviance, gridMinima(deviance, persistences, shares), 0.05)
	if err != nil {
		return 0, 0, err
	}
	alpha, beta = weights(best)
	return alpha, beta, nil
}

func squaredSine(angle float64) float64 { return math.Sin(angle) * math.Sin(angle) }

func angleOf(squaredSine float64) float64 { return math.Asin(math.Sqrt(squaredSine)) }

// gridMinima gives the points of a grid whose loss no neighbour in their row or
// column undercuts.
func gridMinima(loss func([]float64) float64, rows, columns []float64) (points [][]float64) {
	losses := make([][]float64, len(rows))
	for i, row := range rows {
		losses[i] = mapped(columns, func(column float64) float64 { return loss([]float64{row, column}) })
	}
	for i, row := range rows {
		for j, column := range columns {
			vertical := min(losses[max(i-1, 0)][j], losses[min(i+1, len(rows)-1)][j])
			horizontal := min(losses[i][max(j-1, 0)], losses[i][min(j+1, len(columns)-1)])
			if losses[i][j] <= min(vertical, horizontal) {
				points = append(points, []float64{row, column})
			}
		}
	}
	return points
}

// fitFreedom fits a centred Student's t, and its scale, by maximum likelihood
// to shocks of variance about 1.
func fitFreedom(shocks []float64) (float64, error) {
	freedom := func(angle float64) float64 { return 3 + 97*squaredSine(angle) }
	negativeLogLikelihood := func(free []float64) float64 {
		v := freedom(free[0])
		// The floor keeps the likelihood bounded when most returns are equal.
		spread := 1e-6 + v*math.Exp(free[1])
		var logs logSum
		for _, z := range shocks {
			logs.add(1 + z*z/spread)
		}
		above, _ := math.Lgamma((v + 1) / 2)
		below, _ := math.Lgamma(v / 2)
		return (v+1)/2*logs.total() + float64(len(shocks))*(below-above+math.Log(spread)/2)
	}
	best, err := minimise(negativeLogLikelihood, [][]float64{{0.2, -0.5}}, 0.3)
	if err != nil {
		return 0, err
	}
	return freedom(best[0]), nil
}

// minimise runs Nelder-Mead from each start, and gives the best point reached.
func minimise(loss func([]float64) float64, starts [][]float64, simplexSize float64) ([]float64, error) {
	var best *optimize.Result
	for _, start := range starts {
		settings := optimize.Settings{FuncEvaluations: 500, Converger: &optimize.FunctionConverge{Absolute: 1e-5, Iterations: 20}}
		result, err := optimize.Minimize(optimize.Problem{Func: loss}, start, &settings, &optimize.NelderMead{SimplexSize: simplexSize})
		if err != nil {
			return nil, fmt.Errorf("montecarlo: maximising the likelihood: %w", err)
		}
		if best == nil || result.F < best.F {
			best = result
		}
	}
	return best.X, nil
}

// A logSum adds logarithms by multiplying, for as long as that is safe.
type logSum struct{ sum, product float64 }

func (l *logSum) add(x float64) {
	if !within(l.product, 1e-200, 1e200) {
		l.sum = l.total()
		l.product = 1
	}
	l.product *= x
}

func (l *logSum) total() float64 { return l.sum + math.Log(cmp.Or(l.product, 1)) }
