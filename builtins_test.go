package nopeek_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/features/prune"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/conformal"
	"github.com/nopeek-go/nopeek/split/splittest"
	"github.com/nopeek-go/nopeek/split/tune"
)

type learners = map[string]split.Learner[split.Model]

var (
	smallForest  = split.Any(forest.Random{Trees: 4, Depth: 3})
	smallNetwork = lstm.Network{Window: 4, Layers: []int{5, 3}, Dense: []int{4}, Epochs: 2, Dropout: 0.1}

	eitherTask = learners{
		"naive": split.Any(baseline.Naive{}), "last": split.Any(baseline.Last{}), "latest": split.Any(baseline.Latest{}),
		"seasonal": split.Any(baseline.Seasonal{}), "rolling": split.Any(baseline.Rolling{}),
		"neighbours": split.Any(baseline.Neighbours{}), "svm": split.Any(baseline.SVM{}), "linear-svm": split.Any(baseline.SVM{Linear: true}),
		"tree": split.Any(forest.Tree{}), "random": smallForest, "extra": split.Any(forest.Extra{Trees: 4, Depth: 3}),
		"boosted": split.Any(forest.Boosted{Rounds: 12}),
		"lstm":    split.Any(scale.Then(scale.Standard{}, smallNetwork)),
		"unique":  split.Weighted(smallForest, split.Train.Uniqueness),
		"tuned":   split.Any(tune.Among(forest.Tree{Depth: 1}, forest.Tree{Depth: 3})),
	}
	forNumbers = learners{
		"mean": split.Any(baseline.Mean{}), "drift": split.Any(baseline.Drift{}), "ridge": split.Any(baseline.Ridge{}),
		"huber":     split.Any(forest.Boosted{Rounds: 12, Loss: forest.Huber}),
		"quantile":  split.Any(forest.Boosted{Rounds: 12, Loss: forest.Quantile, Quantile: 0.8}),
		"rescaled":  split.Any(scale.Target(scale.Robust{}, baseline.Ridge{})),
		"conformal": split.Any(conformal.Around(baseline.Ridge{})),
	}
	forClasses = learners{
		"majority": split.Any(baseline.Majority{}), "logistic": split.Any(baseline.Logistic{}),
		"balanced": split.Any(split.Weighted(baseline.Logistic{}, split.Train.Balance)),
	}

	scalers = map[string]anyScaler{
		"standard": erase(scale.Standard{}), "min-max": erase(scale.MinMax{}), "robust": erase(scale.Robust{}),
		"winsor": erase(scale.Winsor{}), "impute": erase(scale.Impute{}), "pca": erase(scale.PCA{Components: 2, Whiten: true}),
		"chain":       erase(scale.Chain(scale.Standard{}, scale.PCA{Variance: 0.7})),
		"by-shap":     erase(prune.Selector{Learner: smallForest}),
		"by-impurity": erase(prune.Selector{Learner: smallForest, By: prune.Impurity}),
		"by-shuffle":  erase(prune.Selector{Learner: smallForest, By: prune.Permutation}),
	}
)

type anyScaler func(context.Context, split.Train) (split.Transform, error)

func (s anyScaler) Fit(ctx context.Context, train split.Train) (split.Transform, error) {
	return s(ctx, train)
}

func erase[T split.Transform](scaler scale.Scaler[T]) anyScaler {
	return func(ctx context.Context, train split.Train) (split.Transform, error) { return scaler.Fit(ctx, train) }
}

// eachLearner runs a subtest for every built-in learner on each task that it takes.
func eachLearner(t *testing.T, test func(t *testing.T, learner split.Learner[split.Model], table split.Table)) {
	for task, c := range map[string]struct {
		table split.Table
		own   learners
	}{"numbers": {splittest.Sample(), forNumbers}, "classes": {splittest.Sample(-1, 0, 1), forClasses}} {
		for _, group := range []learners{eitherTask, c.own} {
			for name, learner := range group {
				t.Run(name+"-"+task, func(t *testing.T) { test(t, learner, c.table) })
			}
		}
	}
}

// The kits compare saved bytes, so this also shows that nothing which only the test
// rows hold changes a fitted bit.
func TestEveryBuiltInPassesItsKit(t *testing.T) {
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model], table split.Table) {
		assert.NoError(t, splittest.Learner(t.Context(), learner, table))
	})
	for name, scaler := range scalers {
		assert.NoError(t, splittest.Scaler(t.Context(), scaler, splittest.Sample()), name)
	}
}

func TestEveryLearnerRefusesAZeroTrainAndStopsWhenCancelled(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model], table split.Table) {
		_, err := learner.Fit(t.Context(), split.Train{})
		assert.ErrorIs(t, err, split.ErrSetting)
		before := runtime.NumGoroutine()
		_, err = learner.Fit(cancelled, fixture.Train(table))
		assert.ErrorIs(t, err, context.Canceled)
		// A goroutine is still counted for a moment after it reports its end.
		for tries := 0; runtime.NumGoroutine() > before && tries < 5000; tries++ {
			time.Sleep(time.Millisecond)
		}
		assert.LessOrEqual(t, runtime.NumGoroutine(), before)
	})
}

func TestGoroutinesCanShareEveryModel(t *testing.T) {
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model], table split.Table) {
		train := fixture.Train(table)
		model := fixture.Must(learner.Fit(t.Context(), train))
		want, saved := fixture.Predict(model, train), fixture.Bytes(model)
		model = fixture.Reload(model) // so that its first use is shared too
		outputs := train.Task().Outputs()
		var users sync.WaitGroup
		for user := range 8 {
			users.Go(func() {
				from, to := 7*user, 7*user+1+user*user
				assert.Equal(t, want[from*outputs:to*outputs], fixture.Predict(model, split.Slice(train, from, to)))
				assert.Equal(t, saved, fixture.Bytes(model))
			})
		}
		users.Wait()
	})
}
