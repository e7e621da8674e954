package features

import (
	"fmt"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/internal/lend"
	"github.com/nopeek-go/nopeek/split"
)

// A moment is when a bar ended.
type moment struct {
	end      time.Time
	dateOnly bool
}

const day = 24 * time.Hour

// certain is the latest time that has surely passed when the bar closes. For a
// date-only bar, which could close at any time on its date, that is the date before.
func (m moment) certain() time.Time {
	if m.dateOnly {
		return m.end.Truncate(day).Add(-time.Nanosecond)
	}
	return m.end
}

// dateOf is the midnight in UTC that starts t's own date.
func dateOf(t time.Time) time.Time {
	year, month, date := t.Date()
	return time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
}

// A source is one series of bars or timed values.
type source interface {
	Symbol() string
	Len() int
	DateOnly() bool
	moment(i int) moment
	// values returns a column node's values, for reading only.
	values(n *node) ([]float64, error)
}

func checkSources(sources []source) error {
	if len(sources) == 0 {
		return fmt.Errorf("%w: no series was given", split.ErrTooFew)
	}
	seen := map[string]bool{}
	for _, s := range sources {
		if seen[s.Symbol()] {
			return fmt.Errorf("%w: two series are named %q", split.ErrData, s.Symbol())
		}
		seen[s.Symbol()] = true
	}
	return nil
}

// barColumns are the names of a bar's fields, in the order of barValues.
var barColumns = []string{"open", "high", "low", "close", "volume"}

func barValues(b bars.Bar) [5]float64 { return [...]float64{b.Open, b.High, b.Low, b.Close, b.Volume} }

type priced struct{ *bars.Series }

func pricedSources(series []*bars.Series) ([]source, error) {
	sources := make([]source, len(series))
	for i, s := range series {
		if s == nil {
			return nil, fmt.Errorf("%w: series %d is nil", split.ErrSetting, i)
		}
		sources[i] = priced{s}
	}
	return sources, nil
}

func (s priced) moment(i int) moment { return moment{s.End(i), s.DateOnly()} }

func (s priced) values(n *node) ([]float64, error) {
	field := slices.Index(barColumns, n.text)
	switch {
	case field < 0 || n.bars > 0:
		return nil, fmt.Errorf("%w: the bars of %q have no column %q; they have %q", split.ErrMismatch, s.Symbol(), n.columnName(), barColumns)
	case n.text == "volume" && s.Len() > 0 && !s.HasVolume():
		return nil, fmt.Errorf("%w: the features read the volume, and %q has none", split.ErrMismatch, s.Symbol())
	}
	return lend.Columns(s.Series)[field], nil
}

// columnName tells a column that is read ahead from the column itself.
func (n *node) columnName() string {
	if n.bars > 0 {
		return fmt.Sprintf("ahead(%s,%d)", n.text, n.bars)
	}
	return n.text
}
