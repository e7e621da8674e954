package nopeek_test

import (
	"context"
	"fmt"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// This is the study of docs/first-study.md.
func Example_firstStudy() {
	prices := fixture.Must(bars.Market{Seed: 3, Autocorrelation: 0.11}.Series())
	data := fixture.Must(features.Dataset(features.Standard(), label.Direction{Horizon: 1}, prices))
	fmt.Println(fixture.Must(nopeek.Compare(context.Background(), data, split.WalkForward{Folds: 5})))
	// Output:
	// 4116 test rows from 2003-05-22 to 2019-02-28; folds: 5
	//
	// model     role      precision  MCC    log loss  skill   p      trades  net a year
	// majority  baseline  39.5%      0.002  1.0732    -0.020  n/a    1       2.5%
	// naive     baseline  42.0%      0.043  1.0943    0.053   n/a    1835    1.1%
	// logistic  floor     40.4%      0.031  1.0786    0.041   0.016  1442    -3.1%
	//
	// Edge: logistic forecasts direction better than chance (a correlation of 0.041, p = 0.016).
	// The edge is not shown to survive costs: logistic makes -3.1% a year in 1442 trades, and buy-and-hold 3.9%.
}
