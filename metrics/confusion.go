package metrics

import (
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
)

// maxClasses stops a continuous target from being tabulated by mistake.
const maxClasses = 1024

// Confusion counts the rows of each pair of actual and predicted class.
type Confusion struct {
	Classes []float64 `json:"classes"` // those on either side, in rising order
	Counts  [][]int   `json:"counts"`  // Counts[i][j] rows were Classes[i] and were called Classes[j]
}

// NewConfusion tabulates predictions of up to 1,024 classes.
func NewConfusion(actual, predicted []float64) (Confusion, error) {
	if len(actual) != len(predicted) {
		return Confusion{}, checkColumns(actual, predicted)
	}
	if c, ok := smallConfusion(actual, predicted); ok {
		return c, nil
	}
	if err := checkColumns(actual, predicted); err != nil {
		return Confusion{}, err
	}
	index := map[float64]int{}
	var classes []float64
	for _, column := range [][]float64{actual, predicted} {
		for _, v := range column {
			if _, seen := index[v]; seen {
				continue
			}
			if len(classes) == maxClasses {
				return Confusion{}, fmt.Errorf("%w: more than %d distinct classes", ErrData, maxClasses)
			}
			index[v] = 0
			classes = append(classes, v)
		}
	}
	slices.Sort(classes)
	for i, class := range classes {
		index[class] = i
	}
	c := emptyConfusion(classes)
	for i, a := range actual {
		c.Counts[index[a]][index[predicted[i]]]++
	}
	return c, nil
}

// smallConfusion tabulates in one pass, with no look-up, when all classes are
// small whole numbers, as they nearly always are.
func smallConfusion(actual, predicted []float64) (Confusion, bool) {
	const size, lowest = 32, -8
	var table [size][size]int
	for i, a := range actual {
		p := predicted[i]
		row, column := int(a), int(p)
		if float64(row) != a || float64(column) != p || uint(row-lowest)|uint(column-lowest) >= size {
			return Confusion{}, false
		}
		table[row-lowest][column-lowest]++
	}
	var classes []float64
	for i := range size {
		for j := range size {
			if table[i][j]+table[j][i] > 0 {
				classes = append(classes, float64(i+lowest))
				break
			}
		}
	}
	c := emptyConfusion(classes)
	for i, a := range classes {
		for j, p := range classes {
			c.Counts[i][j] = table[int(a)-lowest][int(p)-lowest]
		}
	}
	return c, true
}

func emptyConfusion(classes []float64) Confusion {
	k := len(classes)
	c := Confusion{Classes: classes, Counts: make([][]int, k)}
	cells := make([]int, k*k)
	for i := range c.Counts {
		c.Counts[i] = cells[i*k : (i+1)*k : (i+1)*k]
	}
	return c
}

// margins returns, for class i, the rows called right, the rows that were of it
// and the rows called it. They are floats because their products overflow integers.
func (c Confusion) margins(i int) (right, were, called float64) {
	if i < 0 {
		return 0, 0, 0
	}
	for j, row := range c.Counts {
		were += float64(c.Counts[i][j])
		called += float64(row[i])
	}
	return float64(c.Counts[i][i]), were, called
}

// Accuracy is the share of rows called right.
func (c Confusion) Accuracy() float64 {
	var allRight, all float64
	for i := range c.Classes {
		right, were, _ := c.margins(i)
		allRight += right
		all += were
	}
	return allRight / all
}

// Precision is the share of the rows called class that were of it. It is
// undefined for a class that was never predicted.
func (c Confusion) Precision(class float64) float64 {
	right, _, called := c.margins(slices.Index(c.Classes, class))
	return right / called
}

// Recall is the share of the rows of class that were called it. It is undefined
// for a class that never occurred.
func (c Confusion) Recall(class float64) float64 {
	right, were, _ := c.margins(slices.Index(c.Classes, class))
	return right / were
}

// F1 is the harmonic mean of the precision and the recall of class.
func (c Confusion) F1(class float64) float64 {
	right, were, called := c.margins(slices.Index(c.Classes, class))
	return 2 * right / (were + called)
}

// MacroPrecision is the mean precision of the classes that were predicted at
// all, so a constant predictor scores the base rate of its class.
func (c Confusion) MacroPrecision() float64 { return c.macro(c.Precision) }

// MacroRecall is the mean recall of the classes that occurred: balanced accuracy.
func (c Confusion) MacroRecall() float64 { return c.macro(c.Recall) }

func (c Confusion) macro(score func(class float64) float64) float64 {
	var sum, n float64
	for _, class := range c.Classes {
		if s := score(class); num.Finite(s) {
			sum += s
			n++
		}
	}
	return sum / n
}

// MCC is the Matthews correlation, in Gorodkin's form for any number of classes.
// It is 0 when either side is constant.
func (c Confusion) MCC() float64 {
	var n, allRight, cross, wereSquares, calledSquares float64
	for i := range c.Classes {
		right, were, called := c.margins(i)
		n += were
		allRight += right
		cross += were * called
		wereSquares += were * were
		calledSquares += called * called
	}
	if n == 0 {
		return nan
	}
	all := float64(n * n) // rounded like the sums, so that a constant side gives exactly 0
	spread := (all - wereSquares) * (all - calledSquares)
	if spread <= 0 {
		return 0
	}
	return clamp((allRight*n-cross)/math.Sqrt(spread), -1, 1)
}

// tabulate gives the empty table, whose scores are all NaN, for bad input.
func tabulate(actual, predicted []float64) Confusion {
	c, _ := NewConfusion(actual, predicted)
	return c
}

// Accuracy is [Confusion.Accuracy].
func Accuracy(actual, predicted []float64) float64 { return tabulate(actual, predicted).Accuracy() }

// Precision is [Confusion.Precision].
func Precision(actual, predicted []float64, class float64) float64 {
	return tabulate(actual, predicted).Precision(class)
}

// Recall is [Confusion.Recall].
func Recall(actual, predicted []float64, class float64) float64 {
	return tabulate(actual, predicted).Recall(class)
}

// MacroPrecision is [Confusion.MacroPrecision].
func MacroPrecision(actual, predicted []float64) float64 {
	return tabulate(actual, predicted).MacroPrecision()
}

// MacroRecall is [Confusion.MacroRecall].
func MacroRecall(actual, predicted []float64) float64 {
	return tabulate(actual, predicted).MacroRecall()
}

// MCC is [Confusion.MCC].
func MCC(actual, predicted []float64) float64 { return tabulate(actual, predicted).MCC() }
