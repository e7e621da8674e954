package shap

import "github.com/nopeek-go/nopeek/internal/nulljson"

// MarshalJSON writes undefined figures as null.
func (i Importance) MarshalJSON() ([]byte, error) { return nulljson.Marshal(i) }

// UnmarshalJSON reads null as NaN.
func (i *Importance) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, i) }

// MarshalJSON writes what the methods of the same names return, with null for NaN.
// Inputs is by row and feature; base, gap and output are by row and output; and values
// is by row, output and feature. With several steps, by_step has them before the feature.
func (a Attribution) MarshalJSON() ([]byte, error) {
	var byStep [][][][]float64
	if a.steps > 1 {
		byStep = byCell(a, a.ByStep)
	}
	return nulljson.Marshal(struct {
		Features []string        `json:"features"`
		Outputs  []string        `json:"outputs"`
		Inputs   [][]float64     `json:"inputs"`
		Base     [][]float64     `json:"base"`
		Gap      [][]float64     `json:"gap"`
		Output   [][]float64     `json:"output"`
		Values   [][][]float64   `json:"values"`
		ByStep   [][][][]float64 `json:"by_step,omitempty"`
	}{
		a.Features(), a.Outputs(), tabulate(a.rows, a.Inputs),
		byCell(a, a.Base), byCell(a, a.Gap), byCell(a, a.Output), byCell(a, a.Row), byStep,
	})
}

func byCell[T any](a Attribution, value func(row, output int) T) [][]T {
	return tabulate(a.rows, func(row int) []T {
		return tabulate(len(a.outputs), func(output int) T { return value(row, output) })
	})
}

func tabulate[T any](n int, value func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}
