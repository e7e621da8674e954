package split_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func TestBadTablesAreRefusedByName(t *testing.T) {
	for want, spoil := range map[string]func(*split.Table){
		"needs Until":                     func(t *split.Table) { t.Until = nil },
		"row 2: Until":                    func(t *split.Table) { t.Until[2] = t.At[2] },
		"row 1: At":                       func(t *split.Table) { t.At[1] = time.Time{} },
		"row 3: target 0 is +Inf":         func(t *split.Table) { t.Targets[0][3] = math.Inf(1) },
		"row 0: target 1 is NaN":          func(t *split.Table) { t.Targets = append(t.Targets, []float64{math.NaN(), 0, 0, 0}) },
		"row 0: TargetUntil[0]":           func(t *split.Table) { t.TargetUntil = [][]time.Time{t.At} },
		"no later than Until":             func(t *split.Table) { t.TargetUntil = [][]time.Time{counting(4, 2).Until} },
		"TargetUntil[0] has length 0":     func(t *split.Table) { t.TargetUntil = [][]time.Time{nil} },
		"rows 1 and 2 are both at":        func(t *split.Table) { t.At[2] = t.At[1] },
		"row 1: the weight is -1":         func(t *split.Table) { t.Weights = []float64{1, -1, 1, 1} },
		"Weights has length 1, not 4":     func(t *split.Table) { t.Weights = []float64{1} },
		"slice 1 of Features has length":  func(t *split.Table) { t.Features = split.FromRows([][]float64{{1}, {1, 2}, {1}, {1}}) },
		"row 2: the label 102 is not":     func(t *split.Table) { t.Classes = []float64{100, 101} },
		"in rising order":                 func(t *split.Table) { t.Classes = []float64{1, 0} },
		`two columns are named "a"`:       func(t *split.Table) { t.Features, t.Columns = mat.NewDense(4, 2, nil), []string{"a", "a"} },
		"row 0: the return is NaN":        func(t *split.Table) { t.Market = &split.Market{Return: []float64{math.NaN(), 0, 0, 0}} },
		"a column of Features has length": func(t *split.Table) { t.Features = mat.NewDense(3, 1, nil) },
	} {
		table := counting(4, 1)
		spoil(&table)
		_, err := split.New(table)
		assert.ErrorContains(t, err, want)
	}
}

func TestADatasetSharesNoMemory(t *testing.T) {
	table := counting(5, 1)
	features := mat.NewDense(5, 1, []float64{0, 1, 2, 3, 4})
	table.Features, table.Weights = features, []float64{1, 1, 1, 1, 1}
	data := dataset(table)
	before, train := data.Fingerprint(), data.TrainAll()
	features.Set(0, 0, 9)
	table.Targets[0][0], table.Weights[0] = 9, 9
	train.Targets()[0], train.Weights()[0], train.Task().Targets[0], train.Layout().Columns()[0], data.Assets()[0] = 9, 9, "z", "z", "z"
	numbers(fixture.Must(train.Apply(vandal{shiftOf(train, 0)})))
	assert.Equal(t, before, data.Fingerprint())
}

type vandal struct{ *shift }

func (vandal) Map(_, row []float64) { row[0] = -1 }

func TestUnlabelledRowsServeOnlyAsHistory(t *testing.T) {
	table := counting(6, 2)
	table.Targets[0][2], table.Targets[0][5] = math.NaN(), math.NaN()
	data, window := dataset(table), make([]float64, 3)
	assert.Equal(t, []int{0, 1, 3, 4}, numbers(data))
	assert.Equal(t, []int{2, 5}, numbers(data.Unlabelled()))
	data.Window(window, 2, 3)
	assert.Equal(t, []float64{1, 2, 3}, window)

	for back, want := range []float64{math.NaN(), math.NaN(), math.NaN(), 101, 100} {
		label, more := data.Known(3, back, 0)
		assert.True(t, more)
		assert.True(t, label == want || math.IsNaN(label) && math.IsNaN(want), "back %d gave %v", back, label)
	}
	_, more := data.Known(3, 5, 0)
	assert.False(t, more)
}

func TestNaNInAModelsInputIsNamed(t *testing.T) {
	rows := fixture.Normal(1, 9, 3)
	rows[7][1] = math.NaN()
	rows[2][0], rows[3][0] = math.MaxFloat64, math.MaxFloat64 // finite, though their sum is not
	data, buffer := dataset(fixture.Table(rows, make([]float64, 9))), make([]float64, 27)
	require.NoError(t, split.ReadFinite(buffer, data, 0, 7))
	assert.ErrorContains(t, split.ReadFinite(buffer, data, 1, 9), `row 7 (at 2000-01-08) has NaN in column "x1"`)
	_, err := split.WindowFinite(buffer, data, 8, 2)
	assert.ErrorIs(t, err, split.ErrData)
}

func TestWeightsByUniquenessAndClass(t *testing.T) {
	// Labels span bars 1-3, 3-4 and 5-6: only bar 3 is shared.
	table := counting(5, 1)
	table.Targets[0] = []float64{0, math.NaN(), 0, math.NaN(), 1}
	table.Until[0], table.Until[2], table.Until[4], table.Classes = day(3), day(4), day(6), []float64{0, 1, 2}
	train := dataset(table).TrainAll()
	assert.InDeltaSlice(t, []float64{5.0 / 6, 0.75, 1}, train.Uniqueness(), 1e-15)
	assert.Equal(t, []float64{0.75, 0.75, 1.5}, train.Balance())
	assert.True(t, train.Overlaps())
	assert.False(t, dataset(counting(5, 1)).TrainAll().Overlaps())

	twice := fixture.Must(fixture.Must(train.Reweight([]float64{1, 2, 3})).Reweight([]float64{0, 2, 2}))
	assert.Equal(t, []float64{0, 4, 6}, twice.Weights())
	assert.Nil(t, train.Weights())
	assert.ErrorIs(t, twice.Check(3), split.ErrTooFew)
}

func TestAFrameSlidesItsWindows(t *testing.T) {
	frame, window := split.NewFrame(split.NewLayout("x0"), 2, 3), make([]float64, 4)
	frame.Push(1, []float64{1, 2})
	assert.Equal(t, 2, frame.Window(window, 1, 4))
	assert.Equal(t, []float64{0, 0, 1, 2}, window)
	frame.Push(1, []float64{3, 4})
	frame.Set(0, []float64{5, 6, 7, 8})
	assert.Equal(t, []int{8, 4}, numbers(frame))

	shifted := fixture.Must(split.Apply(frame, shiftOf(dataset(counting(3, 1)).TrainAll(), 10)))
	assert.Equal(t, 3, shifted.Window(window, 1, 4))
	assert.Equal(t, []float64{0, 12, 13, 14}, window, "the padding is not transformed")
}

func TestPoolAveragesRepeatedRows(t *testing.T) {
	folds := fixture.Must(split.WalkForward{Folds: 2}.Split(dataset(counting(9, 2))))
	score := func(k int, value float64) split.Outcome {
		return fixture.Must(folds[k].Test.Evaluate(t.Context(), &constant{folds[k].Train.Stamp("c"), value}))
	}
	pooled := fixture.Must(split.Pool(score(1, 100), score(0, 104), score(1, 110)))
	assert.Equal(t, []float64{104, 104, 104, 105, 105, 105}, pooled.Predicted(0))
	assert.Equal(t, []float64{1, 0, 1, 1, 4, 9}, pooled.Losses())
	assert.Equal(t, 2, pooled.Horizon())
	assert.Equal(t, []float64{104, 105}, pooled.Within(days(4, 5)).Actual(0))
	assert.Equal(t, 5, dayNumber(pooled.Until()[0]))
}

func TestAFingerprintTakesEveryNaNAsOne(t *testing.T) {
	with := func(x float64) string {
		return dataset(fixture.Table([][]float64{{1}, {x}}, []float64{1, 2})).Fingerprint()
	}
	assert.Equal(t, with(math.NaN()), with(math.Float64frombits(1<<64-1)))
	assert.NotEqual(t, with(math.NaN()), with(0))
}

func TestFindingsTravelWithADatasetAndLeaveItsFingerprint(t *testing.T) {
	table := counting(4, 1)
	plain := dataset(table)
	table.Findings = []string{"B is stale.", "A has a gap.", "B is stale."}
	doubted := dataset(table).WithSeed(3)
	table.Findings[0], doubted.Findings()[1] = "", ""
	assert.Equal(t, []string{"B is stale.", "A has a gap."}, doubted.Findings())
	assert.Equal(t, plain.Fingerprint(), doubted.Fingerprint())
	assert.Nil(t, plain.Findings())
}
