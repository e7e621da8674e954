package montecarlo_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/split"
)

func TestBacktestScoresEachStartOnWhatFollowed(t *testing.T) {
	// Every quantile is the starting price, and the returns are ln 2, 0, -ln 4 and ln 8.
	flat := montecarlo.Simulation{Returns: montecarlo.Process{}, Paths: 1, Steps: 2, PeriodsPerYear: 4, Quantiles: []float64{0.9, 0.3}}
	got := fixture.Must(montecarlo.Backtest{Simulation: flat, First: 1, Every: 2}.Run(t.Context(), series(9, 2, 9, 4, 9, 4, 9, 1, 9, 8, 9)))
	assert.InDelta(t, (0.6*4+0.4*2)*math.Ln2/4, got.Pinball, 1e-15)
	assert.Equal(t, montecarlo.Coverage{Years: 0.5, Starts: 4, Separate: 4, Below: 0.25, Held: 0.25, Above: 0.5, Pinball: got.Pinball}, got)
}

func TestBacktestOfTheTrueLawMatchesClosedForms(t *testing.T) {
	truth := montecarlo.Simulation{Returns: montecarlo.Process{Volatility: 0.2 / math.Sqrt(252)}, Paths: 256, Steps: 4}
	got := fixture.Must(montecarlo.Backtest{Simulation: truth, Every: 4}.Run(t.Context(), series(compounded(spell(1, 18, 0, 0.2))...)))
	var want float64 // the expected loss at a normal's own quantile is its deviation times its density there
	for _, share := range []float64{0.05, 0.25, 0.5, 0.75, 0.95} {
		want += 0.4 / math.Sqrt(252) * distuv.UnitNormal.Prob(distuv.UnitNormal.Quantile(share)) / 5
	}
	assert.InEpsilon(t, want, got.Pinball, 0.06)
	assert.InDelta(t, 0.9, got.Held, 0.03)
}

func TestDefaultHasLessLossThanTheTrailingRule(t *testing.T) {
	prices := series(compounded(spell(2, 30, 0.03, 0.25))...)
	backtest := func(e montecarlo.Estimator) montecarlo.Coverage {
		simulation := montecarlo.Simulation{Returns: e, Paths: 128, PeriodsPerYear: 252}
		return fixture.Must(montecarlo.Backtest{Simulation: simulation}.Run(t.Context(), prices))
	}
	shrunk := backtest(nil)
	assert.Less(t, shrunk.Pinball, 0.85*backtest(montecarlo.Normal{LookBack: 252}).Pinball)
	assert.Greater(t, shrunk.Held, 0.85)
}

func TestBacktestRefusesAModelThatHasSeenPastAStart(t *testing.T) {
	model := fixture.Must(montecarlo.FromModel(fitSwing(fixture.Train(table(1)), 5)))
	backtest := montecarlo.Backtest{Simulation: montecarlo.Simulation{Paths: 10, Steps: 5, Tilt: montecarlo.Tilt{Model: model}}, First: 100}
	prices := series(market(1, 200).Closes()...)
	_, err := backtest.Run(t.Context(), prices)
	require.NoError(t, err)
	backtest.First = 99
	_, err = backtest.Run(t.Context(), prices)
	assert.ErrorIs(t, err, split.ErrLeak)
}

func TestBacktestWithNoStartOrBadSettings(t *testing.T) {
	none := fixture.Must(montecarlo.Backtest{First: math.MaxInt}.Run(t.Context(), market(1, 300)))
	assert.Contains(t, string(fixture.Must(json.Marshal(none))), `"starts":0,"separate":0,"below":null,"held":null,"above":null,"pinball":null`)
	for _, b := range []montecarlo.Backtest{{First: -1}, {Every: -1}, {Simulation: montecarlo.Simulation{Steps: -1}}} {
		_, err := b.Run(t.Context(), market(1, 300))
		assert.ErrorIs(t, err, split.ErrSetting)
	}
	_, err := montecarlo.Backtest{}.Run(t.Context(), nil)
	assert.ErrorIs(t, err, split.ErrTooFew)
}
