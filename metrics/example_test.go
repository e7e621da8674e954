package metrics_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/nopeek-go/nopeek/metrics"
)

func Example() {
	actual := []float64{1, 1, 1, 1, 0, -1, -1, 1}
	alwaysUp := []float64{1, 1, 1, 1, 1, 1, 1, 1}
	fmt.Println("accuracy", metrics.Accuracy(actual, alwaysUp))
	fmt.Println("MCC", metrics.MCC(actual, alwaysUp))
	fmt.Println("precision of down", metrics.Value(metrics.Precision(actual, alwaysUp, -1)))
	// Output:
	// accuracy 0.625
	// MCC 0
	// precision of down n/a
}

func ExampleRiskOf() {
	monthly := metrics.Returns([]float64{100, 104, 98, 103, 109, 105, 110})
	risk := metrics.RiskOf(monthly, 0.03, 12)
	fmt.Printf("CAGR %.2f, Sharpe %.2f, drawdown %.3f\n", risk.CAGR, risk.Sharpe, risk.MaxDrawdown)
	fmt.Println(metrics.LabelOf(metrics.HealthScore(monthly, 12)))
	// Output:
	// CAGR 0.21, Sharpe 1.00, drawdown 0.058
	// Overperforming
}

func ExampleDieboldMariano() {
	baselineLoss := []float64{2, 4, 4, 9}
	modelLoss := []float64{1, 2, 1, 3}
	test, err := metrics.DieboldMariano(baselineLoss, modelLoss, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("gain %.1f, t %.2f, p %.3f\n", test.Mean, test.Statistic, test.PGreater)
	fmt.Printf("as one of three models tried: p %.3f\n", metrics.Holm([]float64{test.PGreater, 0.4, 0.7})[0])
	// Output:
	// gain 3.0, t 2.78, p 0.035
	// as one of three models tried: p 0.104
}

func ExampleMeanByDate() {
	monday := time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)
	tuesday := monday.AddDate(0, 0, 1)
	perDate, err := metrics.MeanByDate([]time.Time{monday, tuesday, monday, tuesday}, []float64{1, 5, 3, 6})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(perDate.Values) // two observations for a test, not four
	// Output: [2 5.5]
}

func ExampleBootstrap_Score() {
	actual := []float64{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8}
	predicted := []float64{2, 2, 3, 3, 4, 5, 5, 5, 5, 4, 4, 6}
	mae, err := metrics.Bootstrap{Seed: 1}.Score(context.Background(), metrics.MAE, actual, predicted)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f, from %.2f to %.2f\n", mae.Estimate, mae.Low, mae.High)
	// Output: 1.50, from 0.92 to 2.25
}
