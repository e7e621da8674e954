package shap

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func cutInHalf(t *testing.T, table split.Table) (split.Train, split.Valid) {
	t.Helper()
	train, valid, err := fixture.Train(table).Cut(0.5)
	require.NoError(t, err)
	return train, valid
}

func TestShufflingCostsTwiceAFeaturesShareOfTheVariance(t *testing.T) {
	// The target is 2 a[t-1] + b[t] + noise, of variance 6, and c is unused.
	x := fixture.Normal(1, 8000, 4)
	y := make([]float64, len(x))
	for i := 1; i < len(x); i++ {
		y[i] = 2*x[i-1][0] + x[i][1] + x[i][3]
	}
	table := fixture.Table(x, y)
	for i := range x {
		table.Weights = append(table.Weights, float64(i%3))
	}
	train, valid := cutInHalf(t, table)
	model := newFormula(train, 2, func(dst, w []float64) { dst[0] = 2*w[0] + w[5] })

	got := fixture.Must(Permutation{Repeats: 3}.Measure(t.Context(), model, valid))
	require.InDelta(t, stat.RSquaredFrom(fixture.Predict(model, valid), valid.Targets(), valid.Weights()), got.Fit, 1e-12)
	require.InDeltaSlice(t, []float64{8.0 / 6, 2.0 / 6, 0, 0}, got.Drop, 0.07)
	require.Zero(t, got.Drop[2])
	require.Positive(t, got.Spread[0])

	got = fixture.Must(Permutation{Repeats: 3, Groups: []Group{{"both", []string{"x0", "x1"}}}}.Measure(t.Context(), model, valid))
	require.Equal(t, []string{"both", "x2", "x3"}, got.Features)
	require.InDelta(t, 10.0/6, got.Drop[0], 0.07)
}

func TestPermutationScoresClassesByTheirProbabilities(t *testing.T) {
	x := fixture.Normal(1, 2000, 2)
	y := make([]float64, len(x))
	for i := range x {
		y[i] = math.Copysign(1, x[i][1])
	}
	table := fixture.Table(x, y)
	table.Classes = []float64{-1, 0, 1} // the middle one never occurs
	var results []Importance
	for _, workers := range []int{1, 5} {
		train, valid, err := fixture.Train(table).WithWorkers(workers).Cut(0.5)
		require.NoError(t, err)
		model := newFormula(train, 1, func(dst, w []float64) { dst[1+int(math.Copysign(1, w[1]))] = 1 })
		results = append(results, fixture.Must(Permutation{}.Measure(t.Context(), model, valid)))
	}
	require.Equal(t, results[0], results[1])
	require.Equal(t, 1.0, results[0].Fit)
	require.InDeltaSlice(t, []float64{0, 2}, results[0].Drop, 0.06)
}

func TestPermutationRefusesWhatItCannotJudge(t *testing.T) {
	x, y := fixture.Normal(1, 20, 2), make([]float64, 20)
	for i := range y {
		y[i] = 0.1
	}
	table := fixture.Table(x, y)
	train, valid := cutInHalf(t, table)
	_, err := Permutation{}.Measure(t.Context(), parabola(fixture.Train(table)), valid)
	require.ErrorIs(t, err, split.ErrLeak)
	_, err = Permutation{}.Measure(t.Context(), parabola(train), valid)
	require.ErrorContains(t, err, "do not vary")
	_, err = Permutation{}.Measure(t.Context(), parabola(train), split.Valid{})
	require.ErrorIs(t, err, split.ErrSetting)
	_, err = Permutation{Repeats: -1}.Measure(t.Context(), parabola(train), valid)
	require.ErrorIs(t, err, split.ErrSetting)
}

func TestPermutationRefusesLabelsWhoseSquaresLeaveTheRange(t *testing.T) {
	for _, unit := range []float64{1e307, 1e160, 1e-158} {
		x, y := fixture.Normal(1, 20, 2), make([]float64, 20)
		for i, row := range x {
			y[i] = unit * row[0]
		}
		train, valid := cutInHalf(t, fixture.Table(x, y))
		_, err := Permutation{}.Measure(t.Context(), parabola(train), valid)
		require.ErrorIs(t, err, split.ErrData, "unit %v", unit)
	}
}
