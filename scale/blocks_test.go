package scale_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readAll(rows split.Rows) []float64 {
	values := make([]float64, rows.Len()*rows.Layout().Width())
	rows.Read(values, 0, rows.Len())
	return values
}

// layouts gives rows as one series, as one with unlabelled gaps, and as a panel of three.
func layouts(rows [][]float64) []split.Train {
	tables := make([]split.Table, 3)
	for k := range tables {
		tables[k] = fixture.Table(rows, make([]float64, len(rows)))
	}
	tables[1].Targets[0][7], tables[1].Targets[0][200] = math.NaN(), math.NaN()
	for i := range rows {
		tables[2].Assets = append(tables[2].Assets, []string{"a", "b", "c"}[i%3])
	}
	return []split.Train{fixture.Train(tables[0]), fixture.Train(tables[1]), fixture.Train(tables[2])}
}

func TestReadsAndWindowsHaveTheBitsOfMap(t *testing.T) {
	const width, window = 4, 110
	rows := fixture.Normal(4, 300, width)
	for k, train := range layouts(rows) {
		want := rows
		if k == 1 {
			want = slices.Concat(rows[:7], rows[8:200], rows[201:])
		}
		require.Equal(t, slices.Concat(want...), readAll(train))
		for name, scaler := range scalers {
			raw, scaled, applied := readAll(train), train, split.Rows(train)
			past := make([]float64, window*width)
			steps := train.Window(past, 250, window)
			past = past[(window-steps)*width:]
			for _, step := range []anyScaler{scaler, erase(scale.MinMax{}), erase(scale.PCA{Components: 2})} {
				fitted, in := fixture.Must(step(t.Context(), scaled)), scaled.Layout().Width()
				raw, past = mapped(fitted, slices.Collect(slices.Chunk(raw, in))...), mapped(fitted, slices.Collect(slices.Chunk(past, in))...)
				scaled, applied = fixture.Must(scaled.Apply(fitted)), fixture.Must(split.Apply(applied, fitted))
				for _, view := range []split.Rows{scaled, applied} {
					require.Equal(t, raw, readAll(view), name)
					got := slices.Repeat([]float64{9}, window*view.Layout().Width())
					require.Equal(t, steps, view.Window(got, 250, window))
					require.Equal(t, append(make([]float64, len(got)-len(past)), past...), got, name)
				}
			}
		}
	}
}

// greedy embeds a built-in, reports how much of its row it can reach, and spoils it.
type greedy struct{ *scale.Affine }

func (greedy) Fit(ctx context.Context, train split.Train) (greedy, error) {
	inner, err := scale.Standard{}.Fit(ctx, train)
	return greedy{inner}, err
}

func (greedy) Map(dst, row []float64) {
	dst[0], dst[1], row[0] = float64(cap(row)), float64(cap(dst)), 99
}

func TestATransformThatEmbedsABuiltInSeesOneCopiedRow(t *testing.T) {
	for _, train := range layouts(fixture.Normal(4, 300, 2)) {
		before, want := readAll(train), slices.Repeat([]float64{2}, 2*train.Len())
		for _, scaler := range []anyScaler{erase(greedy{}), erase(scale.Chain(scale.MinMax{}, greedy{})), erase(scale.Chain(greedy{}, scale.Impute{}))} {
			fitted := fixture.Must(scaler(t.Context(), train))
			assert.Equal(t, want, readAll(fixture.Must(train.Apply(fitted))))
			assert.Equal(t, want, readAll(fixture.Must(split.Apply(train, fitted))))
		}
		assert.Equal(t, before, readAll(train))
	}
}
