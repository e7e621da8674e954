package montecarlo_test

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/leaky"
)

// A rule is a forecaster that was fitted on nothing.
type rule struct {
	window int
	of     func(window []float64) float64
}

func (r rule) Window() int       { return r.window }
func (r rule) Seen() split.Stamp { return split.Stamp{} }

func (r rule) Forecast(_ context.Context, dst []float64, rows split.Rows) error {
	window := make([]float64, r.window)
	for i := range dst {
		rows.Window(window, i, r.window)
		dst[i] = r.of(window)
	}
	return nil
}

func swing(window []float64) float64 { return 2*window[len(window)-1] - window[0] }

// swingModel is swing as a fitted model, over a window or over columns.
type swingModel struct{ split.Stamp }

func (m swingModel) Predict(_ context.Context, dst *split.Prediction, rows split.Rows) error {
	out, err := dst.Prepare(m.Stamp, rows)
	steps := max(1, split.Inspect(m).Window)
	window := make([]float64, steps*rows.Layout().Width())
	for i := range out {
		rows.Window(window, i, steps)
		out[i] = swing(window)
	}
	return err
}

// table has rows on days 0 to 99, whose labels are known by day 100.
func table(columns int) split.Table {
	return fixture.Table(fixture.Normal(1, 100, columns), make([]float64, 100))
}

func fitSwing(train split.Train, window int) swingModel {
	return swingModel{fixture.Must(train.Windows(window)).Stamp("swing")}
}

func TestEachMonthIsTiltedByItsOwnPathsWindow(t *testing.T) {
	past := market(3, 300)
	plain := montecarlo.Simulation{Returns: montecarlo.Normal{Simple: true}, Paths: 2100, Steps: 70, Keep: true, Workers: 2}
	tilted := plain
	tilted.Tilt = montecarlo.Tilt{Model: rule{36, swing}}
	without, with := run(t, plain, past), run(t, tilted, past)
	s := with.Process.Volatility
	for _, i := range []int{0, 1, 33, 2099} {
		history, untilted := metrics.Returns(past.Closes()), metrics.Returns(without.Path(i))
		var lift float64
		for step, r := range metrics.Returns(with.Path(i)) {
			if step%21 == 0 {
				lift = 0.12 * s * math.Tanh(math.Max(-0.03, math.Min(0.03, swing(history[len(history)-36:])))/s)
			}
			require.InDelta(t, untilted[step]+lift, r, 1e-14)
			history = append(history, r)
		}
	}
	tilted.Workers = 1
	assert.Equal(t, with.Sharpe.Values(), run(t, tilted, past).Sharpe.Values())
}

func TestTiltIsBounded(t *testing.T) {
	assert.InDelta(t, 0.12*0.012*math.Tanh(2.5), montecarlo.Tilt{}.Drift(1e9, 0.012), 1e-18)
	assert.InDelta(t, -0.02*0.001, montecarlo.Tilt{Strength: montecarlo.DebtFund.Strength()}.Drift(-1, 0.001), 1e-18)
}

func TestAdaptedModelsGetTheSameWindowsAsARule(t *testing.T) {
	past := series(market(1, 300).Closes()...)
	outcomes := func(model montecarlo.Forecaster) []float64 {
		return run(t, montecarlo.Simulation{Paths: 40, Steps: 50, Tilt: montecarlo.Tilt{Model: model}}, past).Return.Values()
	}
	windowed, wide := fitSwing(fixture.Train(table(1)), 6), fitSwing(fixture.Train(table(6)), 1)
	want := outcomes(rule{6, swing})
	assert.NotEqual(t, want, outcomes(nil))
	assert.Equal(t, want, outcomes(fixture.Must(montecarlo.FromModel(windowed))))
	assert.Equal(t, want, outcomes(fixture.Must(montecarlo.FromLags(wide))))

	classes := table(1)
	classes.Classes = []float64{0, 1}
	_, err := montecarlo.FromModel(fitSwing(fixture.Train(classes), 1))
	assert.ErrorIs(t, err, split.ErrMismatch)
	_, err = montecarlo.FromModel(wide)
	assert.ErrorIs(t, err, split.ErrMismatch)
	_, err = montecarlo.FromLags(windowed)
	assert.ErrorIs(t, err, split.ErrMismatch)
	for _, unfitted := range []split.Model{nil, swingModel{}} {
		_, err = montecarlo.FromModel(unfitted)
		assert.ErrorIs(t, err, split.ErrSetting)
	}
}

func TestModelThatHasSeenPastTheStartIsRefusedOrMarked(t *testing.T) {
	data, prices := fixture.Must(split.New(table(1))), market(1, 101).Closes()
	tilted := func(train split.Train) montecarlo.Simulation {
		return montecarlo.Simulation{Paths: 10, Tilt: montecarlo.Tilt{Model: fixture.Must(montecarlo.FromModel(fitSwing(train, 5)))}}
	}
	assert.False(t, run(t, tilted(data.TrainAll()), series(prices...)).Leaky)
	_, err := tilted(data.TrainAll()).Run(t.Context(), series(prices[:100]...))
	assert.ErrorIs(t, err, split.ErrLeak)

	cheat := tilted(fixture.Must(leaky.All(data)))
	assert.True(t, run(t, cheat, series(prices[:50]...)).Leaky)
	_, headline, err := montecarlo.ClippedPreset{Model: cheat.Tilt.Model}.Run(t.Context(), series(prices[:50]...))
	require.NoError(t, err)
	assert.True(t, headline.Leaky)
}

func TestUnusableForecastsAreErrors(t *testing.T) {
	broken := montecarlo.Tilt{Model: rule{1, func([]float64) float64 { return math.NaN() }}}
	_, err := montecarlo.Simulation{Tilt: broken}.Run(t.Context(), market(1, 100))
	assert.ErrorIs(t, err, split.ErrData)
	_, err = montecarlo.Simulation{Tilt: montecarlo.Tilt{Model: rule{100, swing}}}.Run(t.Context(), market(1, 100))
	assert.ErrorIs(t, err, split.ErrTooFew)
}

func TestPresetClipsItsHeadlineAndShowsWhatItHid(t *testing.T) {
	for _, c := range []struct {
		class                       montecarlo.Class
		daily, years, clipped, last float64
	}{
		{montecarlo.Stock, -0.003, 5, 0.04, math.Pow(1.04, 5)},
		{montecarlo.DebtFund, -0.003, 1, 0.06, 1.06},
		{montecarlo.EquityFund, 0.003, 5, 0.14, math.Pow(1.14, 5)},
		{montecarlo.Stock, 0.003, 10, 0.16, 2.5},
	} {
		prices := make([]float64, 300)
		for i := range prices {
			prices[i] = math.Pow(1+c.daily, float64(i-299))
		}
		result, h, err := montecarlo.ClippedPreset{Class: c.class, Years: c.years}.Run(t.Context(), series(prices...))
		require.NoError(t, err)
		assert.InDelta(t, 0.4*math.Pow(1+c.daily, 365.25)+0.6*math.Pow(1+c.daily, 252)-1, h.Unclipped, 1e-3)
		assert.Equal(t, c.clipped, h.Clipped)
		assert.Equal(t, 1.0, h.ClippedPath[0])
		assert.InDelta(t, c.last, h.ClippedPath[len(h.ClippedPath)-1], 1e-9)
		assert.Equal(t, result.Fan.Prices[2], h.UnclippedPath)
		assert.Equal(t, c.daily < 0, slices.Min(h.UnclippedPath) < 1)
	}
	for _, preset := range []montecarlo.ClippedPreset{{Class: 9}, {Years: -1}, {Years: math.NaN()}} {
		_, _, err := preset.Run(t.Context(), market(1, 300))
		assert.ErrorIs(t, err, split.ErrSetting)
	}
}

func TestClassesAreText(t *testing.T) {
	var classes []montecarlo.Class
	const text = `["debt-fund","hybrid-fund"]`
	require.NoError(t, json.Unmarshal([]byte(text), &classes))
	assert.Equal(t, []montecarlo.Class{montecarlo.DebtFund, montecarlo.HybridFund}, classes)
	assert.JSONEq(t, text, string(fixture.Must(json.Marshal(classes))))
	assert.ErrorIs(t, classes[0].UnmarshalText([]byte("bond")), split.ErrSetting)
}
