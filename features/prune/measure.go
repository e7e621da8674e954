package prune

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/sample"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

// A Measure is a meaning of "important".
type Measure string

const (
	// SHAP is the mean absolute value from [shap.New], over up to 1,000 evenly
	// spaced training rows. It says what the model uses.
	SHAP Measure = "shap"
	// Impurity is a tree model's improvement on its training rows. It is the
	// quickest, and favours columns with many distinct values.
	Impurity Measure = "impurity"
	// Permutation is the fall in fit on the validation block when the feature is
	// shuffled. It alone says what helps out of sample, and it is the noisiest.
	Permutation Measure = "permutation"
)

const explainedRows = 1000

// of returns each group's importance: for each output, or once for all of them.
func (m Measure) of(ctx context.Context, model split.Model, train split.Train, valid split.Valid, groups []shap.Group) ([][]float64, error) {
	switch m {
	case Impurity:
		return impurity(model, groups)
	case Permutation:
		importance, err := shap.Permutation{Groups: groups, Seed: train.Seed()}.Measure(ctx, model, valid)
		return [][]float64{importance.Drop}, err
	}
	return meanAbs(ctx, model, train, groups)
}

func impurity(model split.Model, groups []shap.Group) ([][]float64, error) {
	trees, ok := split.Find[split.ImportanceModel](model)
	if !ok {
		return nil, fmt.Errorf("%w: %T has no impurity importance; select by SHAP or Permutation", split.ErrSetting, model)
	}
	columns, importance := split.Inspect(trees).Inputs.Columns(), trees.Importance()
	if !slices.Equal(columns, split.Inspect(model).Inputs.Columns()) {
		return nil, fmt.Errorf("%w: the Learner's trees see other columns, %q; select by Permutation", split.ErrSetting, columns)
	}
	sums := make([]float64, len(groups))
	for g, group := range groups {
		for _, column := range group.Columns {
			sums[g] += importance[slices.Index(columns, column)]
		}
	}
	return [][]float64{sums}, nil
}

func meanAbs(ctx context.Context, model split.Model, train split.Train, groups []shap.Group) ([][]float64, error) {
	explainer, err := shap.New(model, train, groups...)
	if err != nil {
		return nil, err
	}
	rows, weights := subsample(train, split.Inspect(model).Window)
	attribution, err := explainer.Explain(ctx, rows)
	if err != nil {
		return nil, err
	}
	if names := attribution.Features(); len(names) != len(groups) {
		return nil, fmt.Errorf("%w: the Learner's model sees other columns, %q; select by Permutation", split.ErrSetting, names[len(groups):])
	}
	// Classes share a unit, so a rare one counts for little. Targets may not.
	sums := make([][]float64, len(train.Task().Targets))
	for k := range sums {
		sums[k] = make([]float64, len(groups))
	}
	for k := range attribution.Outputs() {
		for i, weight := range weights {
			for g, value := range attribution.Row(i, k) {
				sums[k%len(sums)][g] += weight * math.Abs(value)
			}
		}
	}
	return sums, nil
}

// subsample copies up to explainedRows of the rows of positive weight, with their weights.
func subsample(train split.Train, steps int) (split.Rows, []float64) {
	present, width := sample.Positive(train.Len(), train.Weights()), train.Layout().Width()
	weights := make([]float64, min(present.Len, explainedRows))
	frame, window := split.NewFrame(train.Layout(), len(weights), steps), make([]float64, steps*width)
	frame.SetWorkers(train.Workers())
	for k := range weights {
		picked := int(int64(k) * int64(present.Len) / int64(len(weights)))
		i := present.Source(picked)
		history := train.Window(window, i, steps)
		frame.Set(k, window[(steps-history)*width:])
		frame.Place(k, train.Asset(i), train.At(i))
		weights[k] = present.Weight(picked)
	}
	return frame, weights
}
