//go:build !race

package scale_test

import (
	"testing"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
	"github.com/stretchr/testify/assert"
)

// The race detector makes sync.Pool drop values, so this cannot run under it.
func TestALiveRowAllocatesNothing(t *testing.T) {
	rows := fixture.Normal(4, 50, 4)
	train, back := trainOf(rows, nil), make([]float64, 4)
	for name, scaler := range scalers {
		fitted := fixture.Must(scaler(t.Context(), train))
		out := make([]float64, len(fitted.Columns()))
		assert.Zero(t, testing.AllocsPerRun(50, func() {
			fitted.Map(out, rows[0])
			fitted.Inverse(back, out)
			fitted.Backward(back, rows[0], out)
		}), name)
	}
	panel := layouts(fixture.Normal(4, 300, 4))[2]
	chain, block := fixture.Must(scale.Chain(scale.Impute{}, scale.PCA{}).Fit(t.Context(), panel)), make([]float64, 10*4)
	for _, view := range []split.Rows{panel, fixture.Must(panel.Apply(chain)), fixture.Must(split.Apply(panel, chain))} {
		assert.Zero(t, testing.AllocsPerRun(50, func() {
			view.Read(block, 5, 15)
			view.Window(block, 5, 10)
		}))
	}
	model := fixture.Must(scale.Then(scale.PCA{}, scale.Target(scale.Standard{}, baseline.Ridge{})).Fit(t.Context(), train))
	live, prediction := fixture.Rows(rows[:1]), new(split.Prediction)
	assert.Zero(t, testing.AllocsPerRun(50, func() { _ = model.Predict(t.Context(), prediction, live) }))
}
