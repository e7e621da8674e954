package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/features/prune"
	"github.com/nopeek-go/nopeek/metrics"
)

// page lines up the cells of neighbouring lines, and shows NaN as "n/a".
type page struct{ *tabwriter.Writer }

func (p page) line(format string, values ...any) {
	for i, value := range values {
		if x, ok := value.(float64); ok {
			values[i] = metrics.Value(x)
		}
	}
	fmt.Fprintf(p, format+"\n", values...)
}

func writeText(w io.Writer, r result) error {
	p := page{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	if r.Synthetic {
		p.line("Synthetic data with no edge, and a short run of %d epochs. Give price files for the full study.\n", r.Settings.Epochs)
	}
	for _, a := range r.Assets {
		p.published(a, r.Settings)
		p.features(a)
		p.forecasts(a)
		p.splits(a)
	}
	p.line("== Verdict ==\n")
	for _, sentence := range r.verdict() {
		p.line("%s", sentence)
	}
	return p.Flush()
}

func (p page) published(a assetResult, s settings) {
	p.line("== %s: as published ==\n", a.Symbol)
	p.line("Rows: %d to train, %d to validate, %d to test. Seeds: %d.", a.Rows.Train, a.Rows.Valid, a.Rows.Test, s.Seeds)
	p.line("Test values outside the training range: %.1f%% of the features', %.1f%% of plain prices.", 100*a.Outside.Relative, 100*a.Outside.Levels)
	p.line("Forest R²: %.3f on its training rows, %.3f out of bag.\n", a.Forest.TrainR2, a.Forest.OOBR2)
	p.line("scheme\tfeatures\tparameters\tMAPE %%\tsd\tRMSE\tMAE\twins")
	p.line("naive\t\t\t%.4f\t\t%.5g\t%.5g\t", a.Naive.MAPE, a.Naive.RMSE, a.Naive.MAE)
	for _, c := range a.Schemes {
		p.line("%s\t%d\t%d\t%.4f\t%.4f\t%.5g\t%.5g\t%s", c.Name, len(c.Features), c.Parameters, c.MAPE, c.MAPESpread, c.RMSE, c.MAE, yes(c.Wins))
	}
}

func (p page) features(a assetResult) {
	c := a.Checks
	p.line("\n== %s: what was left out ==\n", a.Symbol)
	p.line("Shares of importance in %%, with * if kept. The last two columns are correlations.\n")
	p.line("feature\timpurity\tshap\tgroup's shap\tpermutation\tclosest twin\twith it\twith target")
	for _, twin := range c.Redundancy {
		shares := each([]prune.Report{*a.Schemes[1].Selection, *a.Schemes[2].Selection, c.Grouped, c.Permutation}, func(r prune.Report) string {
			rank := r.Ranking[slices.IndexFunc(r.Ranking, func(rank prune.Rank) bool { return slices.Contains(rank.Columns, twin.Feature) })]
			return fmt.Sprintf("%4.1f%s", 100*rank.Share, map[bool]string{true: "*"}[rank.Kept])
		})
		p.line("%s\t%s\t%s\t% .2f\t% .3f", twin.Feature, strings.Join(shares, "\t"), twin.Closest, twin.Correlation, twin.Targets[0])
	}
	p.line("\nOn the validation block, R² is %.3f for the forest (p %.2f) and %.3f for the LSTM.", c.Permutation.Fit, c.Permutation.P, c.NetworkPermutation.Fit)
	var ranks []string
	for _, name := range publishedSurvivors {
		if rank, ok := c.PublishedRanks[name]; ok {
			ranks = append(ranks, fmt.Sprint(name, " ", rank))
		}
	}
	p.line("Places of the published survivors by permutation: %s.", strings.Join(ranks, ", "))
	top := floats.MaxIdx(c.NetworkPermutation.Drop)
	p.line("The LSTM leans most on %s; shuffling it costs %.4f of R².", c.NetworkPermutation.Features[top], c.NetworkPermutation.Drop[top])
	p.line("Mean absolute correlation with the closest twin: %.2f if SHAP keeps a feature, %.2f if not.", c.Kept.Twin, c.Dropped.Twin)
	p.line("Mean absolute correlation with the target: %.3f and %.3f; noise gives about %.3f.", c.Kept.Target, c.Dropped.Target, math.Sqrt(2/math.Pi/float64(a.Rows.Train)))
	for _, rank := range c.Grouped.Ranking {
		if len(rank.Columns) > 1 {
			p.line("One group at a correlation of %.1f: %s.", twinLimit, strings.Join(rank.Columns, ", "))
		}
	}
}

func (p page) forecasts(a assetResult) {
	p.line("\nTies: %d of %d test days. A flat forecast's validation loss is %+.0f%% on its training loss.\n", a.Checks.Ties, a.Rows.Test, 100*a.Checks.FlatLossGap)
	p.line("scheme\thit %%\twith ties\tlag\tr at lag\tloss gap %%\tp v naive\tp v all\tepochs\twork %%\tselect s\tfit s")
	for _, scheme := range a.Schemes {
		c, lag := scheme.Checks, "n/a\tn/a"
		if c.Lag != nil {
			lag = fmt.Sprintf("%d\t%.3f", c.Lag.Steps, c.Lag.Correlation)
		}
		p.line("%s\t%.1f\t%.1f\t%s\t%+.0f\t%.2f\t%.2f\t%.1f\t%.1f\t%.1f\t%.1f", scheme.Name, 100*c.HitRate, 100*c.HitRateWithTies, lag,
			100*c.LossGap, c.PNaive, c.PAll, c.Epochs, 100*c.Work, c.Selecting.Seconds(), c.Fitting.Seconds())
	}
}

func (p page) splits(a assetResult) {
	p.line("\nMAPE %% (and features) on other splits, each with its own selections and one seed:\n")
	p.line("test from\tnaive\t%s", strings.Join(each(a.Schemes, func(c schemeResult) string { return c.Name }), "\t"))
	for _, fold := range a.Checks.WalkForward {
		cells := each(fold.Schemes, func(c foldScheme) string { return fmt.Sprintf("%.4f (%d)", c.MAPE, len(c.Features)) })
		p.line("%s\t%.4f\t%s", fold.From.Format(time.DateOnly), fold.Naive.MAPE, strings.Join(cells, "\t"))
	}
	p.line("")
}

func yes(is bool) string {
	if is {
		return "yes"
	}
	return "no"
}
