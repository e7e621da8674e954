package split_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func TestPurgeAndEmbargoHaveTheRightEnds(t *testing.T) {
	stretched, looksBack := counting(14, 2), counting(14, 2)
	stretched.Until[5], looksBack.LookBack = day(11), 2
	middle := []split.Span{days(5, 7)}
	for name, c := range map[string]struct {
		table split.Table
		plan  split.Plan
		train []int
	}{
		"purge starts at the first test row": {counting(14, 2), split.Plan{Test: middle, TrainAfter: true}, []int{0, 1, 2, 10, 11, 12, 13}},
		"purge stops at the latest end":      {stretched, split.Plan{Test: middle, TrainAfter: true}, []int{0, 1, 2, 12, 13}},
		"embargo follows the purge":          {counting(14, 2), split.Plan{Test: middle, TrainAfter: true, Embargo: 2}, []int{0, 1, 2, 12, 13}},
		"look-back is embargoed unasked":     {looksBack, split.Plan{Test: middle, TrainAfter: true}, []int{0, 1, 2, 12, 13}},
		"rows between blocks are kept":       {counting(18, 1), split.Plan{Test: []split.Span{days(12, 14), days(3, 5)}, TrainAfter: true, Embargo: 1}, []int{0, 1, 8, 9, 10, 17}},
		"a delayed entry reads one bar more": {counting(14, 3), split.Plan{Test: []split.Span{days(10, 13)}}, upTo(0, 6)},
		"a gap widens the purge":             {counting(14, 3), split.Plan{Test: []split.Span{days(10, 11)}, Gap: 2}, upTo(0, 4)},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.train, numbers(fixture.Must(dataset(c.table).Fold(c.plan)).Train))
		})
	}
}

func TestAPanelOfUnequalLengthIsCutOnTime(t *testing.T) {
	table := split.Table{Features: mat.NewDense(15, 1, nil), Targets: [][]float64{make([]float64, 15)}}
	for asset, length := range map[string]int{"A": 6, "B": 9} {
		for _, d := range upTo(1, length) {
			table.At, table.Until, table.Assets = append(table.At, day(d)), append(table.Until, day(d).Add(time.Hour)), append(table.Assets, asset)
		}
	}
	fold := fixture.Must(split.Holdout{TestFrom: day(6)}.Split(dataset(table)))[0]
	assert.Equal(t, "10 train, 5 test", fold.String())
}

func TestHoldoutShares(t *testing.T) {
	fold := fixture.Must(split.Holdout{Test: 0.15, Valid: 0.15}.Split(dataset(counting(1179, 1))))[0]
	assert.Equal(t, "824 train, 175 valid, 178 test, 2 purged", fold.String())
	_, valid, err := fold.Train.Validation(0.5)
	require.NoError(t, err)
	assert.Equal(t, numbers(fold.Valid), numbers(valid), "a learner gets the splitter's block")
}

func TestValidIsCutFromTheEndAndPurged(t *testing.T) {
	rest, valid, err := dataset(counting(100, 5)).TrainAll().Validation(0.2)
	require.NoError(t, err)
	assert.Equal(t, upTo(0, 74), numbers(rest))
	assert.Equal(t, upTo(80, 99), numbers(valid))
}

func TestWalkForwardByCalendar(t *testing.T) {
	data := dataset(counting(731, 1)) // 2000 and 2001
	describe := func(w split.WalkForward) (list []string) {
		for _, fold := range fixture.Must(w.Split(data)) {
			list = append(list, fold.Train.At(0).Format("060102 ")+fold.Test.At(0).Format("060102 ")+fold.Test.At(fold.Test.Len()-1).Format("060102"))
		}
		return list
	}
	assert.Equal(t, []string{"000101 010101 011231"}, describe(split.WalkForward{Every: split.Period{Years: 1}}))
	assert.Equal(t, []string{"000701 010701 010930", "001001 011001 011231"},
		describe(split.WalkForward{Every: split.Period{Months: 3}, Folds: 2, RollingPeriod: split.Period{Years: 1}}))
	assert.Equal(t, []string{"000101 011220 011223", "000101 011224 011230", "000101 011231 011231"},
		describe(split.WalkForward{Every: split.Period{Days: 7}, From: day(719)}), "weeks start on Monday")
}

func TestCombinatorialPathsUseEachForecastOnce(t *testing.T) {
	data, splitter := dataset(counting(60, 1)), split.Combinatorial{}
	var outcomes []split.Outcome
	for k, fold := range fixture.Must(splitter.Split(data)) {
		outcomes = append(outcomes, fixture.Must(fold.Test.Evaluate(t.Context(), &constant{fold.Train.Stamp("k"), float64(k)})))
	}
	paths := fixture.Must(splitter.Paths(data, outcomes))
	require.Len(t, outcomes, 15)
	require.Len(t, paths, 5)
	used := map[[2]float64]bool{}
	for _, path := range paths {
		assert.Equal(t, data.TrainAll().Targets(), path.Actual(0))
		for i, fold := range path.Predicted(0) {
			used[[2]float64{float64(i), fold}] = true
		}
	}
	assert.Len(t, used, 15*20)
	slices.Reverse(outcomes)
	_, err := splitter.Paths(data, outcomes)
	assert.ErrorIs(t, err, split.ErrMismatch)
}

func TestImpossibleSettingsNameTheLimit(t *testing.T) {
	for want, splitter := range map[string]split.Splitter{
		"at most 29 folds":          split.WalkForward{Folds: 30},
		"at most 30 blocks":         split.KFold{Folds: 31},
		"at least 2":                split.KFold{Folds: 1},
		"1 to 3 of 4":               split.Combinatorial{Groups: 4, Test: 4},
		"limit of 10000":            split.Combinatorial{Groups: 30, Test: 15},
		"the least is 0":            split.Holdout{Gap: -1},
		"between 0 and 0.5":         split.Holdout{Test: 0.5, Valid: 0.5},
		"at least 100 instants":     split.Holdout{Valid: 0.01},
		"the purge takes 24":        split.Holdout{Gap: 1 << 30},
		"rows run from 2000-01-01":  split.Holdout{TestFrom: day(99)},
		"hold 0 test periods":       split.WalkForward{Every: split.Period{Years: 1}},
		"last row is at 2000-01-30": split.WalkForward{From: day(99)},
	} {
		_, err := splitter.Split(dataset(counting(30, 1)))
		assert.ErrorContains(t, err, want)
	}
}

func TestWindowsLengthenTheEmbargo(t *testing.T) {
	table := counting(20, 1)
	table.LookBack = 1
	fold := fixture.Must(dataset(table).Fold(split.Plan{Test: []split.Span{days(8, 10)}, TrainAfter: true}))
	assert.Equal(t, slices.Concat(upTo(0, 6), upTo(13, 19)), numbers(fold.Train))
	windowed := fixture.Must(fold.Train.Windows(3))
	assert.Equal(t, slices.Concat(upTo(2, 6), upTo(15, 19)), numbers(windowed))
	assert.Equal(t, 3, split.Inspect(windowed.Stamp("w")).Window)

	window := []float64{-1, -1, -1}
	assert.Equal(t, 2, fold.Train.Window(window, 8, 3))
	assert.Equal(t, []float64{0, 13, 14}, window, "a training window stops at the embargo")
	assert.Equal(t, 3, fold.Test.Window(window, 0, 3))
	assert.Equal(t, []float64{6, 7, 8}, window, "a test window reaches back")
	_, err := fold.Train.Windows(8)
	assert.ErrorContains(t, err, "longest training history, 7")
}

func BenchmarkCombinatorial(b *testing.B) {
	for _, rows := range []int{500_000, 5_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			table := split.Table{Features: mat.NewDense(rows, 20, nil), Targets: [][]float64{make([]float64, rows)}, LookBack: 20}
			for asset := range rows / 5000 {
				name := fmt.Sprint("asset", asset)
				for d := range 5000 {
					table.At, table.Until, table.Assets = append(table.At, day(d+asset%50)), append(table.Until, day(d+asset%50+5)), append(table.Assets, name)
				}
			}
			var data *split.Dataset
			b.Run("new", func(b *testing.B) {
				for b.Loop() {
					data = dataset(table)
				}
			})
			b.Run("split", func(b *testing.B) {
				if b.ReportAllocs(); data == nil {
					data = dataset(table)
				}
				for b.Loop() {
					require.Len(b, fixture.Must(split.Combinatorial{}.Split(data)), 15)
				}
			})
		})
	}
}
