package splittest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

// Feature checks a function that makes a ready-made column from a whole series,
// giving one value for each of the series'. A value must not change when later ones
// are changed or left out, even where the series has gaps, zeros, spikes or flat
// stretches. It must also barely depend on values more than lookBack
// places earlier: changing those moves it by under 2% of what changing the
// recent ones can, which allows for a recursive indicator's fading memory. With
// split.Unbounded that is not checked.
func Feature(feature func(series []float64) []float64, lookBack int) error {
	reach := max(lookBack, 0)
	walk, err := newProbe(feature, reach)
	if err != nil {
		return err
	}
	var found findings
	err = walk.checkHorizon(0, reach)
	found.require(err == nil, ErrFuture, "%v", err)
	found.require(lookBack == split.Unbounded || walk.forgets(reach), ErrGap,
		"the feature reads further back than %d places, so the embargo would be too short", lookBack)
	return found.err()
}

// forgets reports whether values more than lookBack places earlier have all but no effect.
func (p probe) forgets(lookBack int) bool {
	var remote, recent float64
	for i := lookBack + 1; i < len(p.series); i += len(p.series) / 40 {
		if math.IsNaN(p.values[i]) {
			continue
		}
		remote = max(remote, math.Abs(p.bumped(0, i-lookBack)[i]-p.values[i]))
		for _, from := range []int{i - lookBack, i - lookBack/2, i} {
			recent = max(recent, math.Abs(p.bumped(from, i+1)[i]-p.values[i]))
		}
	}
	return remote <= 0.02*recent
}

// Label checks a function that makes labels from a whole series, giving NaN where a
// label is unfinished. A label must not change when values more than horizon places
// after it are changed or left out; if it did, the purge would be too short.
func Label(label func(series []float64) []float64, horizon int) error {
	if horizon < 1 {
		return fmt.Errorf("%w: the horizon is %d, and the least is 1", split.ErrSetting, horizon)
	}
	walk, err := newProbe(label, horizon)
	if err != nil {
		return err
	}
	if err := walk.checkHorizon(horizon, horizon); err != nil {
		return fmt.Errorf("%w: a label reads further ahead than %d places: %w", ErrGap, horizon, err)
	}
	return nil
}

// near allows for rounding, which in vectorised code can depend on a series' length.
func near(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool {
		return math.IsNaN(x) && math.IsNaN(y) || scalar.EqualWithinAbsOrRel(x, y, 1e-14, 1e-11)
	})
}

// A probe holds a function's values on a series of prices.
type probe struct {
	f              func([]float64) []float64
	series, values []float64
}

// newProbe calls f on a random walk.
func newProbe(f func([]float64) []float64, reach int) (probe, error) {
	random := rand.New(rand.NewPCG(3, 4))
	series := make([]float64, 400+3*reach)
	level := 100.0
	for i := range series {
		series[i] = level
		level *= math.Exp(0.01 * random.NormFloat64())
	}
	input := slices.Clone(series)
	values := slices.Clone(f(input))
	switch {
	case len(values) != len(input):
		return probe{}, fmt.Errorf("%w: %d values for a series of %d", split.ErrData, len(values), len(input))
	case !slices.ContainsFunc(values, num.Finite):
		return probe{}, fmt.Errorf("%w: every value is NaN or infinite on a series of %d, so nothing can be checked", split.ErrData, len(input))
	}
	var found findings
	found.require(same(input, series), ErrMutates, "the function changed its series")
	found.require(same(f(slices.Clone(series)), values), ErrRandom, "a second call gave other values")
	return probe{f, series, values}, found.err()
}

// flaws are what real series have and a random walk lacks. Code that repairs them often
// reads later values. Each is tried alone, since one NaN can spoil all that follows.
var flaws = []struct {
	name  string
	spoil func(series []float64, reach int)
}{
	{"gaps", func(s []float64, _ int) { overwriteSome(s, math.NaN()) }},
	{"zeros", func(s []float64, _ int) { overwriteSome(s, 0) }},
	{"spikes", func(s []float64, _ int) { overwriteSome(s, 100*s[0]) }},
	{"a late start", func(s []float64, _ int) { linear.Fill(s[:5], math.NaN()) }},
	{"a flat stretch", func(s []float64, reach int) { linear.Fill(s[len(s)/3:][:reach+30], s[len(s)/3]) }},
}

// overwriteSome overwrites one value, and later a few in a row.
func overwriteSome(series []float64, value float64) {
	series[len(series)/2] = value
	linear.Fill(series[len(series)/2+50:][:4], value)
}

// checkHorizon returns an error if a value reads more than horizon places ahead, on the
// walk or on a flawed copy of it.
func (p probe) checkHorizon(horizon, reach int) error {
	// Each try runs the function on the whole series, so a long reach gets fewer of them.
	stride := 1 + reach/20
	sampled := func(past int) bool { return (past-horizon-1)%stride == 0 }
	if err := p.checkPrefixes(horizon, sampled); err != nil {
		return err
	}
	for _, flaw := range flaws {
		flawed := probe{f: recovering(p.f), series: slices.Clone(p.series)}
		flaw.spoil(flawed.series, reach)
		flawed.values = slices.Clone(flawed.f(slices.Clone(flawed.series)))
		if len(flawed.values) == 0 {
			continue
		}
		spoilt := func(i int) bool { return i < len(p.series) && flawed.series[i] != p.series[i] }
		sampledOrEndOfFlaw := func(past int) bool { return sampled(past) || spoilt(past-1) && !spoilt(past) }
		if err := flawed.checkPrefixes(horizon, sampledOrEndOfFlaw); err != nil {
			return fmt.Errorf("%w, in a series with %s", err, flaw.name)
		}
	}
	return nil
}

// recovering lets a function refuse a flawed or short series by a panic, as well as by returning nil.
func recovering(f func([]float64) []float64) func([]float64) []float64 {
	return func(series []float64) []float64 {
		defer func() { _ = recover() }()
		return f(series)
	}
}

// checkPrefixes changes, and then leaves out, what follows each chosen number of places.
func (p probe) checkPrefixes(horizon int, chosen func(past int) bool) error {
	for past := horizon + 1; past <= len(p.series); past++ {
		if !chosen(past) {
			continue
		}
		known := past - horizon
		want := p.values[:min(known, len(p.values))]
		agrees := func(got []float64) bool { return len(got) == 0 || near(got[:min(known, len(got))], want) }
		if !agrees(p.bumped(past, len(p.series))) {
			return fmt.Errorf("the values up to place %d changed with later ones", known-1)
		}
		// A function may give nothing but NaN for a series that it finds too short.
		short := recovering(p.f)(slices.Clone(p.series[:past]))
		if slices.ContainsFunc(short, num.Finite) && !agrees(short) {
			return fmt.Errorf("the values up to place %d changed when later ones were left out", known-1)
		}
	}
	return nil
}

// bumped returns the function's values after the series is raised in [from, to).
func (p probe) bumped(from, to int) []float64 {
	series := slices.Clone(p.series)
	for i := from; i < to; i++ {
		series[i] *= 1.04 + 0.02*float64(i%2)
	}
	return p.f(series)
}
