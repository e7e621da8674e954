package main

import (
	"context"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/examples/internal/ahead"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/metrics/verdict"
	"github.com/nopeek-go/nopeek/split"
)

// A healthCheck asks whether a score of 70 or more precedes higher returns than
// the other assets have. It uses the dates that have assets of both kinds.
type healthCheck struct {
	Dates int `json:"dates"`
	// High and Rest are the mean returns that followed.
	High   [3]float64 `json:"high"`
	Rest   [3]float64 `json:"rest"`
	T      [3]float64 `json:"t"`
	PValue [3]float64 `json:"p_value"`
}

func (t trailing) healthy() bool { return metrics.LabelOf(t.health) == metrics.Overperforming }

func checkHealth(outcome split.Outcome, known []trailing) (check healthCheck, err error) {
	at := outcome.At()
	for k, horizon := range ahead.Horizons {
		actual := outcome.Actual(k)
		group := func(healthy bool) (metrics.Series, error) {
			var rows metrics.Series
			for i := range known {
				if known[i].healthy() == healthy {
					rows.Dates = append(rows.Dates, at[i])
					rows.Values = append(rows.Values, actual[i])
				}
			}
			return metrics.MeanByDate(rows.Dates, rows.Values)
		}
		healthy, err := group(true)
		if err != nil {
			return check, err
		}
		others, err := group(false)
		if err != nil {
			return check, err
		}
		var dates []time.Time
		var high, rest []float64
		for i, date := range healthy.Dates {
			if j, both := slices.BinarySearchFunc(others.Dates, date, time.Time.Compare); both {
				dates = append(dates, date)
				high = append(high, healthy.Values[i])
				rest = append(rest, others.Values[j])
			}
		}
		check.Dates = len(dates)
		check.High[k], check.Rest[k] = stat.Mean(high, nil), stat.Mean(rest, nil)
		check.T[k], check.PValue[k] = exceeds(dates, high, rest, horizon)
	}
	return check, nil
}

// exceeds tests a against b, which have a value for each date. It gives NaN for too few dates.
func exceeds(dates []time.Time, a, b []float64, horizon int) (t, p float64) {
	sample, errSample := verdict.NewSample(verdict.Rows{At: dates, Horizon: horizon})
	test, err := verdict.Mean(sample, floats.SubTo(make([]float64, len(a)), a, b))
	if errSample != nil || err != nil {
		return math.NaN(), math.NaN()
	}
	return float64(test.Estimate / test.StdErr), float64(test.P)
}

// trading is the backtest of the published rule: hold the assets that score 70 or
// more and have a positive 12-day forecast.
type trading struct {
	BuyAndHold account        `json:"buy_and_hold"`
	ScoreAlone account        `json:"score_alone"`
	Gross      account        `json:"gross"`
	Net        account        `json:"net"`
	Costs      backtest.Costs `json:"costs"`
	Trades     int            `json:"trades"`
	Turnover   float64        `json:"turnover"`
	Exposure   float64        `json:"exposure"`
	BreakEven  metrics.Value  `json:"break_even"`
	// PValue is for the rule's mean net return being above buy-and-hold's.
	PValue float64 `json:"p_value"`

	backtest *backtest.Result
}

type account struct {
	Total metrics.Value `json:"total"`
	Risk  metrics.Risk  `json:"risk"`
}

func trade(ctx context.Context, outcome split.Outcome, known []trailing) (trading, error) {
	hold := func(pass func(backtest.Forecast) bool) (*backtest.Result, error) {
		return backtest.Strategy{Rule: backtest.Select(pass), Hold: ahead.Horizons[0]}.Run(ctx, outcome)
	}
	rule, err := hold(func(f backtest.Forecast) bool { return known[f.Row].healthy() && f.Signal > 0 })
	if err != nil {
		return trading{}, err
	}
	alone, err := hold(func(f backtest.Forecast) bool { return known[f.Row].healthy() })
	if err != nil {
		return trading{}, err
	}
	_, p := exceeds(rule.Times, rule.Net.Returns, rule.BuyAndHold.Returns, rule.Hold)
	summary := func(c backtest.Curve) account { return account{c.Total, c.Risk} }
	return trading{
		BuyAndHold: summary(rule.BuyAndHold), ScoreAlone: summary(alone.Net), Gross: summary(rule.Gross), Net: summary(rule.Net),
		Costs: rule.Costs, Trades: len(rule.Trades), Turnover: rule.Turnover, Exposure: rule.Exposure, BreakEven: rule.BreakEven,
		PValue:   p,
		backtest: rule,
	}, nil
}
