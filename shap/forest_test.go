package shap

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

// tasks returns the same features with two targets, two classes and three classes.
func tasks(rows, columns int) map[string]split.Train {
	x := fixture.Normal(1, rows, columns)
	var a, b, two, three []float64
	for _, row := range x {
		a, b = append(a, row[0]*row[1]+row[2]), append(b, 100+50*math.Abs(row[3]))
		two, three = append(two, math.Copysign(1, row[0]+row[1])), append(three, max(-1, min(1, math.Round(row[0]))))
	}
	binary, ternary := fixture.Table(x, two), fixture.Table(x, three)
	binary.Classes, ternary.Classes = []float64{-1, 1}, []float64{-1, 0, 1}
	return map[string]split.Train{"targets": fixture.Train(fixture.Table(x, a, b)), "two": fixture.Train(binary), "three": fixture.Train(ternary)}
}

// outputs rebuilds a model's predictions from an attribution.
func outputs(a Attribution) []float64 {
	var all []float64
	for i := range a.Len() {
		row := make([]float64, len(a.Outputs()))
		for k := range row {
			row[k] = a.Output(i, k)
		}
		if a.Outputs()[0] == "score(-1)" {
			total := floats.LogSumExp(row)
			for k := range row {
				row[k] = math.Exp(row[k] - total)
			}
		}
		all = append(all, row...)
	}
	return all
}

func TestValuesAddUpToThePredictionsOfEveryTreeModel(t *testing.T) {
	for task, train := range tasks(200, 5) {
		learners := []split.Learner[split.Model]{
			split.Any(forest.Tree{}), split.Any(forest.Random{Trees: 5, MinLeaf: 1}), split.Any(forest.Extra{Trees: 5}),
			split.Any(forest.Boosted{Rounds: 10}), split.Any(scale.Then(scale.PCA{}, forest.Random{Trees: 3})),
		}
		if task == "targets" {
			learners = append(learners, split.Any(scale.Target(scale.Standard{}, forest.Boosted{Rounds: 10})))
		}
		for _, learner := range learners {
			model := fixture.Must(learner.Fit(t.Context(), train))
			for _, c := range []Trees{{}, {Background: train, Samples: 5}} {
				a := explain(t, c, model, train)
				require.InDeltaSlice(t, fixture.Predict(model, train), outputs(a), 1e-11, task)
				if pipeline, ok := model.(*split.Pipeline); ok {
					components, _ := pipeline.Parts()
					require.Equal(t, components.Columns(), a.Features())
				}
			}
		}
	}
}

func TestValuesTakeThePredictorsBranchAtAThreshold(t *testing.T) {
	for _, pair := range [][]float64{{1e8, 1e8 + 1}, {1e-9, 3e-9}, {1 + 0x1p-52, 1 + 0x1p-51}} {
		train := fixture.Train(fixture.Table(chunks(pair, 1), []float64{0, 1}))
		model := fixture.Must(forest.Tree{MinLeaf: 1}.Fit(t.Context(), train))
		at := model.Trees().Trees[0].Nodes[0].Threshold
		rows := fixture.Rows(chunks([]float64{math.Nextafter(at, 0), at, math.Nextafter(at, 1e9)}, 1))
		kernel.Each(func(kernel.Level) {
			for _, model := range []split.Model{model, fixture.Reload(model)} {
				require.Equal(t, []float64{0, 0, 1}, fixture.Predict(model, rows))
				for _, c := range []Trees{{}, {Background: train}} {
					require.InDeltaSlice(t, []float64{0, 0, 1}, outputs(explain(t, c, model, rows)), 1e-15)
				}
			}
		})
	}
}

func TestAConstantTargetIsAllBase(t *testing.T) {
	train := fixture.Train(fixture.Table(fixture.Normal(1, 30, 2), slices.Repeat([]float64{4}, 30)))
	a := explain(t, Trees{}, fixture.Must(forest.Random{Trees: 4}.Fit(t.Context(), train)), train)
	require.Equal(t, 4.0, a.Base(0, 0))
	require.Equal(t, []float64{0, 0}, a.MeanAbs(0))
}

func BenchmarkTrees(b *testing.B) {
	train := tasks(2000, 20)["two"]
	model := fixture.Must(forest.Boosted{Rounds: 200, Depth: 6, Patience: forest.Off}.Fit(b.Context(), train))
	for name, c := range map[string]struct {
		trees Trees
		rows  int
	}{"batch": {Trees{}, 1000}, "live": {Trees{}, 1}, "interventional": {Trees{Background: train}, 100}} {
		b.Run(name, func(b *testing.B) {
			explainer, rows := fixture.Must(c.trees.Explainer(model)), fixture.Rows(fixture.Normal(2, c.rows, 20))
			b.ReportAllocs()
			for b.Loop() {
				fixture.Must(explainer.Explain(b.Context(), rows))
			}
		})
	}
}
