package lstm_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"time"

	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

// echo is a daily series whose target is twice its feature of two days before.
func echo() *split.Dataset {
	const days = 600
	random := rand.New(rand.NewPCG(1, 2))
	x, y := make([]float64, days), make([]float64, days)
	table := split.Table{Features: split.FromColumns(x), Targets: [][]float64{y}}
	for i := range days {
		if x[i] = random.NormFloat64(); i >= 2 {
			y[i] = 2 * x[i-2]
		}
		day := time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC)
		table.At, table.Until = append(table.At, day), append(table.Until, day.AddDate(0, 0, 1))
	}
	return must(split.New(table))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A network goes behind a scaler. Early stopping takes its block from the end of
// each fold's Train, before the scaler is fitted.
func Example() {
	ctx := context.Background()
	learner := scale.Then(scale.Standard{}, lstm.Network{Window: 5, Layers: []int{16}, Rate: 0.01, Epochs: 40})
	for _, fold := range must(split.WalkForward{Folds: 2}.Split(echo())) {
		model := must(learner.Fit(ctx, fold.Train))
		outcome := must(fold.Test.Evaluate(ctx, model))
		fmt.Printf("R² %.1f\n", metrics.R2(outcome.Actual(0), outcome.Predicted(0)))
	}
	// Output:
	// R² 1.0
	// R² 1.0
}

func ExampleModel_History() {
	network := lstm.Network{Window: 5, Layers: []int{16, 8}, Dense: []int{4}, Rate: 0.01, Epochs: 3}
	model := must(network.Fit(context.Background(), echo().TrainAll()))
	fmt.Println(model.Parameters(), "parameters")
	for i, epoch := range model.History(0) {
		fmt.Println("epoch", i+1, "rate", epoch.Rate, "kept", epoch.Kept)
	}
	// Output:
	// 1993 parameters
	// epoch 1 rate 0.01 kept false
	// epoch 2 rate 0.01 kept false
	// epoch 3 rate 0.01 kept true
}

// The gradient shows which step of the window the forecast depends on.
func ExampleModel_InputGradients() {
	ctx, data := context.Background(), echo()
	model := must(lstm.Network{Window: 4, Layers: []int{16}, Rate: 0.01, Epochs: 30}.Fit(ctx, data.TrainAll()))

	live := split.NewFrame(data.Layout(), 1, 4)
	live.Set(0, []float64{0.3, -0.5, 0.1, 0.4})
	gradients := make([]float64, 4)
	if err := model.InputGradients(ctx, gradients, live, 0); err != nil {
		log.Fatal(err)
	}
	for step, slope := range gradients {
		fmt.Printf("lag %d: %d\n", 3-step, int(math.Round(slope)))
	}
	// Output:
	// lag 3: 0
	// lag 2: 2
	// lag 1: 0
	// lag 0: 0
}
