// Package elementwise does arithmetic on slices, element by element.
//
// Every step is rounded on its own and nothing is fused, so a result has the
// same bits on every processor and at every position in a slice. Only the
// payload of a NaN may differ.
package elementwise

import (
	"math"

	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/internal/num"
)

// Op is an operation on up to three operands a, b and c.
type Op uint8

// The operations. A NaN operand gives NaN unless the comment says otherwise.
const (
	Add    Op = iota // a + b
	Sub              // a - b
	Mul              // a * b
	MulAdd           // a*b + c
	DivOr            // a / b, or c where b is 0; c is otherwise ignored
	Min              // min(a, b)
	Max              // max(a, b)
	Abs              // |a|
	Sqrt             // the square root of a
	Above            // c where a > b, 0 where a <= b
	Else             // a, or b where a is NaN
	AddGap           // |a - b| + c
	Ops              // the number of operations
)

// An assembly loop handles a positive multiple of stride elements.
const stride = 32

// table holds the assembly loops, by level and operation.
type table [kernel.AVX512 + 1][Ops]func(dst, a, b, c *float64, n int)

// Do sets dst[i] = One(op, a[i], b[i], c[i]). All three operands must be as long
// as dst, even those that op ignores, and none may overlap it without being it.
func Do(op Op, dst, a, b, c []float64) {
	a = a[:len(dst)]
	b = b[:len(dst)]
	c = c[:len(dst)]
	n := 0
	if run := loops[kernel.Active][op]; run != nil && len(dst) >= stride {
		n = len(dst) &^ (stride - 1)
		run(&dst[0], &a[0], &b[0], &c[0], n)
	}
	portable(op, dst[n:], a[n:], b[n:], c[n:])
}

// One applies op to single values.
func One(op Op, a, b, c float64) float64 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case MulAdd:
		return float64(a*b) + c
	case DivOr:
		if b == 0 {
			if !num.Finite(a) {
				return math.NaN()
			}
			return c + 0 // as the assembly has it, which turns -0 into 0
		}
		return a / b
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	case Abs:
		return math.Abs(a)
	case Sqrt:
		return math.Sqrt(a)
	case AddGap:
		return math.Abs(a-b) + c
	case Above:
		if a > b {
			return c
		} else if a <= b {
			return 0
		}
		return math.NaN()
	default:
		if math.IsNaN(a) {
			return b
		}
		return a
	}
}

// portable takes the choice of the commonest operations out of the loop.
func portable(op Op, dst, a, b, c []float64) {
	a = a[:len(dst)]
	b = b[:len(dst)]
	c = c[:len(dst)]
	switch op {
	case Add:
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	case Sub:
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	case Mul:
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	case MulAdd:
		for i := range dst {
			dst[i] = float64(a[i]*b[i]) + c[i]
		}
	case Min:
		for i := range dst {
			dst[i] = min(a[i], b[i])
		}
	case Max:
		for i := range dst {
			dst[i] = max(a[i], b[i])
		}
	default:
		for i := range dst {
			dst[i] = One(op, a[i], b[i], c[i])
		}
	}
}
