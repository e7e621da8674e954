package nopeek_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/splittest"
)

func studyOf[M split.Model](folder string, learner split.Learner[M]) nopeek.Study {
	return nopeek.Study{
		Data: fixture.Must(split.New(splittest.Sample())), Splitter: split.WalkForward{Folds: 3},
		Entries: []nopeek.Entry{nopeek.Use("own", learner)}, Folder: folder,
	}
}

func fingerprintOf[M split.Model](learner split.Learner[M]) string {
	return fixture.Must(studyOf("", learner).Plan()).Fingerprint()
}

// holding is a learner with one setting of any type.
type holding[T any] struct {
	echo
	Setting T
}

type ring struct {
	gain float64
	next *ring
}

func ringOf(gains ...float64) *ring {
	nodes := make([]ring, len(gains))
	for i, gain := range gains {
		nodes[i] = ring{gain, &nodes[(i+1)%len(nodes)]}
	}
	return &nodes[0]
}

func TestEverySettingIsInTheFingerprint(t *testing.T) {
	wrapped := func(depth int) string {
		learner := split.Any(forest.Tree{Depth: depth})
		for range 40 {
			learner = split.Any(scale.Then(scale.Standard{}, learner))
		}
		return fingerprintOf(learner)
	}
	of := func(setting any) string { return fingerprintOf(holding[any]{Setting: setting}) }
	selfHolding := func(n int) map[string]any {
		m := map[string]any{"n": n}
		m["left"], m["right"] = m, m
		return m
	}
	all := func() []string {
		return []string{
			wrapped(1), wrapped(2), of(ringOf(1, 2, 3)), of(ringOf(1, 2, 4)), of(selfHolding(1)), of(selfHolding(2)),
			of(time.FixedZone("X", 3600)), of(time.FixedZone("X", 7200)),
			of(fixture.Must(time.LoadLocation("Asia/Tokyo"))), of(fixture.Must(time.LoadLocation("Europe/Paris"))),
			of(nil), of(0), of(0.0), of(new(0)), of([]int{}), of([]int{0}), of([]string{"a", "b"}), of([]string{"a\nb"}),
			fingerprintOf(scale.Then(scale.Standard{}, baseline.Ridge{})), fingerprintOf(scale.Target(scale.Standard{}, baseline.Ridge{})),
			fingerprintOf(scale.Then(scale.Robust{}, baseline.Ridge{})),
			fingerprintOf(split.Weighted(baseline.Ridge{}, split.Train.Balance)), fingerprintOf(split.Weighted(baseline.Ridge{}, split.Train.Uniqueness)),
		}
	}
	first := all()
	assert.Equal(t, first, all())
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(first))), len(first))
}

func TestUnsetFieldsAndPrivateNamesAreNotInTheFingerprint(t *testing.T) {
	type before struct{ echo }
	type after struct {
		Added []int
		echo
	}
	assert.Equal(t, fingerprintOf(before{echo{2}}), fingerprintOf(after{echo: echo{2}}))
	assert.NotEqual(t, fingerprintOf(before{echo{2}}), fingerprintOf(after{[]int{1}, echo{2}}))
}

type reweighing float64

func (r reweighing) Split(data *split.Dataset) ([]split.Fold, error) {
	folds, err := split.Holdout{}.Split(data)
	factors := slices.Repeat([]float64{1}, folds[0].Train.Len())
	factors[9] = float64(r)
	folds[0].Train = fixture.Must(folds[0].Train.Reweight(factors))
	return folds, err
}

func TestASplitterIsKnownByItsFolds(t *testing.T) {
	fingerprint := func(splitter split.Splitter) string {
		study := studyOf("", echo{1})
		study.Splitter = splitter
		return fixture.Must(study.Plan()).Fingerprint()
	}
	assert.Equal(t, fingerprint(split.Holdout{}), fingerprint(split.Holdout{Test: 0.2}))
	assert.NotEqual(t, fingerprint(reweighing(2)), fingerprint(reweighing(3)))
}

// onlyBelow weighs down the first rows of a Train of fewer than limit rows.
func onlyBelow(limit int) split.Learner[*baseline.Linear] {
	return split.Weighted(baseline.Ridge{}, func(train split.Train) []float64 {
		factors := slices.Repeat([]float64{1}, train.Len())
		if train.Len() < limit {
			clear(factors[:train.Len()/2])
		}
		return factors
	})
}

var (
	globalGain float64
	globalFits atomic.Int64
)

type readsAGlobal struct{}

func (readsAGlobal) Fit(ctx context.Context, train split.Train) (*echoModel, error) {
	globalFits.Add(1)
	return echo{globalGain}.Fit(ctx, train)
}

func TestAFolderNeverGivesAnotherLearnersResults(t *testing.T) {
	t.Run("a captured number that changes only the first fold", func(t *testing.T) {
		folder := t.TempDir()
		before := asJSON(studyOf(folder, onlyBelow(0)).Run(t.Context()))
		after := asJSON(studyOf(folder, onlyBelow(150)).Run(t.Context()))
		assert.NotEqual(t, before, after)
		assert.Equal(t, asJSON(studyOf("", onlyBelow(150)).Run(t.Context())), after)
		assert.Len(t, fixture.Must(fixture.Must(studyOf(folder, onlyBelow(150)).Plan()).Unfinished(t.Context())), 3, "the other learners resume")
	})
	t.Run("a global variable", func(t *testing.T) {
		folder := t.TempDir()
		for _, step := range []struct {
			gain float64
			fits int64
		}{{1, 3}, {1, 1}, {-1, 3}} {
			globalGain = step.gain
			globalFits.Store(0)
			got := asJSON(studyOf(folder, readsAGlobal{}).Run(t.Context()))
			assert.Equal(t, asJSON(studyOf("", echo{step.gain}).Run(t.Context())), got)
			assert.Equal(t, step.fits, globalFits.Load())
		}
	})
}

func TestMergeRefusesTheJobsOfAnotherClosure(t *testing.T) {
	plan := fixture.Must(studyOf("", onlyBelow(0)).Plan())
	var finished []*nopeek.Finished
	for _, job := range plan.Jobs() {
		finished = append(finished, fixture.Reload(fixture.Must(plan.Run(t.Context(), job))))
	}
	_, err := fixture.Must(studyOf("", onlyBelow(0)).Plan()).Merge(t.Context(), finished)
	assert.NoError(t, err)
	_, err = fixture.Must(studyOf("", onlyBelow(1000)).Plan()).Merge(t.Context(), finished)
	assert.ErrorIs(t, err, split.ErrMismatch)
}

// The program's learner changes only on the first fold, which the check job cannot show.
func TestAFolderNoticesChangedCode(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a program twice")
	}
	folder, programs := t.TempDir(), t.TempDir()
	build := func(version string) string {
		program := filepath.Join(programs, version+".exe")
		output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags", "-X main.version="+version, "-o", program, "./testdata/resume").CombinedOutput()
		require.NoError(t, err, "%s", output)
		return program
	}
	fitted := func(program string) string {
		run := exec.CommandContext(t.Context(), program, folder)
		run.Stderr = os.Stderr
		return strings.TrimSpace(string(fixture.Must(run.Output())))
	}
	first, second := build("first"), build("second")
	assert.Equal(t, "18", fitted(first), "four baselines, the floor and its own, on three folds")
	assert.Equal(t, "0", fitted(first))
	assert.Equal(t, "3", fitted(second))
}

// The dataset's own fingerprint is left out, since its format may change.
func TestSettingsHaveOneDigestOnEveryPlatform(t *testing.T) {
	learner := scale.Then(scale.Chain(scale.Robust{}, scale.PCA{Components: 2}), split.Weighted(onlyBelow(3), split.Train.Uniqueness))
	assert.Contains(t, nopeek.SettingsDigest(nopeek.Use("own", learner)), "a57683854ed39b0c")
}
