//go:build !race

package baseline

import (
	"testing"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
	"github.com/stretchr/testify/assert"
)

// The race detector makes sync.Pool drop values, so this cannot run under it.
func TestALiveForecastAllocatesNothing(t *testing.T) {
	x := fixture.Normal(9, 1600, 2)
	for name, trial := range trials {
		model, live := fit(t, trial, trainOf(x, nil, trial.classes, signal(x, trial.classes))), fixture.Rows(x[:1])
		var prediction split.Prediction
		assert.Zero(t, testing.AllocsPerRun(50, func() { _ = model.Predict(t.Context(), &prediction, live) }), name)
	}
}
