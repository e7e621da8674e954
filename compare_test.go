package nopeek_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/leaky"
)

func market(m bars.Market, assets int) *split.Dataset {
	return fixture.Must(features.Dataset(features.Standard(), label.Direction{Horizon: 2}, fixture.Must(m.Panel(assets))...))
}

var planted = bars.Market{Seed: 1, Bars: 2500, Autocorrelation: 0.3}

func names(r *nopeek.Result) (list []string) {
	for _, m := range r.Models {
		list = append(list, m.Name+" "+string(m.Role))
	}
	return list
}

func TestBaselinesComeFirstAndAllAreScoredOnTheSameRows(t *testing.T) {
	study := nopeek.Study{Data: market(planted, 1), Entries: []nopeek.Entry{nopeek.Use("boosted", forest.Boosted{})}, Seeds: 3}
	r := fixture.Must(study.Run(t.Context()))
	assert.Equal(t, []string{"majority baseline", "naive baseline", "logistic floor", "boosted model"}, names(r))
	for _, m := range r.Models {
		assert.Equal(t, r.Models[0].Outcome.At(), m.Outcome.At())
		assert.Len(t, m.ByFold, 5)
		assert.EqualValues(t, metrics.MCC(m.Outcome.Actual(0), m.Outcome.Predicted(0)), m.MCC)
	}
	seeds := r.Model("boosted").BySeed
	require.Len(t, seeds, 3)
	assert.NotEqual(t, seeds[0].LogLoss, seeds[1].LogLoss)
	assert.Equal(t, nopeek.Edge, r.Verdict)
	assert.Contains(t, r.String(), "seed spread")

	for _, workers := range []int{1, 8} {
		study.Data = study.Data.WithWorkers(workers)
		assert.Equal(t, fixture.Must(json.Marshal(r)), fixture.Must(json.Marshal(fixture.Must(study.Run(t.Context())))))
	}
}

func TestAnEdgeMustSurviveCostsSeparately(t *testing.T) {
	study := nopeek.Study{Data: market(bars.Market{Seed: 1, Autocorrelation: 0.3}, 1), Strategy: backtest.Strategy{Costs: backtest.Free()}}
	assert.True(t, fixture.Must(study.Run(t.Context())).Best().Trading.AfterCosts.Passed)
	study.Strategy.Costs = &backtest.Costs{Commission: 0.005}
	r := fixture.Must(study.Run(t.Context()))
	assert.True(t, r.Edge && r.Best().Trading.AfterDelay.Passed && !r.Best().Trading.AfterCosts.Passed)
	assert.Contains(t, r.String(), "not shown to survive costs")
}

func TestAnEdgeThatEndsBeforeTheFirstFillDoesNotSurvive(t *testing.T) {
	// Each bar opens where it will close, so a fill always misses the planted move.
	series := fixture.Must(planted.Series())
	var gapped []bars.Bar
	for i := range series.Len() {
		bar := series.Bar(i)
		gapped = append(gapped, bars.Bar{End: bar.End, Open: bar.Close, High: bar.Close, Low: bar.Close, Close: bar.Close})
	}
	data := fixture.Must(features.Dataset(features.Standard(), label.Direction{}, fixture.Must(bars.New("gaps", gapped))))
	r := fixture.Must(nopeek.Compare(t.Context(), data, nil))
	assert.True(t, r.Edge)
	assert.Less(t, r.Best().Trading.AfterDelay.Estimate, metrics.Value(0.2))
	assert.False(t, r.Best().Trading.AfterCosts.Passed)
}

func TestAMarketWithoutFillsIsTradedAtTheNextClose(t *testing.T) {
	rows := fixture.Normal(1, 400, 2)
	m := &split.Market{}
	for price, i := 100.0, 0; i < len(rows); i++ {
		m.Return, m.Close = append(m.Return, rows[i][1]/100), append(m.Close, price)
		price *= 1 + m.Return[i]
		m.Next = append(m.Next, price)
		rows[i] = rows[i][:1]
	}
	net := func(fill []float64) metrics.Value {
		table := fixture.Table(rows, m.Return)
		table.Market, m.Fill = m, fill
		trading := fixture.Must(nopeek.Compare(t.Context(), fixture.Must(split.New(table)), nil)).Best().Trading
		require.NotNil(t, trading)
		return trading.Net
	}
	assert.Equal(t, net(m.Next), net(nil))
}

func TestAMarkedResultIsNeverAnEdge(t *testing.T) {
	for _, splitter := range []split.Splitter{leaky.Shuffled{}, leaky.Everything{}, leaky.Unpurged{}} {
		r := fixture.Must(nopeek.Compare(t.Context(), market(planted, 1), splitter))
		assert.Equal(t, nopeek.Cheated, r.Verdict)
		assert.False(t, r.Edge || r.Best().Skill.Passed)
		assert.Contains(t, r.String(), r.Cheats[0])
	}
}

func TestASmallSampleSaysWhatItCouldHaveSeen(t *testing.T) {
	short := fixture.Must(nopeek.Compare(t.Context(), market(bars.Market{Seed: 2, Bars: 400}, 1), nil))
	long := fixture.Must(nopeek.Compare(t.Context(), market(bars.Market{Seed: 2}, 1), nil))
	assert.Equal(t, nopeek.TooFew, short.Verdict)
	assert.Equal(t, nopeek.NoEdge, long.Verdict)
	// A correlation's standard error is about 1/√n, and 80% power at 5% takes 2.5 of them.
	assert.InEpsilon(t, 2.5/math.Sqrt(float64(long.Rows)), float64(long.Detectable), 0.35)
	assert.Contains(t, short.String(), "smallest edge")

	tiny := fixture.Must(nopeek.Compare(t.Context(), market(bars.Market{Seed: 2, Bars: 120, Autocorrelation: 0.9}, 1), nil))
	assert.Equal(t, nopeek.TooFew, tiny.Verdict)
	assert.Contains(t, string(fixture.Must(json.Marshal(tiny))), `"detectable":null`)
}

func TestAPanelGetsAVerdictOnRanking(t *testing.T) {
	r := fixture.Must(nopeek.Compare(t.Context(), market(bars.Market{Seed: 3, Bars: 1000, Autocorrelation: 0.3, Correlation: 0.5}, 5), nil))
	assert.Equal(t, nopeek.Edge, r.Ranking)
	assert.Equal(t, 5, r.Assets)
}

// demand has a weekly shape that grows with the first feature by the given amount.
func demand(effect float64) *split.Dataset {
	rows := fixture.Normal(4, 900, 2)
	noise := fixture.Normal(5, 1, 900)[0]
	for i := range noise {
		noise[i] += 10*float64(i%7) + effect*rows[i][0]
		if effect > 0 {
			rows[i][1] = float64(i % 7)
		}
	}
	return fixture.Must(split.New(fixture.Table(rows, noise)))
}

func TestOtherSeriesAreJudgedOnLossAgainstEveryBaseline(t *testing.T) {
	r := fixture.Must(nopeek.Compare(t.Context(), demand(3), nil))
	assert.Equal(t, []string{"mean baseline", "naive baseline", "seasonal naive baseline", "latest value baseline", "ridge floor"}, names(r))
	assert.Equal(t, nopeek.Edge, r.Verdict)
	saved := 1 - math.Pow(float64(r.Model("ridge").RMSE/r.Model("seasonal naive").RMSE), 2)
	assert.InDelta(t, saved, float64(r.Model("ridge").Skill.Estimate), 1e-9)

	r = fixture.Must(nopeek.Compare(t.Context(), demand(0), nil))
	assert.Less(t, r.Model("ridge").RMSE, r.Model("naive").RMSE, "it beats one baseline")
	assert.Equal(t, nopeek.NoEdge, r.Verdict)
}

func TestAFlawlessBaselineLeavesNoEdge(t *testing.T) {
	weekdays := make([]float64, 900)
	for i := range weekdays {
		weekdays[i] = float64(i % 7)
	}
	r := fixture.Must(nopeek.Compare(t.Context(), fixture.Must(split.New(fixture.Table(fixture.Normal(4, 900, 2), weekdays))), nil))
	assert.Equal(t, nopeek.NoEdge, r.Verdict)
	assert.Contains(t, r.Summary[0], `"seasonal naive" makes no error`)
}

func TestAModelThatCopiesABaselineClaimsNoPower(t *testing.T) {
	noise := fixture.Must(split.New(fixture.Table(fixture.Normal(4, 120, 1), fixture.Normal(5, 1, 120)[0])))
	r := fixture.Must(nopeek.Compare(t.Context(), noise, nil))
	assert.Equal(t, nopeek.TooFew, r.Verdict)
	// An R² of s gives a t-statistic of √(ns)/2 here, and 80% power at 5% takes 2.5.
	assert.InDelta(t, 25/float64(r.Rows), float64(r.Detectable), 0.01)
}

func TestCombinatorialFoldsScoreEachRowOnce(t *testing.T) {
	data := market(planted, 1)
	assert.Equal(t, data.Len(), fixture.Must(nopeek.Compare(t.Context(), data, split.Combinatorial{})).Rows)
}

func TestCSVKeepsNamesAsText(t *testing.T) {
	r := fixture.Must(nopeek.Compare(t.Context(), demand(1), split.Holdout{}, nopeek.Use("=1+1", baseline.Last{})))
	var file bytes.Buffer
	require.NoError(t, r.WriteCSV(&file))
	lines := fixture.Must(csv.NewReader(&file).ReadAll())
	require.Len(t, lines, 1+len(r.Models)*r.Rows)
	last := lines[len(lines)-1]
	assert.Equal(t, "'=1+1", last[0])
	assert.Equal(t, r.Model("=1+1").Outcome.Predicted(0)[r.Rows-1], fixture.Must(strconv.ParseFloat(last[slices.Index(lines[0], "predicted")], 64)))
}

func TestBadStudiesAreRefused(t *testing.T) {
	data := demand(1)
	for want, study := range map[string]nopeek.Study{
		"needs Data":       {},
		"Seeds is -1":      {Data: data, Seeds: -1},
		"Level is 5":       {Data: data, Level: 5},
		`"naive" is taken`: {Data: data, Entries: []nopeek.Entry{nopeek.Use("naive", baseline.Ridge{})}},
		"needs a name":     {Data: data, Entries: []nopeek.Entry{{}}},
		"classes, fold":    {Data: data, Entries: []nopeek.Entry{nopeek.Use("classes", baseline.Logistic{})}},
	} {
		_, err := study.Run(t.Context())
		assert.ErrorContains(t, err, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := nopeek.Study{Data: data, Progress: func(split.Progress) { cancel() }}.Run(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}
