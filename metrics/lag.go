package metrics

import (
	"cmp"
	"math"
)

// Lag says how far a forecast trails the series that it claims to predict.
type Lag struct {
	// Steps is the delay at which the forecast's changes are most like the series' own.
	Steps int `json:"steps"`
	// Correlation is that of the two series of changes at this delay, and OnTime with none.
	Correlation Value `json:"correlation"`
	OnTime      Value `json:"on_time"`
	// Skill is the [OutOfSampleR2] against repeating the last known value.
	Skill Value `json:"skill"`
	// Copies is true when the forecast follows old values and adds nothing to them:
	// Steps is at least 1, Correlation is above both 0.3 and 3/√n, and
	// [DieboldMariano] does not find it better than the last value at 5%.
	Copies bool `json:"copies"`
}

// LagCheck spots a forecast that only copies the last value, which on a chart of
// prices looks like a close fit. Both slices are consecutive values of one
// series, and predicted[i] was made horizon steps before actual[i]. It tries
// delays up to horizon+5, and needs horizon+16 values.
func LagCheck(actual, predicted []float64, horizon int) (Lag, error) {
	n, longest := len(actual), horizon+5
	if err := cmp.Or(checkColumns(actual, predicted), checkHorizon(horizon, n), checkEnough(n, longest+11)); err != nil {
		return Lag{}, err
	}
	moves, calls := difference(actual[1:], actual[:n-1]), difference(predicted[1:], predicted[:n-1])[longest:]
	onTime := Value(correlation(moves[longest:], calls))
	lag := Lag{Correlation: onTime, OnTime: onTime}
	for steps := 1; steps <= longest; steps++ {
		if c := Value(correlation(moves[longest-steps:len(moves)-steps], calls)); c > lag.Correlation {
			lag.Steps, lag.Correlation = steps, c
		}
	}
	last := actual[:n-horizon]
	actual, predicted = actual[horizon:], predicted[horizon:]
	lag.Skill = Value(OutOfSampleR2(actual, predicted, last))
	test, err := DieboldMariano(SquaredErrors(actual, last), SquaredErrors(actual, predicted), horizon)
	better := err == nil && test.PGreater < 0.05
	follows := float64(lag.Correlation) > max(0.3, 3/math.Sqrt(float64(len(calls))))
	lag.Copies = lag.Steps > 0 && follows && !better
	return lag, nil
}
