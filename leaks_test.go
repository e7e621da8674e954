package nopeek_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/features/prune"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/conformal"
	"github.com/nopeek-go/nopeek/split/leaky"
	"github.com/nopeek-go/nopeek/split/splittest"
	"github.com/nopeek-go/nopeek/split/tune"
)

// A scene is an honest study of five-bar returns, for an attempt to spoil.
type scene struct {
	*testing.T
	ctx    context.Context
	prices *bars.Series
	data   *split.Dataset
	folds  []split.Fold
}

var fiveBars = label.Return{Horizons: []int{5}}

func (s scene) dataset(set features.Set, series ...*bars.Series) *split.Dataset {
	return fixture.Must(features.Dataset(set, fiveBars, series...))
}

func (s scene) ridge(train split.Train) split.Model {
	return fixture.Must(baseline.Ridge{}.Fit(s.ctx, train))
}

// refused asserts that the test gives ErrLeak for the model, and blames the step.
func (s scene) refused(test split.Test, model split.Model, step string) {
	_, err := test.Evaluate(s.ctx, model)
	assert.ErrorIs(s, err, split.ErrLeak)
	assert.ErrorContains(s, err, step)
}

func (s scene) behind(t split.Transform, train split.Train) split.Model {
	return fixture.Must(split.NewPipeline(t, s.ridge(fixture.Must(train.Apply(t)))))
}

// gapAfter counts the bars between the first fold's test and its first training row.
func (s scene) gapAfter(test split.Test, train split.Train) int {
	ends := s.prices.Ends()
	return slices.IndexFunc(ends, train.At(0).Equal) - slices.IndexFunc(ends, test.At(test.Len()-1).Equal) - 1
}

func (s scene) read(file string) *bars.Series {
	return fixture.Must(bars.Reader{}.Read(s.ctx, strings.NewReader(file), "prices.csv"))[0]
}

// firstSight is the end of the asset's first bar to see the other series, whose first close is 1.
func (s scene) firstSight(asset, other *bars.Series) time.Time {
	inputs := features.Inputs{Context: []*bars.Series{other.Named("other")}}
	seen := fixture.Must(inputs.Compute(s.ctx, features.Set{features.Context{Symbol: "other"}.Of(features.Close())}, asset))
	return asset.End(slices.Index(seen[0].Values[0], 1))
}

func values(rows split.Rows) []float64 {
	all := make([]float64, rows.Len()*rows.Layout().Width())
	rows.Read(all, 0, rows.Len())
	return all
}

type peeker struct{ *echoModel }

func (peeker) Fit(ctx context.Context, train split.Train) (peeker, error) {
	model, err := echo{1}.Fit(ctx, train)
	return peeker{model}, err
}

func (p peeker) Predict(ctx context.Context, dst *split.Prediction, rows split.Rows) error {
	err := p.echoModel.Predict(ctx, dst, rows)
	if err == nil {
		copy(dst.Values(), dst.Values()[1:])
	}
	return err
}

type trainsOnAll struct{}

func (trainsOnAll) Split(data *split.Dataset) ([]split.Fold, error) {
	folds, err := split.Holdout{}.Split(data)
	folds[0].Train = data.TrainAll()
	return folds, err
}

// attempts has an entry for each row of docs/leaks.md that the compiler does not stop.
var attempts = map[string]func(scene){
	"overlapping-labels": func(s scene) {
		for _, fold := range s.folds {
			assert.True(s, fold.Train.Until(fold.Train.Len()-1).Before(fold.Test.At(0)))
			assert.Equal(s, 5, fold.Count(split.Purged))
		}
	},
	"narrowed-gap": func(s scene) {
		_, err := split.WalkForward{Gap: -5}.Split(s.data)
		assert.ErrorIs(s, err, split.ErrSetting)
	},
	"no-horizon": func(s scene) {
		table := splittest.Sample()
		for _, table.Until = range [][]time.Time{nil, table.At} {
			_, err := split.New(table)
			assert.ErrorIs(s, err, split.ErrData)
		}
	},
	"delayed-entry": func(s scene) {
		data := fixture.Must(features.Dataset(features.Standard(), label.Return{Horizons: []int{5}, Delay: 1}, s.prices))
		assert.Equal(s, 6, fixture.Must(split.Holdout{}.Split(data))[0].Count(split.Purged))
	},
	"panel-by-row": func(s scene) {
		fold := fixture.Must(split.Holdout{}.Split(s.dataset(features.Standard(), s.prices, s.prices.Slice(100, 470).Named("twin"))))[0]
		for i := range fold.Train.Len() {
			assert.True(s, fold.Train.Until(i).Before(fold.Test.At(0)))
		}
	},
	"look-back": func(s scene) {
		fold := fixture.Must(split.KFold{}.Split(s.dataset(features.Set{features.Returns(features.Close(), 40)}, s.prices)))[0]
		assert.Equal(s, 5+40, s.gapAfter(fold.Test, fold.Train))
	},
	"windows": func(s scene) {
		fold := fixture.Must(split.KFold{}.Split(s.data))[0]
		assert.Equal(s, 29+s.gapAfter(fold.Test, fold.Train), s.gapAfter(fold.Test, fixture.Must(fold.Train.Windows(30))))
		assert.Equal(s, 1, fold.Train.Window(make([]float64, 30*s.data.Layout().Width()), 0, 30))
	},
	"windows-of-later-model": func(s scene) {
		early, last := fixture.Must(split.KFold{}.Split(s.data))[0], s.data.At(s.data.Len()-1)
		late := fixture.Must(s.data.Fold(split.Plan{TrainFrom: early.Train.At(0), Test: []split.Span{{From: last, To: last}}}))
		fixture.Must(early.Test.Evaluate(s.ctx, s.ridge(late.Train)))
		s.refused(early.Test, s.ridge(fixture.Must(late.Train.Windows(30))), "Ridge")
	},
	"cumulative": func(s scene) {
		_, err := split.KFold{}.Split(s.dataset(features.Set{features.OBV()}, s.prices))
		assert.ErrorIs(s, err, split.ErrLeak)
	},
	"shuffled": func(s scene) {
		assert.Equal(s, nopeek.Cheated, fixture.Must(nopeek.Compare(s.ctx, s.data, leaky.Shuffled{})).Verdict)
	},
	"own-splitter": func(s scene) {
		_, err := nopeek.Compare(s.ctx, s.data, trainsOnAll{})
		assert.ErrorIs(s, err, split.ErrLeak)
		assert.ErrorIs(s, splittest.Splitter(trainsOnAll{}, splittest.Sample()), splittest.ErrGap)
	},
	"scaler-on-all": func(s scene) {
		s.refused(s.folds[4].Test, s.behind(fixture.Must(scale.MinMax{}.Fit(s.ctx, s.data.TrainAll())), s.folds[4].Train), "scale.MinMax")
	},
	"later-scaler": func(s scene) {
		scaler := fixture.Must(scale.Standard{}.Fit(s.ctx, s.folds[2].Train))
		s.refused(s.folds[1].Test, s.behind(scaler, s.folds[1].Train), "scale.Standard")
		_, err := s.folds[1].Test.Apply(scaler)
		assert.ErrorIs(s, err, split.ErrLeak)
	},
	"selection-on-all": func(s scene) {
		selector := prune.Selector{By: prune.Impurity, Seeds: 1, Learner: split.Any(forest.Random{Trees: 5})}
		s.refused(s.folds[4].Test, s.behind(fixture.Must(selector.Fit(s.ctx, s.data.TrainAll())), s.folds[4].Train), "prune.")
	},
	"tuned-on-all": func(s scene) {
		s.refused(s.folds[4].Test, fixture.Must(tune.Among(baseline.Ridge{}, baseline.Ridge{Penalty: 1}).Fit(s.ctx, s.data.TrainAll())), "")
	},
	"stopped-on-test": func(s scene) {
		// The trees end before the last test; only the early stopping saw it.
		s.refused(s.folds[4].Test, fixture.Must(forest.Boosted{Holdout: 0.3}.Fit(s.ctx, s.data.TrainAll())), "consulted")
	},
	"scaled-valid": func(s scene) {
		train := s.folds[4].Train
		_, err := forest.Boosted{}.Fit(s.ctx, fixture.Must(train.Apply(fixture.Must(scale.Standard{}.Fit(s.ctx, train)))))
		assert.ErrorIs(s, err, split.ErrLeak)
	},
	"calibrated-on-seen": func(s scene) {
		_, err := scale.Then(scale.Standard{}, conformal.Around(baseline.Ridge{})).Fit(s.ctx, s.folds[4].Train)
		assert.ErrorIs(s, err, split.ErrLeak)
	},
	"deployed": func(s scene) {
		s.refused(s.folds[0].Test, fixture.Reload(s.ridge(s.data.TrainAll())), "baseline.Ridge")
	},
	"other-asset": func(s scene) {
		s.refused(s.folds[0].Test, s.ridge(s.dataset(features.Standard(), s.prices.Named("twin")).TrainAll()), "baseline.Ridge")
	},
	"simulated-from-past": func(s scene) {
		model := s.ridge(s.dataset(features.Set{features.Returns(features.Close(), 1)}, s.prices).TrainAll())
		simulation := montecarlo.Simulation{Paths: 10, Tilt: montecarlo.Tilt{Model: fixture.Must(montecarlo.FromModel(model))}}
		_, err := simulation.Run(s.ctx, s.prices.Slice(0, 300))
		assert.ErrorIs(s, err, split.ErrLeak)
	},
	"unknown-label": func(s scene) {
		model := fixture.Must(baseline.Last{}.Fit(s.ctx, s.folds[0].Train))
		outcome := fixture.Must(s.folds[0].Test.Evaluate(s.ctx, model))
		assert.Equal(s, outcome.Actual(0)[:outcome.Len()-5], outcome.Predicted(0)[5:])
	},
	"next-row": func(s scene) {
		assert.ErrorIs(s, splittest.Learner(s.ctx, peeker{}, splittest.Sample()), splittest.ErrFuture)
	},
	"later-bars": func(s scene) {
		early := values(s.dataset(features.Standard(), s.prices.Slice(0, 200)))
		assert.Equal(s, early, values(s.data)[:len(early)])
		assert.Equal(s, s.prices.End(features.Standard().WarmUp()), s.data.At(0), "the warm-up is left out, not filled")
		_, err := features.Dataset(features.Set{features.Lag(features.Close(), -1)}, fiveBars, s.prices)
		assert.ErrorIs(s, err, split.ErrSetting)
	},
	"own-column": func(s scene) {
		overPeak := func(x []float64) []float64 { return floats.ScaleTo(slices.Clone(x), 1/floats.Max(x), x) }
		assert.ErrorIs(s, splittest.Feature(overPeak, split.Unbounded), splittest.ErrFuture)
	},
	"own-label": func(s scene) {
		inThree := func(x []float64) []float64 { return append(slices.Clone(x), math.NaN(), math.NaN(), math.NaN())[3:] }
		assert.ErrorIs(s, splittest.Label(inThree, 2), splittest.ErrGap)
	},
	"same-date-index": func(s scene) {
		set := features.Set{features.Context{Symbol: "index"}.Of(features.Close())}
		inputs := features.Inputs{Context: []*bars.Series{s.prices.Named("index")}}
		data, _, err := inputs.Dataset(s.ctx, set, fiveBars, s.prices)
		require.NoError(s, err)
		assert.Equal(s, s.prices.End(1), data.At(0))
		assert.Equal(s, s.prices.Closes()[:data.Len()], values(data))
	},
	"early-benchmark": func(s scene) {
		_, err := features.Dataset(features.Standard(), label.Direction{Benchmark: s.prices.Named("east")}, s.prices)
		assert.ErrorIs(s, err, split.ErrLeak)
	},
	"weekly-context": func(s scene) {
		fridays := s.read("date,close\n2000-01-07,1\n2000-01-14,2\n2000-01-21,3\n")
		assert.Equal(s, "2000-01-17", s.firstSight(s.prices, fridays).Format(time.DateOnly))
	},
	"local-context": func(s scene) {
		hourly := fixture.Must(bars.Market{Bars: 50, Interval: time.Hour}.Series())
		local := s.read("time,close\n2000-01-03 09:00,1\n2000-01-03 10:00,2\n")
		assert.Equal(s, 10+12, s.firstSight(hourly, local).Hour())
	},
	"midnights": func(s scene) {
		monday := time.Date(2000, 1, 3, 0, 0, 0, 0, time.UTC)
		dated := fixture.Must(bars.New("", []bars.Bar{{End: monday, Close: 1}, {End: monday.AddDate(0, 0, 1), Close: 2}}))
		hourly := fixture.Must(bars.Market{Bars: 50, Interval: time.Hour}.Series())
		assert.Equal(s, time.Tuesday, s.firstSight(hourly, dated).Weekday())
	},
	"long-bars": func(s scene) {
		assert.Equal(s, 3, s.read("open_time,close\n2024-01-01,1\n2024-01-04,2\n2024-01-07,3\n").End(0).Day())
		assert.Equal(s, 8, s.read("time,close\n2024-01-07 17:00,1\n2024-01-08 17:00,2\n").End(0).Day())
	},
	"ranked-levels": func(s scene) {
		file := "date,close\n2024-01-02,1\n2024-01-03,2\n"
		set := features.Set{features.Rank(features.Close())}
		_, _, err := features.Inputs{OneMarket: true}.Dataset(s.ctx, set, label.Return{}, s.read(file), s.read(file).Named("twin"))
		assert.ErrorIs(s, err, split.ErrLeak)
	},
	"later-volume": func(s scene) {
		var list []bars.Bar
		for i := range s.prices.Len() {
			list = append(list, s.prices.Bar(i))
			list[i].Volume *= float64(1 - min(i/100, 1))
		}
		assert.Equal(s, s.data.Layout().Columns(), s.dataset(features.Standard(), fixture.Must(bars.NewDaily("dry", list))).Layout().Columns())
	},
	"stamped-at-open": func(s scene) {
		file := "time,close\n2024-03-04 09:00,10\n2024-03-04 10:00,11\n2024-03-04 11:00,12\n"
		assert.Equal(s, 10, s.read(file).End(0).Hour())
	},
	"unpublished": func(s scene) {
		inputs := features.Inputs{Facts: []features.Fact{{Name: "earnings", Published: s.prices.End(100), Value: 7}}}
		data, _, err := inputs.Dataset(s.ctx, features.Set{features.Published("earnings", 2400*time.Hour)}, fiveBars, s.prices)
		require.NoError(s, err)
		assert.Equal(s, s.prices.End(101), data.At(slices.Index(values(data), 7)))
	},
	"adjusted-levels": func(s scene) {
		var halved []bars.Bar
		for i := range s.prices.Len() {
			b := s.prices.Bar(i)
			halved = append(halved, bars.Bar{End: b.End, Open: b.Open / 2, High: b.High / 2, Low: b.Low / 2, Close: b.Close / 2, Volume: b.Volume})
		}
		assert.InDeltaSlice(s, values(s.data), values(s.dataset(features.Standard(), fixture.Must(bars.NewDaily("halved", halved)))), 1e-9)
	},
	"early-finishers": func(s scene) {
		data := fixture.Must(features.Dataset(features.Standard(), label.Barrier{Horizon: 20, Target: 0.01, Stop: 0.01}, s.prices))
		assert.Equal(s, 20, data.Unlabelled().Len())
	},
	"same-bar-fill": func(s scene) {
		outcome := fixture.Must(s.folds[0].Test.Evaluate(s.ctx, s.ridge(s.folds[0].Train)))
		trade := fixture.Must(backtest.Strategy{}.Run(s.ctx, outcome)).Trades[0]
		assert.Equal(s, s.prices.Bar(slices.IndexFunc(s.prices.Ends(), trade.Opened.Equal)+1).Open, trade.Entry)
	},
	"best-of-many": func(s scene) {
		data := panelOf(0, signalTable(fixture.Must(bars.Market{Seed: 1, Autocorrelation: 0.03}.Series()), 1, func(c []float64, _ float64) float64 { return pastReturn(c, 1) }))
		alone := fixture.Must(nopeek.Compare(s.ctx, data, nil, nopeek.Use("ridge", echo{1})))
		three := fixture.Must(nopeek.Compare(s.ctx, data, nil, nopeek.Use("ridge", echo{1}), nopeek.Use("b", echo{-1}), nopeek.Use("c", echo{0})))
		assert.InEpsilon(s, 3*float64(alone.Best().PValue), float64(three.Best().PValue), 1e-9)
	},
}

func TestLeaks(t *testing.T) {
	s := scene{ctx: t.Context(), prices: fixture.Must(bars.Market{Seed: 1, Bars: 500}.Series())}
	s.data = s.dataset(features.Standard(), s.prices)
	s.folds = fixture.Must(split.WalkForward{}.Split(s.data))
	for name, attempt := range attempts {
		t.Run(name, func(t *testing.T) {
			s.T = t
			attempt(s)
		})
	}

	var documented []string
	for _, match := range regexp.MustCompile("`([a-z-]+)` \\|\n").FindAllSubmatch(fixture.Must(os.ReadFile("docs/leaks.md")), -1) {
		documented = append(documented, string(match[1]))
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(attempts)), documented)
}

func TestTheOtherLeaksNameTestsThatExist(t *testing.T) {
	var sources []byte
	for _, pattern := range []string{"*_test.go", "*/*_test.go", "*/*/*_test.go"} {
		for _, path := range fixture.Must(filepath.Glob(pattern)) {
			sources = append(sources, fixture.Must(os.ReadFile(path))...)
		}
	}
	names := regexp.MustCompile("`(Test[A-Z]\\w+)`").FindAllSubmatch(fixture.Must(os.ReadFile("docs/leaks.md")), -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		assert.True(t, bytes.Contains(sources, fmt.Appendf(nil, "func %s(", name[1])), "%s", name[1])
	}
}
