package main

import (
	"bytes"
	"context"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/features/prune"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/conformal"
	"github.com/nopeek-go/nopeek/split/tune"
)

// alone makes a learner whose only real work is the scaler's.
func alone[T split.Transform](scaler scale.Scaler[T]) split.Learner[split.Model] {
	return split.Any(scale.Then(scaler, baseline.Mean{}))
}

func (s spec) learner() split.Learner[split.Model] {
	trees, tries := s.int("trees"), s.float("tries")/s.float("columns")
	depth, leaf := s.int("depth"), s.int("leaf")
	switch s.kind {
	case "lstm":
		network := lstm.Network{
			Window: s.int("window"), Batch: s.int("batch"), Epochs: s.int("epochs"), Dropout: s.float("dropout"),
			Rate: 0.01, Patience: lstm.Off, Plateau: lstm.Off,
		}
		for units := range strings.SplitSeq(s.settings["layers"], ",") {
			network.Layers = append(network.Layers, fixture.Must(strconv.Atoi(units)))
		}
		return split.Any(network)
	case "boost":
		boosted := peerBoosted
		boosted.Rounds = s.int("rounds")
		boosted.Depth, boosted.MinLeaf = depth, leaf
		boosted.RowShare, boosted.ColumnShare = s.float("share"), s.float("share")
		boosted.Quantile = s.float("quantile")
		if boosted.Quantile > 0 {
			boosted.Loss = forest.Quantile
		}
		return split.Any(boosted)
	}
	return map[string]split.Learner[split.Model]{
		"forest":     split.Any(forest.Random{Trees: trees, Depth: depth, MinLeaf: leaf, ColumnShare: tries}),
		"extra":      split.Any(forest.Extra{Trees: trees, Depth: depth, MinLeaf: leaf, ColumnShare: tries}),
		"tree":       split.Any(forest.Tree{Depth: depth, MinLeaf: leaf}),
		"ridge":      split.Any(baseline.Ridge{}),
		"logistic":   split.Any(baseline.Logistic{}),
		"neighbours": split.Any(baseline.Neighbours{}),
		"svm":        split.Any(baseline.SVM{}),
		"linearsvm":  split.Any(baseline.SVM{Linear: true}),
		"naive":      split.Any(baseline.Naive{}),
		"last":       split.Any(baseline.Last{}),
		"seasonal":   split.Any(baseline.Seasonal{}),
		"rolling":    split.Any(baseline.Rolling{}),
		"drift":      split.Any(baseline.Drift{}),
		"mean":       split.Any(baseline.Mean{}),
		"majority":   split.Any(baseline.Majority{}),
		"tune":       split.Any(tune.Among(baseline.Ridge{Penalty: 1}, baseline.Ridge{Penalty: 100})),
		"conformal":  split.Any(conformal.Around(baseline.Ridge{})),
		"pipeline":   split.Any(scale.Then(scale.Chain(scale.Standard{}, scale.PCA{}), scale.Target(scale.Standard{}, baseline.Ridge{}))),
		"standard":   alone(scale.Standard{}),
		"minmax":     alone(scale.MinMax{}),
		"robust":     alone(scale.Robust{}),
		"winsor":     alone(scale.Winsor{}),
		"impute":     alone(scale.Impute{}),
		"pca":        alone(scale.PCA{}),
		"select":     alone(prune.Selector{By: prune.Measure(s.settings["by"]), Learner: split.Any(forest.Random{Trees: trees, Depth: depth})}),
	}[s.kind]
}

// skill is the R² of the outputs, for classes that of the expected class, or the pinball
// loss of a quantile. It leaves out the rows that lack a full window.
func (s spec) skill(outputs, actual []float64) float64 {
	predicted := outputs
	if classes := s.int("classes"); classes > 0 {
		predicted = make([]float64, len(actual))
		for i, p := range outputs {
			predicted[i/classes] += p * float64(i%classes)
		}
	}
	first := (s.int("window") - 1) * s.int("assets")
	if quantile := s.float("quantile"); quantile > 0 {
		return metrics.Pinball(actual[first:], predicted[first:], quantile)
	}
	return metrics.R2(actual[first:], predicted[first:])
}

// learnerTask fits a learner, or does something with its model.
func learnerTask(s spec) task {
	cut, rest := s.rows, s.int("test")
	if s.int("train") > 0 {
		cut, rest = s.int("train"), s.rows
	}
	x, y := s.generate(cut + rest)
	train, test := fixture.Train(s.table(x[:cut], y[:cut])).WithSeed(1), fixture.Must(split.New(s.table(x[cut:], y[cut:])))
	learner, actual := s.learner(), y[cut:]
	fit := func(ctx context.Context) (split.Model, error) { return learner.Fit(ctx, train) }
	skill := func(model split.Model) float64 { return s.skill(fixture.Predict(model, test), actual) }
	switch s.settings["do"] {
	case "fit":
		return scoring(fit, skill)
	case "correlate":
		return scoring(func(ctx context.Context) (prune.Redundancy, error) { return prune.Correlate(ctx, train) }, nil)
	case "outside":
		return scoring(func(ctx context.Context) ([]float64, error) { return scale.Outside(ctx, train, train) }, nil)
	}

	model := fixture.Must(fit(context.Background()))
	switch s.settings["do"] {
	case "predict":
		return scoring(func(ctx context.Context) ([]float64, error) {
			var prediction split.Prediction
			err := model.Predict(ctx, &prediction, test)
			return prediction.Values(), err
		}, func(outputs []float64) float64 { return s.skill(outputs, actual) })
	case "save":
		return scoring(func(context.Context) ([]byte, error) { return fixture.Bytes(model), nil },
			func(file []byte) float64 { return skill(fixture.Must(split.Load[split.Model](bytes.NewReader(file)))) })
	case "load":
		file := fixture.Bytes(model)
		return scoring(func(context.Context) (split.Model, error) { return split.Load[split.Model](bytes.NewReader(file)) }, skill)
	case "permutation":
		// The block starts one row late, since the last training label is known at the first.
		_, valid, err := fixture.Train(s.table(x, y)).Cut(float64(rest-1) / float64(cut+rest))
		check(err)
		return scoring(func(ctx context.Context) (shap.Importance, error) {
			return shap.Permutation{Repeats: 5}.Measure(ctx, model, valid)
		}, func(importance shap.Importance) float64 { return floats.Sum(importance.Drop) })
	}

	setUp := map[string]func(split.Model) (shap.Explainer, error){
		"shap":      shap.Trees{}.Explainer,
		"intervene": shap.Trees{Background: split.Slice(train, 0, 100)}.Explainer,
		"sampling":  shap.Sampling{Background: split.Slice(train, 0, 100)}.Explainer,
		"gradients": shap.Gradients{}.Explainer,
	}[s.settings["do"]]
	return scoring(func(ctx context.Context) (shap.Attribution, error) {
		return fixture.Must(setUp(model)).Explain(ctx, test)
	}, func(a shap.Attribution) float64 { return floats.Sum(a.MeanAbs(0)) })
}
