package main

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/examples/internal/ahead"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/report"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

func (s *study) page(ctx context.Context) (*report.Page, error) {
	r := s.result()
	page := &report.Page{
		Title: "Pruning features for an LSTM", Subtitle: r.subject(),
		Verdict: "No LSTM is significantly better than the last price",
		Reason:  "This is a Diebold-Mariano test of the absolute percentage errors on the test days, at 5% over all assets and sets of features.",
	}
	if r.edge() {
		page.Verdict, page.Tone = "An LSTM is significantly better than the last price, before costs", report.Good
	}
	page.Section("Findings", list(r.verdict()))
	for _, a := range s.assets {
		if err := s.addSections(ctx, page, a); err != nil {
			return nil, fmt.Errorf("%s: %w", a.Symbol, err)
		}
	}
	return page, nil
}

func (s *study) addSections(ctx context.Context, page *report.Page, a *asset) error {
	gains, err := a.gains(ctx)
	if err != nil {
		return err
	}
	explainer, err := shap.Trees{}.Explainer(a.forest)
	if err != nil {
		return err
	}
	attribution, err := explainer.Explain(ctx, a.trial.fold.Train)
	if err != nil {
		return err
	}
	lag := report.Lag(a.Test.Dates, a.Test.Actual, a.Schemes[0].Forecast, 1)
	lag.Title += ", with all features"
	page.Section(a.Symbol+": scores", gains, a.scores(s.Seeds), list(a.setting()), lag, a.forecasts())

	bars := report.BarsOf(attribution, 0)
	bars.Note = "Of one selecting forest, on its training rows. It says what the forest uses, not what forecasts."
	page.Section(a.Symbol+": features", bars, report.BeeswarmOf(attribution, 0), a.importances(), list(a.findings()))

	page.Section(a.Symbol+": training", append(each(a.trial.schemes, losses), a.costs())...)

	first, others := report.FoldsOf([]split.Fold{a.trial.fold}), report.FoldsOf(a.walk)
	first.Title, others.Title = "The published split, purged", "Other splits"
	page.Section(a.Symbol+": folds", first, others, a.splits())
	return nil
}

// gains are paired day by day, since the errors' own intervals would mostly show how the price moved.
func (a *asset) gains(ctx context.Context) (report.Scores, error) {
	chart := report.Scores{
		Title: "MAPE gain over the last price, in points", Note: "Of the seeds' mean forecast, with 95% block-bootstrap intervals. Above 0 is better.",
		Scores: []report.Score{{Name: "naive", Baseline: true}},
	}
	for _, scheme := range a.Schemes {
		gain := a.Test.losses(a.Test.Last)
		floats.Sub(gain, a.Test.losses(scheme.Forecast))
		floats.Scale(100, gain)
		interval, err := metrics.Bootstrap{}.Mean(ctx, gain)
		if err != nil {
			return chart, err
		}
		chart.Scores = append(chart.Scores, report.Score{Name: scheme.Name, Interval: interval})
	}
	return chart, nil
}

func list(sentences []string) report.Sentences {
	return each(sentences, func(text string) report.Sentence { return report.Sentence{Text: text} })
}

func losses(c *scheme) report.Block {
	training, validation := ahead.Losses(c.fits[0].model)
	chart := report.Loss("epoch", training, validation)
	chart.Title = "Loss of the first seed: " + c.name
	return chart
}
