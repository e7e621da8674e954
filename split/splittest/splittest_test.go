package splittest_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/leaky"
	"github.com/nopeek-go/nopeek/split/splittest"
)

// breaks asserts that err reports the rule and no other; nil means none.
func breaks(t *testing.T, rule, err error) {
	t.Helper()
	if rule == nil {
		assert.NoError(t, err)
		return
	}
	assert.ErrorIs(t, err, rule)
	assert.NotContains(t, fmt.Sprint(err), "\n", "more than one rule is reported")
}

type splitterFunc func(*split.Dataset) ([]split.Fold, error)

func (f splitterFunc) Split(d *split.Dataset) ([]split.Fold, error) { return f(d) }

type countingSplitter struct {
	split.Holdout
	calls int
}

func (s *countingSplitter) Split(d *split.Dataset) ([]split.Fold, error) {
	s.calls++
	return s.Holdout.Split(d)
}

func TestSplitterKit(t *testing.T) {
	table := splittest.Sample()
	// mixed takes its tests from the real data, and its training rows from data
	// that understates what they read.
	mixed := func(understate func(*split.Table)) split.Splitter {
		return splitterFunc(func(d *split.Dataset) ([]split.Fold, error) {
			other := splittest.Sample()
			understate(&other)
			folds := fixture.Must(split.KFold{}.Split(d))
			for k, fold := range fixture.Must(split.KFold{}.Split(fixture.Must(split.New(other)))) {
				folds[k].Train = fold.Train
			}
			return folds, nil
		})
	}
	for name, c := range map[string]struct {
		splitter split.Splitter
		rule     error
	}{
		"holdout":       {split.Holdout{Valid: 0.1}, nil},
		"walk-forward":  {split.WalkForward{Rolling: 50, Valid: 0.2}, nil},
		"by month":      {split.WalkForward{Every: split.Period{Months: 1}}, nil},
		"k-fold":        {split.KFold{}, nil},
		"combinatorial": {split.Combinatorial{Groups: 4}, nil},
		"unpurged":      {leaky.Unpurged{}, splittest.ErrGap},
		"no embargo":    {mixed(func(t *split.Table) { t.LookBack = 1 }), splittest.ErrGap},
		"short purge": {mixed(func(t *split.Table) {
			for i, at := range t.At {
				t.Until[i] = at.Add(1)
			}
		}), splittest.ErrGap},
		"keeps state": {&countingSplitter{}, splittest.ErrMutates},
		"unseeded": {splitterFunc(func(d *split.Dataset) ([]split.Fold, error) {
			return split.Holdout{Test: 0.1 + 0.7*rand.Float64()}.Split(d)
		}), splittest.ErrRandom},
	} {
		t.Run(name, func(t *testing.T) { breaks(t, c.rule, splittest.Splitter(c.splitter, table)) })
	}
}

// A faulty part is a learner and a scaler with one fault, or none.
type faulty struct {
	fault string
	fits  int
}

type part struct {
	split.Stamp
	fault       string
	level, last float64
}

func (f *faulty) Fit(_ context.Context, train split.Train) (*part, error) {
	level := stat.Mean(train.Targets(), train.Weights())
	p := &part{Stamp: train.Stamp("part", []float64{level}), fault: f.fault, level: level}
	switch f.fault {
	case "stamps no numbers":
		p.Stamp = train.Stamp("part")
	case "stamps other numbers":
		p.Stamp = train.Stamp("part", []float64{1})
	case "unseeded fit":
		p.level += rand.Float64()
	case "depends on workers":
		p.level += float64(train.Workers())
	case "changes its settings":
		f.fits++
	case "ignores weights":
		p.level = stat.Mean(train.Targets(), nil)
	case "no stamp":
		p.Stamp = split.Stamp{}
	case "stamps a part":
		rest, _, _ := train.Cut(0.5)
		p.Stamp = rest.Stamp("part", []float64{level})
	case "hashes the whole table":
		p.level += float64(slices.Max([]byte(train.Dataset().Fingerprint()[:1])))
	}
	return p, nil
}

func (p *part) Columns() []string { return []string{"centred"} }

func (p *part) Map(dst, row []float64) {
	dst[0] = row[0] - p.level
	switch p.fault {
	case "maps in place":
		row[0] = dst[0]
	case "gives NaN":
		dst[0] = math.NaN()
	case "fills from the last row":
		if math.IsNaN(row[0]) {
			dst[0] = p.last
		}
		p.last = dst[0]
	case "remembers rows":
		dst[0], p.last = row[0]-p.last, row[0]
	}
}

func (p *part) Predict(_ context.Context, dst *split.Prediction, rows split.Rows) error {
	if p.fault == "takes any columns" {
		rows = split.NewFrame(split.Inspect(p).Inputs, rows.Len(), 1)
	}
	values, err := dst.Prepare(p.Stamp, rows)
	row := make([]float64, rows.Layout().Width())
	for i := range values {
		read := func(i int) float64 {
			i = max(0, min(i, len(values)-1))
			rows.Read(row, i, i+1)
			return row[0]
		}
		x := read(i)
		switch {
		case p.fault == "reads the next row":
			x = read(i + 1)
		case p.fault == "reads the previous row":
			x = read(i - 1)
		case p.fault == "reads the first row":
			x -= read(0)
		case p.fault == "reads another asset" && i > 0 && rows.At(i-1).Equal(rows.At(i)):
			x -= read(i - 1)
		case p.fault == "back-fills" && math.IsNaN(x):
			x = read(i + 1)
		case p.fault == "gives NaN", p.fault == "gives some NaN" && x > 2:
			x = math.NaN()
		case p.fault == "gives infinity":
			x = math.Inf(1)
		case p.fault == "unseeded predict":
			x += rand.Float64()
		}
		values[i] = p.level + x
	}
	if p.fault == "centres its forecasts" {
		floats.AddConst(-stat.Mean(values, nil), values)
	}
	return err
}

func init() {
	split.Register("splittest.part", func(c *split.Codec, p *part) {
		c.Stamp(&p.Stamp)
		c.Require(p.fault != "remembers rows" && p.fault != "fills from the last row" && p.fault != "unseeded predict", "not saved, so that one rule is broken")
		if c.String(&p.fault); p.fault != "forgets a field" {
			c.Float(&p.level)
		}
	})
}

func TestScalerAndLearnerKits(t *testing.T) {
	for fault, rule := range map[string]error{
		"":                     nil,
		"unseeded fit":         splittest.ErrRandom,
		"depends on workers":   splittest.ErrRandom,
		"changes its settings": splittest.ErrMutates,
		"ignores weights":      splittest.ErrWeights,
		"no stamp":             splittest.ErrStamp,
		"stamps a part":        splittest.ErrStamp,
		"forgets a field":      splittest.ErrSaved,
	} {
		t.Run(fault, func(t *testing.T) {
			breaks(t, rule, splittest.Scaler(t.Context(), &faulty{fault: fault}, splittest.Sample()))
			breaks(t, rule, splittest.Learner(t.Context(), &faulty{fault: fault}, splittest.Sample()))
		})
	}
	scaler := func(fault string) error {
		return splittest.Scaler(t.Context(), &faulty{fault: fault}, splittest.Sample())
	}
	learner := func(fault string) error {
		return splittest.Learner(t.Context(), &faulty{fault: fault}, splittest.Sample())
	}
	breaks(t, splittest.ErrMutates, scaler("maps in place"))
	breaks(t, splittest.ErrStamp, scaler("stamps no numbers"))
	breaks(t, splittest.ErrStamp, scaler("stamps other numbers"))
	breaks(t, nil, learner("stamps no numbers"))
	breaks(t, splittest.ErrFuture, scaler("remembers rows"))
	breaks(t, splittest.ErrFuture, scaler("fills from the last row"))
	breaks(t, splittest.ErrFinite, scaler("gives NaN"))
	for _, fault := range []string{"reads the next row", "reads the previous row", "reads the first row", "reads another asset", "back-fills", "centres its forecasts"} {
		breaks(t, splittest.ErrFuture, learner(fault))
	}
	for _, fault := range []string{"gives NaN", "gives some NaN", "gives infinity"} {
		breaks(t, splittest.ErrFinite, learner(fault))
	}
	breaks(t, splittest.ErrRandom, learner("unseeded predict"))
	breaks(t, splittest.ErrStamp, learner("takes any columns"))
	assert.ErrorIs(t, learner("hashes the whole table"), splittest.ErrFuture)
}

// mean averages the places from i+from to i+to, where all of them exist.
func mean(from, to int) func([]float64) []float64 {
	return func(series []float64) []float64 {
		values := slices.Repeat([]float64{math.NaN()}, len(series))
		for i := max(0, -from); i < len(series)-max(0, to); i++ {
			values[i] = stat.Mean(series[i+from:i+to+1], nil)
		}
		return values
	}
}

func smooth(series []float64) []float64 {
	values := slices.Clone(series)
	for i := 1; i < len(values); i++ {
		values[i] = 0.8*values[i-1] + 0.2*values[i]
	}
	return values
}

// repair replaces each bad value by mix of the nearest good ones before and after it.
func repair(bad func(s []float64, i int) bool, mix func(before, after float64) float64) func([]float64) []float64 {
	return func(series []float64) []float64 {
		values := slices.Clone(series)
		for i := range values {
			if !bad(series, i) {
				continue
			}
			before, after := math.NaN(), math.NaN()
			if i > 0 {
				before = values[i-1]
			}
			for next := len(series) - 1; next > i; next-- {
				if !bad(series, next) {
					after = series[next]
				}
			}
			values[i] = mix(before, after)
		}
		return values
	}
}

func TestRepairsMayReadOnlyThePast(t *testing.T) {
	forward := func(before, _ float64) float64 { return before }
	backward := func(_, after float64) float64 { return after }
	interpolate := func(before, after float64) float64 { return (before + after) / 2 }
	for name, bad := range map[string]func(s []float64, i int) bool{
		"gap":       func(s []float64, i int) bool { return math.IsNaN(s[i]) },
		"zero":      func(s []float64, i int) bool { return s[i] == 0 },
		"spike":     func(s []float64, i int) bool { return s[i] > 1000 },
		"flat":      func(s []float64, i int) bool { return i > 0 && s[i] == s[i-1] },
		"one place": func(_ []float64, i int) bool { return i == 333 },
	} {
		t.Run(name, func(t *testing.T) {
			breaks(t, nil, splittest.Feature(repair(bad, forward), split.Unbounded))
			breaks(t, splittest.ErrFuture, splittest.Feature(repair(bad, backward), split.Unbounded))
			breaks(t, splittest.ErrFuture, splittest.Feature(repair(bad, interpolate), split.Unbounded))
			breaks(t, splittest.ErrGap, splittest.Label(func(s []float64) []float64 { return mean(1, 1)(repair(bad, backward)(s)) }, 1))
		})
	}
	breaks(t, nil, splittest.Feature(func(s []float64) []float64 {
		if floats.HasNaN(s) {
			panic("no gaps")
		}
		return slices.Clone(s)
	}, 0))
}

func TestFeatureAndLabelKits(t *testing.T) {
	for name, c := range map[string]struct{ rule, err error }{
		"trailing mean":        {nil, splittest.Feature(mean(-9, 0), 9)},
		"one place short":      {splittest.ErrGap, splittest.Feature(mean(-9, 0), 8)},
		"centred mean":         {splittest.ErrFuture, splittest.Feature(mean(-2, 2), 2)},
		"faded memory":         {nil, splittest.Feature(smooth, 21)},
		"memory not yet faded": {splittest.ErrGap, splittest.Feature(smooth, 10)},
		"cumulative":           {nil, splittest.Feature(func(s []float64) []float64 { return floats.CumSum(slices.Clone(s), s) }, split.Unbounded)},
		"in place":             {splittest.ErrMutates, splittest.Feature(func(s []float64) []float64 { return floats.CumSum(s, s) }, split.Unbounded)},
		"back-filled": {splittest.ErrFuture, splittest.Feature(func(s []float64) []float64 {
			values := mean(-1, 0)(s)
			values[0] = values[min(1, len(s)-1)]
			return values
		}, 1)},
		"scaled by the whole": {splittest.ErrFuture, splittest.Feature(func(s []float64) []float64 {
			return floats.ScaleTo(slices.Clone(s), 1/floats.Max(s), s)
		}, split.Unbounded)},
		"unseeded": {splittest.ErrRandom, splittest.Feature(func(s []float64) []float64 {
			return floats.ScaleTo(slices.Clone(s), rand.Float64(), s)
		}, 0)},
		"panics if short": {nil, splittest.Feature(func(s []float64) []float64 {
			_ = s[20]
			return mean(-20, 0)(s)
		}, 20)},
		"NaN if short": {nil, splittest.Feature(func(s []float64) []float64 {
			if len(s) < 50 {
				return slices.Repeat([]float64{math.NaN()}, len(s))
			}
			return mean(-9, 0)(s)
		}, 9)},
		"long, on a gap filled from the next value": {splittest.ErrFuture, splittest.Feature(func(s []float64) []float64 {
			filled := slices.Clone(s)
			for i := len(s) - 2; i > 10; i-- {
				if math.IsNaN(filled[i]) {
					filled[i] = filled[i+1]
				}
			}
			return mean(-250, 0)(filled)
		}, 250)},
		"label":            {nil, splittest.Label(mean(1, 3), 3)},
		"label reads more": {splittest.ErrGap, splittest.Label(mean(2, 4), 3)},
		"nothing to check": {split.ErrData, splittest.Feature(mean(-9999, 0), 3)},
	} {
		t.Run(name, func(t *testing.T) { breaks(t, c.rule, c.err) })
	}
}

func ExampleFeature() {
	trailing, centred := mean(-4, 0), mean(-2, 2) // moving averages of five values
	fmt.Println(splittest.Feature(trailing, 4))
	fmt.Println(splittest.Feature(trailing, 2))
	fmt.Println(splittest.Feature(centred, 2))
	// Output:
	// <nil>
	// the gap must cover everything that is read: the feature reads further back than 2 places, so the embargo would be too short
	// output must not depend on later rows: the values up to place 2 changed with later ones
}
