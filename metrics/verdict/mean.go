package verdict

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/metrics"
)

// Mean tests whether values, one for each row, have a mean above zero. They are first
// averaged by date, since the assets of a date move together. With h the number of dates
// that a label spans,
//
//	t = mean / max(equal weights to lag h-1, Newey-West to lag 5h) - bias.
//
// The first standard error is that of Diebold and Mariano (1995), which is unbiased for
// overlapping labels. The second, of Newey and West (1987), reaches further, for labels of
// uneven length and slowly changing errors. Both are multiplied by 1.6 for rows that are
// cross-validated. The bias is √((60 + h) / dates) on prices, and otherwise 0. The p-value
// is Student's, with dates / 5h degrees of freedom.
func Mean(s *Sample, values []float64) (Test, error) {
	if err := s.checkLengths(values); err != nil {
		return untested, err
	}
	return s.meanOfRows(values), nil
}

func (s *Sample) meanOfRows(values []float64) Test {
	byDate, err := metrics.MeanByDate(s.at, values)
	if err != nil {
		return untested
	}
	return s.meanOfDates(byDate.Values)
}

func (s *Sample) meanOfDates(values []float64) Test {
	if s.stride > 1 {
		var steps []float64
		for step := range slices.Chunk(values, s.stride) {
			steps = append(steps, floats.SumCompensated(step)/float64(len(step)))
		}
		values = steps
	}
	labels := len(values) / s.horizon
	if labels < FewestLabels {
		return untested
	}
	// Diebold and Mariano test a difference of losses, so a mean is tested against zeros.
	near, errNear := metrics.DieboldMariano(values, make([]float64, len(values)), s.horizon)
	far, errFar := metrics.NeweyWest(values, neweyWestHorizons*s.horizon)
	if errNear != nil || errFar != nil {
		return untested
	}
	mean, stdErr := far.Mean, s.inflation*max(near.StdErr, far.StdErr)
	student := distuv.StudentsT{Sigma: 1, Nu: float64(labels) / labelsPerDegree}
	margin := student.Quantile(intervalQuantile) * stdErr
	return Test{
		Interval: metrics.Interval{Estimate: metrics.Value(mean), Low: metrics.Value(mean - margin), High: metrics.Value(mean + margin)},
		StdErr:   metrics.Value(stdErr),
		P:        metrics.Value(student.Survival(mean/stdErr - s.tBias)),
	}
}

// Difference tests whether one skill exceeds another on the same rows, by the [Mean] of
// their difference on each. Forecasts that differ by rounding alone are not told apart.
func Difference(s *Sample, skill, other Skill) (Test, error) {
	if err := s.checkLengths(skill.gains, other.gains); err != nil {
		return untested, err
	}
	if floats.EqualApprox(skill.gains, other.gains, rounding) {
		return untested, nil
	}
	return Mean(s, floats.SubTo(make([]float64, len(skill.gains)), skill.gains, other.gains))
}

// Ranking tests whether a signal orders a panel's assets as their returns do, by the
// [Mean] of Spearman's rank correlation on each date.
func Ranking(s *Sample, signal, returns []float64) (Test, error) {
	if err := s.checkLengths(signal, returns); err != nil {
		return untested, err
	}
	byDate, err := metrics.RankCorrelationByDate(s.at, returns, signal)
	if err != nil {
		return untested, err
	}
	return s.meanOfDates(byDate.Values), nil
}

// Alpha tests Jensen's (1968) alpha, so that riding the benchmark earns nothing: the
// [Mean] of returns - β·benchmark, with β by least squares. The estimate is annual.
//
// The returns are those of an account that trades the sample's forecasts, in periods that
// begin at starts. A period that begins between two forecasts counts toward the earlier.
func Alpha(s *Sample, starts []time.Time, returns, benchmark []float64, periodsPerYear float64) (Test, error) {
	if err := s.checkLengths(); err != nil {
		return untested, err
	}
	if len(returns) != len(starts) || len(benchmark) != len(starts) || len(starts) == 0 || starts[0].Before(s.at[0]) {
		return untested, fmt.Errorf("%w: each period needs a return, a benchmark's, and a start no earlier than the first forecast", metrics.ErrData)
	}
	excess := slices.Clone(returns)
	if _, beta := stat.LinearRegression(benchmark, returns, nil, false); !math.IsNaN(beta) {
		floats.AddScaled(excess, -beta, benchmark)
	}
	var byDate []float64
	row := 0
	for period, start := range starts {
		if row < len(s.at) && !s.at[row].After(start) {
			byDate = append(byDate, 0)
		}
		for row < len(s.at) && !s.at[row].After(start) {
			row++
		}
		byDate[len(byDate)-1] += excess[period]
	}
	floats.Scale(periodsPerYear*float64(len(byDate))/float64(len(excess)), byDate)
	return s.meanOfDates(byDate), nil
}
