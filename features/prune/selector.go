// Package prune selects features, and finds the ones that repeat each other.
//
// A [Selector] is fitted on a [split.Train], like a scaler. Put it in a pipeline
// and the choice is made again in every fold, from that fold's training rows.
// A selection made on later rows is refused by a Test, like any other leak.
//
// Every model ranks its features, even one that forecasts nothing. So each
// [Report] also says whether the selecting model had skill on rows that it was not
// fitted on.
package prune

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

// Selector keeps the features whose share of a model's importance is high enough.
// It fits the model with several seeds, averages the importances, and scales them
// to add up to 1. A validation block is held out of those fits to judge them.
type Selector struct {
	// By is the measure of importance. The default is [SHAP].
	By Measure
	// Learner is the selecting model. The default is forest.Random{}.
	Learner split.Learner[split.Model]
	// Seeds is the number of fits, up to 1,000. The default is 3.
	Seeds int
	// MinShare is the least share that is kept. The default is an equal share,
	// one over the number of features. The top feature always stays.
	MinShare float64
	// Correlation, if set, judges the features in the groups that
	// [Redundancy.Groups] makes at this limit, so that near-copies do not split
	// their credit. A group counts as one feature, and stays or goes as a whole.
	Correlation float64
	// Holdout is the share of the Train for the validation block, unless a splitter
	// or a pipeline has reserved one. The default is 0.2.
	Holdout float64
}

var _ split.EarlyStopper = Selector{}

// ValidShare is the share of a Train that Fit holds out.
func (s Selector) ValidShare(split.Task) float64 { return cmp.Or(s.Holdout, 0.2) }

const maxSeeds = 1000

func (s Selector) check() error {
	if !slices.Contains([]Measure{"", SHAP, Impurity, Permutation}, s.By) {
		return fmt.Errorf("%w: By is %q; give SHAP, Impurity or Permutation", split.ErrSetting, s.By)
	}
	return cmp.Or(setting.Between("Seeds", s.Seeds, 0, maxSeeds), setting.Between("MinShare", s.MinShare, 0, 1), setting.Between("Correlation", s.Correlation, 0, 1))
}

// Fit ranks the features and chooses among them.
func (s Selector) Fit(ctx context.Context, train split.Train) (*Selection, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	train, valid, err := train.Validation(s.ValidShare(train.Task()))
	if err != nil {
		return nil, err
	}
	groups, err := s.groups(ctx, train)
	if err != nil {
		return nil, err
	}
	if s.Learner == nil {
		s.Learner = split.Any(forest.Random{})
	}
	report := Report{By: cmp.Or(s.By, SHAP), MinShare: cmp.Or(s.MinShare, 1/float64(len(groups)))}
	seeds, count := rand.New(rand.NewPCG(train.Seed(), 0)), cmp.Or(s.Seeds, 3)
	var (
		total    [][]float64 // for each output, each group's importance
		outcomes []split.Outcome
		seen     []split.Stamped
	)
	for done := range count {
		seeded := train.WithSeed(seeds.Uint64())
		model, err := s.Learner.Fit(ctx, seeded.WithProgress(nil))
		if err != nil {
			return nil, err
		}
		outcome, err := valid.Evaluate(ctx, model)
		if err != nil {
			return nil, err
		}
		importance, err := report.By.of(ctx, model, seeded, valid, groups)
		if err != nil {
			return nil, err
		}
		for k := range total {
			floats.Add(importance[k], total[k])
		}
		total = importance
		outcomes = append(outcomes, outcome)
		seen = append(seen, model.Seen())
		train.Report(stepName, done+1, count)
	}
	if err := report.judge(valid, outcomes); err != nil {
		return nil, err
	}
	report.rank(groups, shares(total))
	return newSelection(train, report, seen), nil
}

// groups puts every column in exactly one group.
func (s Selector) groups(ctx context.Context, train split.Train) ([]shap.Group, error) {
	if s.Correlation > 0 {
		redundancy, err := Correlate(ctx, train)
		return redundancy.Groups(s.Correlation), err
	}
	var groups []shap.Group
	for _, column := range train.Layout().Columns() {
		groups = append(groups, shap.Group{Name: column, Columns: []string{column}})
	}
	return groups, nil
}

// shares makes each output's importances add up to 1, with negative ones as 0,
// and averages over the outputs. If nothing matters, all have an equal share.
func shares(importance [][]float64) []float64 {
	mean := make([]float64, len(importance[0]))
	for _, output := range importance {
		for g := range output {
			output[g] = max(output[g], 0)
		}
		if sum := floats.SumCompensated(output); sum > 0 {
			floats.AddScaled(mean, 1/sum, output)
		}
	}
	if floats.SumCompensated(mean) == 0 {
		floats.AddConst(1, mean)
	}
	floats.Scale(1/floats.SumCompensated(mean), mean)
	return mean
}
