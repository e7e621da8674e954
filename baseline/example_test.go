package baseline_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/split"
)

// daily holds out the end of 400 days, each with two features and a label that is known
// a day later.
func daily(label func(day int, a, b float64) float64, classes ...float64) split.Fold {
	table := split.Table{Columns: []string{"a", "b"}, Targets: make([][]float64, 1), Classes: classes}
	var rows [][]float64
	for day := range 400 {
		a, b := math.Sin(float64(day)), math.Cos(2.7*float64(day))
		at := time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC)
		rows, table.At, table.Until = append(rows, []float64{a, b}), append(table.At, at), append(table.Until, at.AddDate(0, 0, 1))
		table.Targets[0] = append(table.Targets[0], label(day, a, b))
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

func ExampleSeasonal() {
	ctx := context.Background()
	fold := daily(func(day int, _, _ float64) float64 { return []float64{5, 6, 6, 7, 9, 2, 1}[day%7] })
	model, err := baseline.Seasonal{}.Fit(ctx, fold.Train)
	if err != nil {
		log.Fatal(err)
	}
	outcome, err := fold.Test.Evaluate(ctx, model)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Period(), outcome.Predicted(0)[:7])
	// Output: 7 [2 1 5 6 6 7 9]
}

func ExampleRidge() {
	fold := daily(func(_ int, a, b float64) float64 { return 10 + 3*a - 2*b })
	model, err := baseline.Ridge{}.Fit(context.Background(), fold.Train)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f %.2f\n", model.Intercept(0), model.Coefficients(0))
	// Output: 10.00 [3.00 -2.00]
}

// The class is the sign of a product, which no straight line separates.
func Example_classes() {
	ctx := context.Background()
	fold := daily(func(_ int, a, b float64) float64 { return math.Copysign(1, a*b) }, -1, 1)
	for _, entry := range []struct {
		name    string
		learner split.Learner[split.Model]
	}{
		{"majority", split.Any(baseline.Majority{})},
		{"logistic", split.Any(baseline.Logistic{})},
		{"neighbours", split.Any(baseline.Neighbours{})},
		{"svm", split.Any(baseline.SVM{})},
	} {
		model, err := entry.learner.Fit(ctx, fold.Train)
		if err != nil {
			log.Fatal(err)
		}
		outcome, err := fold.Test.Evaluate(ctx, model)
		if err != nil {
			log.Fatal(err)
		}
		right, actual := 0, outcome.Actual(0)
		for i, class := range outcome.Predicted(0) {
			if class == actual[i] {
				right++
			}
		}
		fmt.Printf("%s: %d of %d\n", entry.name, right, len(actual))
	}
	// Output:
	// majority: 39 of 80
	// logistic: 39 of 80
	// neighbours: 78 of 80
	// svm: 75 of 80
}
