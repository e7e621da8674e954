package shap

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/treetest"
	"github.com/nopeek-go/nopeek/split"
)

func TestEveryExplainerHandlesEdgeCasesAlike(t *testing.T) {
	train := trainOn(fixture.Normal(1, 2, 2), 1)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, model := range map[Explainer]split.Model{
		&treeExplainer{}:     oneTree(2, treetest.Chain(2)),
		&gradientExplainer{}: parabola(train),
		&samplingExplainer{}: parabola(train).formula,
	} {
		explainer, err := New(model, train)
		require.NoError(t, err)
		require.IsType(t, want, explainer)

		_, err = explainer.Explain(cancelled, train)
		require.ErrorIs(t, err, context.Canceled)
		_, err = explainer.Explain(t.Context(), split.NewFrame(split.NewLayout("x0", "other"), 1, 1))
		require.ErrorIs(t, err, split.ErrMismatch)
		_, err = explainer.Explain(t.Context(), nil)
		require.ErrorIs(t, err, split.ErrSetting)
		none, err := explainer.Explain(t.Context(), split.NewFrame(train.Layout(), 0, 1))
		require.NoError(t, err)
		require.Zero(t, none.Len())
	}
}

func TestModelsThatDoNotSuitAreRefused(t *testing.T) {
	plain := parabola(trainOn(fixture.Normal(1, 2, 2), 1)).formula
	for _, c := range []configuration{Trees{}, Gradients{}, Sampling{}} {
		for _, model := range []split.Model{nil, formula{}, plain} {
			_, err := c.Explainer(model)
			require.ErrorIs(t, err, split.ErrSetting)
		}
	}
}

func TestMeanAbsOfHugeValuesIsFinite(t *testing.T) {
	for _, leaf := range []float64{1e307, -1.7e308} {
		stump := treetest.Chain(1)
		stump.Values[1] = leaf
		a := explain(t, Trees{}, oneTree(1, stump), fixture.Rows(fixture.Normal(1, 100, 1)))
		require.InEpsilon(t, math.Abs(leaf)/2, a.MeanAbs(0)[0], 1e-14)
	}
}
