package scale_test

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/splittest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// builtIn is what every fitted scaler of the package offers.
type builtIn interface {
	split.Transform
	Inverse(dst, mapped []float64)
	Backward(dst, row, grad []float64)
}

type anyScaler func(context.Context, split.Train) (builtIn, error)

func erase[T builtIn](scaler scale.Scaler[T]) anyScaler {
	return func(ctx context.Context, train split.Train) (builtIn, error) { return scaler.Fit(ctx, train) }
}

var scalers = map[string]anyScaler{
	"standard": erase(scale.Standard{}), "minmax": erase(scale.MinMax{}), "robust": erase(scale.Robust{}),
	"winsor": erase(scale.Winsor{Tail: 0.2}), "median": erase(scale.Impute{}), "mean": erase(scale.Impute{Mean: true}),
	"pca": erase(scale.PCA{}), "whiten": erase(scale.PCA{Components: 3, Whiten: true}),
	"chain": erase(scale.Chain(scale.Chain(scale.Winsor{}, scale.Standard{}), scale.PCA{Variance: 0.9})),
}

func trainOf(rows [][]float64, weights []float64) split.Train {
	table := fixture.Table(rows, make([]float64, len(rows)))
	table.Weights = weights
	return fixture.Train(table)
}

func column(values ...float64) [][]float64 { return slices.Collect(slices.Chunk(values, 1)) }

func fit[T split.Transform](t *testing.T, scaler scale.Scaler[T], rows [][]float64) T {
	t.Helper()
	fitted, err := scaler.Fit(t.Context(), trainOf(rows, nil))
	require.NoError(t, err)
	return fitted
}

func mapped(transform split.Transform, rows ...[]float64) (all []float64) {
	out := make([]float64, len(transform.Columns()))
	for _, row := range rows {
		transform.Map(out, row)
		all = append(all, out...)
	}
	return all
}

func TestScalersAgreeWithScikitLearn(t *testing.T) {
	var r struct {
		Table   [][]float64
		Weights []float64
		Want    map[string][]float64
	}
	require.NoError(t, json.Unmarshal(fixture.Must(os.ReadFile("testdata/reference.json")), &r))
	values := slices.Concat(r.Table...)
	for i := 0; i < len(values); i += 7 {
		values[i] = math.NaN()
	}
	gaps := slices.Collect(slices.Chunk(values, 5))
	kernel.Each(func(level kernel.Level) {
		check := func(name string, scaler anyScaler, rows [][]float64, weights []float64) {
			got := mapped(fixture.Must(scaler(t.Context(), trainOf(rows[:60], weights))), rows[60:]...)
			for i := range got {
				if math.IsNaN(got[i]) {
					got[i] = -999 // as in the file
				}
			}
			require.Len(t, got, len(r.Want[name]), name)
			assert.InDeltaSlice(t, r.Want[name], got, 1e-10, "%s at %v", name, level)
		}
		for _, name := range []string{"standard", "minmax", "robust", "winsor", "median", "mean"} {
			check(name+" gaps", scalers[name], gaps, nil)
		}
		check("standard", scalers["standard"], r.Table, nil)
		check("standard weighted", scalers["standard"], r.Table, r.Weights)
		check("robust tail", erase(scale.Robust{Tail: 0.1}), r.Table, nil)
		check("pca", scalers["pca"], r.Table, nil)
		check("pca whiten", scalers["whiten"], r.Table, nil)
		check("pca variance", erase(scale.Chain(scale.Standard{}, scale.PCA{Variance: 0.9})), r.Table, nil)
	})
}

func TestScalersPassTheKit(t *testing.T) {
	ctx, table := t.Context(), splittest.Sample()
	assert.NoError(t, splittest.Scaler(ctx, scale.Standard{}, table))
	assert.NoError(t, splittest.Scaler(ctx, scale.MinMax{}, table))
	assert.NoError(t, splittest.Scaler(ctx, scale.Robust{}, table))
	assert.NoError(t, splittest.Scaler(ctx, scale.Winsor{}, table))
	assert.NoError(t, splittest.Scaler(ctx, scale.Impute{}, table))
	assert.NoError(t, splittest.Scaler(ctx, scale.PCA{Whiten: true}, table))
	assert.NoError(t, splittest.Scaler(ctx, scale.Chain(scale.Robust{}, scale.PCA{Components: 2}), table))
}

func TestRoundingIsNotScaledUpAndSmallDataIs(t *testing.T) {
	for _, name := range []string{"standard", "minmax", "robust"} {
		for _, rows := range [][][]float64{column(0.1, 0.1, 0.1), column(0.3, math.Nextafter(0.3, 1), 0.3)} {
			assert.InDeltaSlice(t, []float64{0, 0, 0}, mapped(fixture.Must(scalers[name](t.Context(), trainOf(rows, nil))), rows...), 1e-15, name)
		}
	}
	small := column(1e-12, 2e-12, 3e-12)
	assert.InDeltaSlice(t, []float64{-1.224745, 0, 1.224745}, mapped(fit(t, scale.Standard{}, small), small...), 1e-6)
}

func TestWhiteningDropsTheEmptyComponentOfTwinColumns(t *testing.T) {
	pca := fit(t, scale.PCA{Whiten: true}, [][]float64{{1, 1}, {2, 2}, {4, 4}, {7, 7}})
	require.Equal(t, []string{"pc1"}, pca.Columns())
	assert.InDeltaSlice(t, []float64{14}, pca.Variances(), 1e-12)
	assert.InDeltaSlice(t, []float64{-0.999 / math.Sqrt(28)}, mapped(pca, []float64{3, 3.001}), 1e-12)

	rows := fixture.Normal(1, 500, 3) // twins but for the rounding that an offset brings
	for _, row := range rows {
		row[1], row[2] = row[0]+1e10, 1e30
	}
	assert.Len(t, fit(t, scale.PCA{Whiten: true}, rows).Columns(), 1)
}

func TestAnOffsetChangesNoVariance(t *testing.T) {
	for _, c := range []float64{0, 1e9} {
		rows := [][]float64{{c - 3, c - 3}, {c - 1, c + 1}, {c + 1, c - 1}, {c + 3, c + 3}}
		pca := fit(t, scale.PCA{}, rows)
		assert.InDeltaSlice(t, []float64{12, 4.0 / 3}, pca.Variances(), 1e-12)
		assert.InDeltaSlice(t, []float64{math.Sqrt(0.5), -math.Sqrt(0.5)}, pca.Loadings(1), 1e-12)
		assert.InDelta(t, math.Sqrt(5), fit(t, scale.Standard{}, rows).Spread(0), 1e-12)
		assert.InDelta(t, 0.9, fit(t, scale.PCA{Components: 1}, rows).Kept(), 1e-12)
	}
}

func TestLargeTablesMatchGonumAtAnyWorkerCount(t *testing.T) {
	rows, weights, first, last := fixture.Normal(2, 9000, 30), make([]float64, 9000), []float64{}, []float64{}
	for i, row := range rows {
		weights[i], row[0], row[29] = 1+float64(i%5), row[0]+float64(i)+1e9, row[29]-1e7
		first, last = append(first, row[0]), append(last, row[29])
	}
	train := trainOf(rows, weights)
	for name, scaler := range scalers {
		assert.Equal(t, fixture.Bytes(fixture.Must(scaler(t.Context(), train.WithWorkers(1)))), fixture.Bytes(fixture.Must(scaler(t.Context(), train.WithWorkers(3)))), name)
	}
	standard := fixture.Must(scale.Standard{}.Fit(t.Context(), train))
	assert.InEpsilon(t, stat.Mean(first, weights), standard.Centre(0), 1e-13)
	assert.InEpsilon(t, stat.PopStdDev(first, weights), standard.Spread(0), 1e-9)

	whitened := mapped(fixture.Must(scale.PCA{Whiten: true}.Fit(t.Context(), train)), rows...)
	for i := range first {
		first[i] = whitened[30*i+29]
	}
	assert.InEpsilon(t, 8999.0/9000, stat.PopVariance(first, weights), 1e-7)

	for _, row := range rows[:5000] { // whole blocks and shards without a value
		row[29] = math.NaN()
	}
	assert.InEpsilon(t, stat.PopStdDev(last[5000:], nil), fit(t, scale.Standard{}, rows).Spread(29), 1e-8)
}

func TestRowsOfWeightZeroAreAbsent(t *testing.T) {
	rows, weights, kept := fixture.Normal(3, 400, 4), make([]float64, 400), [][]float64{}
	for i, row := range rows {
		if i%7 == 0 || i > 380 {
			row[0], row[1] = math.Inf(1), 1e9
		} else {
			weights[i], kept = 1, append(kept, row)
		}
	}
	for name, scaler := range scalers {
		assert.Equal(t, mapped(fixture.Must(scaler(t.Context(), trainOf(kept, nil))), kept...), mapped(fixture.Must(scaler(t.Context(), trainOf(rows, weights))), kept...), name)
	}
}

func TestBackwardInverseAndMapAgree(t *testing.T) {
	rows := fixture.Normal(4, 300, 4)
	for name, scaler := range scalers {
		fitted := fixture.Reload(fixture.Must(scaler(t.Context(), trainOf(rows, nil))))
		row, grad, got := []float64{0.2, -3, 0.1, 0.4}, []float64{1, -2, 3, 0.5}[:len(fitted.Columns())], make([]float64, 4)
		fitted.Backward(got, row, grad)
		for j := range row {
			moved := slices.Clone(row)
			moved[j] += 1e-6
			assert.InDelta(t, (floats.Dot(grad, mapped(fitted, moved))-floats.Dot(grad, mapped(fitted, row)))/1e-6, got[j], 1e-7, name)
		}
		row[1] = 0.3
		out := mapped(fitted, row)
		if fitted.Inverse(got, out); len(out) == len(row) {
			assert.InDeltaSlice(t, row, got, 1e-12, name)
		}
		assert.InDeltaSlice(t, out, mapped(fitted, got), 1e-12, name)
	}
}

func TestBadInputIsRefusedByName(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, scaler := range scalers {
		rows := fixture.Normal(5, 20, 3)
		_, err := scaler(cancelled, trainOf(rows, nil))
		assert.ErrorIs(t, err, context.Canceled, name)
		_, err = scaler(t.Context(), split.Train{})
		assert.ErrorIs(t, err, split.ErrSetting, name)

		rows[11][2] = math.Inf(-1)
		_, err = scaler(t.Context(), trainOf(rows, nil))
		require.ErrorIs(t, err, split.ErrData, name)
		assert.Regexp(t, `row 11 .*"x2"`, err.Error(), name)

		for _, row := range rows {
			row[2] = math.NaN()
		}
		fitted, err := scaler(t.Context(), trainOf(rows, nil))
		if _, fills := fitted.(*scale.Fill); err != nil || !fills {
			assert.ErrorContains(t, err, `"x2"`, name)
		}
	}
	for i, scaler := range []anyScaler{
		erase(scale.Robust{Tail: 0.5}), erase(scale.Winsor{Tail: math.NaN()}), erase(scale.PCA{Components: 4}),
		erase(scale.PCA{Variance: 95}), erase(scale.PCA{Components: 1, Variance: 0.5}), erase(scale.Chain[*scale.Affine](nil, scale.PCA{})),
	} {
		_, err := scaler(t.Context(), trainOf(fixture.Normal(5, 20, 3), nil))
		assert.ErrorIs(t, err, split.ErrSetting, i)
	}
	_, err := scale.Standard{}.Fit(t.Context(), trainOf(column(1e200, -1e200), nil))
	assert.ErrorContains(t, err, "overflows")
	_, err = scale.PCA{}.Fit(t.Context(), trainOf(column(2, 2, 2), nil))
	assert.ErrorContains(t, err, "constant")
	assert.True(t, math.IsInf(mapped(fit(t, scale.Winsor{}, column(1, 2)), []float64{math.Inf(1)})[0], 1), "clipping must not hide Inf")
}

func TestOutsideCountsValuesBeyondTheTrainingRange(t *testing.T) {
	train := trainOf([][]float64{{1, 0}, {3, 1}, {100, 1}}, []float64{1, 1, 0})
	shares, err := scale.Outside(t.Context(), train, fixture.Rows([][]float64{{0, 0}, {3, math.NaN()}, {4, 1}, {50, 2}}))
	require.NoError(t, err)
	assert.Equal(t, []float64{0.75, 1.0 / 3}, shares)
	_, err = scale.Outside(t.Context(), train, fixture.Rows(column(1)))
	assert.ErrorIs(t, err, split.ErrMismatch)
}

func BenchmarkFit(b *testing.B) {
	train := trainOf(fixture.Normal(1, 20_000, 20), nil)
	for name, scaler := range scalers {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fixture.Must(scaler(b.Context(), train))
			}
		})
	}
}
