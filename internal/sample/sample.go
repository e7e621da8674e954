// Package sample picks the rows of positive weight, which are the only ones that a
// learner or scaler may see, and brings their weights into a range that is safe to sum.
package sample

import (
	"math"
	"slices"
)

// Rows are the rows of positive weight, numbered from 0.
type Rows struct {
	Len     int
	Weights []float64 // nil when all are 1
	// Unit is the given weight that 1 in Weights stands for. It is 1 but for extreme weights.
	Unit float64

	kept []int32 // nil when every row is
}

// Positive picks among n rows by their weights, which may be nil, and which it takes over.
func Positive(n int, weights []float64) Rows {
	r := Rows{Len: n, Weights: weights, Unit: Rescale(weights)}
	if !slices.Contains(weights, 0) {
		return r
	}
	r.kept = []int32{}
	for i, weight := range weights {
		if weight > 0 {
			r.kept = append(r.kept, int32(i))
		}
	}
	r.Len = len(r.kept)
	r.Weights = r.Keep(weights, 1)
	return r
}

// Rescale changes weights so that their sums and products neither overflow nor underflow,
// and returns what it divided them by. That is a power of two, so ratios stay exact, except
// that a positive weight is raised to at least 2⁻⁶⁰⁰ of the heaviest.
func Rescale(weights []float64) (unit float64) {
	const ordinary, leastRatio = 0x1p100, 0x1p-600
	heaviest := 0.0
	for _, weight := range weights {
		if weight > heaviest {
			heaviest = weight
		}
	}
	unit = 1
	if heaviest > ordinary || heaviest > 0 && heaviest < 1/ordinary {
		unit = math.Ldexp(1, math.Ilogb(heaviest))
	}
	least := heaviest / unit * leastRatio
	for i, weight := range weights {
		if weight > 0 {
			weights[i] = max(weight/unit, least)
		}
	}
	return unit
}

// Source is the index that row i has among all the rows.
func (r Rows) Source(i int) int {
	if r.kept == nil {
		return i
	}
	return int(r.kept[i])
}

// Run counts the rows from from up to to-1 that follow each other among all the rows.
func (r Rows) Run(from, to int) int {
	if r.kept == nil {
		return to - from
	}
	run := 1
	for from+run < to && r.Source(from+run) == r.Source(from)+run {
		run++
	}
	return run
}

// Keep drops, in place, the values of the absent rows, each of the given width.
func (r Rows) Keep(values []float64, width int) []float64 {
	for i, source := range r.kept {
		copy(values[i*width:][:width], values[int(source)*width:])
	}
	return values[:r.Len*width]
}

// Weight is the weight of row i.
func (r Rows) Weight(i int) float64 {
	if r.Weights == nil {
		return 1
	}
	return r.Weights[i]
}

// OrOnes returns weights, or n ones in place of nil.
func OrOnes(weights []float64, n int) []float64 {
	if weights == nil {
		return slices.Repeat([]float64{1}, n)
	}
	return weights
}
