package nopeek_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func timed(name string, firstDay int, values []float64) features.Timed {
	series := features.Timed{Name: name, Columns: map[string][]float64{"y": values}}
	for i := range values {
		series.Times = append(series.Times, fixture.Day(firstDay+i))
	}
	return series
}

func timedDataset(t *testing.T, horizons []int, series ...features.Timed) *split.Dataset {
	set := features.Set{features.Column("y")}
	data, _, err := features.Inputs{}.TimedDataset(t.Context(), set, features.Target{Column: "y", Horizons: horizons}, series...)
	require.NoError(t, err)
	return data
}

func TestNaiveHasTheLatestValueAtEveryHorizon(t *testing.T) {
	y := make([]float64, 40)
	for i := range y {
		y[i] = float64(i)
	}
	lastForecast := func(horizons ...int) []float64 {
		data := timedDataset(t, horizons, timed("", 0, y))
		forecasts := fixture.Predict(fixture.Must(baseline.Naive{}.Fit(t.Context(), data.TrainAll())), data.Unlabelled())
		return forecasts[len(forecasts)-len(horizons):]
	}
	assert.Equal(t, slices.Repeat([]float64{39}, 4), lastForecast(1, 2, 3, 28))
	assert.Equal(t, []float64{39, 39}, lastForecast(7, 2))
	y[39] = math.NaN()
	assert.Equal(t, []float64{38, 38}, lastForecast(1, 5))
}

// A levelStudy is a user's own table of a series in levels, whose Until is two days later
// than it need be.
type levelStudy struct {
	process  func(random *rand.Rand, y, driver []float64, t int) float64 // gives y[t]
	columns  func(y, driver []float64, t, asset int) []float64
	label    func(y []float64, t, horizon int) float64
	horizons []int
	assets   int
	step     int // days between rows
	classes  []float64
	exact    bool // the table has TargetUntil
}

func (c levelStudy) dataset(seed uint64) *split.Dataset {
	const rows, margin = 600, 50
	if c.process == nil {
		c.process = func(r *rand.Rand, y, _ []float64, t int) float64 { return y[t-1] + r.NormFloat64() }
	}
	if c.columns == nil {
		c.columns = func(y, driver []float64, t, _ int) []float64 { return []float64{driver[t], y[t]} }
	}
	if c.label == nil {
		c.label = func(y []float64, t, horizon int) float64 { return y[t+horizon] }
	}
	if c.horizons == nil {
		c.horizons = []int{1}
	}
	random, step := rand.New(rand.NewPCG(seed, 99)), max(c.step, 1)
	table := split.Table{Targets: make([][]float64, len(c.horizons)), Classes: c.classes}
	if c.exact {
		table.TargetUntil = make([][]time.Time, len(c.horizons))
	}
	var features [][]float64
	for a := range max(c.assets, 1) {
		y := slices.Repeat([]float64{200}, rows*step+2*margin)
		driver := make([]float64, len(y))
		for t := 1; t < len(y); t++ {
			driver[t] = random.NormFloat64()
			y[t] = c.process(random, y, driver, t)
		}
		for t := margin; t < len(y)-margin; t += step {
			features = append(features, c.columns(y, driver, t, a))
			for k, horizon := range c.horizons {
				table.Targets[k] = append(table.Targets[k], c.label(y, t, horizon))
				if c.exact {
					table.TargetUntil[k] = append(table.TargetUntil[k], fixture.Day(t+horizon))
				}
			}
			table.Assets = append(table.Assets, strconv.Itoa(a))
			table.At = append(table.At, fixture.Day(t))
			table.Until = append(table.Until, fixture.Day(t+slices.Max(c.horizons)+2))
		}
	}
	table.Features = split.FromRows(features)
	return fixture.Must(split.New(table))
}

func columnsOf(f func(y []float64, t int) []float64) func([]float64, []float64, int, int) []float64 {
	return func(y, _ []float64, t, _ int) []float64 { return f(y, t) }
}

var walks = map[string]levelStudy{
	"level":                       {},
	"five days ahead":             {horizons: []int{5}},
	"several horizons":            {horizons: []int{1, 2, 7}},
	"panel":                       {assets: 4},
	"other units":                 {columns: columnsOf(func(y []float64, t int) []float64 { return []float64{32 - 1.8*y[t]} })},
	"rounded":                     {columns: columnsOf(func(y []float64, t int) []float64 { return []float64{math.Round(5 * y[t])} })},
	"logged column":               {columns: columnsOf(func(y []float64, t int) []float64 { return []float64{math.Log(y[t])} })},
	"square root":                 {columns: columnsOf(func(y []float64, t int) []float64 { return []float64{math.Sqrt(y[t])} })},
	"logged label":                {label: func(y []float64, t, h int) float64 { return math.Log(y[t+h]) }},
	"lags":                        {columns: columnsOf(func(y []float64, t int) []float64 { return []float64{y[t-2], y[t-1], y[t], y[t-7]} })},
	"lag and change":              {columns: columnsOf(func(y []float64, t int) []float64 { return []float64{y[t-1], y[t] - y[t-1]} })},
	"mean of a week":              {horizons: []int{7}, label: func(y []float64, t, h int) float64 { return stat.Mean(y[t+1:t+h+1], nil) }},
	"weekly rows":                 {step: 7},
	"weekly rows, other units":    {step: 7, columns: columnsOf(func(y []float64, t int) []float64 { return []float64{y[t] / 50} })},
	"weekly rows, other zero":     {step: 7, columns: columnsOf(func(y []float64, t int) []float64 { return []float64{32 + 1.8*y[t]} })},
	"weekly rows, a small offset": {step: 7, columns: columnsOf(func(y []float64, t int) []float64 { return []float64{y[t] + 0.4} })},
	"weekly rows, exact times":    {step: 7, exact: true},
	"weekly rows, ten days ahead": {step: 7, exact: true, horizons: []int{10}},
	"weekly rows, two horizons":   {step: 7, exact: true, horizons: []int{2, 7}},
	"some missing": {columns: func(y, driver []float64, t, _ int) []float64 {
		if driver[t] > 2 {
			return []float64{math.NaN()}
		}
		return y[t : t+1]
	}},
	"lasting state": {classes: []float64{199, 200}, process: func(r *rand.Rand, y, _ []float64, t int) float64 {
		if r.IntN(10) == 0 {
			return 399 - y[t-1]
		}
		return y[t-1]
	}},
}

var forecastable = map[string]levelStudy{
	"autoregression": {process: func(r *rand.Rand, y, _ []float64, t int) float64 { return 100 + y[t-1]/2 + r.NormFloat64() }},
	"driver": {process: func(r *rand.Rand, y, driver []float64, t int) float64 {
		return y[t-1] + 0.7*driver[t-1] + r.NormFloat64()
	}},
	"driver alone": {
		process: func(r *rand.Rand, _, driver []float64, t int) float64 { return 2*driver[t-1] + r.NormFloat64() },
		columns: func(_, driver []float64, t, _ int) []float64 { return driver[t : t+1] },
	},
	"driver, weekly rows": {
		step:    7,
		process: func(r *rand.Rand, _, driver []float64, t int) float64 { return 2*driver[t-1] + r.NormFloat64() },
	},
	"leader":       {columns: func(y, driver []float64, t, _ int) []float64 { return []float64{y[t], y[t+1] + driver[t]/2} }},
	"leader alone": {columns: func(y, driver []float64, t, _ int) []float64 { return []float64{y[t+1] + driver[t]/2} }},
	"leader by part of the horizon": {
		horizons: []int{3},
		columns:  func(y, driver []float64, t, _ int) []float64 { return []float64{y[t], y[t+2] + driver[t]/2} },
	},
	"season": {
		process: func(r *rand.Rand, _, _ []float64, t int) float64 {
			return 3*math.Sin(float64(t)*math.Pi/6) + r.NormFloat64()
		},
		columns: columnsOf(func(y []float64, t int) []float64 { return y[t-23 : t+1] }),
	},
}

var levelSeeds = flag.Uint64("level-seeds", 1, "how many seeds each study of a series in levels runs")

func TestBeingKeptFromTheLatestValueIsNoEdge(t *testing.T) {
	edges := func(studies map[string]levelStudy) (share float64) {
		for name, study := range studies {
			found := 0
			for seed := range *levelSeeds {
				if fixture.Must(nopeek.Compare(t.Context(), study.dataset(*levelSeeds*1000+seed), split.WalkForward{})).Edge {
					found++
				}
			}
			t.Logf("%s: %d of %d", name, found, *levelSeeds)
			share += float64(found) / float64(*levelSeeds) / float64(len(studies))
		}
		return share
	}
	assert.Less(t, edges(walks), 0.05)
	assert.Greater(t, edges(forecastable), 0.85)
}

func TestLatestFindsAColumnThatIsScaledByAsset(t *testing.T) {
	study := levelStudy{assets: 3, columns: func(y, _ []float64, t, asset int) []float64 { return []float64{y[t] / float64(1+9*asset)} }}
	data := study.dataset(1)
	fitted := fixture.Must(baseline.Latest{}.Fit(t.Context(), data.TrainAll()))
	saved := fixture.Must(split.LoadFile[*baseline.Carried]("testdata/v2/latest.nopeek"))
	column := make([]float64, data.Len())
	data.Read(column, 0, data.Len())
	for _, model := range []*baseline.Carried{fitted, saved} {
		for i, forecast := range fixture.Predict(model, data) {
			require.InDelta(t, column[i]*float64(1+9*(i%3)), forecast, 1e-8)
		}
	}
}

func TestATimedRandomWalkHasNoEdgeAtSeveralHorizons(t *testing.T) {
	for seed, horizons := range [][]int{{1, 2}, {1, 7}, {3, 1, 5}} {
		y := fixture.Normal(uint64(seed), 1, 600)[0]
		data := timedDataset(t, horizons, timed("", 0, floats.CumSum(y, y)))
		assert.False(t, fixture.Must(nopeek.Compare(t.Context(), data, nil)).Edge, "%v", horizons)
	}
}
