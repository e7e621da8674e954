package baseline

import (
	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

// codeVector codes n finite numbers.
func codeVector(c *split.Codec, values *[]float64, n int) bool {
	split.CodeNumbers(c, values)
	return c.Require(len(*values) == n && num.AllFinite(*values), "a model lacks %d finite numbers", n)
}

// codeMatrix codes any number of finite rows of cols numbers, without gaps.
func codeMatrix(c *split.Codec, m *linear.Matrix, cols int) bool {
	split.CodeNumbers(c, &m.Data)
	ok := c.Require(cols > 0 && len(m.Data)%cols == 0 && num.AllFinite(m.Data), "a model lacks finite rows of %d numbers", cols)
	if ok && c.Loading() {
		*m = linear.View(m.Data, len(m.Data)/cols, cols)
	}
	return ok
}
