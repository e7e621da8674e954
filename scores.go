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
