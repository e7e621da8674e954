package report

import (
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/split"
)

// A Line is one series of a [Lines] chart. An undefined value leaves a gap.
type Line struct {
	Name     string
	Values   []float64
	Baseline bool // a yardstick, to be drawn in grey
}

// Lines is a chart of series over time, or over steps counted from 1.
type Lines struct {
	Title, Note string
	// Times rise, and each series has a value for each. With none, the series may differ in length.
	Times   []time.Time
	Step    string // what a step is called, such as "epoch"
	Series  []Line
	Percent bool // the values are fractions, to be shown as percentages
	Log     bool // equal ratios get equal heights

	cheats []string
	err    error
}

func (l Lines) view() (view, error) {
	if l.err != nil {
		return view{}, l.err
	}
	if err := checkRising(l.Times); err != nil {
		return view{}, err
	}
	c := chart{title: l.Title, note: l.Note, cheats: l.cheats, x: axis{label: l.Step, whole: true}, y: axis{percent: l.Percent, log: l.Log}}
	var xs []float64
	for _, t := range l.Times {
		xs = append(xs, seconds(t))
		c.x.zone = t.Location()
	}
	var models, baselines int
	for _, line := range l.Series {
		if l.Times != nil && len(line.Values) != len(l.Times) {
			return view{}, fmt.Errorf("%w: %q has %d values for %d times", split.ErrData, line.Name, len(line.Values), len(l.Times))
		}
		for len(xs) < len(line.Values) {
			xs = append(xs, float64(len(xs)+1))
		}
		c.y.include(line.Values...)
		if line.Baseline {
			c.legend = append(c.legend, key{line.Name, mix(grey, ink, float64(baselines%3)/2)})
			baselines++
		} else {
			c.legend = append(c.legend, key{line.Name, palette[models%len(palette)]})
			models++
		}
	}
	c.x.include(xs...)
	c.y.pad(0.04, 0.04)
	c.paint = func(b brush) {
		for i, line := range slices.Backward(l.Series) {
			if len(line.Values) > 0 {
				b.stroke(b.curve(xs[:len(line.Values)], line.Values, c.y.shows), c.legend[i].colour, 1.6)
			}
		}
	}
	return c.view()
}

// Equity charts a backtest's account after costs and before them, beside buy-and-hold.
func Equity(r *backtest.Result) Lines {
	if r == nil {
		return Lines{err: fmt.Errorf("%w: the backtest is nil", split.ErrData)}
	}
	return Lines{
		Title: "Equity after costs", Times: r.Times, Log: true, cheats: r.Cheats,
		Series: []Line{
			{Name: "after costs", Values: r.Net.Equity()},
			{Name: "before costs", Values: r.Gross.Equity()},
			{Name: "buy and hold", Values: r.BuyAndHold.Equity(), Baseline: true},
		},
		Note: fmt.Sprintf("The value of 1 invested, on a log scale. %s, filled in the next bar at a cost of %s basis points a side.",
			plural(len(r.Trades), "trade"), Number(1e4*(r.Costs.Commission+r.Costs.Slippage), 1)),
	}
}

// Lag charts the last 60 forecasts of a price beside what happened: few enough
// to see a forecast trail by one bar. Its note gives the [metrics.LagCheck] of all of them.
func Lag(times []time.Time, actual, predicted []float64, horizon int) Lines {
	if len(actual) != len(times) {
		return Lines{err: fmt.Errorf("%w: %d values for %d times", split.ErrData, len(actual), len(times))}
	}
	lag, err := metrics.LagCheck(actual, predicted, horizon)
	if err != nil {
		return Lines{err: err}
	}
	from := max(len(times)-60, 0)
	finding := "The forecast is not just a copy of the last value."
	if lag.Copies {
		finding = fmt.Sprintf("The forecast follows the series %s late, and is not shown to beat the last value.", plural(lag.Steps, "bar"))
	}
	return Lines{
		Title: "The forecast, close up", Times: times[from:],
		Series: []Line{{Name: "forecast", Values: predicted[from:]}, {Name: "actual", Values: actual[from:], Baseline: true}},
		Note: fmt.Sprintf("%s Its changes correlate %s with those of the same bar, and best, %s, at a delay of %d. Its R² against the last value is %s.",
			finding, Number(lag.OnTime, 2), Number(lag.Correlation, 2), lag.Steps, Number(lag.Skill, 3)),
	}
}

// Loss charts the loss after each step of a fit, such as an "epoch" or a "round". Validation may be nil.
func Loss(step string, training, validation []float64) Lines {
	l := Lines{Title: "Loss while training", Step: step, Series: []Line{{Name: "training", Values: training}}}
	if len(validation) > 0 {
		l.Series = append(l.Series, Line{Name: "validation", Values: validation})
		best := floats.MinIdx(validation)
		l.Note = fmt.Sprintf("The validation loss was lowest, at %s, after %s %d.", brief(validation[best], false), step, best+1)
	}
	return l
}
