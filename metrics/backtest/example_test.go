package backtest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/split"
)

// forecasts comes from a ridge regression on a synthetic market with a planted edge.
func forecasts(ctx context.Context, assets int) (split.Outcome, error) {
	prices, err := bars.Market{Bars: 2000, Autocorrelation: 0.15}.Panel(assets)
	if err != nil {
		return split.Outcome{}, err
	}
	data, err := features.Dataset(features.Set{features.LogReturns(features.Close(), 1)}, label.Return{}, prices...)
	if err != nil {
		return split.Outcome{}, err
	}
	folds, err := split.Holdout{Test: 0.5}.Split(data)
	if err != nil {
		return split.Outcome{}, err
	}
	model, err := baseline.Ridge{}.Fit(ctx, folds[0].Train)
	if err != nil {
		return split.Outcome{}, err
	}
	return folds[0].Test.Evaluate(ctx, model)
}

func Example() {
	ctx := context.Background()
	outcome, err := forecasts(ctx, 1)
	if err != nil {
		log.Fatal(err)
	}
	result, err := backtest.Strategy{}.Run(ctx, outcome)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
	// Output:
	// account        total %   CAGR %  Sharpe  drawdown %
	// before costs     133.6     24.8    1.13        24.3
	// after costs       46.8     10.5    0.57        31.1
	// buy and hold     -36.3    -11.1   -0.43        46.3
	// 441 trades, exposure 100%, turnover 233.0 a year; cost a side 5.0 bp, break-even 9.3
}

func ExampleQuantiles() {
	ctx := context.Background()
	outcome, err := forecasts(ctx, 10)
	if err != nil {
		log.Fatal(err)
	}
	result, err := backtest.Strategy{
		Rule:  backtest.Quantiles(0.2),
		Costs: &backtest.Costs{Commission: 0.001, Slippage: 0.0005, Borrow: 0.03},
	}.Run(ctx, outcome)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Sharpe %.1f before costs, %.1f after\n", result.Gross.Risk.Sharpe, result.Net.Risk.Sharpe)
	// Output:
	// Sharpe 4.1 before costs, -2.4 after
}
