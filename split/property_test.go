package split_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nopeek-go/nopeek/split"
)

// A panel is a random table whose first feature is the row's place in the table.
type panel struct {
	split.Table
	labelled []int
}

func drawPanel(t *rapid.T) panel {
	var p panel
	var x, y []float64
	tick := rapid.SampledFrom([]time.Duration{time.Minute, 24 * time.Hour, 100 * time.Hour}).Draw(t, "tick")
	longest := rapid.IntRange(1, 6).Draw(t, "longest label")
	for _, asset := range []string{"b", "c", "a"}[:rapid.IntRange(1, 3).Draw(t, "assets")] {
		at := rapid.IntRange(0, 30).Draw(t, "listing")
		for range rapid.IntRange(10, 60).Draw(t, "bars") {
			at += rapid.SampledFrom([]int{1, 1, 1, 1, 2, 7}).Draw(t, "step")
			label := float64(len(x))
			if len(x) > 0 && rapid.IntRange(0, 15).Draw(t, "unlabelled") == 15 {
				label = math.NaN()
			} else {
				p.labelled = append(p.labelled, len(x))
			}
			x, y, p.Assets = append(x, float64(len(x))), append(y, label), append(p.Assets, asset)
			p.At = append(p.At, day(0).Add(time.Duration(at)*tick))
			p.Until = append(p.Until, day(0).Add(time.Duration(at+rapid.IntRange(1, longest).Draw(t, "horizon"))*tick))
		}
	}
	p.Features, p.Targets, p.LookBack = split.FromColumns(x), [][]float64{y}, rapid.IntRange(0, 4).Draw(t, "look-back")
	return p
}

// rules are what a splitter was asked for.
type rules struct {
	gap, embargo, rolling int
	trainAfter            bool
	groups                int // of equal length, into which a cross-validation cuts time
}

func drawSplitter(t *rapid.T, p panel) (split.Splitter, rules) {
	r := rules{gap: rapid.IntRange(0, 2).Draw(t, "gap")}
	valid := rapid.SampledFrom([]float64{0, 0.2}).Draw(t, "valid")
	date := rapid.SampledFrom(p.At).Draw(t, "date")
	switch rapid.IntRange(0, 6).Draw(t, "kind") {
	case 0:
		return split.Holdout{Test: rapid.Float64Range(0.1, 0.5).Draw(t, "share"), Valid: valid, Gap: r.gap}, r
	case 1:
		return split.Holdout{TestFrom: date, Valid: valid, Gap: r.gap}, r
	case 2:
		return split.WalkForward{Folds: rapid.IntRange(1, 3).Draw(t, "folds"), Valid: valid, Gap: r.gap}, r
	case 3:
		r.rolling = rapid.IntRange(8, 20).Draw(t, "rolling")
		return split.WalkForward{Folds: 2, Rolling: r.rolling, Valid: valid, Gap: r.gap}, r
	case 4:
		return split.WalkForward{Every: rapid.SampledFrom([]split.Period{{Days: 7}, {Months: 1}}).Draw(t, "period"), Gap: r.gap}, r
	}
	r.trainAfter, r.embargo, r.groups = true, rapid.IntRange(0, 3).Draw(t, "embargo"), rapid.IntRange(3, 6).Draw(t, "groups")
	if rapid.Bool().Draw(t, "k-fold") {
		return split.KFold{Folds: r.groups, Gap: r.gap, Embargo: r.embargo}, r
	}
	return split.Combinatorial{Groups: r.groups, Test: 2, Gap: r.gap, Embargo: r.embargo}, r
}

func (p panel) times(rows []int) []time.Time {
	var times []time.Time
	for _, i := range rows {
		times = append(times, p.At[i])
	}
	slices.SortFunc(times, time.Time.Compare)
	return slices.Compact(times)
}

// clean lists the rows that may be trained on, by testing each against each block.
func (p panel) clean(r rules, test, valid []int) (rows []int) {
	instants, everyInstant := p.times(p.labelled), p.times(upTo(0, len(p.At)-1))
	blocks := map[int]split.Span{}
	for _, i := range slices.Concat(test, valid) {
		key := 0
		for g := range r.groups {
			if slices.Index(instants, p.At[i]) >= g*len(instants)/r.groups {
				key = g
			}
		}
		block, begun := blocks[key]
		if !begun || p.At[i].Before(block.From) {
			block.From = p.At[i]
		}
		if p.Until[i].After(block.To) {
			block.To = p.Until[i]
		}
		blocks[key] = block
	}
	for _, i := range p.labelled {
		ok := r.rolling == 0 || slices.Index(instants, p.At[i]) >= slices.Index(instants, p.At[test[0]])-r.rolling
		for _, block := range blocks {
			widened, barsSince := slices.Index(everyInstant, block.From)-r.gap, 0
			for j := range p.At {
				if p.Assets[j] == p.Assets[i] && p.At[j].After(block.To) && !p.At[j].After(p.At[i]) {
					barsSince++
				}
			}
			before := widened >= 0 && p.Until[i].Before(everyInstant[widened])
			ok = ok && (before || r.trainAfter && barsSince > p.LookBack+r.embargo)
		}
		if ok {
			rows = append(rows, i)
		}
	}
	return rows
}

func TestEverySplitterKeepsExactlyTheCleanRows(t *testing.T) {
	checked, drawn := map[string]int{}, 0
	rapid.Check(t, func(t *rapid.T) {
		drawn++
		p := drawPanel(t)
		splitter, r := drawSplitter(t, p)
		folds, err := splitter.Split(dataset(p.Table))
		if errors.Is(err, split.ErrTooFew) {
			return
		}
		require.NoError(t, err)
		checked[fmt.Sprintf("%T", splitter)]++
		for _, fold := range folds {
			test, valid, train := numbers(fold.Test), numbers(fold.Valid), numbers(fold.Train)
			require.ElementsMatch(t, p.clean(r, test, valid), train)
			for _, i := range p.labelled {
				require.Equal(t, slices.Contains(p.times(test), p.At[i]), slices.Contains(test, i), "an instant is tested whole")
			}
			for _, i := range valid {
				require.True(t, p.Until[i].Before(p.At[test[0]]), "the Valid is purged against the Test")
			}
			byRole := map[split.Role]int{}
			for _, part := range fold.Parts() {
				byRole[part.Role] += part.Rows
			}
			total := 0
			for role, rows := range byRole {
				require.Equal(t, fold.Count(role), rows)
				total += rows
			}
			if r.trainAfter {
				require.Equal(t, len(p.labelled), total, "every row has a role")
			}
			_, err := fold.Test.Evaluate(t.Context(), meanOf(fold.Train))
			require.NoError(t, err, "a fold accepts its own model")
			_, err = fold.Test.Evaluate(t.Context(), meanOf(dataset(p.Table).TrainAll()))
			require.ErrorIs(t, err, split.ErrLeak)
		}
	})
	require.Len(t, checked, 4)
	for name, count := range checked {
		require.Greater(t, count, drawn/25, "too few of the draws could be split by %s", name)
	}
}

func TestNothingThatATrainShowsComesFromTheTest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPanel(t)
		folds, err := split.KFold{Folds: 3}.Split(dataset(p.Table))
		if err != nil {
			return
		}
		for _, fold := range folds {
			test, window := numbers(fold.Test), make([]float64, 9)
			for i := range fold.Train.Len() {
				steps := fold.Train.Window(window, i, len(window))
				for _, row := range window[len(window)-steps:] {
					require.NotContains(t, test, int(row))
					require.Equal(t, fold.Train.Asset(i), p.Assets[int(row)])
				}
				for back, more := 0, true; more; back++ {
					var label float64
					if label, more = fold.Train.Known(i, back, 0); !math.IsNaN(label) {
						require.NotContains(t, test, int(label))
						require.False(t, p.Until[int(label)].After(fold.Train.At(i)))
					}
				}
			}
		}
	})
}

func TestTheOrderOfATablesRowsDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPanel(t)
		shuffled := split.Table{LookBack: p.LookBack, Targets: make([][]float64, 1)}
		var x []float64
		for _, i := range rapid.Permutation(upTo(0, len(p.At)-1)).Draw(t, "order") {
			x, shuffled.Targets[0] = append(x, float64(i)), append(shuffled.Targets[0], p.Targets[0][i])
			shuffled.At, shuffled.Until, shuffled.Assets = append(shuffled.At, p.At[i]), append(shuffled.Until, p.Until[i]), append(shuffled.Assets, p.Assets[i])
		}
		shuffled.Features = split.FromColumns(x)
		require.Equal(t, dataset(p.Table).Fingerprint(), dataset(shuffled).Fingerprint())
		x[0]++
		require.NotEqual(t, dataset(p.Table).Fingerprint(), dataset(shuffled).Fingerprint())
	})
}
