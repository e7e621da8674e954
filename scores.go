package nopeek

import (
	"cmp"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/split"
)

var undefined = metrics.Value(math.NaN())

// pool joins and scores one learner's outcomes, which are by fold and then by seed.
func pool(entry Entry, outcomes []split.Outcome, seeds int) (Model, error) {
	pooled, err := split.Pool(outcomes...)
	if err != nil {
		return Model{}, err
	}
	scorePart := func(part []split.Outcome) Scores {
		pooled, _ := split.Pool(part...) // it cannot fail where the whole did not
		return score(pooled, 0)
	}
	m := Model{Name: entry.name, Role: entry.role, Scores: score(pooled, 0), Outcome: pooled}
	for fold := range slices.Chunk(outcomes, seeds) {
		m.ByFold = append(m.ByFold, scorePart(fold))
	}
	if seeds == 1 {
		return m, nil
	}
	for seed := range seeds {
		var part []split.Outcome
		for i := seed; i < len(outcomes); i += seeds {
			part = append(part, outcomes[i])
		}
		m.BySeed = append(m.BySeed, scorePart(part))
	}
	return m, nil
}

func score(outcome split.Outcome, target int) Scores {
	s := Scores{undefined, undefined, undefined, undefined, undefined}
	task := outcome.Task()
	actual, predicted := outcome.Actual(target), outcome.Predicted(target)
	if task.Classes != nil {
		s.LogLoss = metrics.Value(metrics.LogLoss(actual, outcome.Outputs(), task.Classes))
	} else {
		s.RMSE = metrics.Value(metrics.RMSE(actual, predicted))
		s.MAE = metrics.Value(metrics.MAE(actual, predicted))
		if !task.Priced {
			return s
		}
		for i := range actual {
			actual[i] = float64(cmp.Compare(actual[i], 0))
			predicted[i] = float64(cmp.Compare(predicted[i], 0))
		}
		task.Classes = []float64{-1, 0, 1}
	}
	s.MCC = metrics.Value(metrics.MCC(actual, predicted))
	if !task.Priced {
		s.Precision = metrics.Value(metrics.MacroPrecision(actual, predicted))
		return s
	}
	var calls, right metrics.Value
	for i, call := range predicted {
		if call == task.Classes[0] || call == task.Classes[len(task.Classes)-1] {
			calls++
			if call == actual[i] {
				right++
			}
		}
	}
	s.Precision = right / calls
	return s
}

// hasSignedClasses says that a task without prices has classes of both sign and size, such
// as -1, 0 and 1 for down, flat and up.
func hasSignedClasses(task split.Task) bool {
	lacksOpposite := func(class float64) bool { return task.Class(-class) < 0 }
	return !task.Priced && len(task.Classes) > 2 && !slices.ContainsFunc(task.Classes, lacksOpposite)
}

// signLosses returns each row's log loss of its label's sign, given its size:
// -log(P(y) / (P(y) + P(-y))), or 0 for y = 0. A forecast of volatility saves none of it.
func signLosses(outcome split.Outcome) []float64 {
	const leastProbability = 1e-15
	task, outputs := outcome.Task(), outcome.Outputs()
	losses := make([]float64, outcome.Len())
	for i, label := range outcome.Actual(0) {
		if label != 0 {
			row := outputs[i*len(task.Classes):]
			right := max(row[task.Class(label)], leastProbability)
			wrong := max(row[task.Class(-label)], leastProbability)
			losses[i] = math.Log1p(wrong / right)
		}
	}
	return losses
}
