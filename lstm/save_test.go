package lstm

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/split"
)

func TestAReloadedModelIsTheSame(t *testing.T) {
	network := Network{Window: 4, Layers: []int{18, 3}, Dense: []int{70}, Members: 2, Epochs: 2}
	for _, table := range []split.Table{lagged(1, 60, 2, 1), classified(lagged(1, 60, 2, 1))} {
		train := fixture.Train(table)
		model := fitted(t, network, train)
		loaded := fixture.Reload(model)
		assert.Equal(t, fixture.Predict(model, train), fixture.Predict(loaded, train))
		assert.Equal(t, gradientsOf(t, model, train, 0), gradientsOf(t, loaded, train, 0))
		assert.Equal(t, model.History(1), loaded.History(1))
		assert.Equal(t, split.Inspect(model), split.Inspect(loaded))
	}
}

// Every release must open this file. Never write it again.
const versionOne = "testdata/version1.nopeek"

func TestVersionOneOpens(t *testing.T) {
	model, err := split.LoadFile[*Model](versionOne)
	require.NoError(t, err)
	frame := split.NewFrame(split.NewLayout("x0", "x1"), 1, 3)
	frame.Set(0, []float64{0.5, -1, 1.5, 0.25, -0.75, 2})
	assert.InDeltaSlice(t, []float64{0.8007133}, fixture.Predict(model, frame), 1e-5)
}

func TestUnsoundModelsDoNotLoad(t *testing.T) {
	for says, spoil := range map[string]func(*Model){
		"no members":    func(m *Model) { m.members = nil },
		"out of range":  func(m *Model) { m.members[0].weights[0] = float32(math.NaN()) },
		"target scales": func(m *Model) { m.objective.scale = nil },
		"stamp says":    func(m *Model) { m.shape.window++ },
		"and needs":     func(m *Model) { m.shape.layers[0].units-- },
	} {
		model := fixture.Must(split.LoadFile[*Model](versionOne))
		spoil(model)
		var file bytes.Buffer
		err := split.Save(&file, model)
		if err == nil {
			_, err = split.Load[*Model](&file)
		}
		assert.ErrorIs(t, err, split.ErrFormat)
		assert.ErrorContains(t, err, says)
	}
}

// FuzzLoad changes a file and mends its checksum, so that the damage reaches the fields.
func FuzzLoad(f *testing.F) {
	file := fixture.Must(os.ReadFile(versionOne))
	seal := func(data []byte) []byte {
		return binary.LittleEndian.AppendUint32(data[:len(data)-4], crc32.Checksum(data[:len(data)-4], crc32.MakeTable(crc32.Castagnoli)))
	}
	require.Equal(f, file, seal(slices.Clone(file)))
	for at := 0; at < len(file); at += 29 {
		f.Add(uint(at), []byte{byte(at)})
	}
	f.Fuzz(func(t *testing.T, at uint, patch []byte) {
		changed := slices.Clone(file)
		copy(changed[at%uint(len(file)):], patch)
		model, err := split.Load[*Model](bytes.NewReader(seal(changed)))
		if err != nil {
			require.ErrorIs(t, err, split.ErrFormat)
			return
		}
		var prediction split.Prediction
		if model.Predict(t.Context(), &prediction, split.NewFrame(split.Inspect(model).Inputs, 2, 3)) == nil {
			require.Negative(t, num.FirstNotFinite(prediction.Values()))
		}
	})
}
