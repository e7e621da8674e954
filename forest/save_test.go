package forest

import (
	"bytes"
	"io"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/forest/tree"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func TestLoadingRefusesMalformedTrees(t *testing.T) {
	x, y := noisy(1, 100, 3)
	for name, damage := range map[string]func(e *tree.Ensemble, t *tree.Tree){
		"no trees":       func(e *tree.Ensemble, _ *tree.Tree) { e.Trees = nil },
		"long base":      func(e *tree.Ensemble, _ *tree.Tree) { e.Base = []float64{0, 0} },
		"softmax":        func(e *tree.Ensemble, _ *tree.Tree) { e.Link = tree.Softmax },
		"no nodes":       func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes = nil },
		"loop":           func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[1].Child = 0 },
		"shared child":   func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[2] = t.Nodes[1] },
		"missing child":  func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[0].Child = math.MaxInt32 },
		"missing column": func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[0].Feature = 3 },
		"missing value":  func(_ *tree.Ensemble, t *tree.Tree) { t.Values = t.Values[1:] },
		"missing output": func(_ *tree.Ensemble, t *tree.Tree) { t.Output = 1 },
		"no width":       func(_ *tree.Ensemble, t *tree.Tree) { t.Width = 0 },
		"NaN threshold":  func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[0].Threshold = math.NaN() },
		"NaN value":      func(_ *tree.Ensemble, t *tree.Tree) { t.Values[0] = math.NaN() },
		"wrong cover":    func(_ *tree.Ensemble, t *tree.Tree) { t.Nodes[1].Cover++ },
	} {
		model := fit(t, Tree{Depth: 2, MinLeaf: 1}, fixture.Table(x, y))
		damage(model.ensemble, &model.ensemble.Trees[0])
		var file bytes.Buffer
		err := split.Save(&file, model) // saving and loading run the same checks
		if err == nil {
			_, err = split.Load[*Forest](&file)
		}
		require.ErrorIs(t, err, split.ErrFormat, name)
		require.ErrorIs(t, split.Save(io.Discard, model), split.ErrFormat, name)
	}
}

// The files were saved by the first release, and must never be rewritten.
func TestOpensVersionOneFiles(t *testing.T) {
	x := column(0, 1, 2, 3)
	for name, want := range map[string][]float64{
		"testdata/v1-forest.bin":  {1, 1, 5, 9},
		"testdata/v1-booster.bin": {0.8807970779778823, 0.11920292202211755, 0.8807970779778823, 0.11920292202211755, 0.11920292202211755, 0.8807970779778823, 0.11920292202211755, 0.8807970779778823},
	} {
		model, err := split.Load[split.Model](bytes.NewReader(fixture.Must(os.ReadFile(name))))
		require.NoError(t, err)
		require.InDeltaSlice(t, want, forecasts(model, x), 1e-12)
	}
}
