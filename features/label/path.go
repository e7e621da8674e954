package label

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/internal/asof"
)

const defaultWindow = 20

// path is a series made ready for labelling.
type path struct {
	series        *bars.Series
	closes        []float64
	delay, window int
	benchmark     *benchmark
}

func newPath(s *bars.Series, delay, window int, against *bars.Series, sameMarket bool) (*path, error) {
	if s == nil {
		return nil, fmt.Errorf("%w: there is no series to label", bars.ErrSetting)
	}
	p := &path{series: s, closes: s.Closes(), delay: delay, window: cmp.Or(window, defaultWindow)}
	if err := cmp.Or(checkBars("Delay", delay, 0), checkBars("Window", p.window, 2)); err != nil {
		return nil, err
	}
	if against != nil {
		if against.DateOnly() != s.DateOnly() {
			return nil, fmt.Errorf("%w: only one of %q and its benchmark %q has times of day; give the other its closing time with ClosingAt",
				bars.ErrSetting, s.Symbol(), against.Symbol())
		}
		if err := asof.Together(s, against, sameMarket, "the label's SameMarket"); err != nil {
			return nil, err
		}
		p.benchmark = align(against, s)
	}
	return p, nil
}

// span returns the bars at whose closes the label of bar i enters and exits.
func (p *path) span(i, horizon int) (entry, exit int, finished bool) {
	entry, exit = i+p.delay, i+p.delay+horizon
	last := len(p.closes) - 1
	if p.series.Delisted() {
		exit = min(exit, last)
	}
	return entry, exit, entry < exit && exit <= last
}

// forward returns the return of bar i over the horizon, or NaN if it is
// unfinished, and when it became known.
func (p *path) forward(i, horizon int) (float64, time.Time) {
	entry, exit, finished := p.span(i, horizon)
	if !finished {
		return math.NaN(), time.Time{}
	}
	r := p.closes[exit]/p.closes[entry] - 1
	if p.benchmark == nil {
		return r, p.series.End(exit)
	}
	market, until := p.benchmark.forward(entry, exit)
	return r - market, until
}

// undefined returns empty labels with the trailing volatility filled in: the
// sample standard deviation of the last window returns.
func (p *path) undefined(names ...string) *Labels {
	labels := Undefined(len(p.closes), names...)
	if p.benchmark != nil {
		labels.Findings = slices.DeleteFunc(p.benchmark.series.Findings(), func(f bars.Finding) bool { return !f.Serious() })
	}
	returns := make([]float64, len(p.closes))
	for i := 1; i < len(returns); i++ {
		returns[i] = p.closes[i]/p.closes[i-1] - 1
		if p.benchmark != nil {
			returns[i] -= p.benchmark.known[i]/p.benchmark.known[i-1] - 1
		}
		if i >= p.window {
			labels.Volatility[i] = deviation(returns[i+1-p.window : i+1])
		}
	}
	return labels
}

// deviation sums afresh for each window, since running sums keep the rounding
// of a crash long after it. Measuring from the first value avoids cancellation.
func deviation(values []float64) float64 {
	var sum, squares float64
	for _, v := range values {
		d := v - values[0]
		sum += d
		squares += float64(d * d) // not fused, so that every processor agrees
	}
	n := float64(len(values))
	return math.Sqrt(max(squares-sum*sum/n, 0) / (n - 1))
}

// benchmark lines up another series with an asset's bars.
type benchmark struct {
	series *bars.Series
	closes []float64
	// next is the first bar that ends at or after each of the asset's. Forward
	// returns start there: an earlier close would put a move that is already
	// known into the label.
	next []int
	// known is the last close at or before each of the asset's, or NaN.
	known []float64
}

func align(series, asset *bars.Series) *benchmark {
	b := &benchmark{series, series.Closes(), make([]int, asset.Len()), nans(asset.Len())}
	j := 0
	for i := range b.next {
		end := asset.End(i)
		for j < series.Len() && series.End(j).Before(end) {
			j++
		}
		b.next[i] = j
		if j < series.Len() && series.End(j).Equal(end) {
			b.known[i] = b.closes[j]
		} else if j > 0 {
			b.known[i] = b.closes[j-1]
		}
	}
	return b
}

func (b *benchmark) forward(entry, exit int) (float64, time.Time) {
	from, to := b.next[entry], b.next[exit]
	if math.IsNaN(b.known[entry]) || to == len(b.closes) {
		return math.NaN(), time.Time{}
	}
	return b.closes[to]/b.closes[from] - 1, b.series.End(to)
}
