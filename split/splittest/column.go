package splittest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/nopeek-go/nopeek/split"
)

// Feature checks a function that makes a ready-made column from a whole series,
// giving one value for each of the series'. A value must not change when later ones
// are changed or left out. It must also be all but deaf to values more than lookBack
// places earlier: changing those moves it by under 2% of what changing the
// recent ones can, which allows for a recursive indicator's fading memory. With
// split.Unbounded that is not checked.
func Feature(feature func(series []float64) []float64, lookBack int) error {
	p, err := newProbe(feature, max(lookBack, 0))
	if err != nil || p.err() != nil {
		return p.result(err)
	}
	var remote, recent float64
	for _, i := range p.places() {
		p.require(near(p.bumped(i+1, len(p.series))[:i+1], p.values[:i+1]), ErrFuture, "the values up to place %d changed with later ones", i)
		p.require(near(feature(slices.Clone(p.series[:i+1])), p.values[:i+1]), ErrFuture, "the values up to place %d changed when later ones were left out", i)
		if lookBack == split.Unbounded || i <= lookBack || math.IsNaN(p.values[i]) {
			continue
		}
		remote = max(remote, math.Abs(p.bumped(0, i-lookBack)[i]-p.values[i]))
		for _, from := range []int{i - lookBack, i - lookBack/2, i} {
			recent = max(recent, math.Abs(p.bumped(from, i+1)[i]-p.values[i]))
		}
	}
	p.require(remote <= 0.02*recent, ErrGap, "the feature reads further back than %d places, so the embargo would be too short", lookBack)
	return p.err()
}

// Label checks a function that makes labels from a whole series, giving NaN where a
// label is unfinished. A label must not change when values more than horizon places
// after it are changed or left out; if it did, the purge would be too short.
func Label(label func(series []float64) []float64, horizon int) error {
	if horizon < 1 {
		return fmt.Errorf("%w: the horizon is %d, and the least is 1", split.ErrSetting, horizon)
	}
	p, err := newProbe(label, horizon)
	if err != nil || p.err() != nil {
		return p.result(err)
	}
	for _, i := range p.places() {
		if past := i + horizon + 1; past <= len(p.series) {
			short := label(slices.Clone(p.series[:past]))
			p.require(near(p.bumped(past, len(p.series))[:i+1], p.values[:i+1]) && len(short) > i && near(short[:i+1], p.values[:i+1]),
				ErrGap, "a label up to place %d reads further ahead than %d places", i, horizon)
		}
	}
	return p.err()
}

// near allows for rounding, which in vectorised code can depend on a series' length.
func near(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool {
		return math.IsNaN(x) && math.IsNaN(y) || scalar.EqualWithinAbsOrRel(x, y, 1e-14, 1e-11)
	})
}

// A probe holds a function's values on a random walk of prices.
type probe struct {
	findings
	f              func([]float64) []float64
	series, values []float64
}

func newProbe(f func([]float64) []float64, reach int) (*probe, error) {
	p, random := &probe{f: f}, rand.New(rand.NewPCG(3, 4))
	for level := 100.0; len(p.series) < 400+3*reach; level *= math.Exp(0.01 * random.NormFloat64()) {
		p.series = append(p.series, level)
	}
	input := slices.Clone(p.series)
	p.values = slices.Clone(f(input))
	switch {
	case len(p.values) != len(input):
		return p, fmt.Errorf("%w: %d values for a series of %d", split.ErrData, len(p.values), len(input))
	case !slices.ContainsFunc(p.values, func(x float64) bool { return !math.IsNaN(x) }):
		return p, fmt.Errorf("%w: every value is NaN on a series of %d, so nothing can be checked", split.ErrData, len(input))
	}
	p.require(same(input, p.series), ErrMutates, "the function changed its series")
	p.require(same(f(slices.Clone(p.series)), p.values), ErrRandom, "a second call gave other values")
	return p, nil
}

func (p *probe) result(err error) error {
	if err != nil {
		return err
	}
	return p.err()
}

// places lists the first few places, where warm-ups go wrong, and a spread of the rest.
func (p *probe) places() (places []int) {
	for i := 0; i < len(p.series); i += 1 + min(i/8, len(p.series)/40) {
		places = append(places, i)
	}
	return places
}

// bumped returns the function's values after the series is raised in [from, to).
func (p *probe) bumped(from, to int) []float64 {
	series := slices.Clone(p.series)
	for i := from; i < to; i++ {
		series[i] *= 1.04 + 0.02*float64(i%2)
	}
	return p.f(series)
}
