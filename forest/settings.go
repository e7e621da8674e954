package forest

import (
	"fmt"
	"math"

	"github.com/nopeek-go/nopeek/split"
)

// Off turns off a setting whose zero value stands for a default.
const Off = -1

// Limits that refuse a mistyped setting before it exhausts memory.
const (
	mostTrees = 1 << 20
	mostRows  = 1 << 29 // so that integer weights fit in 31 bits
)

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
func setting[T int | float64](c *checker, field string, value *T, fallback, most T) {
	if *value == 0 {
		*value = fallback
	}
	c.require(*value > 0 && *value <= most, "%s is %v, and must be above 0 and at most %v", field, *value, most)
}

// countOf is how many of n things a share covers: at least one.
func countOf(share float64, n int) int { return max(1, int(math.Round(share*float64(n)))) }
