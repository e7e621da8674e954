// Package setting checks the fields of a configuration, in one wording. Each check returns
// nil or an error that wraps [fault.ErrSetting], so that [cmp.Or] gives the first failure,
// as it gives a field's default. NaN fails every check.
package setting

import (
	"fmt"
	"math"

	"github.com/nopeek-go/nopeek/internal/fault"
	"github.com/nopeek-go/nopeek/internal/num"
)

// Require refuses a value unless ok. Want completes "and must".
func Require[T num.Number](ok bool, name string, value T, want string) error {
	if ok {
		return nil
	}
	return fmt.Errorf("%w: %s is %v, and must %s", fault.ErrSetting, name, value, want)
}

// Between refuses a value outside [low, high].
func Between[T num.Number](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return Require(false, name, value, fmt.Sprintf("lie between %v and %v", low, high))
}

// Below refuses a value outside [0, limit).
func Below(name string, value, limit float64) error {
	if value >= 0 && value < limit {
		return nil
	}
	return Require(false, name, value, fmt.Sprintf("be at least 0 and below %v", limit))
}

// NotNegative refuses a value that is negative or not finite.
func NotNegative[T num.Number](name string, value T) error {
	return Require(value >= 0 && !math.IsInf(float64(value), 1), name, value, "be finite and not negative")
}
