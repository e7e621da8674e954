package nopeek_test

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

func smallStudy(depth int) nopeek.Study {
	return nopeek.Study{
		Data: market(bars.Market{Seed: 1, Bars: 600}, 1), Splitter: split.WalkForward{Folds: 2}, Seeds: 2,
		Entries: []nopeek.Entry{nopeek.Use("trees", scale.Then(scale.Standard{}, &forest.Random{Trees: 5, Depth: depth}))},
	}
}

func asJSON(r *nopeek.Result, err error) string {
	return string(fixture.Must(json.Marshal(fixture.Must(r, err))))
}

func TestJobsRunApartMergeToTheLocalResult(t *testing.T) {
	plan := fixture.Must(smallStudy(3).Plan())
	var finished []*nopeek.Finished
	for _, job := range slices.Backward(plan.Jobs()) {
		elsewhere := fixture.Must(smallStudy(3).Plan())
		finished = append(finished, fixture.Reload(fixture.Must(elsewhere.Run(t.Context(), job))))
	}
	assert.Len(t, finished, 2*(1+1+2+2))
	assert.Equal(t, asJSON(smallStudy(3).Run(t.Context())), asJSON(plan.Merge(t.Context(), append(finished, finished[0]))))

	_, err := plan.Merge(t.Context(), finished[1:])
	assert.ErrorContains(t, err, `"trees, fold 1, seed 1" is not`)
	_, err = fixture.Must(smallStudy(4).Plan()).Merge(t.Context(), finished)
	assert.ErrorIs(t, err, split.ErrMismatch)
	_, err = plan.Run(t.Context(), nopeek.Job{Learner: "trees", Fold: 2})
	assert.ErrorIs(t, err, split.ErrSetting)
}

func TestAnInterruptedRunResumes(t *testing.T) {
	study, fits := smallStudy(3), 0
	ctx, cancel := context.WithCancel(t.Context())
	study.Folder, study.Data = t.TempDir(), study.Data.WithWorkers(1)
	study.Fitted = func(nopeek.Job, split.Fold, split.Model) {
		if fits++; fits == 5 {
			cancel()
		}
	}
	_, err := study.Run(ctx)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, asJSON(smallStudy(3).Run(t.Context())), asJSON(study.Run(t.Context())))
	assert.Equal(t, 12, fits, "no job is fitted twice")

	for name, change := range map[string]func(*nopeek.Study){
		"settings": func(s *nopeek.Study) { s.Entries = smallStudy(4).Entries },
		"data":     func(s *nopeek.Study) { s.Data = market(bars.Market{Seed: 2, Bars: 600}, 1) },
		"seed":     func(s *nopeek.Study) { s.Data = s.Data.WithSeed(9) },
		"folds":    func(s *nopeek.Study) { s.Splitter = split.WalkForward{Folds: 2, Gap: 1} },
	} {
		other := study
		change(&other)
		_, err := other.Run(t.Context())
		assert.ErrorIs(t, err, split.ErrMismatch, name)
	}
}
