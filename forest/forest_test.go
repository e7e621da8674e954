package forest

import (
	"maps"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/fixture"
)

func TestARowThatIsNeverOutOfBagHasNoPrediction(t *testing.T) {
	o := fit(t, Random{Trees: 1}, fixture.Table(column(1, 2, 3, 4, 5, 6), slices.Repeat([]float64{50}, 6))).OutOfBag()
	require.True(t, o.Rows > 0 && o.Rows < 6)
	require.Equal(t, slices.Repeat([]float64{50}, o.Rows), slices.DeleteFunc(o.Predicted, math.IsNaN))
	require.True(t, math.IsNaN(o.R2))
}

func TestOutOfBagUsesOnlyTheTreesThatLackTheRow(t *testing.T) {
	// A full tree gives back the target of a row that it drew, and of no other.
	x, y := noisy(1, 200, 3)
	table := fixture.Table(x, y)
	table.Weights = randomWeights(1, len(x))
	model := fit(t, Random{Trees: 4, MinLeaf: 1}, table)
	o := fixture.Reload(model).OutOfBag()
	var predicted, actual, weights []float64
	for i, row := range x {
		var votes []float64
		for _, tr := range model.ensemble.Trees {
			if vote := 4 * tr.LeafValues(tr.Walk(row))[0]; vote != y[i] {
				votes = append(votes, vote)
			}
		}
		if votes == nil {
			require.True(t, math.IsNaN(o.Predicted[i]))
			continue
		}
		require.InDelta(t, stat.Mean(votes, nil), o.Predicted[i], 1e-12)
		predicted, actual, weights = append(predicted, o.Predicted[i]), append(actual, y[i]), append(weights, table.Weights[i])
	}
	require.Equal(t, len(actual), o.Rows)
	require.InDelta(t, stat.RSquaredFrom(predicted, actual, weights), o.R2, 1e-12)
	require.False(t, o.Overlapping)
}

func TestOutOfBagIsFlaggedWhenLabelsOverlap(t *testing.T) {
	x, y := noisy(1, 50, 3)
	table := fixture.Table(x, y)
	for i := range table.Until {
		table.Until[i] = fixture.Day(i + 2)
	}
	require.True(t, fit(t, Random{Trees: 2}, table).OutOfBag().Overlapping)
	require.Nil(t, fit(t, Extra{Trees: 2}, table).OutOfBag().Predicted)
	require.Positive(t, fit(t, Extra{Trees: 2, RowShare: 1}, table).OutOfBag().Rows)
}

func TestTwinColumnsShareImportanceEvenly(t *testing.T) {
	x, y := noisy(2, 100, 2)
	for i, row := range x {
		x[i] = []float64{row[0], row[0], row[0]}
	}
	shares := fit(t, Random{Trees: 300, MinLeaf: 1, ColumnShare: 1}, fixture.Table(x, y)).Importance()
	require.InDeltaSlice(t, []float64{1. / 3, 1. / 3, 1. / 3}, shares, 0.08)
}

func TestFullTreesFitEveryRow(t *testing.T) {
	// No first split of the parity improves anything, most columns are constant, and
	// one target dwarfs the others.
	var x [][]float64
	var y []float64
	for i := range 128 {
		row := make([]float64, 20)
		row[3], row[11], row[17] = float64(i&1), float64(i>>1&1), float64(i>>2)
		x, y = append(x, row), append(y, float64((i^i>>1)&1))
	}
	y[77] = 1e15
	require.Equal(t, y, forecasts(fit(t, Tree{MinLeaf: 1}, fixture.Table(x, y)), x))
	require.Equal(t, y, forecasts(fit(t, Extra{Trees: 1, MinLeaf: 1, ColumnShare: 0.05}, fixture.Table(x, y)), x))
}

func TestATableThatIsReadInSeveralPassesIsFitted(t *testing.T) {
	x, y := noisy(3, 1100, 500)
	for i, row := range x {
		row[498], y[i] = y[i], math.Round(y[i])
	}
	for _, model := range []*model{&fit(t, Tree{MinLeaf: 1}, fixture.Table(x, y)).model, &fit(t, Extra{Trees: 1, MinLeaf: 1}, fixture.Table(x, y)).model} {
		require.Equal(t, y, forecasts(model, x))
	}
	require.Greater(t, fit(t, exactly, fixture.Table(x, y)).Importance()[498], 0.99)
}

func TestWorkersShareTheSortedListsOfALargeTable(t *testing.T) {
	const workers = 4 // the most on one tree
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers))
	const rows, columns = 1 << 15, 48
	train := fixture.Train(fixture.Table(noisy(1, rows, columns)))
	allocated := func(n int) (uint64, []byte) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		model := fixture.Must(Random{Trees: workers, Depth: 2}.Fit(t.Context(), train.WithWorkers(n)))
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc, fixture.Bytes(model)
	}
	_, want := allocated(1)
	pair, same := allocated(2)
	require.Equal(t, want, same)
	together, got := allocated(workers)
	require.Equal(t, want, got)
	const table = 8 * rows * columns
	require.Less(t, together, pair+table*6/10) // lists for the other two would take two thirds of the table
}

func TestExtraTreesKeepMinLeafAndCoverTheirRows(t *testing.T) {
	x, y := noisy(3, 301, 5)
	for _, grown := range ensembleOf(fit(t, Extra{Trees: 5, MinLeaf: 3}, fixture.Table(x, y))).Trees {
		counts := map[int32]float64{}
		for _, row := range x {
			counts[grown.Walk(row).Child]++
		}
		for _, n := range grown.Nodes {
			if n.IsLeaf() {
				require.Equal(t, counts[n.Child], n.Cover)
			}
		}
		require.Equal(t, 3.0, slices.Min(slices.Collect(maps.Values(counts))))
	}
}
