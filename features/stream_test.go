package features_test

import (
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/baseline"
	. "github.com/nopeek-go/nopeek/features" //nolint:staticcheck // formulas read better unqualified
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
)

func TestStreamHasTheBitsOfTheBatchAcrossRestarts(t *testing.T) {
	series := market(1, 600)
	for _, n := range []int{1, 2, 5, 37} {
		set := append(catalogue(n), Standard()...).For(series)
		batch := fixture.Must(set.Compute(ctx, series))
		stream := fixture.Must(set.Stream(ctx, series.Slice(0, n-1)))
		for i := n - 1; i < series.Len(); i++ {
			if i == n-1 || i == n+2 || i%171 == 50 {
				stream = fixture.Reload(stream)
			}
			require.NoError(t, stream.Push(series.Bar(i)))
			near(t, rowOf(batch, i), stream.Row(nil), 0, n, i)
			require.Equal(t, i >= batch.WarmUp, stream.Ready())
			require.Equal(t, i >= batch.WarmUp, stream.Rows().Len() == 1)
		}
	}
}

func TestStreamKeepsTheWindowsOfTheDataset(t *testing.T) {
	const window = 7
	series, set := market(1, 40), Set{RSI(Close(), 5), Returns(Close(), 1)}
	data := fixture.Must(Dataset(set, label.Return{}, series))
	stream := fixture.Must(Inputs{}.Streams(ctx, set, window, series.Slice(0, 5)))[0]
	want, got := make([]float64, 2*window), make([]float64, 2*window)
	for row := range data.Len() {
		require.NoError(t, stream.Push(series.Bar(5+row)))
		stream = fixture.Reload(stream)
		require.Equal(t, data.Window(want, row, window), stream.Rows().Window(got, 0, window))
		near(t, want, got, 0)
		require.Equal(t, data.At(row), stream.Rows().At(0))
	}
}

// joinedSet uses every kind of input.
func joinedSet() Set {
	move := Returns(Close(), 1)
	return Set{
		Beta(move, Context{Symbol: "I", SameMarket: true}.Of(move), 5), EMA(Context{Symbol: "I"}.Of(RSI(Close(), 6)), 3),
		Rank(SMA(move, 3)), CrossZScore(SMA(Rank(move), 2)), Close().Div(Published("eps", 240*time.Hour)), Scheduled("holiday", 24*time.Hour),
	}
}

func joinedInputs(index *bars.Series) Inputs {
	return Inputs{
		Context: []*bars.Series{index}, OneMarket: true,
		Facts:    []Fact{{Name: "eps", Published: time.Date(2000, 2, 1, 0, 0, 0, 0, time.UTC), Value: 3}},
		Events:   []Event{{Name: "holiday", From: time.Date(2000, 2, 9, 0, 0, 0, 0, time.UTC), To: time.Date(2000, 2, 11, 0, 0, 0, 0, time.UTC), Value: 1}},
		Universe: []Membership{{Asset: "SYN1"}, {Asset: "SYN2"}, {Asset: "SYN3", From: time.Date(2000, 3, 1, 0, 0, 0, 0, time.UTC)}},
	}
}

func TestPanelStreamsHaveTheBitsOfTheBatch(t *testing.T) {
	panel, index := fixture.Must(bars.Market{Seed: 1, Bars: 90}.Panel(3)), market(2, 90).Named("I")
	batch := fixture.Must(joinedInputs(index).Compute(ctx, joinedSet(), panel...))
	for _, start := range []int{0, 20} {
		in := joinedInputs(index.Slice(0, start))
		streams := fixture.Must(in.Streams(ctx, joinedSet(), 1, panel[0].Slice(0, start), panel[1].Slice(0, start), panel[2].Slice(0, start)))
		for i := start; i < 90; i++ {
			var next []bars.Bar
			for a := range streams {
				require.NoError(t, streams[a].PushContext("I", index.Bar(i)))
				require.ErrorIs(t, streams[a].PushContext("I", index.Bar(i)), split.ErrData)
				if next = append(next, panel[a].Bar(i)); i%30 == 4 {
					streams[a] = fixture.Reload(streams[a])
					require.ErrorContains(t, streams[a].Push(next[a]), "Refresh")
					require.NoError(t, streams[a].Refresh(in))
				}
			}
			require.ErrorContains(t, streams[0].Push(next[0]), "PushTogether")
			require.Error(t, PushTogether([]*Stream{streams[0], streams[0]}, next[:2]))
			require.Error(t, PushTogether(streams, []bars.Bar{next[0], next[1], {End: next[2].End, Close: nan}}))
			require.NoError(t, PushTogether(streams, next))
			for a, s := range streams {
				near(t, rowOf(batch[a], i), s.Row(nil), 0, a, i)
				require.Equal(t, i >= batch[a].WarmUp, s.Ready())
			}
		}
	}
}

func TestTimedStreamHasTheBitsOfTheBatch(t *testing.T) {
	values := []float64{0, 3, 0, -1, nan, 5, 0, 2, 2}
	whole, history := timed(values...), timed(values[:4]...)
	whole.Columns["holiday"], history.Columns["holiday"] = []float64{0, 0, 1, 0, 0, 1, 0, 0, 1}, []float64{0, 0, 1, 0}
	whole.KnownInAdvance, history.KnownInAdvance = []string{"holiday"}, []string{"holiday"}
	set := Set{EMA(x, 2), Sum(Ahead("holiday", 1), 2)}
	batch, stream := fixture.Must(whole.Compute(ctx, set)), fixture.Must(Inputs{}.TimedStream(ctx, set, 1, history))
	require.Equal(t, []string{"ahead(holiday,1)", "x"}, stream.Fields())
	for i := 3; i < 8; i++ {
		require.ErrorIs(t, stream.PushValues(date(i), []float64{0, math.Inf(1)}), split.ErrData)
		require.ErrorIs(t, stream.PushValues(date(i), nil), split.ErrMismatch)
		require.NoError(t, stream.PushValues(date(i), []float64{whole.Columns["holiday"][i+1], values[i]}))
		stream = fixture.Reload(stream)
		near(t, rowOf(batch, i), stream.Row(nil), 0, i)
	}
	assert.ErrorIs(t, stream.Push(bars.Bar{End: date(20), Close: 1}), split.ErrMismatch)
}

func TestARefusedBarLeavesTheStateWhole(t *testing.T) {
	series := market(1, 101)
	stream := fixture.Must(Standard().Stream(ctx, series.Slice(0, 100)))
	before := fixture.Bytes(stream)
	for name, spoil := range map[string]func(*bars.Bar){
		"late":                  func(b *bars.Bar) { b.End = series.End(50) },
		"repeated":              func(b *bars.Bar) { b.End = series.End(99) },
		"another hour, one day": func(b *bars.Bar) { b.End = series.End(99).Add(time.Millisecond) },
		"no time":               func(b *bars.Bar) { b.End = time.Time{} },
		"far future":            func(b *bars.Bar) { b.End = b.End.AddDate(900, 0, 0) },
		"NaN close":             func(b *bars.Bar) { b.Close = nan },
		"infinite high":         func(b *bars.Bar) { b.High = math.Inf(1) },
		"zero low":              func(b *bars.Bar) { b.Low = 0 },
		"NaN volume":            func(b *bars.Bar) { b.Volume = nan },
		"negative volume":       func(b *bars.Bar) { b.Volume = -1 },
	} {
		bar := series.Bar(100)
		spoil(&bar)
		assert.ErrorIs(t, stream.Push(bar), split.ErrData, name)
		assert.Equal(t, before, fixture.Bytes(stream), name)
	}
	require.NoError(t, stream.Push(series.Bar(100)))
	near(t, rowOf(fixture.Must(Standard().Compute(ctx, series)), 100), stream.Row(nil), 0)
	assert.ErrorIs(t, new(Stream).Push(series.Bar(0)), split.ErrSetting)
	assert.ErrorIs(t, stream.PushContext("I", series.Bar(0)), split.ErrMismatch)
}

func trained(series *bars.Series, labeler label.Labeler, learner split.Learner[split.Model]) (*Bundle, *split.Dataset) {
	data := fixture.Must(Dataset(Standard(), labeler, series))
	return fixture.Must(NewBundle(Standard(), fixture.Must(learner.Fit(ctx, data.TrainAll())))), data
}

func TestLivePredictionsOfAReloadedPipelineEqualTheBatch(t *testing.T) {
	series := market(1, 300)
	for _, learner := range []split.Learner[split.Model]{
		split.Any(scale.Then(scale.Standard{}, forest.Boosted{Rounds: 20, Patience: forest.Off})),
		split.Any(scale.Then(scale.Chain(scale.Standard{}, scale.PCA{}), baseline.Logistic{})),
	} {
		original, data := trained(series, label.Direction{Horizon: 2}, learner)
		want, bundle := fixture.Predict(original.Model(), data), fixture.Reload(original)
		var group sync.WaitGroup
		got := make([][]float64, 4)
		for g := range got {
			group.Go(func() {
				stream := fixture.Must(bundle.Stream(ctx, series.Slice(0, 60)))
				var forecast split.Prediction
				for row := range data.Len() {
					if row == 50*g {
						stream = fixture.Reload(stream)
					}
					assert.NoError(t, stream.Push(series.Bar(60+row)))
					assert.NoError(t, bundle.Predict(ctx, &forecast, stream))
					got[g] = append(got[g], forecast.Values()...)
				}
			})
		}
		group.Wait()
		for _, live := range got {
			near(t, want, live, 0)
		}

		explainer, last := fixture.Must(shap.New(bundle.Model(), data.TrainAll())), series.Slice(0, 60+data.Len())
		live := fixture.Must(explainer.Explain(ctx, fixture.Must(bundle.Stream(ctx, last)).Rows()))
		near(t, fixture.Must(explainer.Explain(ctx, lastRow{data})).Row(0, 0), live.Row(0, 0), 0)
	}
}

type lastRow struct{ split.Rows }

func (lastRow) Len() int                             { return 1 }
func (r lastRow) At(int) time.Time                   { return r.Rows.At(r.Rows.Len() - 1) }
func (r lastRow) Window(dst []float64, _, n int) int { return r.Rows.Window(dst, r.Rows.Len()-1, n) }
func (r lastRow) Read(dst []float64, _, _ int)       { r.Window(dst, 0, 1) }

func TestBundleRefusesBarsOfAnotherLength(t *testing.T) {
	series := market(1, 200)
	bundle, _ := trained(series, label.Return{}, split.Any(scale.Then(scale.Standard{}, baseline.Ridge{})))
	for step, want := range map[time.Duration]error{time.Hour: split.ErrMismatch, 24 * time.Hour: nil, 7 * 24 * time.Hour: split.ErrMismatch} {
		list := make([]bars.Bar, series.Len())
		for i := range list {
			list[i] = series.Bar(i)
			list[i].End = series.End(0).Add(time.Duration(i) * step)
		}
		stream := fixture.Must(bundle.Stream(ctx, fixture.Must(bars.New("X", list))))
		assert.ErrorIs(t, fixture.Reload(bundle).Predict(ctx, new(split.Prediction), fixture.Reload(stream)), want, step)
	}
}

func TestBundleNamesTheColumnsThatDiffer(t *testing.T) {
	series := market(1, 200)
	bundle, _ := trained(series, label.Return{}, split.Any(scale.Then(scale.Standard{}, baseline.Ridge{})))
	_, err := NewBundle(Standard()[1:], bundle.Model())
	require.ErrorIs(t, err, split.ErrMismatch)
	assert.ErrorContains(t, err, `["return_0"]`)
	_, bare := bundle.Model().(*split.Pipeline).Parts()
	_, err = NewBundle(Standard(), bare)
	assert.ErrorIs(t, err, split.ErrMismatch)
	_, err = NewBundle(Standard(), nil)
	assert.ErrorIs(t, err, split.ErrSetting)

	predict := func(set Set, history *bars.Series) error {
		return bundle.Predict(ctx, new(split.Prediction), fixture.Must(set.Stream(ctx, history)))
	}
	require.NoError(t, predict(Standard(), series))
	assert.ErrorContains(t, predict(Standard()[1:], series), `lack ["return_0"]`)
	redefined := bundle.Features()
	redefined[6] = RSI(Close(), 15).Named("rsi_14")
	assert.ErrorContains(t, predict(redefined, series), `definitions of the columns ["rsi_14"]`)
	assert.ErrorContains(t, predict(Standard(), series.Slice(0, 58)), "3 more bars")
}

// liveBar returns a function that takes one more bar through Standard and 200 trees.
func liveBar(t testing.TB) func() {
	hourly := fixture.Must(bars.Market{Seed: 1, Bars: 1000, Interval: time.Hour}.Series())
	bundle, _ := trained(hourly, label.Return{}, split.Any(forest.Boosted{Rounds: 200, Depth: 6, Patience: forest.Off}))
	stream, list := fixture.Must(bundle.Stream(ctx, hourly)), listOf(hourly)
	var forecast split.Prediction
	i := 0
	return func() {
		i++
		bar := list[i%len(list)]
		bar.End = stream.Last().Add(time.Minute)
		if err := stream.Push(bar); err != nil {
			t.Fatal(err)
		}
		if err := bundle.Predict(ctx, &forecast, stream); err != nil {
			t.Fatal(err)
		}
	}
}

// repeated makes a rare allocation show, as AllocsPerRun rounds down.
func repeated(f func()) func() {
	return func() {
		for range 100 {
			f()
		}
	}
}

func TestTheLivePathAllocatesNothing(t *testing.T) {
	if !raceDetector { // under which sync.Pool drops values
		assert.Zero(t, testing.AllocsPerRun(3, repeated(liveBar(t))))
	}
	series := market(1, 500)
	in := joinedInputs(series.Named("I").Slice(0, 50))
	streams := fixture.Must(in.Streams(ctx, append(catalogue(5), joinedSet()...), 4, series.Slice(0, 50)))
	next, i := make([]bars.Bar, 1), 50
	assert.Zero(t, testing.AllocsPerRun(3, repeated(func() {
		next[0], i = series.Bar(i), i+1
		if streams[0].PushContext("I", next[0]) != nil || PushTogether(streams, next) != nil {
			t.Fatal("a bar was refused")
		}
	})))
}

func BenchmarkLiveBar(b *testing.B) {
	next := liveBar(b)
	b.ReportAllocs()
	for b.Loop() {
		next()
	}
}
