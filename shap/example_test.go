package shap_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// market returns a fold of a synthetic market in which each return is
// correlated with the one before, and nothing else matters.
func market() split.Fold {
	prices := must(bars.Market{Bars: 1500, Autocorrelation: 0.6}.Series())
	data := must(features.Dataset(features.Set{
		features.Returns(features.Close(), 1).Named("return"),
		features.Calendar{}.Weekday().Named("weekday"),
		features.Calendar{}.Month().Named("month"),
	}, label.Return{}, prices))
	return must(split.Holdout{Valid: 0.2}.Split(data))[0]
}

func Example() {
	ctx, fold := context.Background(), market()
	model := must(forest.Boosted{}.Fit(ctx, fold.Train))

	explainer := must(shap.New(model, fold.Train))
	a := must(explainer.Explain(ctx, fold.Test))
	fmt.Println("most used:", a.Features()[floats.MaxIdx(a.MeanAbs(0))])

	forecast := must(fold.Test.Evaluate(ctx, model)).Predicted(0)[0]
	fmt.Println("adds up:", math.Abs(a.Base(0, 0)+floats.Sum(a.Row(0, 0))-forecast) < 1e-12)
	// Output:
	// most used: return
	// adds up: true
}

func ExampleTrees() {
	ctx, fold := context.Background(), market()
	model := must(forest.Random{Trees: 20}.Fit(ctx, fold.Train))

	calendar := shap.Group{Name: "calendar", Columns: []string{"weekday", "month"}}
	explainer := must(shap.Trees{Groups: []shap.Group{calendar}}.Explainer(model))
	fmt.Println(must(explainer.Explain(ctx, fold.Test)).Features())
	// Output: [calendar return]
}

func ExampleGradients() {
	ctx, fold := context.Background(), market()
	model := must(scale.Then(scale.Standard{}, lstm.Network{Window: 5, Layers: []int{8}}).Fit(ctx, fold.Train))

	explainer := must(shap.Gradients{Background: fold.Train, Points: 16}.Explainer(model))
	a := must(explainer.Explain(ctx, fold.Test))
	byStep := make([]float64, a.Steps())
	for row := range a.Len() {
		for step, values := range a.ByStep(row, 0) {
			byStep[step] += floats.Norm(values, 1)
		}
	}
	fmt.Println("the newest step counts most:", floats.MaxIdx(byStep) == a.Steps()-1)
	fmt.Println("complete:", math.Abs(a.Gap(0, 0)) < 1e-6)
	// Output:
	// the newest step counts most: true
	// complete: true
}

func ExampleSampling() {
	ctx, fold := context.Background(), market()
	model := must(scale.Then(scale.PCA{}, forest.Tree{}).Fit(ctx, fold.Train))

	// Trees would explain the principal components. Sampling explains the columns before them.
	explainer := must(shap.Sampling{Background: fold.Train, Samples: 20}.Explainer(model))
	fmt.Println(must(explainer.Explain(ctx, fold.Test)).Features())
	// Output: [return weekday month]
}

func ExamplePermutation() {
	ctx, fold := context.Background(), market()
	model := must(forest.Random{Trees: 50}.Fit(ctx, fold.Train))

	importance := must(shap.Permutation{}.Measure(ctx, model, fold.Valid))
	fmt.Println("better than the mean:", importance.Fit > 0)
	fmt.Println("helps most:", importance.Features[floats.MaxIdx(importance.Drop)])
	// Output:
	// better than the mean: true
	// helps most: return
}
