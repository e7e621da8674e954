package lstm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// lagged has noise for features. Its target is the first column of lag rows before.
func lagged(seed uint64, rows, columns, lag int) split.Table {
	x, y := fixture.Normal(seed, rows, columns), make([]float64, rows)
	for i := lag; i < rows; i++ {
		y[i] = x[i-lag][0]
	}
	return fixture.Table(x, y)
}

// classified cuts a table's target into down, flat and up.
func classified(table split.Table) split.Table {
	labels := make([]float64, len(table.At))
	for i, y := range table.Targets[0] {
		if y > 0.5 {
			labels[i] = 1
		} else if y < -0.5 {
			labels[i] = -1
		}
	}
	table.Targets, table.Classes = [][]float64{labels}, []float64{-1, 0, 1}
	return table
}

func fitted(t testing.TB, network Network, train split.Train) *Model {
	t.Helper()
	model, err := network.Fit(t.Context(), train)
	require.NoError(t, err)
	return model
}

// windowsOf copies the rows' windows, short ones too, to a frame.
func windowsOf(rows split.Rows, window, from, to int) *split.Frame {
	width := rows.Layout().Width()
	frame, values := split.NewFrame(rows.Layout(), to-from, window), make([]float64, window*width)
	for i := from; i < to; i++ {
		frame.Set(i-from, values[(window-rows.Window(values, i, window))*width:])
	}
	return frame
}

func gradientsOf(t testing.TB, model *Model, rows split.Rows, output int) []float64 {
	t.Helper()
	gradients := make([]float64, rows.Len()*model.shape.window*model.shape.inputs())
	require.NoError(t, model.InputGradients(t.Context(), gradients, rows, output))
	return gradients
}
