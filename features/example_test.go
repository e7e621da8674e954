package features_test

import (
	"fmt"
	"log"

	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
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
