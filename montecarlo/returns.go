package montecarlo

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/split"
)

// unitChange is the factor by which one bar's move would decide a whole estimate.
const unitChange = 8

func sinceUnitChange(returns []float64) []float64 {
	limit := math.Log(unitChange)
	for i, r := range slices.Backward(returns) {
		if math.Abs(r) >= limit {
			return returns[i+1:]
		}
	}
	return returns
}

// latestReturns gives the last fewest to most returns, if they are fit to estimate from.
func latestReturns(returns []float64, fewest, most int, purpose string) ([]float64, error) {
	if err := cmp.Or(needReturns(len(returns), fewest, purpose), checkFinite("return", returns)); err != nil {
		return nil, err
	}
	latest := returns[max(0, len(returns)-most):]
	if usable := len(sinceUnitChange(latest)); usable < len(latest) {
		bar := len(returns) - usable
		return nil, fmt.Errorf("montecarlo: bar %d is %.3g times the one before, which looks like a change of unit; adjust the prices or start there: %w",
			bar, math.Exp(returns[bar-1]), split.ErrData)
	}
	return latest, nil
}

func mapped(x []float64, f func(float64) float64) []float64 {
	y := make([]float64, len(x))
	for i := range x {
		y[i] = f(x[i])
	}
	return y
}

// meanDeviation avoids stat.Mean, whose last bits depend on where x lies in memory.
func meanDeviation(x []float64) (mean, deviation float64) {
	n := float64(len(x))
	mean = floats.SumCompensated(x) / n
	var squares, residue float64
	for _, value := range x {
		squares += (value - mean) * (value - mean)
		residue += value - mean
	}
	return mean, math.Sqrt(max((squares-residue*residue/n)/(n-1), 0))
}

// standardised gives zeros for a constant x.
func standardised(x []float64) (z []float64, deviation float64) {
	mean, deviation := meanDeviation(x)
	return mapped(x, func(r float64) float64 { return (r - mean) / cmp.Or(deviation, math.Inf(1)) }), deviation
}
