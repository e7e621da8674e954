package metrics

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/order"
)

// Series is one value for each date, in time order.
type Series struct {
	Dates  []time.Time `json:"dates"`
	Values []float64   `json:"values"`
}

// MeanByDate averages the rows that share an instant. The rows may be in any
// order. Test a panel on these means: its assets move together, so counting
// each row as an observation makes luck look significant.
func MeanByDate(dates []time.Time, values []float64) (Series, error) {
	return byDate(dates, func(columns [][]float64) float64 { return mean(columns[0]) }, values)
}

// RankCorrelation is Spearman's: the correlation of the ranks, ties sharing
// their mean rank. It is undefined when either side is constant.
func RankCorrelation(actual, predicted []float64) float64 {
	if checkColumns(actual, predicted) != nil {
		return nan
	}
	return spearman()([][]float64{slices.Clone(actual), slices.Clone(predicted)})
}

// RankCorrelationByDate is the [RankCorrelation] across the assets of each date,
// also called the information coefficient. It leaves out the dates on which that
// is undefined: those with one asset, or with the same forecast for all.
func RankCorrelationByDate(dates []time.Time, actual, predicted []float64) (Series, error) {
	return byDate(dates, spearman(), actual, predicted)
}

// spearman returns a function that ranks a pair of columns in place, and correlates them.
func spearman() func(pair [][]float64) float64 {
	var ranker order.Ranker
	return func(pair [][]float64) float64 {
		ranker.Rank(pair[0])
		ranker.Rank(pair[1])
		return correlation(pair[0], pair[1])
	}
}

// byDate calls reduce with a copy of each date's rows, and keeps the finite results.
func byDate(dates []time.Time, reduce func([][]float64) float64, columns ...[]float64) (Series, error) {
	if err := checkColumns(columns...); err != nil {
		return Series{}, err
	}
	g, err := groupDates(dates, len(columns[0]))
	if err != nil {
		return Series{}, err
	}
	s := Series{Dates: make([]time.Time, 0, g.len()), Values: make([]float64, 0, g.len())}
	copies := make([][]float64, len(columns))
	for d := range g.len() {
		for c, column := range columns {
			copies[c] = g.gather(copies[c][:0], column, d, d+1)
		}
		if v := reduce(copies); num.Finite(v) {
			s.Dates = append(s.Dates, dates[g.row(g.starts[d])])
			s.Values = append(s.Values, v)
		}
	}
	return s, nil
}

// groups is the rows of each distinct instant, in time order.
type groups struct {
	sorted []uint64 // nil when the rows are already in time order
	starts []int    // where each date starts in that order, and then the number of rows
}

func groupDates(dates []time.Time, rows int) (groups, error) {
	if len(dates) != rows {
		return groups{}, fmt.Errorf("%w: %d dates for %d rows", ErrData, len(dates), rows)
	}
	var g groups
	if !slices.IsSortedFunc(dates, time.Time.Compare) {
		g.sorted = timeOrder(dates)
	}
	for i := range dates {
		if i == 0 || !dates[g.row(i)].Equal(dates[g.row(i-1)]) {
			g.starts = append(g.starts, i)
		}
	}
	g.starts = append(g.starts, rows)
	return g, nil
}

// timeOrder is a stable argsort. Whole seconds nearly always settle it.
func timeOrder(dates []time.Time) []uint64 {
	rows, seconds := make([]uint64, len(dates)), make([]float64, len(dates))
	whole := true
	for i, date := range dates {
		seconds[i] = float64(date.Unix())
		whole = whole && date.Nanosecond() == 0
	}
	_ = order.Argsort(context.Background(), rows, make([]uint64, len(rows)), seconds) // only cancelling makes it fail
	if !whole {
		slices.SortStableFunc(rows, func(a, b uint64) int { return dates[a].Compare(dates[b]) })
	}
	return rows
}

func (g groups) len() int { return len(g.starts) - 1 }

func (g groups) row(i int) int {
	if g.sorted == nil {
		return i
	}
	return int(g.sorted[i])
}

// gather appends the column's values on dates [from, to) to dst.
func (g groups) gather(dst, column []float64, from, to int) []float64 {
	if g.sorted == nil {
		return append(dst, column[g.starts[from]:g.starts[to]]...)
	}
	for _, row := range g.sorted[g.starts[from]:g.starts[to]] {
		dst = append(dst, column[row])
	}
	return dst
}
