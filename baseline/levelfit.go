package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/num"
)

// A levelFit is a level found by least squares.
type levelFit struct {
	level
	// unexplained is the share of the labels' variance that is left, or NaN. It is never
	// less than rounding leaves, so that two exact fits are equal.
	unexplained float64
}

const rounding = 1e-14

// fitAll regresses the labels on each column, with either side plain or logged, and then
// on all of them together. The fits are in the same order for any values.
func fitAll(values *mat.Dense, labels []float64, columns []int32) []levelFit {
	var fits []levelFit
	ys := plainAndLogged(labels)
	for c, column := range columns {
		for logX, x := range plainAndLogged(mat.Col(nil, c, values)) {
			for logY, y := range ys {
				f := fitLine(finitePairs(x, y))
				f.columns = []int32{column}
				f.logX, f.logY = logX == 1, logY == 1
				fits = append(fits, f)
			}
		}
	}
	return append(fits, fitSum(values, labels, columns))
}

// plainAndLogged gives NaN for all the logarithms if any value has none.
func plainAndLogged(values []float64) [2][]float64 {
	logs := slices.Repeat([]float64{math.NaN()}, len(values))
	if !slices.ContainsFunc(values, func(x float64) bool { return x <= 0 }) {
		for k, x := range values {
			logs[k] = math.Log(x)
		}
	}
	return [2][]float64{values, logs}
}

func fitLine(x, y []float64) levelFit {
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	left := 1 - stat.RSquared(x, y, nil, intercept, slope)
	return levelFit{level{weights: []float64{slope}, intercept: intercept}, max(left, rounding)}
}

// fitSum finds a level that no column holds, as with yesterday's level and today's change.
func fitSum(values *mat.Dense, labels []float64, columns []int32) levelFit {
	const rowsForEachColumn, smallestSingularValue = 4, 1e-9
	var data, y []float64
	for k, label := range labels {
		if row := values.RawRowView(k); num.AllFinite(row) {
			data = append(data, row...)
			y = append(y, label)
		}
	}
	failed := levelFit{unexplained: math.NaN()}
	if len(columns) < 2 || len(y) < max(fewestLabels, rowsForEachColumn*len(columns)) {
		return failed
	}
	x := mat.NewDense(len(y), len(columns), data)
	means, deviations := make([]float64, len(columns)), make([]float64, len(columns))
	for c := range columns {
		means[c], deviations[c] = stat.MeanStdDev(mat.Col(nil, c, x), nil)
		if deviations[c] <= smallestSingularValue*math.Abs(means[c]) {
			deviations[c] = math.Inf(1) // a constant gets no weight
		}
	}
	x.Apply(func(_, c int, value float64) float64 { return (value - means[c]) / deviations[c] }, x)
	var svd mat.SVD
	if !num.AllFinite(data) || !svd.Factorize(x, mat.SVDThin) || svd.Rank(smallestSingularValue) == 0 {
		return failed
	}
	var weights, sums mat.VecDense
	svd.SolveVecTo(&weights, mat.NewVecDense(len(y), y), svd.Rank(smallestSingularValue))
	sums.MulVec(x, &weights)
	f := fitLine(sums.RawVector().Data, y)
	f.columns, f.weights = columns, weights.RawVector().Data
	for c := range columns {
		f.weights[c] /= deviations[c]
		f.intercept -= f.weights[c] * means[c]
	}
	return f
}
