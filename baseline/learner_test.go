package baseline

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/nopeek-go/nopeek/baseline/internal/points"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/splittest"
)

type learner = split.Learner[split.Model]

// A trial is a learner that reads features, and a task for it.
type trial struct {
	learner
	classes []float64
}

var trials = map[string]trial{
	"ridge": {split.Any(Ridge{}), nil}, "logistic": {split.Any(Logistic{}), threeClasses},
	"neighbours": {split.Any(Neighbours{}), nil}, "neighbours, classes": {split.Any(Neighbours{}), threeClasses},
	"svr": {split.Any(SVM{}), nil}, "svc": {split.Any(SVM{}), threeClasses}, "svc, two": {split.Any(SVM{}), []float64{0, 2}},
	"linear svr": {split.Any(SVM{Linear: true}), nil}, "linear svc": {split.Any(SVM{Linear: true}), threeClasses},
}

// signal gives a target, or the classes 0 and 2, from the first two columns.
func signal(x [][]float64, classes []float64) (y []float64) {
	for i, noise := range fixture.Normal(99, 1, len(x))[0] {
		if y = append(y, x[i][0]-x[i][1]+0.3*noise); classes != nil {
			y[i] = 1 + math.Copysign(1, y[i])
		}
	}
	return y
}

func TestLearnersPassTheKit(t *testing.T) {
	all := []trial{{split.Any(Mean{}), nil}, {split.Any(Drift{}), nil}, {split.Any(Majority{}), threeClasses}}
	for _, rule := range []split.Learner[*Rule]{Naive{}, Last{}, Seasonal{}, Rolling{}} {
		all = append(all, trial{split.Any(rule), nil}, trial{split.Any(rule), threeClasses})
	}
	for _, trial := range trials {
		all = append(all, trial)
	}
	for _, trial := range all {
		assert.NoError(t, splittest.Learner(t.Context(), trial.learner, splittest.Sample(trial.classes...)), "%#v", trial)
	}
}

func TestDefaultsLearnWhateverTheUnitsTwinsAndAbsentClasses(t *testing.T) {
	plain, awkward := fixture.Normal(1, 700, 3), [][]float64{}
	for i, row := range plain {
		plain[i] = append(row, row[0])
		awkward = append(awkward, []float64{row[0]*1e-9 + 1e-7, row[1]*1e6 + 1e9, row[2], row[0] * 3, 0.1})
	}
	for name, trial := range trials {
		y, weights := signal(plain, trial.classes), slices.Repeat([]float64{1e-4}, 500)
		want := fixture.Predict(fit(t, trial, trainOf(plain[:500], nil, trial.classes, y[:500])), fixture.Rows(plain[500:]))
		got := fixture.Predict(fit(t, trial, trainOf(awkward[:500], weights, trial.classes, y[:500])), fixture.Rows(awkward[500:]))
		assert.InDeltaSlice(t, want, got, 5e-3, name)
		if trial.classes == nil {
			assert.Greater(t, stat.RSquaredFrom(got, y[500:], nil), 0.85, name)
			continue
		}
		loss := 0.0
		for i, p := range slices.Collect(slices.Chunk(got, len(trial.classes))) {
			loss -= math.Log(p[slices.Index(trial.classes, y[500+i])]) / 200
			require.InDelta(t, 1, floats.Sum(p), 1e-12, name)
			require.Positive(t, slices.Min(p), name)
			require.True(t, len(p) == 2 || p[1] < 0.01, name)
		}
		assert.Less(t, loss, 0.3, name)
	}
}

func TestDefaultsStayNearTheBaseRateOnNoise(t *testing.T) {
	x := fixture.Normal(2, 1800, 21)
	var numbers, classes []float64
	for i, row := range x {
		numbers, classes, x[i] = append(numbers, row[20]), append(classes, max(0, min(2, math.Round(row[20]+1)))), row[:20]
	}
	test := fixture.Rows(x[800:])
	assert.Greater(t, stat.RSquaredFrom(fixture.Predict(fit(t, Ridge{}, trainOf(x[:800], nil, nil, numbers[:800])), test), numbers[800:], nil), -0.01)
	for _, name := range []string{"logistic", "neighbours, classes", "svc", "linear svc"} {
		p, loss := fixture.Predict(fit(t, trials[name], trainOf(x[:800], nil, threeClasses, classes[:800])), test), 0.0
		for i, class := range classes[800:] {
			loss -= math.Log(p[3*i+int(class)]) / 1000
		}
		assert.Less(t, loss, math.Log(3)+0.05, name)
	}
}

func TestRowsOfWeightZeroAreAbsent(t *testing.T) {
	x, weights := fixture.Normal(12, 300, 3), slices.Repeat([]float64{0, 0, 1, 2, 3}, 60)
	for name, trial := range trials {
		if split.ValidShare(trial.learner, split.Task{Classes: trial.classes}) > 0 {
			continue // absent rows still have times, which move the start of the Valid
		}
		y := signal(x, trial.classes)
		var keptX [][]float64
		var keptY, keptWeights []float64
		for i, weight := range weights {
			if weight > 0 {
				keptX, keptY, keptWeights = append(keptX, x[i]), append(keptY, y[i]), append(keptWeights, weight)
			}
		}
		assert.Equal(t, fixture.Predict(fit(t, trial, trainOf(keptX, keptWeights, trial.classes, keptY)), fixture.Rows(x)),
			fixture.Predict(fit(t, trial, trainOf(x, weights, trial.classes, y)), fixture.Rows(x)), name)
	}
}

func TestRidgeRecoversACleanRelation(t *testing.T) {
	x, y := fixture.Normal(3, 40, 3), []float64{}
	for _, row := range x {
		row[1] = 1e3*row[0] + row[1] + 50
		y = append(y, 7+2*row[0]-0.5*row[1])
	}
	model := fit(t, Ridge{}, trainOf(x, nil, nil, y))
	assert.InDeltaSlice(t, []float64{2, -0.5, 0}, model.Coefficients(0), 1e-3)
	assert.InDelta(t, 7, model.Intercept(0), 1e-3)
}

// The gradient of the stated objective must vanish, however hard the problem.
func TestLogisticReachesItsOptimum(t *testing.T) {
	for _, c := range []struct {
		rows, columns int
		penalty       float64
	}{{200, 3, 1e-6}, {30, 150, 0.1}, {1200, 140, 1}} {
		x, y := fixture.Normal(4, c.rows, c.columns), []float64{}
		for _, row := range x {
			floats.AddConst(3*row[2], row)
			y = append(y, max(0, min(2, math.Round(row[0]-row[1]+1))))
		}
		train := trainOf(x, nil, threeClasses, y)
		model := fit(t, Logistic{Penalty: c.penalty, Raw: true}, train)
		p := fixture.Predict(model, train)
		for k := range 3 {
			gradient := model.Coefficients(k)
			floats.Scale(c.penalty, gradient)
			pull := floats.Norm(gradient, math.Inf(1)) // which the rows must cancel
			for i, row := range x {
				if floats.AddScaled(gradient, p[3*i+k], row); int(y[i]) == k {
					floats.Sub(gradient, row)
				}
			}
			assert.Less(t, floats.Norm(gradient, math.Inf(1)), 0.02*pull, "%+v", c)
		}
	}
}

func TestNeighboursMatchSortingWithAndWithoutATree(t *testing.T) {
	for _, c := range []struct{ rows, columns, k, levels int }{{2000, 2, 5, 0}, {2000, 1, 300, 0}, {1600, 2, 9, 4}, {500, 9, 1, 0}, {400, 3, 30, 2}, {20, 2, 20, 0}} {
		x, y, weights := fixture.Normal(5, c.rows+20, c.columns), fixture.Normal(6, 1, c.rows)[0], make([]float64, c.rows)
		for i := range weights {
			weights[i] = 1 + float64(i%3)
			for j := 0; c.levels > 0 && j < c.columns; j++ { // many rows are twins
				x[i][j] = math.Mod(math.Round(10*x[i][j]), float64(c.levels))
			}
		}
		model := fixture.Reload(fit(t, Neighbours{K: c.k, Raw: true}, trainOf(x[:c.rows], weights, nil, y)))
		require.Equal(t, c.rows > 1000, model.index.HasTree())
		for q, got := range fixture.Predict(model, fixture.Rows(x[c.rows:])) {
			order, distance := make([]int, c.rows), make([]float64, c.rows)
			for i := range order {
				order[i], distance[i] = i, floats.Distance(x[i], x[c.rows+q], 2)
			}
			slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distance[a], distance[b]) })
			var sum, total float64
			for _, i := range order[:c.k] {
				sum, total = sum+weights[i]*y[i], total+weights[i]
			}
			require.InDelta(t, sum/total, got, 1e-12, "%+v", c)
		}
	}
}

// Over many working sets, the answer must meet the conditions of an optimum.
func TestKernelMachineMeetsTheOptimalityConditions(t *testing.T) {
	checkOptimum(t, fixture.Normal(7, 900, 3), 20)
	checkOptimum(t, fixture.Normal(7, 900, 40), 1) // wide enough for the kernel to be stored
}

func checkOptimum(t *testing.T, x [][]float64, cost float64) {
	const tube = 0.2
	copy(x[800:], x) // twins with other targets
	y := signal(x, nil)
	train := trainOf(x, nil, nil, y)
	model := fit(t, SVM{C: cost, Epsilon: tube, Gamma: 1 / float64(len(x[0])), Raw: true}, train)
	betas, outside := model.support.betas.Row(0), 0
	assert.InDelta(t, 0, floats.Sum(betas), 1e-9)
	// The primal objective less the dual's, which is 0 at the optimum, is the sum of these.
	gap, next, point := 0.0, 0, make([]float64, len(x[0]))
	for i, forecast := range fixture.Predict(model, train) {
		beta, residual := 0.0, y[i]-forecast
		if next < len(betas) {
			model.support.vectors.Point(point, next)
			floats.Div(point, model.support.scale.factor)
			if floats.Add(point, model.support.scale.centre); floats.Distance(point, x[i], 2) < 1e-9 {
				beta, next = betas[next], next+1
			}
		}
		if gap += cost*max(0, math.Abs(residual)-tube) + tube*math.Abs(beta) - beta*residual; math.Abs(residual) > tube {
			outside++
		}
	}
	require.Len(t, betas, next)
	assert.Greater(t, outside, points.BlockSize) // more than one working set
	assert.InDelta(t, 0, gap, 1e-4*cost*float64(len(x)))
}

func TestSVMCalibratesOnRowsThatItWasNotFittedOn(t *testing.T) {
	x := fixture.Normal(8, 100, 2)
	y := signal(x, threeClasses)
	model := fit(t, SVM{}, trainOf(x, nil, threeClasses, y))
	step := split.Inspect(model).Steps[0]
	assert.True(t, step.Fitted[0].To.Before(step.Consulted[0].From))
	assert.True(t, step.Consulted[0].From.Equal(fixture.Day(80)))
	for i := 79; i < 100; i++ {
		y[i] = 2 - y[i]
	}
	other := fit(t, SVM{}, trainOf(x, nil, threeClasses, y))
	assert.Equal(t, model.support, other.support)
	assert.NotEqual(t, model.head, other.head)
}

func TestBitsDependNeitherOnWorkersNorOnTheBatch(t *testing.T) {
	x := fixture.Normal(9, 1100, 70)
	for name, trial := range trials {
		train := trainOf(x, nil, trial.classes, signal(x, trial.classes))
		model := fit(t, trial, train.WithWorkers(1))
		require.True(t, bytes.Equal(fixture.Bytes(model), fixture.Bytes(fit(t, trial, train.WithWorkers(3)))), name)
		all, live := fixture.Predict(model, fixture.Rows(x[:203])), fixture.Rows(x[202:203])
		alone := fixture.Predict(fixture.Reload(model), live)
		assert.Equal(t, all[len(all)-len(alone):], alone, name)
	}
}

func TestDegenerateRowsStillGiveAForecast(t *testing.T) {
	flat := slices.Repeat([][]float64{{3, 3}}, 30)
	for name, trial := range trials {
		for _, x := range [][][]float64{flat, fixture.Normal(1, 30, 2), fixture.Normal(1, 10, 50)} {
			got := fixture.Predict(fit(t, trial, trainOf(x, nil, trial.classes, slices.Repeat([]float64{2}, len(x)))), fixture.Rows(x[:1]))
			if trial.classes == nil {
				assert.InDelta(t, 2, got[0], 1e-9, name)
			} else {
				assert.Greater(t, got[len(got)-1], 0.7, name)
			}
		}
	}
}

func TestBadInputIsRefusedByName(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, trial := range trials {
		x := fixture.Normal(10, 40, 3)
		y := signal(x, trial.classes)
		model := fit(t, trial, trainOf(x, nil, trial.classes, y))
		_, err := trial.Fit(cancelled, trainOf(x, nil, trial.classes, y))
		assert.ErrorIs(t, err, context.Canceled, name)
		assert.ErrorIs(t, model.Predict(cancelled, new(split.Prediction), fixture.Rows(x)), context.Canceled, name)
		_, err = trial.Fit(t.Context(), split.Train{})
		assert.ErrorIs(t, err, split.ErrSetting, name)

		x[5][2] = math.NaN()
		_, err = trial.Fit(t.Context(), trainOf(x, nil, trial.classes, y))
		for _, err := range []error{err, model.Predict(t.Context(), new(split.Prediction), fixture.Rows(x))} {
			require.ErrorIs(t, err, split.ErrData, name)
			assert.Regexp(t, `row 5 .*"x2"`, err.Error(), name)
		}
		weights := slices.Repeat([]float64{1}, 40)
		weights[5] = 0
		fit(t, trial, trainOf(x, weights, trial.classes, y))
	}
	x := fixture.Normal(10, 40, 3)
	numbers, classes := trainOf(x, nil, nil, signal(x, nil)), trainOf(x, nil, threeClasses, signal(x, threeClasses))
	refuse := func(l learner, train split.Train, want error) {
		_, err := l.Fit(t.Context(), train)
		assert.ErrorIs(t, err, want, "%#v", l)
	}
	for _, l := range []learner{split.Any(Ridge{Penalty: -1}), split.Any(Logistic{}), split.Any(Majority{}), split.Any(SVM{Gamma: -1}), split.Any(Neighbours{K: -1}), split.Any(SVM{C: math.NaN()}), split.Any(Seasonal{Period: -7})} {
		refuse(l, numbers, split.ErrSetting)
	}
	for _, l := range []learner{split.Any(Ridge{}), split.Any(Mean{}), split.Any(Drift{}), split.Any(SVM{Holdout: 1})} {
		refuse(l, classes, split.ErrSetting)
	}
	refuse(split.Any(Neighbours{K: 41}), numbers, split.ErrTooFew)
	for _, name := range []string{"ridge", "neighbours"} {
		far := fixture.Rows([][]float64{{1.7e308, -1.7e308, 0}})
		assert.ErrorContains(t, fit(t, trials[name], numbers).Predict(t.Context(), new(split.Prediction), far), "overflows", name)
	}
}

// countdown is cancelled once it has been asked often enough.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingAtAnyPointIsReported(t *testing.T) {
	for _, x := range [][][]float64{fixture.Normal(13, 800, 1), fixture.Normal(13, 60, 33)} {
		for name, trial := range trials {
			y := make([]float64, len(x))
			for i, row := range x {
				y[i] = 1 + math.Copysign(1, row[0])
			}
			train := trainOf(x, nil, trial.classes, y).WithWorkers(1)
			for checks := int64(0); ; checks += 1 + checks/4 {
				ctx := &countdown{Context: t.Context()}
				ctx.left.Store(checks)
				_, err := trial.Fit(ctx, train)
				if ctx.left.Load() >= 0 {
					require.NoError(t, err, name)
					break
				}
				require.ErrorIs(t, err, context.Canceled, "%s after %d checks", name, checks)
			}
		}
	}
}

func TestKernelMachineRefusesWhatItCannotFinish(t *testing.T) {
	x := slices.Repeat([][]float64{{1}}, 200_001)
	_, err := SVM{}.Fit(t.Context(), trainOf(x, nil, nil, make([]float64, len(x))))
	assert.ErrorContains(t, err, "at most 200000 rows")
}

func TestAlteredFilesNeverPanic(t *testing.T) {
	x, random, refused := fixture.Normal(11, 12, 2), rand.New(rand.NewPCG(1, 1)), 0
	for _, trial := range append([]trial{{split.Any(Drift{}), nil}, {split.Any(Last{}), threeClasses}}, trials["logistic"], trials["neighbours, classes"], trials["svc"]) {
		train := trainOf(x, nil, trial.classes, signal(x, trial.classes))
		saved := fixture.Bytes(fit(t, trial, train))
		for at, body := 20, len(saved)-4; at < body; at++ {
			file := slices.Clone(saved)
			file[at] = []byte{0, 1, file[at] + 1, 0xff}[random.IntN(4)]
			binary.LittleEndian.PutUint32(file[body:], crc32.Checksum(file[:body], crc32.MakeTable(crc32.Castagnoli)))
			if model, err := split.Load[split.Model](bytes.NewReader(file)); err == nil {
				require.NotPanics(t, func() { _ = model.Predict(t.Context(), new(split.Prediction), train) })
			} else {
				refused++
			}
		}
	}
	assert.Positive(t, refused)
}

func BenchmarkFit(b *testing.B) {
	x := fixture.Normal(1, 3000, 18)
	for name, trial := range trials {
		train := trainOf(x, nil, trial.classes, signal(x, trial.classes))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fixture.Must(trial.Fit(b.Context(), train))
			}
		})
	}
}
