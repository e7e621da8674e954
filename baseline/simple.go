package baseline

import (
	"cmp"
	"context"
	"math"

	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/split"
)

// Naive forecasts that tomorrow equals today. For returns on prices that is a return
// of 0. For any other number, and for classes, it is [Last].
type Naive struct{}

// Fit returns the rule.
func (Naive) Fit(ctx context.Context, train split.Train) (*Rule, error) {
	if task := train.Task(); task.Priced && task.Classes == nil {
		if err := cmp.Or(train.Check(1), ctx.Err()); err != nil {
			return nil, err
		}
		unchanged := make([]float64, task.Outputs())
		for k := range unchanged {
			unchanged[k] = train.Origin(k)
		}
		return &Rule{Stamp: train.Stamp("baseline.Naive"), usual: unchanged}, nil
	}
	return (&Rule{step: 1, count: 1}).fit(ctx, train, "baseline.Naive", anyTask)
}

// Mean forecasts each target's weighted mean in the training rows.
type Mean struct{}

// Fit returns the rule.
func (Mean) Fit(ctx context.Context, train split.Train) (*Rule, error) {
	return new(Rule).fit(ctx, train, "baseline.Mean", numbersOnly)
}

// Majority forecasts each class's weighted share of the training rows as its
// probability. A class without any counts as half a row.
type Majority struct{}

// Fit returns the rule.
func (Majority) Fit(ctx context.Context, train split.Train) (*Rule, error) {
	return new(Rule).fit(ctx, train, "baseline.Majority", classesOnly)
}

// Last forecasts the asset's latest label that is known at the row's time.
//
// For classes, that one gets the probability with which it was right in the training
// rows, or just enough to be the most likely, and the others share the rest.
type Last struct{}

// Fit returns the rule.
func (Last) Fit(ctx context.Context, train split.Train) (*Rule, error) {
	return (&Rule{step: 1, count: 1}).fit(ctx, train, "baseline.Last", anyTask)
}

// Seasonal forecasts the latest known label from a whole number of periods before.
// Classes are treated as in [Last].
type Seasonal struct {
	// Period is the length of a season in rows. The default is the one from 2 to 400
	// with the least error on the last 1,000 training rows.
	Period int
}

// Fit returns the rule.
func (s Seasonal) Fit(ctx context.Context, train split.Train) (*Rule, error) {
	err := setting.Between("Seasonal.Period", s.Period, 0, maxReach)
	if err == nil && s.Period == 0 {
		s.Period, err = bestPeriod(ctx, train)
	}
	if err != nil {
		return nil, err
	}
	return (&Rule{step: s.Period, count: 1}).fit(ctx, train, "baseline.Seasonal", anyTask)
}

func bestPeriod(ctx context.Context, train split.Train) (int, error) {
	const longest, recent = 400, 1000
	s, err := begin(ctx, train, "baseline.Seasonal", anyTask)
	if err != nil {
		return 0, err
	}
	usual, err := s.average(ctx)
	if err != nil {
		return 0, err
	}
	rows := withoutAbsentLabels(train, s)
	best := 2
	least := math.Inf(1)
	for period := 2; period <= min(longest, s.Len/2); period++ {
		loss := 0.0
		for i := max(0, s.Len-recent); i < s.Len; i++ {
			for k, actual := range s.targets.Row(i) {
				label, back := latest(rows, s.Source(i), k, 0, period)
				if s.classes == nil && back == 0 {
					label = usual[k]
				}
				if s.classes == nil {
					loss += s.Weight(i) * (actual - label) * (actual - label)
				} else if label != actual {
					loss += s.Weight(i)
				}
			}
		}
		// A multiple of the true period is as good but for chance, so it must win clearly.
		if margin := 0.1; period%best == 0 && loss < least*(1-margin) || period%best != 0 && loss < least {
			best, least = period, loss
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
	}
	return best, nil
}

// Rolling forecasts the mean of the asset's latest known labels. For classes it
// forecasts their shares, with the training shares counted as one more label.
type Rolling struct {
	// Labels is how many to average. The default is 20.
	Labels int
}

// Fit returns the rule.
func (r Rolling) Fit(ctx context.Context, train split.Train) (*Rule, error) {
	if err := setting.Between("Rolling.Labels", r.Labels, 0, maxReach); err != nil {
		return nil, err
	}
	return (&Rule{step: 1, count: cmp.Or(r.Labels, 20)}).fit(ctx, train, "baseline.Rolling", anyTask)
}

// Drift forecasts the latest known label, plus the mean change from row to row in the
// training rows for each row since. For returns on prices, which are changes already,
// it is [Mean].
type Drift struct{}

// Fit returns the rule.
func (Drift) Fit(ctx context.Context, train split.Train) (*Rule, error) {
	var rule Rule
	if task := train.Task(); !task.Priced {
		rule = Rule{step: 1, count: 1, slope: make([]float64, len(task.Targets))}
	}
	return rule.fit(ctx, train, "baseline.Drift", numbersOnly)
}

// maxReach bounds a period or a number of labels.
const maxReach = 1 << 20
