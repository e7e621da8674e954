package scale_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

// shop has 100 days of a rising price, a temperature with gaps, and the next day's sales.
func shop() split.Fold {
	table := split.Table{Columns: []string{"price", "temperature"}, Targets: make([][]float64, 1)}
	var rows [][]float64
	for day := range 100 {
		price, temperature := 100+float64(day), 20+5*math.Sin(float64(day))
		table.Targets[0] = append(table.Targets[0], 900-2*price+10*temperature)
		if day%10 == 3 {
			temperature = math.NaN()
		}
		at := time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC)
		rows, table.At, table.Until = append(rows, []float64{price, temperature}), append(table.At, at), append(table.Until, at.AddDate(0, 0, 1))
	}
	table.Features = split.FromRows(rows)
	data, err := split.New(table)
	if err != nil {
		log.Fatal(err)
	}
	folds, err := split.Holdout{}.Split(data)
	if err != nil {
		log.Fatal(err)
	}
	return folds[0]
}

func ExampleThen() {
	ctx, fold := context.Background(), shop()
	model, err := scale.Then(scale.Impute{}, baseline.Ridge{}).Fit(ctx, fold.Train)
	if err != nil {
		log.Fatal(err)
	}
	outcome, err := fold.Test.Evaluate(ctx, model) // the test rows go in as they are
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("forecast %.0f, actual %.0f\n", outcome.Predicted(0)[0], outcome.Actual(0)[0])
	// Output: forecast 689, actual 690
}

func ExampleMinMax() {
	scaler, err := scale.MinMax{}.Fit(context.Background(), shop().Train)
	if err != nil {
		log.Fatal(err)
	}
	scaled, restored := make([]float64, 2), make([]float64, 2)
	scaler.Map(scaled, []float64{139, math.NaN()})
	scaler.Inverse(restored, scaled)
	fmt.Printf("%.2f %.0f\n", scaled, restored)
	// Output: [0.50 NaN] [139 NaN]
}

func ExampleChain() {
	steps := scale.Chain(scale.Impute{}, scale.Chain(scale.Standard{}, scale.PCA{Variance: 0.95}))
	transform, err := steps.Fit(context.Background(), shop().Train)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(transform.Columns())
	// Output: [pc1 pc2]
}

func ExampleTarget() {
	ctx, fold := context.Background(), shop()
	model, err := scale.Target(scale.Standard{}, baseline.Last{}).Fit(ctx, fold.Train)
	if err != nil {
		log.Fatal(err)
	}
	outcome, err := fold.Test.Evaluate(ctx, model)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("actual %.0f, forecast %.0f\n", outcome.Actual(0)[:3], outcome.Predicted(0)[:3])
	// Output: actual [690 707 752], forecast [720 690 707]
}

func ExampleOutside() {
	fold := shop()
	shares, err := scale.Outside(context.Background(), fold.Train, fold.Test)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("price %.0f%%, temperature %.0f%%\n", 100*shares[0], 100*shares[1])
	// Output: price 100%, temperature 0%
}
