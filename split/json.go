package split

import (
	"encoding/json"
	"time"

	"github.com/nopeek-go/nopeek/internal/nulljson"
)

// MarshalJSON writes undefined figures as null.
func (m Market) MarshalJSON() ([]byte, error) { return nulljson.Marshal(m) }

// UnmarshalJSON reads null as NaN.
func (m *Market) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, m) }

// MarshalJSON writes the task, and each row's outputs, with null for NaN.
func (p Prediction) MarshalJSON() ([]byte, error) {
	outputs := make([][]float64, p.rows)
	for i := range outputs {
		outputs[i] = p.Row(i)
	}
	return nulljson.Marshal(struct {
		Task    *Task       `json:"task"`
		Outputs [][]float64 `json:"outputs"`
	}{p.task, outputs})
}

// MarshalJSON writes what the methods of the same names return. Actual and predicted are
// by target and row, and outputs by row.
func (o Outcome) MarshalJSON() ([]byte, error) {
	var actual, predicted [][]float64
	for target := range o.Task().Targets {
		actual = append(actual, o.Actual(target))
		predicted = append(predicted, o.Predicted(target))
	}
	return nulljson.Marshal(struct {
		Task      Task        `json:"task"`
		Cheats    []string    `json:"cheats,omitempty"`
		Assets    []string    `json:"assets"`
		At        []time.Time `json:"at"`
		Until     []time.Time `json:"until"`
		Actual    [][]float64 `json:"actual"`
		Predicted [][]float64 `json:"predicted"`
		Outputs   [][]float64 `json:"outputs"`
		Weights   []float64   `json:"weights,omitempty"`
		Market    Market      `json:"market,omitzero"`
	}{
		o.Task(), o.cheats, o.Assets(), o.At(), o.Until(), actual, predicted,
		each(o, func(i int, _ int32) []float64 { return o.row(i) }), o.Weights(), o.Market(),
	})
}

// MarshalJSON writes the names of the columns.
func (l Layout) MarshalJSON() ([]byte, error) { return json.Marshal(l.Columns()) }
