package shap

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func TestSamplingIsExactForPairsAndConvergesBeyond(t *testing.T) {
	x := fixture.Normal(1, 6, 7)
	train := trainOn(x, 2)
	outputs := []func(w []float64) float64{ // of a window of two rows
		func(w []float64) float64 { return w[0]*w[10] + math.Sin(w[1]*w[4]) + w[13] },
		func(w []float64) float64 { return math.Tanh(w[0] + w[8]*w[3] + w[11] - w[6]) },
	}
	model := newFormula(train, 2, func(dst, w []float64) { dst[0], dst[1] = outputs[0](w), outputs[1](w) })
	var windows [][]float64
	for i := 1; i < len(x); i++ {
		windows = append(windows, slices.Concat(x[i-1], x[i]))
	}
	rows := split.NewFrame(train.Layout(), 1, 2)
	window := slices.Concat(fixture.Normal(2, 2, 7)...)
	rows.Set(0, window)
	for _, grouping := range groupings {
		for k, c := range []struct {
			orders    int
			tolerance float64
		}{{1, 1e-12}, {400, 0.01}} {
			a := explain(t, Sampling{Background: train, Orders: c.orders, Groups: grouping.groups}, model, rows)
			worth := func(s uint) float64 { return swapped(outputs[k], window, windows, grouping.player, s) }
			require.InDeltaSlice(t, shapley(len(a.Features()), worth), a.Row(0, k), c.tolerance)
			require.InDelta(t, worth(0), a.Base(0, k), 1e-12)
			require.InDelta(t, outputs[1](window), a.Output(0, 1), 1e-12)
		}
	}
	short := explain(t, Sampling{Background: train}, model, train)
	require.InDelta(t, outputs[1](slices.Concat(make([]float64, 7), x[0])), short.Output(0, 1), 1e-12)
}

func TestSamplingDependsOnTheSeedAlone(t *testing.T) {
	x := fixture.Normal(1, 20, 4)
	train := trainOn(x, 1)
	model := newFormula(train, 1, func(dst, w []float64) { dst[0] = w[0] * w[1] * w[2] * w[3] })
	requireSameAlone(t, Sampling{Background: train}, model, x)
	require.NotEqual(t, explain(t, Sampling{Background: train}, model, train).values, explain(t, Sampling{Background: train, Seed: 1}, model, train).values)
}

func TestTheBackgroundSampleSpansAllRows(t *testing.T) {
	var x [][]float64
	for i := range 100 {
		x = append(x, []float64{float64(i)})
	}
	require.Equal(t, [][]float64{{12}, {37}, {62}, {87}}, fixture.Must(sample(trainOn(x, 1), 4, 1)))
	_, err := sample(trainOn(x, 1), 4, 101)
	require.ErrorIs(t, err, split.ErrTooFew)
}
