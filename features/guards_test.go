package features_test

import (
	"encoding/hex"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/baseline"
	. "github.com/nopeek-go/nopeek/features" //nolint:staticcheck // formulas read better unqualified
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

func TestAPanelRefusesLevelsThatMayBeAdjusted(t *testing.T) {
	a, b := sawtooth("A", 150), sawtooth("B", 150)
	in := Inputs{OneMarket: true, Context: []*bars.Series{a.Named("I")}, Facts: []Fact{{Name: "eps", Published: date(0), Value: 2}}}
	build := func(set Set, series ...*bars.Series) error {
		_, _, err := in.Dataset(ctx, set, label.Return{}, series...)
		return err
	}
	price, index := Close(), Context{Symbol: "I"}
	line, _, _ := MACD(price, 3, 6, 2)
	for _, e := range []Expr{
		Rank(price), Log(price), CrossZScore(Log(Open())), SMA(Rank(Low()), 3), ATR(5), line, Change(price, 1), price.Above(Const(5)),
		FracDiff(Log(price), 0.4, 9), median.Of(price), Rank(Volume()), price.Mul(Volume()), Abs(Returns(price, 1)).Div(price.Mul(Volume())),
		price.Div(Published("eps", 999*oneDay)), price.Div(index.Of(price)),
	} {
		err := build(append(Standard(), e), a, b)
		assert.ErrorIs(t, err, split.ErrLeak, e)
		assert.ErrorContains(t, err, e.String())
		assert.ErrorIs(t, build(Set{e}, a.AsTraded(), b), split.ErrLeak, e)
		assert.NoError(t, build(Set{e}, a.AsTraded(), b.AsTraded()), e)
		assert.NoError(t, build(Set{e}, a), e)
	}
	k, _ := Stochastic(5, 3, 3)
	assert.NoError(t, build(slices.Concat(Standard(), PruningStudy(index)[:19], Set{
		Rank(Returns(price, 5)), Change(Log(price), 3), ZScore(Log(Volume()), 9), k, CCI(9), ADX(5), MFI(5), Skew(price, 9), PercentB(price, 9, 2),
		Change(price, 1).Div(ATR(5).Add(Const(1e-9))), streak.Of(price), median.Of(price).Div(price), price.Above(SMA(price, 9)),
		index.Of(price), Published("eps", 999*oneDay), GarmanKlass(5), PeakDrawdown(price),
	}), a, b))
}

func TestNothingAfterARowChangesItsColumns(t *testing.T) {
	const row = 100
	whole := market(1, 500)
	from := func(first int, edit func(*bars.Bar)) func(int, *bars.Bar) {
		return func(i int, b *bars.Bar) {
			if i >= first {
				edit(b)
			}
		}
	}
	noVolume := func(b *bars.Bar) { b.Volume = 0 }
	noRange := func(b *bars.Bar) { b.Open, b.High, b.Low = 0, 0, 0 }
	lateRanges := edited(whole, func(i int, b *bars.Bar) {
		if i <= row {
			noRange(b)
			noVolume(b)
		}
	})
	lateFund := edited(edited(whole, from(0, noVolume)), from(0, noRange)).Slice(200, 500).Named("fund")
	for name, panel := range map[string][]*bars.Series{
		"volume stops": {edited(whole, from(row+1, noVolume))}, "ranges start": {lateRanges}, "a fund is listed": {whole, lateFund},
	} {
		early := fixture.Must(Inputs{}.Compute(ctx, Standard(), panel[0].Slice(0, row+1)))[0]
		late := fixture.Must(Inputs{}.Compute(ctx, Standard(), panel...))
		require.Equal(t, early.Names, late[0].Names, name)
		near(t, rowOf(early, row), rowOf(late[0], row), 0, name)
		assert.False(t, slices.ContainsFunc(rowOf(late[len(late)-1], row), math.IsNaN), name)
		assert.Len(t, fixture.Must(Inputs{}.Streams(ctx, Standard(), 1, panel...)), len(panel))
	}
	_, err := Inputs{}.Compute(ctx, Set{SMA(Volume(), 3)}, whole, lateFund)
	assert.ErrorIs(t, err, split.ErrMismatch)
}

func TestAModelRefusesOtherFormulasUnderItsNames(t *testing.T) {
	series := market(1, 200)
	same := Set{Returns(Close(), 1).Named("r")}
	fold := func(set Set) split.Fold {
		return fixture.Must(split.Holdout{}.Split(fixture.Must(Dataset(set, label.Return{}, series))))[0]
	}
	for _, learner := range []split.Learner[split.Model]{split.Any(baseline.Ridge{}), split.Any(scale.Then(scale.Standard{}, baseline.Ridge{}))} {
		model := fixture.Reload(fixture.Must(learner.Fit(ctx, fold(same).Train)))
		_, err := NewBundle(append(Standard(), same...), model)
		require.NoError(t, err)
		for _, other := range []Expr{ROC(Close(), 1), Returns(Open(), 1), Returns(Close(), 2), LogReturns(Close(), 1)} {
			_, err := NewBundle(Set{other.Named("r")}, model)
			assert.ErrorIs(t, err, split.ErrMismatch, other)
			_, err = fold(Set{other.Named("r")}).Test.Evaluate(ctx, model)
			assert.ErrorIs(t, err, split.ErrMismatch, other)
			stream := fixture.Must(Set{other.Named("r")}.Stream(ctx, series))
			assert.ErrorIs(t, model.Predict(ctx, new(split.Prediction), stream.Rows()), split.ErrMismatch, other)
		}
	}
}

// Saved models hold digests of definitions, so these bytes must never change.
func TestDefinitionsKeepTheirDigests(t *testing.T) {
	e := Context{Symbol: "I", SameMarket: true}.Of(EMA(Close(), 3)).Add(Const(0.5)).Named("x")
	in := Inputs{Context: []*bars.Series{sawtooth("I", 20)}}
	data, _, err := in.Dataset(ctx, Set{e}, label.Return{}, sawtooth("A", 20))
	require.NoError(t, err)
	saved := fixture.Bytes(fixture.Must(baseline.Ridge{}.Fit(ctx, data.TrainAll())))
	assert.Contains(t, hex.EncodeToString(saved), "97a39a83f7e7f1dd")
}

func TestAnAssetIsNeverRankedWithoutItsPeers(t *testing.T) {
	panel := fixture.Must(bars.Market{Seed: 1, Bars: 30}.Panel(10))
	in, set := Inputs{OneMarket: true}, Set{Rank(Returns(Close(), 1))}
	var history []*bars.Series
	var next []bars.Bar
	for _, s := range panel {
		history = append(history, s.Slice(0, 20))
		next = append(next, s.Bar(20))
	}
	streams := fixture.Must(in.Streams(ctx, set, 1, history...))
	assert.ErrorIs(t, PushTogether(streams[9:], next[9:]), split.ErrMismatch, "alone, before the others")
	require.NoError(t, PushTogether(streams[:5], next[:5]))
	assert.ErrorIs(t, PushTogether(streams[9:], next[9:]), split.ErrData, "alone, after the others")
	assert.ErrorIs(t, PushTogether(streams[5:], next[5:]), split.ErrData, "the other half")
	loaded := fixture.Reload(streams[9])
	require.NoError(t, loaded.Refresh(in))
	assert.ErrorIs(t, PushTogether([]*Stream{loaded}, next[9:]), split.ErrMismatch, "after a restart")

	onlyOneTrades := make([]bars.Bar, 10)
	onlyOneTrades[9] = panel[9].Bar(21)
	require.NoError(t, PushTogether(streams, onlyOneTrades))
	assert.Equal(t, []float64{0.5}, streams[9].Row(nil))
	assert.Equal(t, next[0].End, streams[0].Last())
}

// relabelled changes what a built-in labeler gives.
type relabelled struct {
	from label.Labeler
	edit func(*bars.Series, *label.Labels)
}

func (r relabelled) Label(s *bars.Series) (*label.Labels, error) {
	labels, err := r.from.Label(s)
	if err == nil {
		r.edit(s, labels)
	}
	return labels, err
}

func TestALabelThatReadsPastItsEndIsRefused(t *testing.T) {
	oneBarSooner := func(s *bars.Series, l *label.Labels) {
		for i := range s.Len() - 5 {
			if l.Defined(i) {
				l.Until[i] = s.End(i + 4)
			}
		}
	}
	lessTheBest := func(_ *bars.Series, l *label.Labels) {
		best := slices.Max(slices.DeleteFunc(slices.Clone(l.Targets), math.IsNaN))
		for i := range l.Targets {
			l.Targets[i] -= best
		}
	}
	unchanged := func(*bars.Series, *label.Labels) {}
	for _, series := range []*bars.Series{market(1, 200), fixture.Must(bars.Market{Bars: 200, Interval: time.Hour}.Series())} {
		for _, c := range []struct {
			labeler relabelled
			want    error
		}{
			{relabelled{label.Return{Horizons: []int{5}}, oneBarSooner}, split.ErrLeak},
			{relabelled{label.Direction{Horizon: 5}, oneBarSooner}, split.ErrLeak},
			{relabelled{label.Return{}, lessTheBest}, split.ErrLeak},
			{relabelled{label.Barrier{}, unchanged}, nil},
			{relabelled{label.Return{Horizons: []int{1, 9}, Delay: 1}, unchanged}, nil},
		} {
			_, err := Dataset(Standard(), c.labeler, series)
			assert.ErrorIs(t, err, c.want)
		}
	}
}

func TestAMissingZoneNamesTheRemedy(t *testing.T) {
	assert.ErrorContains(t, Calendar{Zone: "Mars/Olympus"}.Hour().Err(), `import _ "time/tzdata"`)
}
