package main

import (
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/metrics"
)

// scoreTask scores noisy forecasts. Its quality is the score, or the width of a
// bootstrap's interval times the root of the rows.
func scoreTask(s spec) task {
	var actual, predicted, class, called, probabilities []float64
	for i := range s.rows {
		p := splitMix(2 * i)
		a := 0.4*p + splitMix(2*i+1)
		actual, predicted = append(actual, a), append(predicted, p)
		class, called = append(class, math.Floor(a+0.5)), append(called, math.Floor(p+0.5))
		probabilities = append(probabilities, 0.25-0.2*p, 0.5, 0.25+0.2*p)
	}
	bootstrap := metrics.Bootstrap{Block: s.int("block"), Seed: 1}
	width := func(interval metrics.Interval, err error) (float64, error) {
		return float64(interval.High-interval.Low) * math.Sqrt(float64(s.rows)), err
	}
	return scoring(map[string]func(context.Context) (float64, error){
		"mcc":  func(context.Context) (float64, error) { return metrics.MCC(class, called), nil },
		"auc":  func(context.Context) (float64, error) { return metrics.AUC(class, predicted, 1), nil },
		"rank": func(context.Context) (float64, error) { return metrics.RankCorrelation(actual, predicted), nil },
		"logloss": func(context.Context) (float64, error) {
			return metrics.LogLoss(class, probabilities, []float64{-1, 0, 1}), nil
		},
		"blockmean": func(ctx context.Context) (float64, error) { return width(bootstrap.Mean(ctx, actual)) },
		"blockrmse": func(ctx context.Context) (float64, error) {
			return width(bootstrap.Score(ctx, metrics.RMSE, actual, predicted))
		},
		"blockdrawdown": func(ctx context.Context) (float64, error) {
			return width(bootstrap.Statistic(ctx, metrics.MaxDrawdown, predicted))
		},
		"overfit": func(ctx context.Context) (float64, error) {
			return metrics.OverfitProbability(ctx, slices.Collect(slices.Chunk(actual[:s.rows/1000*1000], 1000)), 20)
		},
	}[s.settings["do"]], func(score float64) float64 { return score })
}
