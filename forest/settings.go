package forest

import (
	"cmp"
	"fmt"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/split"
)

// Off turns off a setting whose zero value stands for a default.
const Off = -1

// maxTrees refuses a mistyped setting before it exhausts memory.
const maxTrees = 1 << 20

// positive replaces a zero by its default, and requires the result to lie in (0, most].
func positive[T num.Number](name string, value *T, fallback, most T) error {
	*value = cmp.Or(*value, fallback)
	return setting.Require(*value > 0 && *value <= most, name, *value, fmt.Sprintf("be above 0 and at most %v", most))
}

// firstFault returns what is wrong with the rows, or else the first of a learner's faults.
func firstFault(train split.Train, learner string, faults ...error) error {
	if err := train.Check(1); err != nil {
		return err
	}
	if err := cmp.Or(faults...); err != nil {
		return fmt.Errorf("%s: %w", learner, err)
	}
	return nil
}
