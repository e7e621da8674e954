package prune_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/features/prune"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

// market returns a fold of a synthetic market in which each return is
// correlated with the one before.
func market(autocorrelation float64) split.Fold {
	prices, err := bars.Market{Bars: 2000, Autocorrelation: autocorrelation}.Series()
	if err != nil {
		log.Fatal(err)
	}
	price := features.Close()
	data, err := features.Dataset(features.Set{
		features.Returns(price, 1).Named("return"),
		features.LogReturns(price, 1).Named("log_return"),
		features.RelativeToMean(features.Volume(), 20).Named("volume"),
		features.Calendar{}.Weekday().Named("weekday"),
	}, label.Return{}, prices)
	if err != nil {
		log.Fatal(err)
	}
	folds, err := split.Holdout{}.Split(data)
	if err != nil {
		log.Fatal(err)
	}
	return folds[0]
}

// In a pipeline, the choice is made from each fold's own training rows.
func ExampleSelector() {
	learner := scale.Then(prune.Selector{Correlation: 0.9}, forest.Boosted{})
	model, err := learner.Fit(context.Background(), market(0.5).Train)
	if err != nil {
		log.Fatal(err)
	}
	selection, _ := split.Find[*prune.Selection](model)
	fmt.Println(selection.Columns(), "skill:", selection.Report().Skill)
	// Output: [return log_return] skill: true
}

// Noise has a ranking too. The report says that it is worth nothing.
func ExampleSelection_Report() {
	selection, err := prune.Selector{By: prune.Impurity}.Fit(context.Background(), market(0).Train)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("skill:", selection.Report().Skill)
	// Output: skill: false
}

func ExampleCorrelate() {
	redundancy, err := prune.Correlate(context.Background(), market(0).Train)
	if err != nil {
		log.Fatal(err)
	}
	twin := redundancy.Table()[0]
	fmt.Printf("%s is closest to %s, at %.2f\n", twin.Feature, twin.Closest, twin.Correlation)
	for _, group := range redundancy.Groups(0.9) {
		fmt.Println(group.Columns)
	}
	// Output:
	// return is closest to log_return, at 1.00
	// [return log_return]
	// [volume]
	// [weekday]
}
