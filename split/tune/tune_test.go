package tune_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/leaky"
	"github.com/nopeek-go/nopeek/split/splittest"
	"github.com/nopeek-go/nopeek/split/tune"
)

func sample() split.Train { return fixture.Train(splittest.Sample()) }

func TestLossesAreThoseOfTheInnerFolds(t *testing.T) {
	candidates := []split.Learner[split.Model]{split.Any(baseline.Mean{}), split.Any(baseline.Ridge{}), split.Any(baseline.Naive{})}
	splitter := split.KFold{Folds: 4}
	model := fixture.Must(tune.Search{Candidates: candidates, Splitter: splitter}.Fit(t.Context(), sample()))
	for i, candidate := range candidates {
		var outcomes []split.Outcome
		for _, fold := range fixture.Must(splitter.Split(sample().Dataset())) {
			outcomes = append(outcomes, fixture.Must(fold.Test.Evaluate(t.Context(), fixture.Must(candidate.Fit(t.Context(), fold.Train)))))
		}
		pooled := fixture.Must(split.Pool(outcomes...))
		assert.InDelta(t, metrics.MSE(pooled.Actual(0), pooled.Predicted(0)), model.Losses()[i], 1e-12)
	}
	assert.Equal(t, 1, model.Best())
	assert.Equal(t, fixture.Predict(fixture.Must(baseline.Ridge{}.Fit(t.Context(), sample())), sample()), fixture.Predict(fixture.Reload(model), sample()))
}

func TestAScalerOutsideTheSearchIsRefused(t *testing.T) {
	_, err := scale.Then(scale.Standard{}, tune.Among(baseline.Ridge{})).Fit(t.Context(), sample())
	assert.ErrorIs(t, err, split.ErrLeak)
	assert.ErrorContains(t, err, "inside the candidates")
	_, err = tune.Search{}.Fit(t.Context(), sample())
	assert.ErrorIs(t, err, split.ErrSetting)
}

func TestALeakyInnerSplitterMarksTheModel(t *testing.T) {
	search := tune.Among(baseline.Ridge{})
	search.Splitter = leaky.Shuffled{}
	assert.NotEmpty(t, split.Inspect(fixture.Must(search.Fit(t.Context(), sample()))).Cheats)
}

func Example() {
	data, err := split.New(splittest.Sample())
	if err != nil {
		log.Fatal(err)
	}
	search := tune.Among(baseline.Ridge{Penalty: 1e6}, baseline.Ridge{Penalty: 0.01})
	model, err := search.Fit(context.Background(), data.TrainAll())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the winner is candidate", model.Best())
	// Output: the winner is candidate 1
}
