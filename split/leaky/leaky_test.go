package leaky_test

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
)

// noise has 60 rows of 40 columns, none of which says anything of the target.
func noise() *split.Dataset {
	table := fixture.Table(fixture.Normal(1, 60, 40), fixture.Normal(2, 1, 60)[0])
	table.LookBack = 3
	return fixture.Must(split.New(table))
}

func TestEachCheatTrainsOnWhatItSaysAndLeavesItsMark(t *testing.T) {
	for mark, c := range map[string]struct {
		splitter split.Splitter
		rows     string
	}{
		"shuffled split":      {leaky.Shuffled{}, "48 train, 12 test"},
		"unpurged split":      {leaky.Unpurged{Splitter: split.KFold{Folds: 4}}, "45 train, 15 test"},
		"fitted on every row": {leaky.Everything{}, "60 train, 12 test"},
	} {
		for _, fold := range fixture.Must(c.splitter.Split(noise())) {
			assert.Equal(t, c.rows, fold.String())
			model := fixture.Reload(fixture.Must(scale.Then(scale.Standard{}, baseline.Ridge{}).Fit(t.Context(), fold.Train)))
			assert.Equal(t, []string{mark}, split.Inspect(model).Cheats)
			assert.Equal(t, []string{mark}, fixture.Must(fold.Test.Evaluate(t.Context(), model)).Cheats())
		}
	}
}

func TestOneCheatingStepMarksAnHonestFold(t *testing.T) {
	data := noise()
	fold := fixture.Must(split.Holdout{}.Split(data))[0]
	scaler := fixture.Must(scale.MinMax{}.Fit(t.Context(), fixture.Must(leaky.All(data))))
	model := fixture.Must(baseline.Ridge{}.Fit(t.Context(), fixture.Must(fold.Train.Apply(scaler))))
	marked := fixture.Must(fixture.Must(fold.Test.Apply(scaler)).Evaluate(t.Context(), model))
	honest := fixture.Must(fold.Test.Evaluate(t.Context(), fixture.Must(baseline.Mean{}.Fit(t.Context(), fold.Train))))
	assert.Empty(t, honest.Cheats())
	assert.Equal(t, []string{"fitted on every row"}, fixture.Must(split.Pool(honest, marked)).Cheats())
}

func TestBadInputIsRefused(t *testing.T) {
	for _, splitter := range []split.Splitter{leaky.Shuffled{}, leaky.Unpurged{}, leaky.Everything{}} {
		_, err := splitter.Split(nil)
		assert.ErrorIs(t, err, split.ErrSetting)
	}
	_, err := leaky.Shuffled{Test: 1}.Split(noise())
	assert.ErrorIs(t, err, split.ErrSetting)
}

// Pure noise looks predictable to a model that has seen the test rows.
func Example() {
	ctx := context.Background()
	for _, splitter := range []split.Splitter{split.Holdout{}, leaky.Everything{}} {
		folds, err := splitter.Split(noise())
		if err != nil {
			log.Fatal(err)
		}
		model, err := baseline.Ridge{Penalty: 1e-6}.Fit(ctx, folds[0].Train)
		if err != nil {
			log.Fatal(err)
		}
		outcome, err := folds[0].Test.Evaluate(ctx, model)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("R² above zero: %v, marks: %q\n", metrics.R2(outcome.Actual(0), outcome.Predicted(0)) > 0, outcome.Cheats())
	}
	// Output:
	// R² above zero: false, marks: []
	// R² above zero: true, marks: ["fitted on every row"]
}
