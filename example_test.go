package nopeek_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/split"
)

func ExampleCompare() {
	for _, edge := range []float64{0, 0.2} {
		prices, err := bars.Market{Seed: 1, Autocorrelation: edge}.Series() // or bars.ReadFile("SPY.csv")
		if err != nil {
			log.Fatal(err)
		}
		data, err := features.Dataset(features.Standard(), label.Direction{Horizon: 2}, prices)
		if err != nil {
			log.Fatal(err)
		}
		result, err := nopeek.Compare(context.Background(), data, split.WalkForward{Folds: 5}, nopeek.Use("boosted", forest.Boosted{}))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Verdict) // print the result itself for the table
	}
	// Output:
	// no edge
	// edge
}

// Each job could run on another machine that makes the same plan.
func ExamplePlan() {
	ctx := context.Background()
	prices, err := bars.Market{Seed: 1, Autocorrelation: 0.2}.Series()
	if err != nil {
		log.Fatal(err)
	}
	data, err := features.Dataset(features.Standard(), label.Return{}, prices)
	if err != nil {
		log.Fatal(err)
	}
	plan, err := nopeek.Study{Data: data, Splitter: split.Holdout{}}.Plan()
	if err != nil {
		log.Fatal(err)
	}
	var finished []*nopeek.Finished
	for _, job := range plan.Jobs() {
		done, err := plan.Run(ctx, job)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(job)
		finished = append(finished, done)
	}
	result, err := plan.Merge(ctx, finished)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict)
	// Output:
	// mean, fold 0, seed 0
	// naive, fold 0, seed 0
	// ridge, fold 0, seed 0
	// edge
}
