package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/split"
)

// A Fan charts the quantiles of simulated prices, on a log scale.
type Fan struct {
	Title, Note string
	Steps       []int       // bars from today, rising
	Quantiles   []float64   // rising; the outermost two make a band, and so on inwards
	Prices      [][]float64 // for each quantile, at each step
	// PeriodsPerYear, if given, marks the axis in years instead of bars.
	PeriodsPerYear float64
	// History is the closes up to today, if they are to be shown.
	History []float64

	cheats []string
}

// FanOf charts a simulation after the closes that led to it, of which it shows no
// more than were simulated. They may be nil.
func FanOf(r *montecarlo.Result, closes []float64) Fan {
	if r == nil {
		return Fan{}
	}
	f := Fan{
		Title: "Simulated prices", Steps: r.Fan.Steps, Quantiles: r.Fan.Quantiles, Prices: r.Fan.Prices,
		PeriodsPerYear: r.PeriodsPerYear, History: closes[max(len(closes)-r.Steps-1, 0):],
		Note: fmt.Sprintf("Quantiles of %s, on a log scale. The grey line is today's price.", plural(r.Paths, "path")),
	}
	if r.Leaky {
		f.cheats = []string{"the paths were tilted by a leaky model"}
	}
	return f
}

func (f Fan) view() (view, error) {
	k := len(f.Quantiles)
	switch {
	case len(f.Prices) != k || slices.ContainsFunc(f.Prices, func(p []float64) bool { return len(p) != len(f.Steps) }):
		return view{}, fmt.Errorf("%w: Prices must hold %d quantiles of %d steps", split.ErrData, k, len(f.Steps))
	case !slices.IsSorted(f.Steps) || !slices.IsSorted(f.Quantiles):
		return view{}, fmt.Errorf("%w: Steps and Quantiles must rise", split.ErrData)
	}
	c := chart{title: f.Title, note: f.Note, cheats: f.cheats, x: axis{label: "bars from today", whole: true}, y: axis{log: true}}
	unit := 1.0
	if f.PeriodsPerYear > 0 {
		unit = f.PeriodsPerYear
		c.x = axis{label: "years from today"}
	}
	past, future := make([]float64, len(f.History)), make([]float64, len(f.Steps))
	for i := range past {
		past[i] = float64(i+1-len(past)) / unit
	}
	for i, step := range f.Steps {
		future[i] = float64(step) / unit
	}
	c.x.include(slices.Concat(past, future)...)
	c.y.include(slices.Concat(slices.Concat(f.Prices...), f.History)...)
	c.y.pad(0.04, 0.04)
	for i := range k / 2 {
		name := quantileName(f.Quantiles[i]) + " to " + quantileName(f.Quantiles[k-1-i])
		c.legend = append(c.legend, key{name, mix(white, blue, 0.45*float64(i+1)/float64(k/2)-0.04)})
	}
	if k%2 == 1 {
		c.legend = append(c.legend, key{quantileName(f.Quantiles[k/2]), blue})
	}
	if len(past) > 0 {
		c.legend = append(c.legend, key{"history", ink})
	}
	c.paint = func(b brush) {
		if len(future) > 0 {
			f.paint(b, c, future)
		}
		if len(past) > 0 {
			b.stroke(b.curve(past, f.History, c.y.shows), ink, 1.4)
		}
	}
	return c.view()
}

func (f Fan) paint(b brush, c chart, future []float64) {
	k := len(f.Quantiles)
	// A ruined price has no place on a log scale, and is drawn at its foot.
	edge := func(i int) vg.Path {
		prices := slices.Clone(f.Prices[i])
		for j, price := range prices {
			prices[j] = min(max(price, c.y.low), c.y.high)
		}
		return b.curve(future, prices, func(price float64) bool { return !math.IsNaN(price) })
	}
	for i := range k / 2 {
		band := slices.Concat(edge(i), edge(k-1-i))
		slices.Reverse(band[len(edge(i)):])
		for j := range band {
			band[j].Type = vg.LineComp
		}
		if len(band) > 0 {
			band[0].Type = vg.MoveComp
		}
		b.fill(band, c.legend[i].colour)
	}
	if k > 0 && c.y.shows(f.Prices[0][0]) {
		b.stroke(segment(b.at(future[0], f.Prices[0][0]), b.at(future[len(future)-1], f.Prices[0][0])), grey, 1)
	}
	if k%2 == 1 {
		b.stroke(edge(k/2), blue, 2.2)
	}
}

func quantileName(q float64) string {
	if q == 0.5 {
		return "median"
	}
	return fmt.Sprintf("%.4g%%", 100*q)
}
