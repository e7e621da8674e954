package shap

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

// An Attribution splits each output of each row into parts:
//
//	Output = Base + the sum of Row + Gap
//
// It is immutable, and its methods return copies. Like slices, they panic on an
// index out of range.
type Attribution struct {
	shape
	rows      int
	values    []float64 // rows x outputs x steps x players
	base, gap []float64 // rows x outputs; gap is nil unless the method leaves one
	inputs    []float64 // rows x columns
}

// shape is the part of an Attribution that all from one explainer share.
type shape struct {
	players players
	outputs []string
	steps   int
}

func (s shape) attribution(rows int) Attribution {
	cells := rows * len(s.outputs)
	return Attribution{
		shape: s, rows: rows, values: make([]float64, cells*s.steps*len(s.players.names)),
		base: make([]float64, cells), inputs: make([]float64, rows*len(s.players.of)),
	}
}

// checked returns a, or an error if it holds a value that has overflowed.
func (a Attribution) checked() (Attribution, error) {
	for _, part := range [][]float64{a.values, a.base, a.gap} {
		if k := num.FirstNotFinite(part); k >= 0 {
			return Attribution{}, fmt.Errorf("%w: the explanation of row %d overflows", split.ErrData, k/(len(part)/a.rows))
		}
	}
	return a, nil
}

// outputNames names a task's outputs. Measure is what they give for a class.
func outputNames(task split.Task, measure string) []string {
	if task.Classes == nil {
		return task.Targets
	}
	names := make([]string, len(task.Classes))
	for k, class := range task.Classes {
		names[k] = fmt.Sprintf("%s(%v)", measure, class)
	}
	return names
}

// Len is the number of rows.
func (a Attribution) Len() int { return a.rows }

// Features names what the values belong to. Behind a pipeline these may be the
// transformed columns, such as principal components: each explainer says which.
func (a Attribution) Features() []string { return slices.Clone(a.players.names) }

// Outputs names what was explained: each target, or for each class c its
// probability "P(c)". Boosted trees add up before the softmax, so theirs are the
// class scores "score(c)".
func (a Attribution) Outputs() []string { return slices.Clone(a.outputs) }

// Steps is the number of time steps that ByStep tells apart: the model's window
// for [Gradients], and otherwise 1.
func (a Attribution) Steps() int { return a.steps }

func (a Attribution) cell(row, output int) int {
	_ = a.outputs[output]
	return row*len(a.outputs) + output
}

// window is the attribution's own memory for one output of one row.
func (a Attribution) window(row, output int) []float64 {
	size := a.steps * len(a.players.names)
	return a.values[a.cell(row, output)*size:][:size:size]
}

// Row returns each feature's part in one output of one row, over all time steps.
func (a Attribution) Row(row, output int) []float64 {
	total := make([]float64, len(a.players.names))
	for step := range slices.Chunk(a.window(row, output), len(total)) {
		floats.Add(total, step)
	}
	return total
}

// ByStep returns each feature's part at each time step, oldest step first.
func (a Attribution) ByStep(row, output int) [][]float64 {
	return slices.Collect(slices.Chunk(slices.Clone(a.window(row, output)), len(a.players.names)))
}

// Base is the output when no feature is known: the mean over the training or
// background rows, or the output at the baseline.
func (a Attribution) Base(row, output int) float64 { return a.base[a.cell(row, output)] }

// Gap is the completeness gap of Integrated Gradients: what the values leave
// unexplained. More points shrink it. Shapley values add up by construction, and
// have a gap of 0.
func (a Attribution) Gap(row, output int) float64 {
	if a.gap == nil {
		return 0
	}
	return a.gap[a.cell(row, output)]
}

// Output is the model's output, up to rounding.
func (a Attribution) Output(row, output int) float64 {
	return a.Base(row, output) + floats.SumCompensated(a.window(row, output)) + a.Gap(row, output)
}

// Inputs returns the value that each feature has in a row, and NaN for a group
// of several columns.
func (a Attribution) Inputs(row int) []float64 {
	inputs := slices.Repeat([]float64{math.NaN()}, len(a.players.names))
	for p, columns := range a.players.columns {
		if len(columns) == 1 {
			inputs[p] = a.inputs[row*len(a.players.of)+columns[0]]
		}
	}
	return inputs
}

// MeanAbs returns each feature's mean absolute value over the rows, the usual
// measure of how much the model uses it. With no rows it is NaN.
func (a Attribution) MeanAbs(output int) []float64 {
	// Dividing first by a power of two above the rows is exact, and the sum cannot overflow.
	fraction, exponent := math.Frexp(float64(a.rows))
	unit := math.Ldexp(1, -exponent)
	mean := make([]float64, len(a.players.names))
	for row := range a.rows {
		for p, value := range a.Row(row, output) {
			mean[p] += unit * math.Abs(value)
		}
	}
	floats.Scale(1/fraction, mean)
	return mean
}
