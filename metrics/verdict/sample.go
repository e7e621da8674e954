package verdict

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/nopeek-go/nopeek/metrics"
)

// Rows say when forecasts were made, in time order.
type Rows struct {
	// At is when each forecast was made, and Until when its label became known.
	At, Until []time.Time
	// Horizon, given in place of Until, is how many of the dates in At each label spans.
	Horizon int
	// Assets names each row's series. Nil means a single series.
	Assets []string
	// Priced says that the labels are returns, which the forecasts may also be made of.
	Priced bool
	// CrossValidated says that some training rows follow test rows, as in k-fold.
	CrossValidated bool
}

// A Sample is what every test needs to know of the rows. It is safe for concurrent use.
type Sample struct {
	at     []time.Time
	assets [][]int32 // the rows of each
	priced bool
	// stride is how many dates make a step, and horizon how many steps a label
	// overlaps. A step has several dates when assets close at different instants.
	stride, horizon int
	inflation       float64 // multiplies standard errors
	tBias           float64 // is taken from t-statistics
}

// NewSample measures how far the rows' labels overlap.
func NewSample(rows Rows) (*Sample, error) {
	n := len(rows.At)
	switch {
	case n == 0:
		return nil, fmt.Errorf("%w: a sample needs At, the time of each row", metrics.ErrData)
	case (rows.Until == nil) == (rows.Horizon == 0) || rows.Horizon < 0:
		return nil, fmt.Errorf("%w: a sample needs either Until or a Horizon above 0", metrics.ErrSetting)
	case rows.Until != nil && len(rows.Until) != n || rows.Assets != nil && len(rows.Assets) != n:
		return nil, fmt.Errorf("%w: At has %d rows, Until %d and Assets %d", metrics.ErrData, n, len(rows.Until), len(rows.Assets))
	case !slices.IsSortedFunc(rows.At, time.Time.Compare):
		return nil, fmt.Errorf("%w: the rows must be in the order of At", metrics.ErrData)
	}
	for i, until := range rows.Until {
		if !until.After(rows.At[i]) {
			return nil, fmt.Errorf("%w: row %d: Until must be later than At", metrics.ErrData, i)
		}
	}
	s := &Sample{at: slices.Clone(rows.At), assets: rowsByAsset(rows.Assets, n), priced: rows.Priced, inflation: 1}
	dates := slices.CompactFunc(slices.Clone(rows.At), time.Time.Equal)
	reach := min(rows.Horizon, len(dates))
	if rows.Until != nil {
		reach = overlap(dates, rows.At, rows.Until)
	}
	longest := slices.MaxFunc(s.assets, func(a, b []int32) int { return len(a) - len(b) })
	s.stride = max(1, min(len(dates)/len(longest), reach))
	s.horizon = (reach+s.stride-2)/s.stride + 1
	if rows.Priced {
		s.tBias = smallSampleBias(len(dates)/s.stride, s.horizon)
	}
	if rows.CrossValidated {
		s.inflation = crossValidationInflation
	}
	return s, nil
}

// Assets is the number of series.
func (s *Sample) Assets() int { return len(s.assets) }

// Labels is the number of labels that do not overlap, over all assets.
func (s *Sample) Labels() float64 { return float64(len(s.at)) / float64(s.horizon) }

// FewestDates is the number of dates that a test needs, with labels as long as these.
func (s *Sample) FewestDates() int { return FewestLabels * s.horizon * s.stride }

func (s *Sample) checkLengths(columns ...[]float64) error {
	if s == nil || len(s.at) == 0 {
		return fmt.Errorf("%w: a Sample must come from NewSample", metrics.ErrSetting)
	}
	for _, column := range columns {
		if len(column) != len(s.at) {
			return fmt.Errorf("%w: %d values for %d rows", metrics.ErrData, len(column), len(s.at))
		}
	}
	return nil
}

// rowsByAsset lists the rows of each asset, in the order of their first rows.
func rowsByAsset(names []string, n int) (assets [][]int32) {
	if names == nil {
		names = make([]string, n)
	}
	number := map[string]int{}
	for i, name := range names {
		a, known := number[name]
		if !known {
			a = len(assets)
			number[name] = a
			assets = append(assets, nil)
		}
		assets[a] = append(assets[a], int32(i))
	}
	return assets
}

// overlap is how many of the dates a typical label spans: at least 1. It is the median
// weighted by length, since a label shares its outcome with as many as it spans.
func overlap(dates, at, until []time.Time) int {
	mass := make([]int64, len(dates))
	var total int64
	first := 0
	for i := range at {
		for dates[first].Before(at[i]) {
			first++
		}
		later := dates[first+1:]
		length := sort.Search(len(later), func(k int) bool { return later[k].After(until[i]) })
		mass[length] += int64(length)
		total += int64(length)
	}
	rest := total
	for length := 1; length < len(mass); length++ {
		rest -= mass[length]
		if 2*rest <= total {
			return length
		}
	}
	return len(mass)
}

// smallSampleBias is about what a t-statistic gains on average when a signal is made of
// the same returns that judge it: √((signalMeanRows + horizon) / dates). It is the bias of
// Stambaugh (1999), or of a Dickey-Fuller test: a bet on reversal usually wins a little,
// and rarely loses much.
func smallSampleBias(dates, horizon int) float64 {
	return math.Sqrt(float64(signalMeanRows+horizon) / float64(dates))
}
