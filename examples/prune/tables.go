package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/features/prune"
	"github.com/nopeek-go/nopeek/metrics/report"
)

// The terminal and the HTML report share these tables and sentences.

func (r result) subject() string {
	if r.Synthetic {
		return fmt.Sprintf("Synthetic data with no edge, and a short run of %d epochs", r.Settings.Epochs)
	}
	return strings.Join(each(r.Assets, func(a assetResult) string { return a.Symbol }), ", ")
}

func (a assetResult) setting() []string {
	return []string{
		fmt.Sprintf("Rows: %d to train, %d to validate, %d to test.", a.Rows.Train, a.Rows.Valid, a.Rows.Test),
		fmt.Sprintf("Test values outside the training range: %s of the features', %s of plain prices.", report.Percent(a.Outside.Relative, 1), report.Percent(a.Outside.Levels, 1)),
		fmt.Sprintf("Forest R²: %s on its training rows, %s out of bag.", report.Number(a.Forest.TrainR2, 3), report.Number(a.Forest.OOBR2, 3)),
	}
}

func (a assetResult) scores(seeds int) report.Table {
	price := func(x float64) string { return fmt.Sprintf("%.5g", x) }
	t := report.Table{
		Title:     "Errors on the test days",
		Note:      fmt.Sprintf("Seeds: %d. A scheme wins if its MAPE is below that with all features by more than the sd between seeds.", seeds),
		Columns:   []string{"Scheme", "Features", "Parameters", "MAPE %", "sd", "RMSE", "MAE", "Wins"},
		Rows:      [][]string{{"naive", "", "", report.Number(a.Naive.MAPE, 4), "", price(a.Naive.RMSE), price(a.Naive.MAE), ""}},
		Baselines: 1,
	}
	for _, c := range a.Schemes {
		t.Rows = append(t.Rows, []string{
			c.Name, fmt.Sprint(len(c.Features)), fmt.Sprint(c.Parameters), report.Number(c.MAPE, 4), report.Number(c.MAPESpread, 4),
			price(c.RMSE), price(c.MAE), map[bool]string{true: "yes", false: "no"}[c.Wins],
		})
	}
	return t
}

func (a assetResult) importances() report.Table {
	c := a.Checks
	return report.Table{
		Title:   "Shares of importance, in %",
		Note:    "A * marks what is kept. The last two columns are correlations.",
		Columns: []string{"Feature", "Impurity", "SHAP", "Group's SHAP", "Permutation", "Closest twin", "With it", "With target"},
		Rows: each(c.Redundancy, func(twin prune.Twin) []string {
			shares := each([]prune.Report{*a.Schemes[1].Selection, *a.Schemes[2].Selection, c.Grouped, c.Permutation}, func(r prune.Report) string {
				rank := r.Ranking[slices.IndexFunc(r.Ranking, func(rank prune.Rank) bool { return slices.Contains(rank.Columns, twin.Feature) })]
				return fmt.Sprintf("%4.1f%s", 100*rank.Share, map[bool]string{true: "*"}[rank.Kept])
			})
			return slices.Concat([]string{twin.Feature}, shares, []string{twin.Closest, report.Number(twin.Correlation, 2), report.Number(twin.Targets[0], 3)})
		}),
	}
}

func (a assetResult) findings() []string {
	c := a.Checks
	var ranks []string
	for _, name := range publishedSurvivors {
		if rank, ok := c.PublishedRanks[name]; ok {
			ranks = append(ranks, fmt.Sprint(name, " ", rank))
		}
	}
	top := floats.MaxIdx(c.NetworkPermutation.Drop)
	sentences := []string{
		fmt.Sprintf("On the validation block, R² is %.3f for the forest (p %s) and %.3f for the LSTM.", c.Permutation.Fit, report.Number(c.Permutation.P, 2), c.NetworkPermutation.Fit),
		fmt.Sprintf("Places of the published survivors by permutation: %s.", strings.Join(ranks, ", ")),
		fmt.Sprintf("The LSTM leans most on %s; shuffling it costs %.4f of R².", c.NetworkPermutation.Features[top], c.NetworkPermutation.Drop[top]),
		fmt.Sprintf("Mean absolute correlation with the closest twin: %s if SHAP keeps a feature, %s if not.", report.Number(c.Kept.Twin, 2), report.Number(c.Dropped.Twin, 2)),
		fmt.Sprintf("Mean absolute correlation with the target: %s and %s; noise gives about %.3f.",
			report.Number(c.Kept.Target, 3), report.Number(c.Dropped.Target, 3), math.Sqrt(2/math.Pi/float64(a.Rows.Train))),
	}
	for _, rank := range c.Grouped.Ranking {
		if len(rank.Columns) > 1 {
			sentences = append(sentences, fmt.Sprintf("One group at a correlation of %.1f: %s.", twinLimit, strings.Join(rank.Columns, ", ")))
		}
	}
	return sentences
}

func (a assetResult) forecasts() report.Table {
	return report.Table{
		Title: "Hits, lag, overfitting and significance",
		Note: fmt.Sprintf("Ties: %d of %d test days. The loss gap is validation over training loss; a flat forecast's is %s.",
			a.Checks.Ties, a.Rows.Test, report.Percent(a.Checks.FlatLossGap, 0)),
		Columns: []string{"Scheme", "Hit rate", "With ties", "Lag", "r at lag", "Loss gap", "p v naive", "p v all"},
		Rows: each(a.Schemes, func(scheme schemeResult) []string {
			c := scheme.Checks
			lag := "n/a"
			atLag := "n/a"
			if c.Lag != nil {
				lag, atLag = fmt.Sprint(c.Lag.Steps), report.Number(c.Lag.Correlation, 3)
			}
			return []string{
				scheme.Name, report.Percent(c.HitRate, 1), report.Percent(c.HitRateWithTies, 1), lag, atLag,
				report.Percent(c.LossGap, 0), report.Number(c.PNaive, 2), report.Number(c.PAll, 2),
			}
		}),
	}
}

func (a assetResult) costs() report.Table {
	return report.Table{
		Title:   "What pruning saves",
		Columns: []string{"Scheme", "Epochs", "Work per epoch", "Selecting, s", "One fit, s"},
		Rows: each(a.Schemes, func(scheme schemeResult) []string {
			c := scheme.Checks
			return []string{scheme.Name, report.Number(c.Epochs, 1), report.Percent(c.Work, 1), report.Number(c.Selecting.Seconds(), 1), report.Number(c.Fitting.Seconds(), 1)}
		}),
	}
}

func (a assetResult) splits() report.Table {
	return report.Table{
		Title:   "MAPE % (and features) on other splits",
		Note:    "Each has its own selections, and one seed.",
		Columns: append([]string{"Test from", "naive"}, each(a.Schemes, func(c schemeResult) string { return c.Name })...),
		Rows: each(a.Checks.WalkForward, func(fold foldResult) []string {
			cells := each(fold.Schemes, func(c foldScheme) string { return fmt.Sprintf("%.4f (%d)", c.MAPE, len(c.Features)) })
			return append([]string{fold.From.Format(time.DateOnly), report.Number(fold.Naive.MAPE, 4)}, cells...)
		}),
	}
}
