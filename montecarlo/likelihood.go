package montecarlo

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/optimize"
)

// fitFreedom fits a centred t, and its scale, to shocks of variance about 1.
func fitFreedom(shocks []float64) (float64, error) {
	freedom := func(free float64) float64 { return 3 + 97*logistic(free) }
	best, err := minimise([]float64{-3.5, 1}, func(free []float64) float64 {
		// The floor keeps the likelihood bounded when most returns are equal.
		v, spread := freedom(free[0]), 1e-6+math.Exp(free[1])
		var logs logSum
		for _, z := range shocks {
			logs.add(1 + z*z/spread)
		}
		above, _ := math.Lgamma((v + 1) / 2)
		below, _ := math.Lgamma(v / 2)
		return (v+1)/2*logs.total() + float64(len(shocks))*(below-above+math.Log(spread)/2)
	})
	if err != nil {
		return 0, err
	}
	return freedom(best[0]), nil
}

func minimise(start []float64, loss func([]float64) float64) ([]float64, error) {
	settings := optimize.Settings{FuncEvaluations: 300, Converger: &optimize.FunctionConverge{Absolute: 1e-5, Iterations: 20}}
	result, err := optimize.Minimize(optimize.Problem{Func: loss}, start, &settings, &optimize.NelderMead{SimplexSize: 1})
	if err != nil {
		return nil, fmt.Errorf("montecarlo: maximising the likelihood: %w", err)
	}
	return result.X, nil
}

// A logSum adds logarithms by multiplying, for as long as that is safe.
type logSum struct{ sum, product float64 }

func (l *logSum) add(x float64) {
	if !within(l.product, 1e-200, 1e200) {
		l.sum, l.product = l.total(), 1
	}
	l.product *= x
}

func (l *logSum) total() float64 { return l.sum + math.Log(cmp.Or(l.product, 1)) }

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
