package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/report"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/split"
)

type settings struct {
	class     montecarlo.Class
	years     float64
	seed      uint64
	events    []report.Event
	synthetic bool
}

// A result holds all that the study found. Rates are fractions.
type result struct {
	Synthetic bool             `json:"synthetic"`
	Class     montecarlo.Class `json:"class"`
	Years     float64          `json:"years"`
	Assets    []*outlook       `json:"assets"`
}

type outlook struct {
	Symbol string       `json:"symbol"`
	From   time.Time    `json:"from"`
	To     time.Time    `json:"to"`
	Bars   int          `json:"bars"`
	Past   metrics.Risk `json:"past"`
	Health rating       `json:"health"`

	// These come from the default simulation, and are what Coverage checks.
	CAGR              band                  `json:"cagr"`
	LossProbability   float64               `json:"loss_probability"`
	LossStdErr        float64               `json:"loss_probability_std_err"`
	ExpectedShortfall float64               `json:"expected_shortfall"`
	Volatility        band                  `json:"volatility"`
	Sharpe            band                  `json:"sharpe"`
	Sortino           band                  `json:"sortino"`
	MaxDrawdown       band                  `json:"max_drawdown"`
	Scenario          rating                `json:"scenario"`
	Fan               montecarlo.Fan        `json:"fan"`
	Coverage          []montecarlo.Coverage `json:"coverage"`

	Network  *network          `json:"network"`
	Preset   *preset           `json:"preset"`
	Episodes []report.Sentence `json:"episodes"`
	// Notes say what was odd in the file, and why a part is missing.
	Notes []string `json:"notes,omitempty"`

	paths  *montecarlo.Result
	closes []float64
}

type rating struct {
	Score float64       `json:"score"`
	Label metrics.Label `json:"label"`
	// Stability is how often the label survives a change of one weight.
	Stability float64 `json:"stability"`
}

func ratingOf(risk metrics.Risk, weights metrics.Weights) rating {
	score := weights.Score(risk)
	return rating{score, metrics.LabelOf(score), metrics.LabelStability([]metrics.Risk{risk}, weights)}
}

type band struct {
	P05 float64 `json:"p05"`
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	// StdErr is the Monte Carlo error of P50.
	StdErr float64 `json:"p50_std_err"`
}

func bandOf(d montecarlo.Distribution) band {
	median := d.Quantile(0.5)
	return band{d.Quantile(0.05).Value, median.Value, d.Quantile(0.95).Value, median.StdErr}
}

// A preset is the published simulation, and its headline beside what that hides.
type preset struct {
	montecarlo.Headline
	CAGR            band    `json:"cagr"`
	LossProbability float64 `json:"loss_probability"`
	// Untilted is the median CAGR on the same shocks without the network.
	Untilted float64 `json:"untilted"`
}

func (s settings) study(ctx context.Context, assets []*bars.Series, progress func(done, total int)) (*result, error) {
	r := &result{Synthetic: s.synthetic, Class: s.class, Years: s.years}
	for i, asset := range assets {
		progress(i, len(assets))
		o, err := s.outlookFor(ctx, asset)
		if errors.Is(err, split.ErrData) {
			return nil, fmt.Errorf("%s: %w (-from DATE starts later)", asset.Symbol(), err)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", asset.Symbol(), err)
		}
		r.Assets = append(r.Assets, o)
	}
	return r, nil
}

// barsIn is the number of the asset's bars in so many years.
func barsIn(years float64, asset *bars.Series) int {
	if asset.Len() < 2 {
		return 1
	}
	return int(min(max(math.Round(years*asset.PeriodsPerYear()), 1), math.MaxInt32))
}

func (s settings) outlookFor(ctx context.Context, asset *bars.Series) (*outlook, error) {
	paths, err := montecarlo.Simulation{Paths: outlookPaths, Steps: barsIn(s.years, asset), Points: 60, RiskFree: metrics.HealthRiskFree, Seed: s.seed}.Run(ctx, asset)
	if err != nil {
		return nil, err
	}
	closes, loss := asset.Closes(), paths.LossProbability()
	o := &outlook{
		Symbol: asset.Symbol(), From: asset.End(0), To: asset.End(asset.Len() - 1), Bars: asset.Len(),
		Past: metrics.RiskOf(metrics.Returns(closes), metrics.HealthRiskFree, asset.PeriodsPerYear()),
		CAGR: bandOf(paths.CAGR), LossProbability: loss.Value, LossStdErr: loss.StdErr, ExpectedShortfall: paths.ExpectedShortfall(0.95).Value,
		Volatility: bandOf(paths.Volatility), Sharpe: bandOf(paths.Sharpe), Sortino: bandOf(paths.Sortino), MaxDrawdown: bandOf(paths.MaxDrawdown),
		Fan: paths.Fan, paths: paths, closes: closes,
	}
	o.Health = ratingOf(o.Past, metrics.HealthWeights())
	o.Scenario = ratingOf(metrics.Risk{CAGR: o.CAGR.P50, Sharpe: o.Sharpe.P50, Volatility: o.Volatility.P50, MaxDrawdown: o.MaxDrawdown.P50}, metrics.ScenarioWeights())
	for _, finding := range asset.Findings() {
		if finding.Serious() {
			o.Notes = append(o.Notes, finding.Message)
		}
	}
	if known := asset.Len() - 1; paths.Steps > 20*known {
		o.Notes = append(o.Notes, fmt.Sprintf("The horizon is %d times as long as the returns behind the paths, so the figures say little.", paths.Steps/known))
	}
	o.Coverage, err = s.checkBands(ctx, asset)
	if err != nil {
		return nil, err
	}
	history := report.History{Symbol: o.Symbol, Times: asset.Ends(), Prices: closes, PeriodsPerYear: asset.PeriodsPerYear(), Events: s.events, Each: 1}
	o.Episodes, err = history.Episodes()
	if err != nil {
		return nil, err
	}
	return o, s.addPublished(ctx, o, asset)
}

// addPublished adds the network and the clipped preset, where the bars allow.
func (s settings) addPublished(ctx context.Context, o *outlook, asset *bars.Series) error {
	if perYear := asset.PeriodsPerYear(); perYear < 200 || perYear > 370 {
		o.Notes = append(o.Notes, fmt.Sprintf("The network and the preset need daily bars, and these come %.0f a year.", perYear))
		return nil
	}
	published := montecarlo.ClippedPreset{Class: s.class, Years: s.years, Seed: s.seed}
	_, untilted, err := published.Run(ctx, asset)
	if err != nil {
		return err
	}
	if asset.Len() < barsForNetwork {
		o.Notes = append(o.Notes, fmt.Sprintf("The network needs %d bars, so the preset is untilted.", barsForNetwork))
	} else {
		o.Network, published.Model, err = s.fitNetwork(ctx, asset)
		if err != nil {
			return err
		}
	}
	paths, headline, err := published.Run(ctx, asset)
	if err != nil {
		return err
	}
	o.Preset = &preset{Headline: headline, CAGR: bandOf(paths.CAGR), LossProbability: paths.LossProbability().Value, Untilted: untilted.Simulated}
	return nil
}
