package forest_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"time"

	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/split"
)

// demand returns a holdout of daily rows. Tomorrow's demand rises as today's
// temperature leaves 18 degrees, and has nothing to do with the wind.
func demand() split.Fold {
	random := rand.New(rand.NewPCG(1, 2))
	table := split.Table{Columns: []string{"temperature", "wind"}, Targets: make([][]float64, 1)}
	var rows [][]float64
	for day := range 2000 {
		at, temperature := time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC), 36*random.Float64()
		rows = append(rows, []float64{temperature, random.Float64()})
		table.Targets[0] = append(table.Targets[0], 100+math.Abs(temperature-18)+2*random.NormFloat64())
		table.At, table.Until = append(table.At, at), append(table.Until, at.AddDate(0, 0, 1))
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

func ExampleRandom() {
	model, err := forest.Random{Trees: 100, ColumnShare: 1}.Fit(context.Background(), demand().Train)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("out-of-bag R²: %.1f\n", model.OutOfBag().R2)
	fmt.Printf("importance of temperature and wind: %.1f\n", model.Importance())
	// Output:
	// out-of-bag R²: 0.9
	// importance of temperature and wind: [1.0 0.0]
}

func ExampleTree() {
	ctx, fold := context.Background(), demand()
	model, err := forest.Tree{}.Fit(ctx, fold.Train)
	if err != nil {
		log.Fatal(err)
	}
	today := split.NewFrame(fold.Train.Layout(), 1, 1)
	today.Set(0, []float64{18, 0.5})
	var forecast split.Prediction
	if err := model.Predict(ctx, &forecast, today); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("demand after a mild day: %.0f\n", forecast.Value(0, 0))
	// Output: demand after a mild day: 100
}

func ExampleBoosted() {
	model, err := forest.Boosted{}.Fit(context.Background(), demand().Train)
	if err != nil {
		log.Fatal(err)
	}
	history := model.History()
	fmt.Println("stopped early:", history.Rounds < 300)
	fmt.Printf("validation RMSE: %.0f\n", math.Sqrt(history.Valid[history.Rounds-1]))
	// Output:
	// stopped early: true
	// validation RMSE: 2
}

func ExampleBoosted_quantile() {
	ctx, fold := context.Background(), demand()
	model, err := forest.Boosted{Loss: forest.Quantile, Quantile: 0.9}.Fit(ctx, fold.Train)
	if err != nil {
		log.Fatal(err)
	}
	outcome, err := fold.Test.Evaluate(ctx, model)
	if err != nil {
		log.Fatal(err)
	}
	covered, ceiling := 0.0, outcome.Predicted(0)
	for i, actual := range outcome.Actual(0) {
		if actual <= ceiling[i] {
			covered++
		}
	}
	fmt.Printf("share of test days under the forecast: %.1f\n", covered/float64(outcome.Len()))
	// Output: share of test days under the forecast: 0.9
}
