package shap

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/kernel"
	"github.com/nopeek-go/nopeek/lstm"
	"github.com/nopeek-go/nopeek/scale"
	"github.com/nopeek-go/nopeek/split"
)

// captumCase is the content of testdata/gradients.json. It saves as an LSTM with
// two outputs does, which is the only way to give one known weights.
type captumCase struct {
	stamp                        split.Stamp
	Window, Points               int
	Layers, Dense                []int
	Weights                      []float32
	Rows, Baseline, Values, Gaps []float64
}

func init() {
	split.Register("test.Model", func(c *split.Codec, n *captumCase) {
		c.Stamp(&n.stamp)
		c.Int(&n.Window)
		split.CodeList(c, &n.Layers, (*split.Codec).Int)
		split.CodeList(c, &n.Dense, (*split.Codec).Int)
		split.CodeNumbers(c, &[]float64{0, 0}) // the targets' shifts
		split.CodeNumbers(c, &[]float64{1, 1}) // and scales
		c.Int(new(1))                          // members
		split.CodeNumbers(c, &n.Weights)
		c.Int(new(0)) // epochs of history
	})
}

func (n captumCase) network(train split.Train) *lstm.Model {
	n.stamp = fixture.Must(train.Windows(n.Window)).Stamp("network")
	saved := bytes.Replace(fixture.Bytes(&n), []byte("test.Model"), []byte("lstm.Model"), 1)
	saved = saved[:len(saved)-crc32.Size]
	saved = binary.LittleEndian.AppendUint32(saved, crc32.Checksum(saved, crc32.MakeTable(crc32.Castagnoli)))
	return fixture.Must(split.Load[*lstm.Model](bytes.NewReader(saved)))
}

func TestGradientsMatchCaptumThroughAScaler(t *testing.T) {
	var c captumCase
	require.NoError(t, json.Unmarshal(fixture.Must(os.ReadFile("testdata/gradients.json")), &c))
	train := trainOn(chunks(c.Rows, len(c.Baseline)), 2)
	scaler := fixture.Must(scale.Standard{}.Fit(t.Context(), train))
	kernel.Each(func(kernel.Level) {
		model := fixture.Must(split.NewPipeline(scaler, c.network(fixture.Must(train.Apply(scaler)))))
		a := explain(t, Gradients{Points: c.Points, Baseline: c.Baseline}, model, fixture.Must(train.Windows(c.Window)))
		require.InDeltaSlice(t, c.Values, a.values, 1e-5)
		require.InDeltaSlice(t, c.Gaps, a.gap, 1e-5)
	})
}

func TestGradientsOfClassesGiveAMissingValueNoCredit(t *testing.T) {
	x := fixture.Normal(1, 60, 3)
	y := make([]float64, len(x))
	for i := range x {
		y[i] = math.Copysign(1, x[i][0])
	}
	x[59][0] = math.NaN()
	table := fixture.Table(x, y)
	table.Classes = []float64{-1, 1}
	train := fixture.Train(table)
	network := lstm.Network{Window: 3, Layers: []int{4}, Epochs: 5, Rate: 0.05, Patience: lstm.Off}
	model := fixture.Must(scale.Then(scale.Chain(scale.Impute{}, scale.PCA{}), network).Fit(t.Context(), train))

	a := fixture.Must(fixture.Must(New(model, train)).Explain(t.Context(), train))
	require.Equal(t, []string{"P(-1)", "P(1)"}, a.Outputs())
	require.Equal(t, []string{"x0", "x1", "x2"}, a.Features())
	require.InDeltaSlice(t, fixture.Predict(model, train), outputs(a), 1e-12)
	require.InDeltaSlice(t, make([]float64, len(a.gap)), a.gap, 1e-5)
	require.Zero(t, a.ByStep(59, 1)[2][0])
	require.NotZero(t, a.ByStep(58, 1)[2][0])
	requireSameAlone(t, Gradients{Background: train}, model, x)
}
