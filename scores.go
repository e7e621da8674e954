package nopeek

import (
	"cmp"

	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/split"
)

func score(outcome split.Outcome, target int) Scores {
	s := Scores{undefined, undefined, undefined, undefined, undefined}
	task, actual, predicted := outcome.Task(), outcome.Actual(target), outcome.Predicted(target)
	if task.Classes != nil {
		s.LogLoss = metrics.Value(metrics.LogLoss(actual, outcome.Outputs(), task.Classes))
	} else {
		s.RMSE, s.MAE = metrics.Value(metrics.RMSE(actual, predicted)), metrics.Value(metrics.MAE(actual, predicted))
		if !task.Priced {
			return s
		}
		for i := range actual {
			actual[i], predicted[i] = float64(cmp.Compare(actual[i], 0)), float64(cmp.Compare(predicted[i], 0))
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
			if calls++; call == actual[i] {
				right++
			}
		}
	}
	s.Precision = right / calls
	return s
}
