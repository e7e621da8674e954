package split

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/nopeek-go/nopeek/internal/num"
)

// Unbounded is the look-back of a cumulative feature, which never forgets. No
// row can be trained on after a held-out block.
const Unbounded = -1

// A Table is the material for a [Dataset]. Its rows may come in any order.
type Table struct {
	// Features has a row for each entry of At. Wrap slices with [mat.NewDense],
	// [FromRows] or [FromColumns]. It may hold NaN, for a scaler to impute.
	Features mat.Matrix
	// Columns names the features. The default is x0, x1 and so on.
	Columns []string
	// Definitions, if not nil, says how each column is computed. See [Layout.DefinedAs].
	Definitions []string
	// LookBack is how many earlier bars a row's features read, or Unbounded.
	// That many rows of each asset are embargoed after a held-out block.
	LookBack int

	// Targets holds one slice for each target.
	Targets [][]float64
	// TargetNames names them. The default is y0, y1 and so on.
	TargetNames []string
	// Classes lists the values of a class label in rising order. Nil means regression.
	// A comparison judges three or more that are symmetric about 0 on their sign alone.
	Classes []float64

	// At is when each row's features are known.
	At []time.Time
	// Until is when the last of each row's targets becomes known, and is later
	// than At. It has no default. A row whose targets are all NaN has no label,
	// and its Until is ignored: it serves only as history for windows.
	Until []time.Time
	// TargetUntil, if set, has a slice for each target that says exactly when it
	// becomes known, where Until may be cautious. A row without an Until then has
	// no label, but the targets that it has are history for [Rows.Known].
	TargetUntil [][]time.Time

	// Assets names each row's series. Nil means a single series.
	Assets []string
	// Weights are finite and not negative. Nil means 1 for every row.
	Weights []float64
	// Market is set when the targets come from prices.
	Market *Market
	// Findings are serious doubts about the data, each a sentence that names its
	// series. A comparison shows them beside its verdict.
	Findings []string

	// Workers limits the goroutines that build the dataset, and then as [Dataset.WithWorkers] does.
	Workers int
}

// A Market holds, for each row, the prices that judge and trade its forecast.
// They are as sealed as the labels: only an [Outcome] shows them. Return is
// required; the others may be nil, or NaN where unknown.
type Market struct {
	Return     []float64 // the simple return behind the first target
	Volatility []float64 // the trailing standard deviation of one bar's return, known at At
	Close      []float64 // the price at At
	Fill       []float64 // the first price after At: the next bar's open, or else its close
	Next       []float64 // the next bar's close
}

func (m *Market) columns() [5]*[]float64 {
	return [...]*[]float64{&m.Return, &m.Volatility, &m.Close, &m.Fill, &m.Next}
}

func (m *Market) gather(rows []int32) (picked Market) {
	for c, column := range m.columns() {
		*picked.columns()[c] = gather(*column, rows)
	}
	return picked
}

// gather returns values at the given indices, or nil if there are no values.
func gather[T any](values []T, indices []int32) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

// FromRows views slices, one for each row, as a matrix. [New] refuses slices of
// unequal length.
func FromRows(rows [][]float64) mat.Matrix { return jagged{slices: rows} }

// FromColumns views slices, one for each column, as a matrix. [New] refuses
// slices of unequal length.
func FromColumns(columns ...[]float64) mat.Matrix { return jagged{columns, true} }

type jagged struct {
	slices     [][]float64
	areColumns bool
}

func (m jagged) T() mat.Matrix { return jagged{m.slices, !m.areColumns} }

func (m jagged) Dims() (rows, columns int) {
	rows = len(m.slices)
	if rows > 0 {
		columns = len(m.slices[0])
	}
	if m.areColumns {
		return columns, rows
	}
	return rows, columns
}

func (m jagged) At(i, j int) float64 {
	if m.areColumns {
		i, j = j, i
	}
	return m.slices[i][j]
}

// copyRow writes row i of m to dst.
func copyRow(dst []float64, m mat.Matrix, i int) {
	switch m := m.(type) {
	case RowCopier:
		m.CopyRow(dst, i)
	case mat.RawRowViewer:
		copy(dst, m.RawRowView(i))
	case jagged:
		for j := range dst {
			dst[j] = m.At(i, j)
		}
	default:
		mat.Row(dst, i, m)
	}
}

func (t *Table) checkShape() error {
	n := len(t.At)
	switch {
	case n == 0:
		return fmt.Errorf("%w: the table needs At, the time of each row", ErrTooFew)
	case n > math.MaxInt32:
		return fmt.Errorf("%w: the table has %d rows, and the limit is %d", ErrData, n, math.MaxInt32)
	case t.Features == nil || len(t.Targets) == 0:
		return fmt.Errorf("%w: the table needs Features and Targets", ErrData)
	case t.Until == nil:
		return fmt.Errorf("%w: the table needs Until, the time when each row's label becomes known", ErrData)
	case t.Market != nil && t.Market.Return == nil:
		return fmt.Errorf("%w: the Market needs Return", ErrData)
	case t.LookBack < Unbounded:
		return fmt.Errorf("%w: LookBack is %d; give 0 or more, or Unbounded", ErrSetting, t.LookBack)
	}
	var err error
	expect := func(name string, given bool, length, want int) {
		if err == nil && given && length != want {
			err = fmt.Errorf("%w: %s has length %d, not %d", ErrData, name, length, want)
		}
	}
	if m, ok := t.Features.(jagged); ok {
		for i, slice := range m.slices {
			if len(slice) != len(m.slices[0]) {
				expect(fmt.Sprintf("slice %d of Features", i), true, len(slice), len(m.slices[0]))
			}
		}
	}
	rows, width := t.Features.Dims()
	expect("a column of Features", true, rows, n)
	expect("Columns", t.Columns != nil, len(t.Columns), width)
	expect("Definitions", t.Definitions != nil, len(t.Definitions), width)
	expect("TargetNames", t.TargetNames != nil, len(t.TargetNames), len(t.Targets))
	expect("Until", true, len(t.Until), n)
	expect("Assets", t.Assets != nil, len(t.Assets), n)
	expect("Weights", t.Weights != nil, len(t.Weights), n)
	for k, target := range t.Targets {
		expect(fmt.Sprintf("Targets[%d]", k), true, len(target), n)
	}
	expect("TargetUntil", t.TargetUntil != nil, len(t.TargetUntil), len(t.Targets))
	for k, until := range t.TargetUntil {
		expect(fmt.Sprintf("TargetUntil[%d]", k), true, len(until), n)
	}
	if t.Market != nil {
		for _, column := range t.Market.columns() {
			expect("a column of the Market", *column != nil, len(*column), n)
		}
	}
	if err == nil && width == 0 {
		err = fmt.Errorf("%w: Features has no columns", ErrData)
	}
	return err
}

func (t *Table) checkNames() error {
	seen := make(map[string]bool, len(t.Columns))
	for _, name := range t.Columns {
		if seen[name] {
			return fmt.Errorf("%w: two columns are named %q", ErrData, name)
		}
		seen[name] = true
	}
	if t.Classes == nil {
		return nil
	}
	if len(t.Targets) != 1 {
		return fmt.Errorf("%w: classification takes one target, not %d", ErrSetting, len(t.Targets))
	}
	if !validClasses(t.Classes) {
		return fmt.Errorf("%w: Classes is %v; give two or more finite values in rising order", ErrSetting, t.Classes)
	}
	return nil
}

func validClasses(classes []float64) bool {
	for k, class := range classes {
		if !num.Finite(class) || k > 0 && class <= classes[k-1] {
			return false
		}
	}
	return len(classes) >= 2
}

// checkRow reports whether row i has a label.
func (t *Table) checkRow(i int) (labelled bool, err error) {
	refuse := func(format string, values ...any) (bool, error) {
		return false, fmt.Errorf("%w: row %d: %s", ErrData, i, fmt.Sprintf(format, values...))
	}
	at := nanos(t.At[i])
	if at == dawn || at == dusk {
		return refuse("At is %s, outside the years 1678 to 2262", clock(t.At[i]))
	}
	apart := t.TargetUntil != nil
	labelled = !math.IsNaN(t.Targets[0][i]) && (!apart || !t.Until[i].IsZero())
	for k, target := range t.Targets {
		y := target[i]
		switch missing := math.IsNaN(y); {
		case math.IsInf(y, 0) || missing && labelled || !missing && !labelled && !apart:
			return refuse("target %d is %v; a row's targets are all finite, or all NaN", k, y)
		case missing:
		case t.Classes != nil && !slices.Contains(t.Classes, y):
			return refuse("the label %v is not among the classes %v", y, t.Classes)
		case apart && (nanos(t.TargetUntil[k][i]) <= at || labelled && t.TargetUntil[k][i].After(t.Until[i])):
			return refuse("TargetUntil[%d] (%s) must be later than At (%s), and no later than Until", k, clock(t.TargetUntil[k][i]), clock(t.At[i]))
		}
	}
	switch until := nanos(t.Until[i]); {
	case !labelled:
		return false, nil
	case until <= at || until == dusk:
		return refuse("Until (%s) must be later than At (%s), and before the year 2262", clock(t.Until[i]), clock(t.At[i]))
	case t.Weights != nil && !validWeight(t.Weights[i]):
		return refuse("the weight is %v", t.Weights[i])
	case t.Market != nil && !num.Finite(t.Market.Return[i]):
		return refuse("the return is %v", t.Market.Return[i])
	}
	return true, nil
}

func validWeight(w float64) bool { return w >= 0 && num.Finite(w) }

func numbered(names []string, prefix string, n int) []string {
	if names != nil {
		return slices.Clone(names)
	}
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}
