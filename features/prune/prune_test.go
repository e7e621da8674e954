package prune_test

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/features/prune"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

var (
	measures = []prune.Measure{prune.SHAP, prune.Impurity, prune.Permutation}
	small    = split.Any(forest.Random{Trees: 15})
)

// planted has six columns, and a target of signal * (x1 + x4) plus noise.
func planted(seed uint64, signal float64) (x [][]float64, y []float64) {
	for _, row := range fixture.Normal(seed, 400, 7) {
		x, y = append(x, row[:6]), append(y, signal*(row[1]+row[4])+row[6])
	}
	return x, y
}

func plantedTrain(seed uint64, signal float64) split.Train {
	return fixture.Train(fixture.Table(planted(seed, signal)))
}

func TestEveryMeasureKeepsThePlantedFeatures(t *testing.T) {
	x, y := planted(1, 2)
	signs := make([]float64, len(y))
	for i := range y {
		signs[i] = math.Copysign(1, y[i])
	}
	classes := fixture.Table(x, signs)
	classes.Classes = []float64{-1, 1}
	for _, table := range []split.Table{fixture.Table(x, y), classes} {
		for _, by := range measures {
			selection := fixture.Must(prune.Selector{By: by, Learner: small}.Fit(t.Context(), fixture.Train(table)))
			require.Equal(t, []string{"x1", "x4"}, selection.Columns(), by)
			report, total := selection.Report(), 0.0
			for _, rank := range report.Ranking {
				total += rank.Share
			}
			require.InDelta(t, 1, total, 1e-12)
			require.True(t, report.Skill)

			kept, back := make([]float64, 2), slices.Repeat([]float64{9}, 6)
			selection.Map(kept, x[0])
			require.Equal(t, []float64{x[0][1], x[0][4]}, kept)
			selection.Backward(back, x[0], []float64{7, 8})
			require.Equal(t, []float64{0, 7, 0, 0, 8, 0}, back)
		}
	}
}

func TestOnNoiseTheReportSaysThereIsNoSkill(t *testing.T) {
	const trials = 40
	denials := 0
	for seed := range uint64(trials) {
		report := fixture.Must(prune.Selector{By: prune.Impurity, Learner: small}.Fit(t.Context(), plantedTrain(seed, 0))).Report()
		require.Equal(t, !report.Skill, strings.Contains(report.String(), "no skill out of sample"))
		if !report.Skill {
			denials++
		}
	}
	require.GreaterOrEqual(t, denials, trials*95/100)
}

// fixedShares is a learner whose importances are known for each fit in turn.
type fixedShares struct{ left *[][]float64 }

type withShares struct {
	*forest.Forest
	shares []float64
}

func (m withShares) Importance() []float64 { return m.shares }

func (f fixedShares) Fit(ctx context.Context, train split.Train) (split.Model, error) {
	model, err := forest.Tree{}.Fit(ctx, train)
	shares := (*f.left)[0]
	*f.left = (*f.left)[1:]
	return withShares{model, shares}, err
}

func TestSharesAreAveragedOverSeedsAndCutAtTheLimit(t *testing.T) {
	for limit, want := range map[float64][]string{0: {"x0", "x2", "x5"}, 0.3: {"x0", "x5"}, 1: {"x5"}} {
		learner := fixedShares{&[][]float64{{4, 1, 1, 0, 0, 0}, {0, 0, 1, 0, 0, 5}}}
		selector := prune.Selector{By: prune.Impurity, Learner: learner, Seeds: 2, MinShare: limit}
		require.Equal(t, want, fixture.Must(selector.Fit(t.Context(), plantedTrain(1, 1))).Columns())
	}
	selector := prune.Selector{By: prune.Impurity, Learner: fixedShares{&[][]float64{make([]float64, 6)}}, Seeds: 1}
	require.Len(t, fixture.Must(selector.Fit(t.Context(), plantedTrain(1, 1))).Columns(), 6)
}

func TestGroupingKeepsTwinsThatSplitTheirCredit(t *testing.T) {
	x, y := planted(1, 2)
	for i, row := range x {
		row[0], row[2], row[3], y[i] = row[1], -row[1], 3*row[1], y[i]+row[4]
	}
	train := fixture.Train(fixture.Table(x, y))
	for _, by := range measures {
		selector := prune.Selector{By: by, Learner: small, MinShare: 0.2}
		require.Equal(t, []string{"x4"}, fixture.Must(selector.Fit(t.Context(), train)).Columns(), by)
		selector.Correlation = 1
		require.Equal(t, []string{"x0", "x1", "x2", "x3", "x4"}, fixture.Must(selector.Fit(t.Context(), train)).Columns(), by)
	}
}

func TestASelectionIgnoresTestRowsAndRowsOfNoWeight(t *testing.T) {
	for _, by := range measures {
		var saved [][]byte
		for workers, noise := range []float64{0, 1e6} {
			x, y := planted(1, 1)
			table := fixture.Table(x, y)
			table.Weights = slices.Repeat([]float64{1, 2, 0, 1}, 100)
			for i := range x {
				if i >= 320 || i < 200 && table.Weights[i] == 0 {
					x[i][0], y[i] = x[i][0]+noise, y[i]+noise
				}
			}
			fold := fixture.Must(split.Holdout{}.Split(fixture.Must(split.New(table))))[0]
			selector := prune.Selector{By: by, Learner: small, Correlation: 0.9}
			saved = append(saved, fixture.Bytes(fixture.Must(selector.Fit(t.Context(), fold.Train.WithWorkers(1+3*workers)))))
		}
		require.Equal(t, saved[0], saved[1], by)
	}
}

func TestASelectionFromLaterRowsIsALeak(t *testing.T) {
	data := fixture.Must(split.New(fixture.Table(planted(1, 1))))
	// The test is shorter than the selector's validation block, which it only consults.
	fold := fixture.Must(split.Holdout{Test: 0.1}.Split(data))[0]
	_, err := fold.Test.Apply(fixture.Must(prune.Selector{Learner: small}.Fit(t.Context(), data.TrainAll())))
	require.ErrorIs(t, err, split.ErrLeak)
}

func TestAPipelineWithASelectorSavesAndNamesWhatItExplains(t *testing.T) {
	fold := fixture.Must(split.Holdout{}.Split(fixture.Must(split.New(fixture.Table(planted(1, 2))))))[0]
	learner := scale.Then(scale.Standard{}, scale.Then(prune.Selector{Learner: small}, small))
	model := fixture.Must(learner.Fit(t.Context(), fold.Train))
	loaded := fixture.Reload(model)
	require.Equal(t, fixture.Predict(model, fold.Test), fixture.Must(fold.Test.Evaluate(t.Context(), loaded)).Outputs())

	before, _ := split.Find[*prune.Selection](model)
	after, _ := split.Find[*prune.Selection](loaded)
	before.Report().Ranking[0].Columns[0] = "changed"
	require.Equal(t, before.Report(), after.Report())
	attribution := fixture.Must(fixture.Must(shap.New(loaded, nil)).Explain(t.Context(), fold.Test))
	require.Equal(t, []string{"x1", "x4"}, attribution.Features())
}

func TestBadSettingsAndCancellationAreErrors(t *testing.T) {
	train, rotated := plantedTrain(1, 1), split.Any(scale.Then(scale.PCA{}, small))
	for _, selector := range []prune.Selector{
		{By: "gain"}, {Seeds: -1}, {Seeds: 1001}, {MinShare: math.NaN()}, {Correlation: 2}, {Holdout: 1},
		{Learner: rotated}, {Learner: rotated, By: prune.Impurity},
	} {
		_, err := selector.Fit(t.Context(), train)
		require.ErrorIs(t, err, split.ErrSetting, "%+v", selector)
	}
	_, err := prune.Selector{}.Fit(t.Context(), split.Train{})
	require.ErrorIs(t, err, split.ErrSetting)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, selector := range []prune.Selector{{}, {Correlation: 0.9}} {
		_, err = selector.Fit(cancelled, train)
		require.ErrorIs(t, err, context.Canceled)
	}
}

func TestCorrelationsMatchGonumAtAnyOffset(t *testing.T) {
	x, y := planted(1, 1)
	weights := slices.Repeat([]float64{1, 2, 0, 0.5}, 100)
	for _, row := range x {
		row[2], row[3], row[5] = -row[0]+0.4*row[2], -row[0]+0.4*row[2]+0.4*row[3], 0.1
	}
	column := func(j int) []float64 { return mat.Col(nil, j, split.FromRows(x)) }
	want := stat.Correlation(column(0), column(2), weights)
	wantTarget := stat.Correlation(column(1), y, weights)
	for _, row := range x {
		row[0] += 1e9
	}
	table := fixture.Table(x, y)
	table.Weights = weights
	redundancy := fixture.Must(prune.Correlate(t.Context(), fixture.Train(table)))
	lines := redundancy.Table()

	require.Equal(t, "x2", lines[0].Closest)
	require.InDelta(t, want, float64(lines[0].Correlation), 1e-8)
	require.InDelta(t, wantTarget, float64(lines[1].Targets[0]), 1e-12)
	require.JSONEq(t, `{"feature":"x5","closest":"","correlation":null,"targets":[null]}`, string(fixture.Must(json.Marshal(lines[5]))))
	// x0 and x3 are joined only through x2.
	require.Less(t, math.Abs(redundancy.Between(0, 3)), 0.9)
	require.Equal(t, shap.Group{Name: "x0+x2+x3", Columns: []string{"x0", "x2", "x3"}}, redundancy.Groups(0.9)[0])
	require.Len(t, redundancy.Groups(0.9), 4)

	x[7][1] = math.NaN()
	_, err := prune.Correlate(t.Context(), fixture.Train(table))
	require.ErrorContains(t, err, "row 7")
}
