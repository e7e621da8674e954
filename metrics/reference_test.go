package metrics_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/metrics"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAgreesWithPythonReferences(t *testing.T) {
	var r struct {
		Actual, Predicted, Baseline, Classes, Calls, Probabilities, P, Holm, Trials []float64

		Strategies [][]float64
		Confusion  [][]int
		Want       map[string]float64
	}
	require.NoError(t, json.Unmarshal(must(os.ReadFile("testdata/reference.json")), &r))
	var neverDown, isUp, binary []float64
	for i, call := range r.Calls {
		neverDown, isUp = append(neverDown, math.Abs(call)), append(isUp, max(r.Classes[i], 0))
		binary = append(binary, 1-r.Probabilities[3*i+2], r.Probabilities[3*i+2])
	}
	three := []float64{-1, 0, 1}
	confusion := must(metrics.NewConfusion(r.Classes, r.Calls))
	hac, paired := must(metrics.NeweyWest(r.Actual, 7)), must(metrics.PairedT(r.Actual, r.Predicted))
	baselineLoss, modelLoss := metrics.SquaredErrors(r.Actual, r.Baseline), metrics.SquaredErrors(r.Actual, r.Predicted)
	got := map[string]float64{
		"RMSE":                metrics.RMSE(r.Actual, r.Predicted),
		"MAE":                 metrics.MAE(r.Actual, r.Predicted),
		"MAPE":                metrics.MAPE(r.Actual, r.Predicted),
		"MASE":                metrics.MASE(r.Actual, r.Predicted, r.Actual, 5),
		"R2":                  metrics.R2(r.Actual, r.Predicted),
		"OutOfSampleR2":       metrics.OutOfSampleR2(r.Actual, r.Predicted, r.Baseline),
		"Pinball":             metrics.Pinball(r.Actual, r.Predicted, 0.1),
		"RankCorrelation":     metrics.RankCorrelation(r.Actual, r.Predicted),
		"HitRate":             metrics.HitRate(r.Actual, r.Predicted),
		"Accuracy":            metrics.Accuracy(r.Classes, r.Calls),
		"Precision":           metrics.Precision(r.Classes, r.Calls, 1),
		"Recall":              metrics.Recall(r.Classes, r.Calls, -1),
		"F1":                  confusion.F1(0),
		"MacroPrecision":      metrics.MacroPrecision(r.Classes, r.Calls),
		"MacroRecall":         metrics.MacroRecall(r.Classes, r.Calls),
		"MCC":                 metrics.MCC(r.Classes, r.Calls),
		"LogLoss":             metrics.LogLoss(r.Classes, r.Probabilities, three),
		"Brier":               metrics.Brier(r.Classes, r.Probabilities, three),
		"Brier, two classes":  metrics.Brier(isUp, binary, []float64{0, 1}),
		"AUC":                 metrics.AUC(r.Classes, r.Predicted, 1),
		"CAGR":                metrics.CAGR(r.Actual, 52),
		"Volatility":          metrics.Volatility(r.Actual, 52),
		"Sharpe":              metrics.Sharpe(r.Actual, 0.03, 52),
		"Sortino":             metrics.Sortino(r.Actual, 0.03, 52),
		"MaxDrawdown":         metrics.MaxDrawdown(r.Actual),
		"Calmar":              metrics.Calmar(r.Actual, 52),
		"ValueAtRisk":         metrics.ValueAtRisk(r.Actual, 0.95),
		"ExpectedShortfall":   metrics.ExpectedShortfall(r.Actual, 0.95),
		"NeweyWest.StdErr":    hac.StdErr,
		"NeweyWest.PTwoSided": hac.PTwoSided,
		"PairedT.Statistic":   paired.Statistic,
		"PairedT.PTwoSided":   paired.PTwoSided,
		"PairedT.PGreater":    paired.PGreater,
		"DieboldMariano":      must(metrics.DieboldMariano(baselineLoss, modelLoss, 2)).Statistic,
		"ClarkWest":           must(metrics.ClarkWest(r.Actual, r.Baseline, r.Predicted, 2)).Statistic,
		"PesaranTimmermann":   must(metrics.PesaranTimmermann(r.Actual, r.Predicted, 1)).Statistic,
		"DeflatedSharpe":      must(metrics.DeflatedSharpe(r.Actual, r.Trials, 52)).Probability,
		"OverfitProbability":  must(metrics.OverfitProbability(t.Context(), r.Strategies, 6)),

		"MacroPrecision, one class never called": metrics.MacroPrecision(r.Classes, neverDown),
	}
	require.Len(t, got, len(r.Want))
	for name, want := range r.Want {
		assert.InEpsilon(t, want, got[name], 1e-10, name)
	}
	assert.Equal(t, r.Confusion, confusion.Counts)
	assert.InDeltaSlice(t, r.Holm, metrics.Holm(r.P), 1e-15)
	assert.Equal(t, metrics.Risk{
		CAGR: got["CAGR"], Volatility: got["Volatility"], Sharpe: got["Sharpe"], Calmar: got["Calmar"],
		MaxDrawdown: got["MaxDrawdown"], Sortino: metrics.RiskOf(r.Actual, 0.03, 52).Sortino,
	}, metrics.RiskOf(r.Actual, 0.03, 52))
	assert.InEpsilon(t, r.Want["Sortino"], metrics.RiskOf(r.Actual, 0.03, 52).Sortino, 1e-10)
}
