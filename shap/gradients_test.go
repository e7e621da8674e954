package shap

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// smooth is a formula with a known gradient.
type smooth struct {
	formula
	gradient func(dst, window []float64, output int)
}

func (m smooth) InputGradients(_ context.Context, dst []float64, rows split.Rows, output int) error {
	return m.each(rows, func(i int, window []float64) { m.gradient(dst[i*len(window):][:len(window)], window, output) })
}

// parabola is a² + 4b.
func parabola(train split.Train) smooth {
	return smooth{
		newFormula(train, 1, func(dst, x []float64) { dst[0] = x[0]*x[0] + 4*x[1] }),
		func(dst, x []float64, _ int) { dst[0], dst[1] = 2*x[0], 4 },
	}
}

// waves has output k equal to the sum of sin((k+1) x) over a window of three rows.
func waves(train split.Train) smooth {
	return smooth{
		newFormula(train, 3, func(dst, window []float64) {
			for k := range dst {
				for _, x := range window {
					dst[k] += math.Sin(float64(k+1) * x)
				}
			}
		}),
		func(dst, window []float64, k int) {
			for j, x := range window {
				dst[j] = float64(k+1) * math.Cos(float64(k+1)*x)
			}
		},
	}
}

func TestGradientsAreCompleteForAnyPointsAndBatchSize(t *testing.T) {
	defer func(before int) { batchValues = before }(batchValues)
	model, rows := parabola(trainOn(fixture.Normal(1, 2, 2), 1)), fixture.Rows([][]float64{{3, 2}, {1, 1}, {3, 2}})
	for _, batchValues = range []int{1, 6, 14, 1000} {
		for _, points := range []int{1, 2, 5, 0} {
			a := explain(t, Gradients{Points: points, Baseline: []float64{1, 1}}, model, rows)
			require.InDeltaSlice(t, []float64{8, 4, 0, 0, 8, 4}, a.values, 1e-12)
			require.Equal(t, 5.0, a.Base(2, 0))
			require.InDelta(t, 0, a.Gap(2, 0), 1e-12)
		}
	}
}

func TestGradientsCreditEachStepOfFullAndShortWindows(t *testing.T) {
	x := fixture.Normal(2, 4, 2)
	train, baseline := trainOn(x, 2), fixture.Normal(3, 3, 2)
	a := explain(t, Gradients{Baseline: slices.Concat(baseline...), Outputs: []int{1}}, waves(train), train)
	require.Equal(t, []string{"y1"}, a.Outputs())
	require.Equal(t, 3, a.Steps())
	for row := range x {
		for step, got := range a.ByStep(row, 0) {
			want := make([]float64, 2)
			for j := 0; j < 2 && row-2+step >= 0; j++ {
				want[j] = math.Sin(2*x[row-2+step][j]) - math.Sin(2*baseline[step][j])
			}
			require.InDeltaSlice(t, want, got, 1e-12)
		}
		require.InDelta(t, 0, a.Gap(row, 0), 1e-12)
		require.Equal(t, x[row], a.Inputs(row))
	}
}

func TestTheGapIsWhatTooFewPointsMiss(t *testing.T) {
	model := waves(trainOn(fixture.Normal(1, 3, 1), 1))
	a := explain(t, Gradients{Points: 1}, model, fixture.Rows([][]float64{{2}}))
	require.InDelta(t, math.Sin(2)-2*math.Cos(1), a.Gap(0, 0), 1e-14)
	require.InDelta(t, math.Sin(2), a.Output(0, 0), 1e-14)
}

// cube is a transform that is not linear, and has no Backward.
type cube struct{ split.Stamp }

func (cube) Columns() []string      { return []string{"cubed", "same"} }
func (cube) Map(dst, row []float64) { dst[0], dst[1] = row[0]*row[0]*row[0], row[1] }

type smoothCube struct{ cube }

func (smoothCube) Backward(dst, row, grad []float64) {
	dst[0], dst[1] = 3*row[0]*row[0]*grad[0], grad[1]
}

// doubled is a model whose outputs are twice another's, plus one.
type doubled struct{ split.Model }

func (d doubled) Unwrap() split.Model                { return d.Model }
func (d doubled) Rescale(int) (scale, shift float64) { return 2, 1 }

func TestGradientsFollowTransformsAndRescaling(t *testing.T) {
	train := trainOn([][]float64{{0, 0}, {2, 4}}, 1)
	behind := func(train split.Train, transform split.Transform, fit func(split.Train) split.Model) split.Model {
		return doubled{fixture.Must(split.NewPipeline(transform, fit(fixture.Must(train.Apply(transform)))))}
	}
	twice := func(first split.Transform) split.Model {
		return behind(train, first, func(train split.Train) split.Model {
			return behind(train, smoothCube{cube{train.Stamp("second")}}, func(train split.Train) split.Model { return parabola(train) })
		})
	}
	first, rows := cube{train.Stamp("first")}, fixture.Rows([][]float64{{1.1, 5}})
	top := 4 * math.Pow(1.1, 18) // the model is 4 (a^18 + 4b) + 3

	a := explain(t, Gradients{Background: train}, twice(smoothCube{first}), rows)
	require.Equal(t, []string{"x0", "x1"}, a.Features())
	require.InDeltaSlice(t, []float64{top - 4, 48}, a.Row(0, 0), 1e-11)
	require.InDelta(t, 39, a.Base(0, 0), 1e-11)
	require.InDelta(t, 0, a.Gap(0, 0), 1e-11)

	a = explain(t, Gradients{}, twice(smoothCube{first}), rows)
	require.Equal(t, []string{"cubed", "same"}, a.Features())
	require.InDeltaSlice(t, []float64{top, 80}, a.Row(0, 0), 1e-11)

	a = explain(t, Gradients{Background: train}, twice(first), rows)
	require.Equal(t, []string{"cubed", "same"}, a.Features())
	require.InDeltaSlice(t, []float64{top - 4*math.Pow(4, 6), 48}, a.Row(0, 0), 1e-8)

	_, err := Gradients{Baseline: []float64{0, 0}}.Explainer(twice(first))
	require.ErrorContains(t, err, "no Backward")
}

func TestGradientsRefuseBadSettings(t *testing.T) {
	train := trainOn(fixture.Normal(1, 5, 2), 1)
	for want, g := range map[string]Gradients{
		"Points is -1":              {Points: -1},
		"Points is 5000":            {Points: 5000},
		"Outputs has 1":             {Outputs: []int{1}},
		"needs 2 for a row or 6":    {Baseline: make([]float64, 4)},
		`NaN in column "x1"`:        {Baseline: []float64{0, math.NaN()}},
		"Baseline or Background":    {Baseline: []float64{0, 0}, Background: train},
		"background needs at least": {Background: split.NewFrame(train.Layout(), 0, 1)},
	} {
		_, err := g.Explainer(waves(train))
		require.ErrorContains(t, err, want)
	}
}
