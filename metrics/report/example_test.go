package report_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/metrics/report"
	"github.com/nopeek-go/nopeek/split"
)

func ExampleComparison() {
	prices, err := bars.Market{Bars: 3000}.Series() // synthetic, with no edge
	if err != nil {
		log.Fatal(err)
	}
	data, err := features.Dataset(features.Standard(), label.Direction{Horizon: 2}, prices)
	if err != nil {
		log.Fatal(err)
	}
	result, err := nopeek.Compare(context.Background(), data, split.WalkForward{})
	if err != nil {
		log.Fatal(err)
	}
	page := report.Comparison("A synthetic market", result)
	fmt.Println(page.Verdict) // page.WriteFile("report.html") saves it
	// Output: No edge
}

func ExamplePage() {
	page := report.Page{Title: "Demand", Verdict: "The model overfits", Reason: "Its validation loss rises after epoch 2."}
	page.Section("Training",
		report.Loss("epoch", []float64{1.0, 0.7, 0.5, 0.4}, []float64{1.1, 0.9, 1.0, 1.2}),
		report.Table{Columns: []string{"model", "hit rate"}, Rows: [][]string{{"lstm", report.Percent(0.512, 1)}}},
	)
	var file strings.Builder // or page.WriteFile("report.html")
	if err := page.Write(&file); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(file.String(), "<td>51.2%</td>"))
	// Output: true
}

func ExampleHistory_Episodes() {
	events, err := report.ReadEvents(strings.NewReader("2024-03-12,Profit warning"))
	if err != nil {
		log.Fatal(err)
	}
	history := report.History{Symbol: "ACME", Prices: []float64{100, 104, 88, 78, 90, 107}, PeriodsPerYear: 12, Events: events, Each: 1}
	for month := range history.Prices {
		history.Times = append(history.Times, time.Date(2024, time.Month(1+month), 1, 0, 0, 0, 0, time.UTC))
	}
	sentences, err := history.Episodes()
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range sentences {
		fmt.Println(s)
	}
	// Output:
	// From 1 Feb 2024 to 1 Apr 2024, ACME fell 25.0% in 2 bars. It was back at its peak 2 bars later, on 1 Jun 2024. In the event file for that period: Profit warning (12 Mar 2024).
	// From 1 Apr 2024 to 1 Jun 2024, ACME rose 37.2% in 2 bars, with no fall of more than 26.7% on the way.
}

func ExampleExplanation_Drivers() {
	sentences, err := report.Explanation{
		Subject: "the 12-day forecast", Percent: true, Base: 0.002,
		Names:         []string{"the last week", "earlier returns"},
		Contributions: []float64{-0.009, 0.003},
	}.Drivers()
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range sentences {
		fmt.Println(s)
	}
	// Output:
	// The inputs take the 12-day forecast from a base of +0.200% to -0.400%.
	// In the model, the last week lowered it by 0.900 percentage points: 75% of all the inputs' effect.
	// In the model, earlier returns raised it by 0.300 percentage points: 25% of all the inputs' effect.
}
