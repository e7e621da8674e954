package main

import (
	"context"

	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/metrics/report"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

func writeReport(ctx context.Context, path string, markets []*comparison) error {
	var first *report.Page
	for _, market := range markets {
		page := report.Comparison(market.Title, market.Result)
		if err := market.addModels(ctx, page); err != nil {
			return err
		}
		if first == nil {
			first = page
		} else {
			first.Append(page)
		}
	}
	return first.WriteFile(path)
}

// explained is how many of the last test rows the charts of attributions show.
const explained = 500

// addModels charts how the last fold's models learned, and what its trees used.
func (c *comparison) addModels(ctx context.Context, page *report.Page) error {
	for _, m := range c.Models {
		model := c.fitted[m.Name]
		var charts []report.Block
		if network, ok := split.Find[*lstm.Model](model); ok {
			training, validation := losses(network)
			charts = append(charts, report.Loss("epoch", training, validation))
		}
		if booster, ok := split.Find[*forest.Booster](model); ok {
			explainer, err := shap.New(model, nil)
			if err != nil {
				return err
			}
			test := c.lastFold.Test
			values, err := explainer.Explain(ctx, split.Slice(test, max(0, test.Len()-explained), test.Len()))
			if err != nil {
				return err
			}
			up := c.Task.Outputs() - 1
			charts = append(charts, report.Loss("round", booster.History().Train, booster.History().Valid), report.BarsOf(values, up), report.BeeswarmOf(values, up))
		}
		if charts != nil {
			page.Section("Inside "+m.Name+", on the last fold", charts...)
		}
	}
	return nil
}

func losses(network *lstm.Model) (training, validation []float64) {
	for _, epoch := range network.History(0) {
		training = append(training, epoch.Train)
		validation = append(validation, epoch.Valid)
	}
	return training, validation
}
