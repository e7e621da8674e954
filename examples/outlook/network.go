package main

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/examples/internal/ahead"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/report"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

// barsForNetwork leaves rows to train on after a test block, a validation block and their purges.
const barsForNetwork = 400

// A network is the LSTM's forecast from the last bar, and its record. Lists of
// three are by horizon.
type network struct {
	Horizons [3]int     `json:"horizons"`
	Forecast [3]float64 `json:"forecast"`

	// The same network, fitted without the last fifth of the dates and scored on them.
	TestRows int        `json:"test_rows"`
	Hit      [3]float64 `json:"hit"`
	AlwaysUp [3]float64 `json:"always_up"`
	// Skill is the out-of-sample R² against the training mean.
	Skill [3]float64 `json:"skill"`

	// Contributions are the Integrated Gradients of the first forecast, oldest return
	// first. With Base and Gap they add up to it.
	Contributions []float64         `json:"contributions"`
	Base          float64           `json:"base"`
	Gap           float64           `json:"gap"`
	Drivers       []report.Sentence `json:"drivers"`

	// The CAGR of the default simulation on the same shocks, with and without the network.
	Tilted   band `json:"tilted_cagr"`
	Untilted band `json:"untilted_cagr"`

	attribution          shap.Attribution
	folds                []split.Fold
	training, validation []float64
}

func (s settings) fitNetwork(ctx context.Context, asset *bars.Series) (*network, montecarlo.Forecaster, error) {
	data, err := ahead.Dataset(ctx, asset)
	if err != nil {
		return nil, nil, err
	}
	data = data.WithSeed(s.seed)
	config := ahead.Network()
	config.Epochs = 20
	config.Batch = 64
	config.Patience = 3
	learner := ahead.Standardised(config)
	n := &network{Horizons: ahead.Horizons}
	if err := n.scoreHoldout(ctx, data, learner); err != nil {
		return nil, nil, err
	}
	model, err := learner.Fit(ctx, data.TrainAll())
	if err != nil {
		return nil, nil, err
	}
	n.training, n.validation = ahead.Losses(model)
	if err := n.explain(ctx, model, data, asset); err != nil {
		return nil, nil, err
	}
	forecaster, err := montecarlo.FromModel(model)
	if err != nil {
		return nil, nil, err
	}
	return n, forecaster, s.compareTilt(ctx, n, forecaster, asset)
}

func (n *network) scoreHoldout(ctx context.Context, data *split.Dataset, learner split.Learner[split.Model]) (err error) {
	n.folds, err = split.Holdout{}.Split(data)
	if err != nil {
		return err
	}
	var outcomes []split.Outcome
	for _, learner := range []split.Learner[split.Model]{learner, split.Any(baseline.Mean{})} {
		model, err := learner.Fit(ctx, n.folds[0].Train)
		if err != nil {
			return err
		}
		outcome, err := n.folds[0].Test.Evaluate(ctx, model)
		if err != nil {
			return err
		}
		outcomes = append(outcomes, outcome)
	}
	n.TestRows = outcomes[0].Len()
	for k := range n.Horizons {
		actual, predicted := outcomes[0].Actual(k), outcomes[0].Predicted(k)
		n.Hit[k] = metrics.HitRate(actual, predicted)
		n.AlwaysUp[k] = metrics.HitRate(actual, slices.Repeat([]float64{1}, n.TestRows))
		n.Skill[k] = metrics.OutOfSampleR2(actual, predicted, outcomes[1].Predicted(k))
	}
	return nil
}

// explain forecasts from the latest window, against one in which every day is average.
func (n *network) explain(ctx context.Context, model split.Model, data *split.Dataset, asset *bars.Series) error {
	latest := split.NewFrame(data.Layout(), 1, ahead.Window)
	latest.Set(0, metrics.Returns(asset.Closes()))
	var prediction split.Prediction
	if err := model.Predict(ctx, &prediction, latest); err != nil {
		return err
	}
	copy(n.Forecast[:], prediction.Row(0))

	explainer, err := shap.Gradients{Background: data.TrainAll(), Outputs: []int{0}}.Explainer(model)
	if err != nil {
		return err
	}
	n.attribution, err = explainer.Explain(ctx, latest)
	if err != nil {
		return err
	}
	n.Contributions = slices.Concat(n.attribution.ByStep(0, 0)...)
	n.Base = n.attribution.Base(0, 0)
	n.Gap = n.attribution.Gap(0, 0)

	// Single days say little, so the sentences speak of runs of six.
	const run = 6
	explanation := report.Explanation{Subject: "the network's 12-day forecast", Base: n.Base, Percent: true, Most: 2}
	for from := 0; from < ahead.Window; from += run {
		bar := asset.Len() - ahead.Window + from
		explanation.Names = append(explanation.Names, fmt.Sprintf("the %s move from %s to %s",
			report.Percent(asset.Bar(bar+run-1).Close/asset.Bar(bar-1).Close-1, 2), asset.Format(asset.End(bar-1)), asset.Format(asset.End(bar+run-1))))
		explanation.Contributions = append(explanation.Contributions, floats.SumCompensated(n.Contributions[from:from+run]))
	}
	n.Drivers, err = explanation.Drivers()
	return err
}
