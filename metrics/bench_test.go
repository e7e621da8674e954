package metrics_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/nopeek-go/nopeek/metrics"
)

func BenchmarkMillionRows(b *testing.B) {
	const n = 1_000_000
	actual, predicted := noise(1, n, 0.01), noise(2, n, 0.01)
	classes, calls, probabilities := make([]float64, n), make([]float64, n), make([]float64, 0, 2*n)
	for i := range n {
		classes[i], calls[i] = math.Copysign(1, actual[i]), math.Copysign(1, predicted[i])
		probabilities = append(probabilities, 0.5-predicted[i], 0.5+predicted[i])
	}
	strategies := slices.Collect(slices.Chunk(actual, n/200))
	cases := map[string]func(){
		"RMSE":            func() { metrics.RMSE(actual, predicted) },
		"MAE":             func() { metrics.MAE(actual, predicted) },
		"R2":              func() { metrics.R2(actual, predicted) },
		"HitRate":         func() { metrics.HitRate(actual, predicted) },
		"MCC":             func() { metrics.MCC(classes, calls) },
		"LogLoss":         func() { metrics.LogLoss(classes, probabilities, []float64{-1, 1}) },
		"AUC":             func() { metrics.AUC(classes, predicted, 1) },
		"RankCorrelation": func() { metrics.RankCorrelation(actual, predicted) },
		"RiskOf":          func() { metrics.RiskOf(actual, 0, 252) },
		"ValueAtRisk":     func() { metrics.ValueAtRisk(actual, 0.95) },
		"NeweyWest":       func() { must(metrics.NeweyWest(actual, 10)) },
		"BootstrapMean":   func() { must(metrics.Bootstrap{}.Mean(b.Context(), actual)) },
		"BootstrapRMSE":   func() { must(metrics.Bootstrap{Resamples: 100}.Score(b.Context(), metrics.RMSE, actual, predicted)) },
		"Overfit":         func() { must(metrics.OverfitProbability(b.Context(), strategies, 16)) },
	}
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				cases[name]()
			}
		})
	}
}
