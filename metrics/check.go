package metrics

import (
	"errors"
	"fmt"
	"math"

	"github.com/nopeek-go/nopeek/internal/fault"
	"github.com/nopeek-go/nopeek/internal/num"
)

// The errors of this package wrap one of these. The first two are also package split's.
var (
	// ErrData is input of unequal lengths, or a value that is not finite.
	ErrData = fault.ErrData
	// ErrSetting is an argument out of its range.
	ErrSetting = fault.ErrSetting
	// ErrUndefined is valid input that is too short or too even to be tested.
	ErrUndefined = errors.New("undefined")
)

var nan = math.NaN()

// defined turns an infinite result, from infinite input or a division by zero, into NaN.
func defined(x float64) float64 {
	if num.Finite(x) {
		return x
	}
	return nan
}

func paired(a, b []float64) bool { return len(a) == len(b) && len(a) > 0 }

// checkColumns requires equal lengths and finite values.
func checkColumns(columns ...[]float64) error {
	for c, column := range columns {
		if len(column) != len(columns[0]) {
			return fmt.Errorf("%w: slice %d has %d values and slice 0 has %d", ErrData, c, len(column), len(columns[0]))
		}
		if i := num.FirstNotFinite(column); i >= 0 {
			return fmt.Errorf("%w: row %d of slice %d is %v", ErrData, i, c, column[i])
		}
	}
	return nil
}

func checkEnough(have, need int) error {
	if have < need {
		return fmt.Errorf("%w: %d observations, and at least %d are needed", ErrUndefined, have, need)
	}
	return nil
}

// checkHorizon requires a horizon of at least 1 and more observations than that.
func checkHorizon(horizon, n int) error {
	if horizon < 1 {
		return fmt.Errorf("%w: horizon %d is below 1", ErrSetting, horizon)
	}
	if horizon >= n {
		return fmt.Errorf("%w: %d observations, and horizon %d needs more than %[3]d", ErrUndefined, n, horizon)
	}
	return nil
}
