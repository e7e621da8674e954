package forest

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/forest/internal/grow"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/splittest"
)

func TestLearnsASignalAndNamesItsColumns(t *testing.T) {
	x, y := noisy(1, 1200, 5)
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model]) {
		model := fit(t, learner, fixture.Table(x[:800], y[:800]))
		require.Greater(t, stat.RSquaredFrom(forecasts(model, x[800:]), y[800:], nil), 0.82)
		shares := model.(interface{ Importance() []float64 }).Importance()
		require.InDelta(t, 1, floats.Sum(shares), 1e-12)
		require.Greater(t, shares[0], shares[1])
		require.Greater(t, shares[1], floats.Max(shares[2:]))

		for _, classes := range []int{2, 3} {
			right, labels := 0.0, classed(x[800:], y[800:], classes).Targets[0]
			all := forecasts(fit(t, learner, classed(x[:800], y[:800], classes)), x[800:])
			for i, p := range slices.Collect(slices.Chunk(all, classes)) {
				require.InDelta(t, 1, floats.Sum(p), 1e-12)
				if float64(floats.MaxIdx(p)-1) == labels[i] {
					right++
				}
			}
			require.Greater(t, right/400, 0.72)
		}
	})
}

func TestPassesTheConformanceKit(t *testing.T) {
	for _, table := range []split.Table{splittest.Sample(), splittest.Sample(-1, 0, 1)} {
		eachLearner(t, func(t *testing.T, learner split.Learner[split.Model]) {
			require.NoError(t, splittest.Learner(t.Context(), learner, table))
		})
		require.NoError(t, splittest.Learner(t.Context(), Boosted{}, table))
	}
}

func TestSeparatesAnyTwoDistinctValues(t *testing.T) {
	for _, pair := range [][2]float64{
		{1e8, 1e8 + 1}, {1e-9, 3e-9}, {1.2e308, 1.6e308}, {-math.MaxFloat64, math.MaxFloat64},
		{1 + 0x1p-52, 1 + 0x1p-51}, {0, 5e-324}, {-5e-324, 0},
	} {
		for _, copies := range []int{1, 40} {
			x, y := slices.Repeat(column(pair[:]...), copies), slices.Repeat([]float64{0, 1}, copies)
			for _, learner := range []split.Learner[split.Model]{split.Any(Tree{MinLeaf: 1}), split.Any(Extra{Trees: 1, MinLeaf: 1}), split.Any(exactly)} {
				model := fit(t, learner, fixture.Table(x, y))
				require.InDeltaSlice(t, y, forecasts(model, x), 1e-15, "%v", pair)
				threshold := ensembleOf(model).Trees[0].Nodes[0].Threshold
				require.True(t, pair[0] <= threshold && threshold < pair[1], "%v", pair)
			}
		}
	}
}

func TestEveryPredictorTakesTheSameBranchAroundEachThreshold(t *testing.T) {
	x, y := noisy(2, 400, 2)
	for _, table := range []split.Table{fixture.Table(x, y), classed(x, y, 2), classed(x, y, 6)} {
		for _, learner := range []split.Learner[split.Model]{
			split.Any(Extra{Trees: 25, MinLeaf: 4}), split.Any(Tree{Depth: 2}), split.Any(Tree{MinLeaf: 300}),
			split.Any(Boosted{Rounds: 25, Depth: 6, MinLeaf: 3, Patience: Off}),
		} {
			model := fit(t, learner, table)
			e, probes := ensembleOf(model), slices.Clone(x[:20])
			for _, tr := range e.Trees[:min(len(e.Trees), 2)] {
				for i, n := range tr.Nodes {
					for _, towards := range []float64{-9, n.Threshold, 9} {
						if row := slices.Clone(x[i]); !n.IsLeaf() {
							row[n.Feature] = math.Nextafter(n.Threshold, towards)
							probes = append(probes, row)
						}
					}
				}
			}
			var want, singly []float64
			frame := fixture.Rows(x[:1])
			for _, row := range probes {
				raw := make([]float64, len(e.Base))
				e.Raw(raw, row)
				e.Link.Apply(raw)
				if table.Classes != nil {
					grow.CapAtOne(raw)
				}
				frame.Set(0, row)
				want, singly = append(want, raw...), append(singly, fixture.Predict(model, frame)...)
			}
			require.Equal(t, want, singly)
			reloaded := fixture.Reload(model)
			kernel.Each(func(kernel.Level) { require.Equal(t, want, forecasts(reloaded, probes)) })
		}
	}
}

func TestTreesAreACopy(t *testing.T) {
	x, y := noisy(3, 200, 3)
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model]) {
		model := fit(t, learner, fixture.Table(x, y))
		before, e := fixture.Bytes(model), ensembleOf(model)
		require.NoError(t, e.Validate())
		e.Base[0]++
		clear(e.Trees[0].Nodes)
		clear(e.Trees[0].Values)
		clear(e.Trees)
		require.Equal(t, before, fixture.Bytes(model))
	})
	require.Nil(t, new(Booster).Trees())
}

func TestRefusesValuesThatAreNotFinite(t *testing.T) {
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model]) {
		x, y := noisy(3, 300, 3)
		model := fit(t, learner, fixture.Table(x, y))
		frame := fixture.Rows(x)
		for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
			frame.Set(200, []float64{0, bad, 0})
			err := model.Predict(t.Context(), new(split.Prediction), frame)
			require.ErrorIs(t, err, split.ErrData)
			require.Regexp(t, `row 200 .* "x1"`, err)
		}
		x[150][2] = math.NaN()
		_, err := learner.Fit(t.Context(), fixture.Train(fixture.Table(x, y)))
		require.ErrorIs(t, err, split.ErrData)
		require.Regexp(t, `row 150 .* "x2"`, err)
	})
}

func TestSameBytesAtAnyWorkerCountAndVectorLevel(t *testing.T) {
	check := func(t *testing.T, learner split.Learner[split.Model], table split.Table) {
		train := fixture.Train(table).WithSeed(7)
		saved := func(train split.Train) []byte { return fixture.Bytes(fixture.Must(learner.Fit(t.Context(), train))) }
		want := saved(train.WithWorkers(1))
		kernel.Each(func(level kernel.Level) {
			require.True(t, slices.Equal(want, saved(train.WithWorkers(2+6*(int(level)%2)))), level)
		})
	}
	x, y := noisy(4, 200, 11)
	weighed := classed(x, y, 3)
	weighed.Weights = randomWeights(4, len(x))
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model]) {
		check(t, learner, fixture.Table(x, y))
		check(t, learner, weighed)
	})
	// Boosting shares out only a table of this size.
	x, y = noisy(4, 7000, 20)
	check(t, split.Any(Boosted{Rounds: 3, Depth: 7}), fixture.Table(x, y))
	// It tallies a histogram in pieces only with this many rows.
	x, y = noisy(4, 3*4096+1, 17)
	check(t, split.Any(Boosted{Rounds: 2, RowShare: 1, Patience: Off}), fixture.Table(x, y))
}

func TestTheSeedChangesTheModel(t *testing.T) {
	x, y := noisy(4, 200, 4)
	train := fixture.Train(fixture.Table(x, y))
	for _, learner := range []split.Learner[split.Model]{split.Any(Random{Trees: 3}), split.Any(Extra{Trees: 3}), split.Any(Boosted{Rounds: 3})} {
		require.NotEqual(t, forecasts(fixture.Must(learner.Fit(t.Context(), train.WithSeed(1))), x),
			forecasts(fixture.Must(learner.Fit(t.Context(), train.WithSeed(2))), x))
	}
}

func TestZeroWeightEqualsAbsence(t *testing.T) {
	x, y := noisy(5, 300, 4)
	all := fixture.Table(x, y)
	all.Weights = randomWeights(5, len(x))
	var keptX [][]float64
	var keptY, keptWeights []float64
	for i := range x {
		if i%3 == 0 {
			all.Weights[i], y[i] = 0, 1e9
		} else {
			keptX, keptY, keptWeights = append(keptX, x[i]), append(keptY, y[i]), append(keptWeights, 8*all.Weights[i])
		}
	}
	kept := fixture.Table(keptX, keptY)
	kept.Weights = keptWeights
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model]) {
		require.Equal(t, forecasts(fit(t, learner, kept), x), forecasts(fit(t, learner, all), x))
	})
}

func TestTheUnitsOfTargetsDoNotMatter(t *testing.T) {
	x, y := noisy(6, 300, 4)
	other := randomWeights(6, len(x))
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model]) {
		want := forecasts(fit(t, learner, fixture.Table(x, y, other)), x)
		for _, unit := range []float64{1e-4, 0x1p-900, 0x1p1000} {
			got := forecasts(fit(t, learner, fixture.Table(x, floats.ScaleTo(make([]float64, len(y)), unit, y), other)), x)
			for i := 0; i < len(got); i += 2 {
				got[i] /= unit
			}
			// Rounding may break a tie between columns the other way.
			require.Greater(t, stat.RSquaredFrom(got, want, nil), 0.999, unit)
		}
	})
}

func TestDegenerateTablesGiveTheConstant(t *testing.T) {
	x, y := noisy(7, 100, 3)
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model]) {
		require.InDelta(t, y[0], forecasts(fit(t, learner, fixture.Table(x[:1], y[:1])), x)[50], 1e-14)
		flat := fit(t, learner, fixture.Table(x, slices.Repeat([]float64{0.3}, 100)))
		require.InDelta(t, 0.3, forecasts(flat, x)[50], 1e-15)
		require.Equal(t, []float64{0, 0, 0}, flat.(interface{ Importance() []float64 }).Importance())
		require.InDelta(t, stat.Mean(y, nil), forecasts(fit(t, learner, fixture.Table(slices.Repeat(x[:1], 100), y)), x)[50], 0.2)
		one := forecasts(fit(t, learner, classed(x, make([]float64, 100), 3)), x[:1])
		require.True(t, one[1] > 0.98 && one[1] <= 1 && one[0] >= 0, one)
	})
}

func TestRefusesImpossibleSettings(t *testing.T) {
	x, y := noisy(8, 100, 3)
	train := fixture.Train(fixture.Table(x, y))
	for field, learner := range map[string]split.Learner[split.Model]{
		"Depth": split.Any(Tree{Depth: -1}), "Trees": split.Any(Random{Trees: 1 << 30}), "MinLeaf": split.Any(Extra{MinLeaf: -3}),
		"ColumnShare": split.Any(Random{ColumnShare: 13}), "RowShare": split.Any(Boosted{RowShare: math.NaN()}),
		"Rate": split.Any(Boosted{Rate: 2}), "Bins": split.Any(Boosted{Bins: 1}), "L1": split.Any(Boosted{L1: -1}),
		"L2": split.Any(Boosted{L2: -2}), "loss": split.Any(Boosted{Loss: Log}), "Quantile": split.Any(Boosted{Quantile: 0.9}),
		"share": split.Any(Boosted{Holdout: 1}), "Holdout": split.Any(Boosted{Holdout: 0.1, Patience: Off}),
	} {
		_, err := learner.Fit(t.Context(), train)
		require.ErrorIs(t, err, split.ErrSetting, field)
		require.ErrorContains(t, err, field)
	}
	_, err := Boosted{Loss: Huber}.Fit(t.Context(), fixture.Train(classed(x, y, 2)))
	require.ErrorIs(t, err, split.ErrSetting)
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model]) {
		_, err := learner.Fit(t.Context(), split.Train{})
		require.ErrorIs(t, err, split.ErrSetting)
	})
	require.ErrorIs(t, new(Forest).Predict(t.Context(), new(split.Prediction), train), split.ErrSetting)
}

// countdown is cancelled once it has been asked a number of times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingAtAnyPointGivesAnErrorAndNoModel(t *testing.T) {
	x, y := noisy(9, 200, 3)
	train := fixture.Train(fixture.Table(x, y))
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model]) {
		for after := int64(0); ; after += 1 + after/8 {
			ctx := &countdown{Context: t.Context()}
			ctx.left.Store(after)
			model, err := learner.Fit(ctx, train)
			if ctx.left.Load() < 0 {
				require.ErrorIs(t, err, context.Canceled)
				continue
			}
			ctx.left.Store(0)
			require.ErrorIs(t, model.Predict(ctx, new(split.Prediction), train), context.Canceled)
			return
		}
	})
}

func TestProgressRisesToItsTotal(t *testing.T) {
	x, y := noisy(9, 200, 3)
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model]) {
		var last split.Progress
		fixture.Must(learner.Fit(t.Context(), fixture.Train(fixture.Table(x, y)).WithProgress(func(p split.Progress) {
			assert.Greater(t, p.Done, last.Done)
			last = p
		})))
		require.True(t, last.Done > 0 && last.Done == last.Total)
	})
}

func TestGoroutinesShareAModel(t *testing.T) {
	x, y := noisy(10, 300, 4)
	model := fit(t, Boosted{}, classed(x, y, 3))
	want := forecasts(model, x)
	var running sync.WaitGroup
	for _, n := range []int{1, 3, 100, 300} {
		running.Go(func() { assert.Equal(t, want[:3*n], forecasts(model, x[:n])) })
	}
	running.Wait()
}

func TestOneRowNeedsNoAllocation(t *testing.T) {
	x, y := noisy(10, 300, 4)
	model, row := fit(t, Boosted{}, classed(x, y, 3)), fixture.Rows(x[:1])
	var dst split.Prediction
	fewest := math.Inf(1)
	for range 20 { // under the race detector, a pool drops things at random
		fewest = min(fewest, testing.AllocsPerRun(1, func() { _ = model.Predict(context.Background(), &dst, row) }))
	}
	require.Zero(t, fewest)
}
