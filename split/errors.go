package split

import (
	"errors"
	"fmt"

	"github.com/nopeek-go/nopeek/internal/fault"
)

// The errors of this package and of the learners built on it wrap one of these.
var (
	// ErrLeak means that something fitted has seen the rows that it is about to
	// be judged on, or later ones.
	ErrLeak = fault.ErrLeak
	// ErrMismatch means that rows have other columns than a model was fitted on,
	// or were transformed differently.
	ErrMismatch = errors.New("rows do not match")
	// ErrData means that a value is unusable. The message names its row and column.
	ErrData = fault.ErrData
	// ErrSetting means that a setting is impossible, or that a zero value stands
	// where only one made by this package will do.
	ErrSetting = fault.ErrSetting
	// ErrTooFew means that there are too few rows. The message gives the limit.
	ErrTooFew = errors.New("too few rows")
	// ErrFormat means that a saved value is damaged, too large, or too new.
	ErrFormat = fault.ErrFormat
)

func errZero(name, source string) error {
	return fmt.Errorf("%w: the %s is a zero value; get one from %s", ErrSetting, name, source)
}
