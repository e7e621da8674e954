package features_test

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/baseline"
	. "github.com/nopeek-go/nopeek/features" //nolint:staticcheck // formulas read better unqualified
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

func TestDatasetLinesUpFeaturesLabelsAndPrices(t *testing.T) {
	series := market(1, 200)
	data, counts, err := Inputs{}.Dataset(ctx, Set{Close(), Lag(Close(), 3)}, label.Return{Horizons: []int{2}}, series)
	require.NoError(t, err)
	assert.Equal(t, Counts{WarmUp: 3, Unlabelled: 2, Labelled: 195}, counts)
	assert.Equal(t, 3, data.LookBack())
	assert.Equal(t, series.End(199), data.Unlabelled().At(1))

	fold := fixture.Must(split.Holdout{}.Split(data))[0]
	outcome := fixture.Must(fold.Test.Evaluate(ctx, fixture.Must(baseline.Ridge{}.Fit(ctx, fold.Train))))
	prices, values := outcome.Market(), valuesOf(fold.Test)
	for row := range fold.Test.Len() {
		i := 198 - fold.Test.Len() + row
		bar, next := series.Bar(i), series.Bar(i+1)
		require.Equal(t, bar.End, fold.Test.At(row))
		near(t, []float64{bar.Close, series.Bar(i - 3).Close}, values[2*row:][:2], 0)
		forward := series.Bar(i+2).Close/bar.Close - 1
		near(t, []float64{forward, forward, bar.Close, next.Open, next.Close},
			[]float64{outcome.Actual(0)[row], prices.Return[row], prices.Close[row], prices.Fill[row], prices.Next[row]}, 1e-14)
	}
}

func TestLookBackCoversTheLabelAndCumulativeFeatures(t *testing.T) {
	series := market(1, 200)
	assert.Equal(t, 40, fixture.Must(Dataset(Set{Close()}, label.Direction{Window: 40}, series)).LookBack())
	assert.Equal(t, split.Unbounded, fixture.Must(Dataset(Set{OBV()}, label.Sign{}, series)).LookBack())
}

func TestTooShortSeriesSaysHowManyBarsAreNeeded(t *testing.T) {
	series := market(1, 100)
	for _, n := range []int{0, 1, 60, 61, 65} {
		_, err := Dataset(Standard(), label.Direction{Horizon: 5}, series.Slice(0, n))
		require.ErrorIs(t, err, split.ErrTooFew)
		assert.ErrorContains(t, err, "at least 66 are needed")
	}
	assert.Equal(t, 1, fixture.Must(Dataset(Standard(), label.Direction{Horizon: 5}, series.Slice(0, 66))).Len())
	assert.Equal(t, 39, fixture.Must(Dataset(Standard(), label.Sign{}, series.Slice(0, 9).Named("NEW"), series)).Len())
}

type fixedLabels struct{ labels *label.Labels }

func (f fixedLabels) Label(*bars.Series) (*label.Labels, error) { return f.labels, nil }

func TestDatasetRefusesBadArguments(t *testing.T) {
	series := market(1, 100)
	failure := func(_ *split.Dataset, err error) error { return err }
	assert.ErrorIs(t, failure(Dataset(Standard(), label.Sign{})), split.ErrTooFew)
	assert.ErrorIs(t, failure(Dataset(Standard(), nil, series)), split.ErrSetting)
	assert.ErrorIs(t, failure(Dataset(Standard(), label.Sign{}, nil)), split.ErrSetting)
	assert.ErrorIs(t, failure(Dataset(Standard(), label.Sign{}, series, series)), split.ErrData)
	assert.ErrorIs(t, failure(Dataset(Standard(), fixedLabels{}, series)), split.ErrData)
	assert.ErrorIs(t, failure(Dataset(Standard(), fixedLabels{label.Undefined(99, "y")}, series)), split.ErrData)

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, _, err := Inputs{}.Dataset(cancelled, Standard(), label.Sign{}, series)
	assert.ErrorIs(t, err, context.Canceled)
	_, err = Standard().Stream(cancelled, series)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestStandardIsFiniteOnAwkwardSeries(t *testing.T) {
	series := market(4, 400)
	for name, c := range map[string]struct {
		series     *bars.Series
		has, lacks []string
	}{
		"flat and untraded stretch": {edited(series, func(i int, b *bars.Bar) {
			if i >= 100 && i < 200 {
				*b = bars.Bar{End: b.End, Close: 50.1}
			} else if i%7 == 0 {
				b.Volume = nan
			}
		}), []string{"volume_20", "range_5", "year_sin"}, []string{"day_sin"}},
		"fund with steady growth": {edited(series, func(i int, b *bars.Bar) {
			*b = bars.Bar{End: b.End, Close: math.Pow(1.0002, float64(i))}
		}), nil, []string{"volume_20", "range_5"}},
		"rare volume": {edited(series, func(i int, b *bars.Bar) { b.Volume *= float64(i / 390) }), nil, []string{"volume_20"}},
		"intraday":    {fixture.Must(bars.Market{Bars: 400, Interval: time.Hour}.Series()), []string{"day_sin"}, []string{"year_sin"}},
	} {
		data := fixture.Must(Dataset(Standard(), label.Sign{}, c.series))
		assert.Equal(t, 339, data.Len(), name)
		assert.NoError(t, split.ReadFinite(valuesOf(data), data, 0, data.Len()), name)
		assert.Subset(t, data.Layout().Columns(), c.has, name)
		for _, column := range c.lacks {
			assert.NotContains(t, data.Layout().Columns(), column, name)
		}
	}
}

func TestBuiltInSetsIgnoreTheLevelOfPrices(t *testing.T) {
	compute := func(set Set, k float64) Columns {
		rescale := func(_ int, b *bars.Bar) { b.Open, b.High, b.Low, b.Close = k*b.Open, k*b.High, k*b.Low, k*b.Close }
		in := Inputs{Context: []*bars.Series{edited(market(2, 200).Named("I"), rescale)}}
		return fixture.Must(in.Compute(ctx, set, edited(market(1, 200), rescale)))[0]
	}
	study := PruningStudy(Context{Symbol: "I", SameMarket: true})
	assert.Len(t, study, 20)
	for _, set := range []Set{Standard(), study} {
		want := compute(set, 1)
		for k, tolerance := range map[float64]float64{1024: 0, 0.0037: 1e-10, 9e6: 1e-10} {
			for j, got := range compute(set, k).Values {
				near(t, want.Values[j], got, tolerance, want.Names[j], k)
			}
		}
	}
}

func TestALinearModelOnStandardFindsAPlantedEdgeOnly(t *testing.T) {
	const markets = 8
	skill := func(autocorrelation float64) (mean float64) {
		for seed := range uint64(markets) {
			series := fixture.Must(bars.Market{Seed: seed, Autocorrelation: autocorrelation}.Series())
			fold := fixture.Must(split.Holdout{}.Split(fixture.Must(Dataset(Standard(), label.Return{}, series))))[0]
			model := fixture.Must(scale.Then(scale.Standard{}, baseline.Ridge{}).Fit(ctx, fold.Train))
			outcome := fixture.Must(fold.Test.Evaluate(ctx, model))
			mean += stat.Correlation(outcome.Actual(0), outcome.Predicted(0), nil) / markets
		}
		return mean
	}
	assert.Greater(t, skill(0.2), 0.13)
	assert.InDelta(t, 0, skill(0), 0.04)
}

func TestContextIsNeverSeenFromALaterTime(t *testing.T) {
	at := func(s *bars.Series, hour, offset int) *bars.Series {
		return fixture.Must(s.ClosingAt(hour, 0, time.FixedZone("", offset*3600)))
	}
	asset, index := closes("A", 1, 1, 1), closes("I", 10, 20, 30)
	sameDate, dateBefore := []float64{10, 20, 30}, []float64{nan, 10, 20}
	for name, c := range map[string]struct {
		asset, index *bars.Series
		sameMarket   bool
		want         []float64
	}{
		"dates only":                         {asset, index, false, dateBefore},
		"one market":                         {asset, index, true, sameDate},
		"context closes later":               {at(asset, 16, 7), at(index, 16, -5), true, dateBefore},
		"context closes sooner":              {at(asset, 16, -5), at(index, 16, 7), false, sameDate},
		"both close together":                {at(asset, 16, 0), at(index, 16, 0), false, sameDate},
		"only the context has times":         {asset, at(index, 1, 0), true, dateBefore},
		"only the asset has times":           {at(asset, 16, 0), index, true, dateBefore},
		"an evening that is tomorrow in UTC": {at(asset, 20, -5), index, false, dateBefore},
	} {
		set, in := Set{Context{Symbol: "I", SameMarket: c.sameMarket}.Of(Close())}, Inputs{Context: []*bars.Series{c.index}}
		near(t, c.want, fixture.Must(in.Compute(ctx, set, c.asset))[0].Values[0], 0, name)
		stream := fixture.Must(in.Streams(ctx, set, 1, c.asset.Slice(0, 0)))[0]
		for i, bar := range listOf(c.asset) {
			require.NoError(t, stream.Push(bar))
			near(t, c.want[i:i+1], stream.Row(nil), 0, name)
		}
	}
}

func TestContextRunsOnItsOwnBarsAndGoesStale(t *testing.T) {
	var weekly []bars.Bar
	for week := range 4 {
		weekly = append(weekly, bars.Bar{End: date(7 * week), Close: float64(1 + week*week)})
	}
	in := Inputs{Context: []*bars.Series{fixture.Must(bars.NewDaily("I", weekly))}}
	set := Set{Lag(Context{Symbol: "I", SameMarket: true, MaxAge: 7 * 24 * time.Hour}.Of(Change(Close(), 2)), 1)}
	asset := closes("A", slices.Repeat([]float64{1}, 32)...)
	got := fixture.Must(in.Compute(ctx, set, asset))[0]
	assert.Equal(t, 15, got.WarmUp)
	near(t, slices.Concat([]float64{nan}, slices.Repeat([]float64{4}, 7), slices.Repeat([]float64{8}, 8), []float64{nan, nan}), got.Values[0][14:], 0)

	data, _, err := in.Dataset(ctx, set, label.Return{}, asset)
	require.NoError(t, err)
	assert.Equal(t, 1+14+7, data.LookBack(), "the lag, two weeks, and a week of waiting")
	_, _, err = in.Dataset(ctx, set, label.Return{}, asset.Slice(0, 10))
	assert.ErrorContains(t, err, "context")
}

func TestFactsJoinByPublicationAndLeaveGaps(t *testing.T) {
	in := Inputs{Facts: []Fact{
		{Asset: "A", Name: "eps", Published: date(5).Add(9 * time.Hour), Value: 2},
		{Asset: "A", Name: "eps", Published: date(1), Value: 1},
	}}
	ones := slices.Repeat([]float64{1}, 8)
	data, counts, err := in.Dataset(ctx, Set{Published("eps", 72*time.Hour)}, label.Return{}, closes("A", ones...), closes("B", 1, 1))
	require.NoError(t, err)
	assert.Zero(t, counts.WarmUp)
	near(t, []float64{nan, nan /* B */, nan, 1, 1, nan, nan, 2}, valuesOf(data), 0)

	in.Facts = append(in.Facts, Fact{Asset: "A", Name: "eps", Published: date(1), Value: 3})
	_, err = in.Compute(ctx, Set{Close()}, closes("A", 1))
	assert.ErrorIs(t, err, split.ErrData)
}

func TestRanksCountTheMembersOfTheDate(t *testing.T) {
	panel := []*bars.Series{closes("A", 1, 1, 1), closes("B", 2, 2, 2), closes("C", 3, 2, 9), closes("D", 6)}
	set := Set{Rank(Close()), CrossZScore(Close())}
	_, err := Inputs{}.Compute(ctx, set, panel...)
	require.ErrorIs(t, err, split.ErrLeak)

	in := Inputs{OneMarket: true, Universe: []Membership{{Asset: "A"}, {Asset: "B"}, {Asset: "C", To: date(2)}}}
	got := fixture.Must(in.Compute(ctx, set, panel...))
	near(t, []float64{1. / 6, 1. / 6, 0.25}, got[0].Values[0], 1e-15)
	near(t, []float64{5. / 6, 2. / 3, 1}, got[2].Values[0], 1e-15)
	near(t, []float64{-1, -2 / math.Sqrt(3), -math.Sqrt(0.5)}, got[0].Values[1], 1e-15)
	near(t, []float64{1, 4}, rowOf(got[3], 0), 1e-15)

	for a, s := range panel {
		panel[a] = s.AsTraded()
	}
	_, counts, err := in.Dataset(ctx, set, label.Return{}, panel...)
	require.NoError(t, err)
	assert.Equal(t, Counts{Outside: 2, Unlabelled: 2, Labelled: 6}, counts)
}

func TestTimedSeriesTakeZerosAndColumnsKnownInAdvance(t *testing.T) {
	series := timed(0, 3, 0, -1, nan, 5)
	series.Columns["holiday"] = []float64{0, 0, 1, 0, 0, 1}
	in := Inputs{Events: []Event{{Name: "sale", From: date(3), To: date(4), Value: 7}}}
	set, target := Set{Change(x, 1), Ahead("holiday", 1), Scheduled("sale", 24*time.Hour)}, Target{Column: "x", Horizons: []int{1}}
	_, _, err := in.TimedDataset(ctx, set, target, series)
	require.ErrorIs(t, err, split.ErrLeak)

	series.KnownInAdvance = []string{"holiday"}
	data, counts, err := in.TimedDataset(ctx, set, target, series)
	require.NoError(t, err)
	assert.Equal(t, Counts{WarmUp: 1, Unlabelled: 2, Labelled: 3}, counts)
	near(t, []float64{3, 1, 0, -3, 0, 7, nan, 1, 0}, valuesOf(data), 0)
	known, _ := data.Known(1, 1, 0)
	assert.Equal(t, 0.0, known, "the label of the row before is this row's value")

	_, _, err = in.TimedDataset(ctx, set, Target{Column: "x"}, series)
	assert.ErrorIs(t, err, split.ErrSetting)
	series.Times[2] = series.Times[1]
	_, _, err = in.TimedDataset(ctx, set, target, series)
	assert.ErrorIs(t, err, split.ErrData)
}

func TestCalendarReadsItsOwnZone(t *testing.T) {
	late := time.Date(2024, 2, 29, 22, 30, 0, 0, time.UTC)
	terms := func(c Calendar, s *bars.Series) []float64 {
		return rowOf(fixture.Must(Set{c.Weekday(), c.Month(), c.DayOfMonth(), c.DayOfYear(), c.Hour()}.Compute(ctx, s)), 0)
	}
	list := []bars.Bar{{End: late.In(time.FixedZone("", -3600)), Close: 1}}
	jakarta := Calendar{Zone: "Asia/Jakarta"}
	assert.Equal(t, []float64{4, 2, 29, 60, 22.5}, terms(Calendar{}, fixture.Must(bars.New("A", list))))
	assert.Equal(t, []float64{5, 3, 1, 61, 5.5}, terms(jakarta, fixture.Must(bars.New("A", list))))
	assert.Equal(t, []float64{4, 2, 29, 60}, terms(jakarta, fixture.Must(bars.NewDaily("A", list)))[:4])
}
