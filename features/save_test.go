package features_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/nopeek-go/nopeek/features" //nolint:staticcheck // formulas read better unqualified
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// sawtooth does not depend on the simulator, whose paths may change.
func sawtooth(symbol string, n int) *bars.Series {
	list := make([]bars.Bar, n)
	for i := range list {
		price := float64(100 + i*i%17)
		list[i] = bars.Bar{Open: price + 1, High: price + float64(2+i%3), Low: price - 1, Close: price, Volume: float64(1 + i%5)}
	}
	return daily(symbol, list...)
}

func TestVersion1FilesStillOpen(t *testing.T) {
	const bundlePath, streamPath = "testdata/v1-bundle.nopeek", "testdata/v1-stream.nopeek"
	series, index := sawtooth("A", 80), sawtooth("I", 80)
	in := Inputs{Context: []*bars.Series{index}}
	bundle, stream := fixture.Must(split.LoadFile[*Bundle](bundlePath)), fixture.Must(split.LoadFile[*Stream](streamPath))
	batch := fixture.Must(in.Compute(ctx, bundle.Features(), series))[0]
	for i := 50; i < series.Len(); i++ {
		require.NoError(t, stream.Push(series.Bar(i)))
		near(t, rowOf(batch, i), stream.Row(nil), 1e-12)
	}
	var forecast split.Prediction
	require.NoError(t, bundle.Predict(ctx, &forecast, stream))
	near(t, fixture.Predict(bundle.Model(), stream.Rows()), forecast.Values(), 0)
	near(t, onBars(ADX(3), series), onBars(fixture.Must(bundle.Features().Select("adx(3)"))[0], series), 1e-12)
}

func TestASavedSetKeepsItsFormulasAndOptionalColumns(t *testing.T) {
	set := append(catalogue(4), Standard()...)
	loaded, series := *fixture.Reload(&set), market(1, 90)
	assert.Equal(t, fixture.Bytes(&set), fixture.Bytes(&loaded))
	want, got := fixture.Must(set.Compute(ctx, series)), fixture.Must(loaded.Compute(ctx, series))
	require.Equal(t, want.Names, got.Names)
	near(t, rowOf(want, 89), rowOf(got, 89), 0)
}

func TestWhatCannotBeLoadedIsNotSaved(t *testing.T) {
	unknown, reshaped := median, median
	unknown.Name, reshaped.Window = "unknown", 4
	assert.ErrorContains(t, split.Save(io.Discard, &Set{unknown.Of(Close())}), "features.Register")
	assert.ErrorContains(t, split.Save(io.Discard, &Set{reshaped.Of(Close())}), "window 3")
	assert.Error(t, split.Save(io.Discard, &Set{SMA(Close(), 0)}))
	assert.Error(t, split.Save(io.Discard, new(Stream)))
	assert.Error(t, split.Save(io.Discard, new(Bundle)))
}

// FuzzLoadStream repairs the checksum, so that altered fields reach the checks behind it.
func FuzzLoadStream(f *testing.F) {
	series := market(1, 12)
	for _, set := range []Set{{RSI(Close(), 3), CCI(3), streak.Of(Close()), Calendar{}.Hour()}, joinedSet()} {
		saved := fixture.Bytes(fixture.Must(joinedInputs(series.Named("I")).Streams(ctx, set, 2, series.Slice(0, 10)))[0])
		for at := 20; at < len(saved); at += len(saved) / 40 {
			f.Add(saved, uint16(at), byte(at))
		}
	}
	f.Fuzz(func(t *testing.T, saved []byte, at uint16, value byte) {
		if len(saved) < 24 {
			return
		}
		body := bytes.Clone(saved[:len(saved)-4])
		body[int(at)%len(body)] = value
		file := binary.LittleEndian.AppendUint32(body, crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
		stream, err := split.Load[*Stream](bytes.NewReader(file))
		if err != nil {
			require.ErrorIs(t, err, split.ErrFormat)
			return
		}
		_ = stream.Refresh(joinedInputs(nil))
		_ = stream.PushContext("I", bars.Bar{End: date(0), Close: 1})
		_ = PushTogether([]*Stream{stream}, []bars.Bar{series.Bar(11)})
		require.NoError(t, split.Save(io.Discard, stream))
	})
}
