package baseline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

// Latest is the random-walk forecast from the newest value of the target's own series,
// where the features show one that the known labels do not.
//
// It looks in the training rows for a column whose later values determine the label, as
// the level does when the label is tomorrow's level, or the mean of next week's. The column
// may be in other units or logged, or be a weighted sum of columns. The forecast is what the
// label would be if the column stayed where it is.
//
// A column that leads the target is not carried forward. Where none is found, and on
// prices, Latest is [Naive].
type Latest struct{}

// Carried is a fitted [Latest].
type Carried struct {
	split.Stamp
	naive  *Rule
	levels []level // sorted by asset, then target
}

// A level turns a row's features into the newest value of one target's series:
// intercept + Σ weights[k]·features[columns[k]], with either side perhaps logged.
type level struct {
	asset      string // empty for all assets
	target     int
	columns    []int32
	weights    []float64
	intercept  float64
	logX, logY bool
}

func (l *level) at(features []float64) float64 {
	y := l.intercept
	for k, column := range l.columns {
		y += float64(l.weights[k] * logIf(l.logX, features[column]))
	}
	if l.logY {
		return math.Exp(y)
	}
	return y
}

func logIf(logged bool, x float64) float64 {
	if logged {
		return math.Log(x)
	}
	return x
}

func compareLevels(a, b level) int {
	return cmp.Or(cmp.Compare(a.asset, b.asset), cmp.Compare(a.target, b.target))
}

// Fit finds the columns.
func (Latest) Fit(ctx context.Context, train split.Train) (*Carried, error) {
	const name = "baseline.Latest"
	s, err := begin(ctx, train, name, anyTask)
	if err != nil {
		return nil, err
	}
	c := &Carried{Stamp: train.Stamp(name)}
	if c.naive, err = (Naive{}).Fit(ctx, train); err != nil {
		return nil, err
	}
	if s.task.Priced {
		return c, nil
	}
	if c.levels, err = findLevels(ctx, train, s); err != nil {
		return nil, err
	}
	if c.levels != nil && s.classes != nil {
		if err := c.naive.measureTrust(ctx, c.fresher(withoutAbsentLabels(train, s)), s); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Predict forecasts the rows. Where a column is missing, it forecasts as [Naive] does.
func (c *Carried) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	if _, err := dst.Prepare(c.Stamp, rows); err != nil {
		return err
	}
	return c.naive.Predict(ctx, dst, c.fresher(rows))
}

// fresherRows give, as the label of the row before, the value that a level shows now.
type fresherRows struct {
	split.Rows
	newest  []float64 // by row and target; not finite where no level shows one
	targets int
}

func (f fresherRows) Known(i, back, target int) (label float64, more bool) {
	if newest := f.newest[i*f.targets+target]; back == 1 && num.Finite(newest) {
		return newest, true
	}
	return f.Rows.Known(i, back, target)
}

func (c *Carried) fresher(rows split.Rows) split.Rows {
	if len(c.levels) == 0 {
		return rows
	}
	task := split.Inspect(c).Task
	targets := len(task.Targets)
	newest := slices.Repeat([]float64{math.NaN()}, rows.Len()*targets)
	features := make([]float64, rows.Layout().Width())
	for i := range rows.Len() {
		rows.Read(features, i, i+1)
		for target := range targets {
			for _, asset := range [...]string{"", rows.Asset(i)} {
				if k, found := slices.BinarySearchFunc(c.levels, level{asset: asset, target: target}, compareLevels); found {
					newest[i*targets+target] = nearestClass(task.Classes, c.levels[k].at(features))
				}
			}
		}
	}
	return fresherRows{rows, newest, targets}
}

// nearestClass returns y itself if there are no classes, or if y is not finite.
func nearestClass(classes []float64, y float64) float64 {
	if classes == nil || !num.Finite(y) {
		return y
	}
	return slices.MinFunc(classes, func(a, b float64) int { return cmp.Compare(math.Abs(a-y), math.Abs(b-y)) })
}

func init() {
	split.Register("baseline.Carried", func(c *split.Codec, m *Carried) {
		c.Stamp(&m.Stamp)
		split.CodeValue(c, &m.naive)
		c.Require(m.naive != nil, "a carried level lacks its rule")
		record := split.Inspect(m)
		split.CodeList(c, &m.levels, func(c *split.Codec, l *level) {
			c.String(&l.asset)
			c.Int(&l.target)
			split.CodeNumbers(c, &l.columns)
			codeVector(c, &l.weights, len(l.columns))
			c.Float(&l.intercept)
			c.Bool(&l.logX)
			c.Bool(&l.logY)
			c.Require(len(l.columns) > 0 && slices.Min(l.columns) >= 0 && int(slices.Max(l.columns)) < record.Inputs.Width(), "a level reads the columns %v", l.columns)
		})
		if c.Err() == nil {
			c.Require(len(split.Inspect(m.naive).Task.Targets) == len(record.Task.Targets), "a carried level's rule is of other targets")
		}
	})
}
