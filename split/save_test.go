package split_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

func samplePipeline() (*split.Pipeline, []split.Fold) {
	folds := fixture.Must(split.WalkForward{}.Split(dataset(counting(30, 1))))
	scaler := shiftOf(folds[2].Train, 1)
	return fixture.Must(split.NewPipeline(scaler, meanOf(fixture.Must(folds[2].Train.Apply(scaler))))), folds
}

func TestAStampSurvivesSaving(t *testing.T) {
	pipeline, folds := samplePipeline()
	stream := bytes.NewReader(slices.Concat(fixture.Bytes(pipeline), fixture.Bytes(pipeline)))
	for range 2 {
		loaded := fixture.Must(split.Load[split.Model](stream))
		assert.Equal(t, split.Inspect(pipeline), split.Inspect(loaded))
		assert.Equal(t, fixture.Predict(pipeline, folds[2].Test), fixture.Predict(loaded, folds[2].Test))
		_, err := folds[1].Test.Evaluate(t.Context(), loaded)
		assert.ErrorIs(t, err, split.ErrLeak)
	}
}

func TestEveryCutAndEveryFlippedByteIsRefused(t *testing.T) {
	pipeline, _ := samplePipeline()
	file := fixture.Bytes(pipeline)
	for i := range file {
		_, err := split.Load[split.Model](bytes.NewReader(file[:i]))
		require.ErrorIs(t, err, split.ErrFormat, "cut at %d", i)
		altered := slices.Clone(file)
		altered[i] ^= 0x10
		_, err = split.Load[split.Model](bytes.NewReader(altered))
		require.ErrorIs(t, err, split.ErrFormat, "flipped at %d", i)
	}
}

func TestLoadNamesTheCause(t *testing.T) {
	pipeline, _ := samplePipeline()
	for want, alter := range map[string]func([]byte){
		"format version 3": func(file []byte) { file[8] = 3 },
		"the limit is":     func(file []byte) { binary.LittleEndian.PutUint64(file[12:], 1<<40) },
		"cut short":        func(file []byte) { binary.LittleEndian.PutUint64(file[12:], 1<<30) },
		"checksum":         func(file []byte) { file[40]++ },
	} {
		file := fixture.Bytes(pipeline)
		alter(file)
		_, err := split.Load[split.Model](bytes.NewReader(file))
		assert.ErrorContains(t, err, want)
	}
	_, err := split.Load[*shift](bytes.NewReader(fixture.Bytes(pipeline)))
	assert.ErrorContains(t, err, "holds a split.Pipeline")
}

func TestAFailedSaveLeavesTheOldFile(t *testing.T) {
	pipeline, _ := samplePipeline()
	folder := t.TempDir()
	path := filepath.Join(folder, "model")
	require.NoError(t, split.SaveFile(path, pipeline))
	assert.ErrorContains(t, split.SaveFile(path, spy{}), "split.Register")
	assert.ErrorContains(t, split.SaveFile(path, &constant{}), "no stamp")
	assert.Len(t, fixture.Must(os.ReadDir(folder)), 1)
	assert.Equal(t, fixture.Bytes(pipeline), fixture.Bytes(fixture.Must(split.LoadFile[split.Model](path))))
}
