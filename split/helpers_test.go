package split_test

import (
	"context"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

var day = fixture.Day

// counting returns n daily rows whose feature is the row's number, whose target is
// 100 more, and whose label spans horizon days.
func counting(n, horizon int) split.Table {
	var table split.Table
	var x, y []float64
	for i := range n {
		x, y = append(x, float64(i)), append(y, float64(100+i))
		table.At, table.Until = append(table.At, day(i)), append(table.Until, day(i+horizon))
	}
	table.Features, table.Targets = split.FromColumns(x), [][]float64{y}
	return table
}

func dataset(table split.Table) *split.Dataset { return fixture.Must(split.New(table)) }

func days(from, to int) split.Span { return split.Span{From: day(from), To: day(to)} }

// numbers returns the first column.
func numbers(rows split.Rows) []int {
	list, row := []int{}, make([]float64, rows.Layout().Width())
	for i := range rows.Len() {
		rows.Read(row, i, i+1)
		list = append(list, int(row[0]))
	}
	return list
}

func upTo(from, to int) (list []int) {
	for i := from; i <= to; i++ {
		list = append(list, i)
	}
	return list
}

func dayNumber(t time.Time) int { return int(t.Sub(day(0)).Hours() / 24) }

// constant forecasts one value for every output.
type constant struct {
	split.Stamp
	value float64
}

func meanOf(train split.Train) *constant {
	return &constant{train.Stamp("mean"), stat.Mean(train.Targets(), train.Weights())}
}

func (c *constant) Predict(_ context.Context, dst *split.Prediction, rows split.Rows) error {
	values, err := dst.Prepare(c.Stamp, rows)
	for i := range values {
		values[i] = c.value
	}
	return err
}

// shift adds to a single column.
type shift struct {
	split.Stamp
	by float64
}

func shiftOf(train split.Train, by float64) *shift {
	return &shift{train.Stamp("shift", []float64{by}), by}
}

func (s *shift) Columns() []string      { return []string{"x0"} }
func (s *shift) Map(dst, row []float64) { dst[0] = row[0] + s.by }

func init() {
	split.Register("test.constant", func(c *split.Codec, m *constant) {
		c.Stamp(&m.Stamp)
		c.Float(&m.value)
	})
	split.Register("test.shift", func(c *split.Codec, s *shift) {
		c.Stamp(&s.Stamp)
		c.Float(&s.by)
		c.Require(split.Inspect(s).Inputs.Width() == 1, "a shift takes one column")
	})
}
