package forest

import (
	"fmt"

	"golang.org/x/exp/constraints"

	"github.com/nopeek-go/nopeek/split"
)

// Off turns off a setting whose zero value stands for a default.
const Off = -1

// maxTrees refuses a mistyped setting before it exhausts memory.
const maxTrees = 1 << 20

// checker fills in defaults, and keeps the first fault.
type checker struct {
	name string
	err  error
}

func (c *checker) require(ok bool, format string, values ...any) {
	if !ok && c.err == nil {
		c.err = fmt.Errorf("%w: %s: %s", split.ErrSetting, c.name, fmt.Sprintf(format, values...))
	}
}

// setting replaces a zero by its default, and requires the result to lie in (0, most].
func setting[T constraints.Integer | constraints.Float](c *checker, field string, value *T, fallback, most T) {
	if *value == 0 {
		*value = fallback
	}
	c.require(*value > 0 && *value <= most, "%s is %v, and must be above 0 and at most %v", field, *value, most)
}
