package split

import (
	"fmt"
	"math"
	"time"

	"github.com/nopeek-go/nopeek/internal/num"
)

// Rows gives read-only access to features. [Train], [Valid], [Test], [Dataset]
// and [Frame] are Rows. Nothing here shows a row's own label, when that becomes
// known, or its weight. Methods are safe for concurrent use, and like slices
// they panic on an index out of range or a dst that is too short.
type Rows interface {
	// Len is the number of rows.
	Len() int
	// Layout describes the columns.
	Layout() Layout
	// Asset names the series of row i.
	Asset(i int) string
	// At is when the features of row i are known.
	At(i int) time.Time
	// Read copies rows from to to-1 into dst, one after another.
	Read(dst []float64, from, to int)
	// Window copies the n rows of i's asset that end with row i into dst, oldest
	// first. When the asset has only k < n rows of history, they fill the last k
	// places and zeros come before them. It returns k.
	Window(dst []float64, i, n int) int
	// Known returns a target of the row that is back rows before row i in its
	// asset, counting from 1, if that target was known at At(i), and else NaN.
	// More is false when the asset's history does not reach so far.
	Known(i, back, target int) (label float64, more bool)
	// Workers is the most goroutines that may work on these rows; 0 means one
	// for each core.
	Workers() int
}

// ReadFinite is rows.Read for a model: NaN or Inf is an error that names its row
// and column.
func ReadFinite(dst []float64, rows Rows, from, to int) error {
	rows.Read(dst, from, to)
	width := rows.Layout().Width()
	if k := num.FirstNotFinite(dst[:(to-from)*width]); k >= 0 {
		return errNotFinite(rows, "row", from+k/width, k%width, dst[k])
	}
	return nil
}

// WindowFinite is rows.Window for a model: NaN or Inf is an error that names its
// row and column.
func WindowFinite(dst []float64, rows Rows, i, n int) (int, error) {
	steps, width := rows.Window(dst, i, n), rows.Layout().Width()
	if k := num.FirstNotFinite(dst[:n*width]); k >= 0 {
		return steps, errNotFinite(rows, "the window of row", i, k%width, dst[k])
	}
	return steps, nil
}

func errNotFinite(rows Rows, where string, i, column int, value float64) error {
	advice := ""
	if math.IsNaN(value) {
		advice = "; scale.Impute fills gaps from the training rows"
	}
	return fmt.Errorf("%w: %s %d (%s) has %v in column %q%s",
		ErrData, where, i, describe(rows.Asset(i), rows.At(i)), value, rows.Layout().Column(column), advice)
}

// Slice returns rows from to to-1, as a view. It panics if they are out of range.
func Slice(rows Rows, from, to int) Rows {
	if from < 0 || from > to || to > rows.Len() {
		panic(fmt.Sprintf("split: rows %d to %d are out of range with length %d", from, to, rows.Len()))
	}
	return slice{rows, from, to - from}
}

type slice struct {
	Rows
	first, length int
}

func (s slice) Len() int                           { return s.length }
func (s slice) Asset(i int) string                 { return s.Rows.Asset(s.first + i) }
func (s slice) At(i int) time.Time                 { return s.Rows.At(s.first + i) }
func (s slice) Read(dst []float64, from, to int)   { s.Rows.Read(dst, s.first+from, s.first+to) }
func (s slice) Window(dst []float64, i, n int) int { return s.Rows.Window(dst, s.first+i, n) }

func (s slice) Known(i, back, target int) (float64, bool) {
	return s.Rows.Known(s.first+i, back, target)
}
