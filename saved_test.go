package nopeek_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"hash/crc32"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/baseline"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/shap"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/splittest"
)

var addSaved = flag.Bool("add-saved", false, "write the files that the newest folder lacks; those that it has must never change")

// savedFolders hold files of each format version, with what they gave in outputs.json.
var savedFolders = []string{"testdata/v1", "testdata/v2"}

// exercise returns what a loaded value gives on fixed rows.
func exercise(value any) (outputs []float64) {
	stamped, ok := value.(split.Stamped)
	if !ok {
		return nil
	}
	record := split.Inspect(stamped)
	rows := make([][]float64, 6)
	for i := range rows {
		for j := range record.Inputs.Width() {
			rows[i] = append(rows[i], float64((3*i+5*j)%7)/2-0.75)
		}
	}
	table := fixture.Table(rows, []float64{1, 0, -1, 1, 1, 0})
	table.Columns = record.Inputs.Columns()
	data, err := split.New(table)
	if err != nil {
		return nil
	}
	switch value := value.(type) {
	case split.Model:
		var prediction split.Prediction
		_ = value.Predict(context.Background(), &prediction, data) // a refusal leaves no outputs
		return prediction.Values()
	case split.Transform:
		if mapped, err := split.Apply(data, value); err == nil {
			return values(mapped)
		}
	}
	return nil
}

func TestSavedFilesOpenWhole(t *testing.T) {
	if *addSaved {
		writeMissing(t, savedFolders[len(savedFolders)-1])
	}
	for _, folder := range savedFolders {
		want := savedOutputs(t, folder)
		require.NotEmpty(t, want)
		for name, outputs := range want {
			file := fixture.Must(os.ReadFile(filepath.Join(folder, name)))
			value, err := split.Load[any](bytes.NewReader(file))
			require.NoError(t, err, name)
			assert.InDeltaSlice(t, outputs, exercise(value), 1e-5, name)
			newest := fixture.Bytes(value)
			assert.True(t, isSubsequence(file[headerSize:len(file)-4], newest), "%s lost something in loading", name)
			assert.Equal(t, newest, fixture.Bytes(fixture.Reload(value)), name)
		}
	}
}

func savedOutputs(t *testing.T, folder string) map[string][]float64 {
	outputs := map[string][]float64{}
	text, err := os.ReadFile(filepath.Join(folder, "outputs.json"))
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, errors.Join(err, json.Unmarshal(text, &outputs)))
	}
	return outputs
}

// isSubsequence holds between two versions of a file, since later ones only add fields.
func isSubsequence(part, whole []byte) bool {
	for _, b := range whole {
		if len(part) > 0 && part[0] == b {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func writeMissing(t *testing.T, folder string) {
	outputs := savedOutputs(t, folder)
	add := func(name string, value any) {
		name += ".nopeek"
		if _, present := outputs[name]; !present {
			outputs[name] = exercise(value)
			require.NoError(t, split.SaveFile(filepath.Join(folder, name), value))
		}
	}
	small := func(table split.Table) split.Train {
		return fixture.Must(split.Holdout{Test: 0.7}.Split(fixture.Must(split.New(table))))[0].Train
	}
	eachLearner(t, func(t *testing.T, learner split.Learner[split.Model], table split.Table) {
		add(filepath.Base(t.Name()), fixture.Must(learner.Fit(t.Context(), small(table))))
	})
	for name, scaler := range scalers {
		add(name, fixture.Must(scaler.Fit(t.Context(), small(splittest.Sample()))))
	}
	plan := fixture.Must(nopeek.Study{Data: fixture.Must(split.New(splittest.Sample()))}.Plan())
	add("job", fixture.Must(plan.Run(t.Context(), plan.Jobs()[0])))
	add("features", new(features.Standard()))
	prices := fixture.Must(bars.Market{Bars: 100}.Series())
	set := features.Set{features.RSI(features.Close(), 3)}
	model := fixture.Must(baseline.Ridge{}.Fit(t.Context(), fixture.Must(features.Dataset(set, label.Return{}, prices)).TrainAll()))
	add("bundle", fixture.Must(features.NewBundle(set, model)))
	add("stream", fixture.Must(set.Stream(t.Context(), prices)))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "outputs.json"), fixture.Must(json.Marshal(outputs)), 0o666))
}

func savedFiles() (files [][]byte) {
	for _, pattern := range []string{"testdata/v*/*.nopeek", "features/testdata/*.nopeek"} {
		for _, path := range fixture.Must(filepath.Glob(pattern)) {
			files = append(files, fixture.Must(os.ReadFile(path)))
		}
	}
	return files
}

func TestEveryKindHasASavedFile(t *testing.T) {
	all, registers, kinds := string(slices.Concat(savedFiles()...)), regexp.MustCompile(`\bRegister(?:Version)?\("([\w.]+)"`), 0
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			for _, match := range registers.FindAllStringSubmatch(string(fixture.Must(os.ReadFile(path))), -1) {
				kinds++
				assert.True(t, strings.Contains(all, match[1]), "no file holds a %s; see -add-saved", match[1])
			}
		}
		return err
	}))
	assert.Greater(t, kinds, 15)
}

const formatAt, headerSize = 8, 20

// use loads a body under a true header and checksum, so that the fault reaches the
// decoders, and puts to work whatever loads.
func use(t *testing.T, format byte, body []byte) {
	file := append([]byte("\x89nopeek\n"), format, 0, 0, 0)
	file = append(binary.LittleEndian.AppendUint64(file, uint64(len(body))), body...)
	file = binary.LittleEndian.AppendUint32(file, crc32.Checksum(file, crc32.MakeTable(crc32.Castagnoli)))
	value, err := split.Load[any](bytes.NewReader(file))
	if err != nil {
		require.ErrorIs(t, err, split.ErrFormat)
		return
	}
	exercise(value)
	switch value := value.(type) {
	case split.Model:
		record := split.Inspect(value)
		if explainer, err := shap.New(value, nil); err == nil && record.Window < 100 {
			_, _ = explainer.Explain(t.Context(), split.NewFrame(record.Inputs, 1, record.Window))
		}
	case *features.Stream:
		_ = value.Push(bars.Bar{End: value.Last().AddDate(0, 0, 1), Close: 1})
	}
}

func FuzzLoad(f *testing.F) {
	for _, file := range savedFiles() {
		f.Add(file[formatAt], file[headerSize:len(file)-4])
	}
	f.Fuzz(use)
}

// A fuzzer is slow to find the few bytes that hold a length or an index, so this tries
// every place of the smaller files.
func TestNoFieldOfASavedFileCanCauseAPanic(t *testing.T) {
	if testing.Short() {
		t.Skip("exhaustive")
	}
	for _, file := range savedFiles() {
		body := file[headerSize : len(file)-4]
		for i := range min(len(body), 1000) - 4 {
			if binary.LittleEndian.Uint32(body[i:]) > 1000 {
				continue // not a small number
			}
			for _, change := range []uint32{1, math.MaxUint32, 1 << 30} {
				altered := slices.Clone(body)
				binary.LittleEndian.PutUint32(altered[i:], binary.LittleEndian.Uint32(body[i:])+change)
				use(t, file[formatAt], altered)
			}
		}
	}
}
