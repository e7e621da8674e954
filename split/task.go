package split

import "slices"

// A Task says what is to be forecast.
type Task struct {
	// Targets names the targets. Classification has one.
	Targets []string `json:"targets"`
	// Classes lists the values of a class label in rising order, such as -1, 0
	// and 1. It is nil for regression.
	Classes []float64 `json:"classes,omitempty"`
	// Priced says that the targets are returns, or classes that rise with a
	// return, and that outcomes carry a [Market].
	Priced bool `json:"priced"`
}

// Outputs is the number of values that a model predicts for a row: one for each
// target, or one probability for each class.
func (t Task) Outputs() int {
	if t.Classes != nil {
		return len(t.Classes)
	}
	return len(t.Targets)
}

// Class returns the index in Classes of a label's value, or -1.
func (t Task) Class(label float64) int { return slices.Index(t.Classes, label) }

// value reads a target from a row's outputs. Of equally likely classes it takes
// the first.
func (t Task) value(outputs []float64, target int) float64 {
	if t.Classes == nil {
		return outputs[target]
	}
	best := 0
	for k, p := range outputs {
		if p > outputs[best] {
			best = k
		}
	}
	return t.Classes[best]
}

func (t Task) clone() Task {
	return Task{slices.Clone(t.Targets), slices.Clone(t.Classes), t.Priced}
}

func (t Task) equal(o Task) bool {
	return slices.Equal(t.Targets, o.Targets) && slices.Equal(t.Classes, o.Classes)
}
