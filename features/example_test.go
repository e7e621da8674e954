package features_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/split"
)

func ExampleDataset() {
	prices, err := bars.Market{Seed: 1, Bars: 500}.Series()
	if err != nil {
		log.Fatal(err)
	}
	data, err := features.Dataset(features.Standard(), label.Direction{Horizon: 2}, prices)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Len(), "rows of", data.Layout().Width(), "features that look back", data.LookBack(), "bars")

	_, err = features.Dataset(features.Standard(), label.Direction{Horizon: 2}, prices.Slice(0, 40))
	fmt.Println(err)
	// Output:
	// 438 rows of 19 features that look back 63 bars
	// too few rows: "SYN1" has 40 bars, and at least 63 are needed: 60 to warm up, one row, and 2 for its label
}

// Indicators compose, and the result knows how far back it reads.
func ExampleExpr() {
	price := features.Close()
	for _, x := range (features.Set{
		features.SMA(price, 20).RelativeTo(price),
		features.ZScore(features.RSI(price, 14), 60),
	}) {
		fmt.Println(x, "warms up for", x.WarmUp(), "bars and looks back", x.LookBack())
	}
	// Output:
	// relative(sma(close,20),close) warms up for 19 bars and looks back 19
	// zscore(rsi(close,14),60) warms up for 73 bars and looks back 122
}

func ExampleCustom() {
	median := features.Custom{Name: "median", Window: 3, Next: func(past [][]float64, _ []float64) float64 {
		slices.Sort(past[0])
		return past[0][1]
	}}
	demand := features.Timed{Columns: map[string][]float64{"units": {4, 0, 90, 5, 6}}}
	for day := range 5 {
		demand.Times = append(demand.Times, time.Date(2024, 1, 1+day, 18, 0, 0, 0, time.UTC))
	}
	columns, err := demand.Compute(context.Background(), features.Set{median.Of(features.Column("units"))})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(columns.Names[0], columns.Values[0])
	// Output: median(units) [NaN NaN 4 5 6]
}

// A panel with an index beside it.
func ExampleInputs_Dataset() {
	panel, err := bars.Market{Seed: 1, Bars: 300, Correlation: 0.5}.Panel(4)
	if err != nil {
		log.Fatal(err)
	}
	stocks, index := panel[:3], panel[3].Named("INDEX")

	move := features.Returns(features.Close(), 1)
	market := features.Context{Symbol: "INDEX", SameMarket: true}
	set := features.Set{
		features.Beta(move, market.Of(move), 60).Named("beta"),
		features.Rank(features.Returns(features.Close(), 20)).Named("momentum"),
	}
	inputs := features.Inputs{Context: []*bars.Series{index}, OneMarket: true}
	_, counts, err := inputs.Dataset(context.Background(), set, label.Return{Benchmark: index, SameMarket: true}, stocks...)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", counts)
	// Output: {WarmUp:180 Outside:0 Unlabelled:3 Labelled:717}
}

// Train in one program, and serve in another.
func ExampleBundle() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	prices, err := bars.Market{Seed: 1, Bars: 501}.Series()
	check(err)
	history, today := prices.Slice(0, 500), prices.Bar(500)

	data, err := features.Dataset(features.Standard(), label.Direction{}, history)
	check(err)
	model, err := forest.Boosted{}.Fit(ctx, data.TrainAll())
	check(err)
	bundle, err := features.NewBundle(features.Standard(), model)
	check(err)
	var file bytes.Buffer
	check(split.Save(&file, bundle))

	served, err := split.Load[*features.Bundle](&file)
	check(err)
	stream, err := served.Stream(ctx, history)
	check(err)
	check(stream.Push(today))
	var forecast split.Prediction
	check(served.Predict(ctx, &forecast, stream))
	fmt.Println(len(forecast.Row(0)), "probabilities as of", stream.Last().Format(time.DateOnly))
	fmt.Println(stream.Push(today))
	// Output:
	// 3 probabilities as of 2001-12-03
	// bad data: the bar of "SYN1" at 2001-12-03T23:59:59Z is late or repeated: the last ended at 2001-12-03T23:59:59Z
}
