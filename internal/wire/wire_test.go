package wire

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nopeek-go/nopeek/internal/fault"
)

// A nest has gained its size with version 2.
type nest struct {
	egg  *egg
	size int
}

type egg struct{ weight int }

func init() {
	Register("nest", 2, func(c *Codec, n *nest) {
		Value(c, &n.egg)
		if c.Version() >= 2 {
			c.Int(&n.size)
		}
	})
	Register("egg", 1, func(c *Codec, e *egg) { c.Int(&e.weight) })
}

// framed writes a file by hand: a field is a number, or else a string.
func framed(format uint32, fields ...string) []byte {
	var body []byte
	for _, field := range fields {
		if field[0] <= '9' {
			body = binary.LittleEndian.AppendUint64(body, uint64(field[0]-'0'))
		} else {
			body = append(binary.LittleEndian.AppendUint64(body, uint64(len(field))), field...)
		}
	}
	file := binary.LittleEndian.AppendUint32([]byte(magic), format)
	file = append(binary.LittleEndian.AppendUint64(file, uint64(len(body))), body...)
	return binary.LittleEndian.AppendUint32(file, crc32.Checksum(file, checksum))
}

func TestAKindCanGainAField(t *testing.T) {
	var saved bytes.Buffer
	require.NoError(t, Save(&saved, &nest{&egg{7}, 5}))
	assert.Equal(t, framed(2, "nest", "2", "egg", "1", "7", "5"), saved.Bytes())
	for _, c := range []struct {
		file []byte
		size int
	}{{saved.Bytes(), 5}, {framed(2, "nest", "1", "egg", "1", "7"), 0}, {framed(1, "nest", "egg", "7"), 0}} {
		loaded, err := Load[*nest](bytes.NewReader(c.file))
		require.NoError(t, err)
		assert.Equal(t, &nest{&egg{7}, c.size}, loaded)
	}
	_, err := Load[*nest](bytes.NewReader(framed(2, "nest", "3", "egg", "1", "7", "5", "1")))
	assert.ErrorIs(t, err, fault.ErrFormat)
	assert.ErrorContains(t, err, "nest has version 3")
}

func writing(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func names(t *testing.T, folder string) (list []string) {
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	for _, entry := range entries {
		list = append(list, entry.Name())
	}
	return list
}

func TestTheNextSaveRemovesWhatAKilledOneLeft(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "model")
	require.NoError(t, Replace(path, writing("old")))
	assert.Panics(t, func() { _ = Replace(path, func(io.Writer) error { panic("killed") }) })
	require.Len(t, names(t, folder), 2)
	require.NoError(t, Replace(path, writing("new")))
	assert.Equal(t, []string{"model"}, names(t, folder))
	assert.ErrorIs(t, Replace(filepath.Join(folder, "missing", "model"), writing("")), os.ErrNotExist)
	assert.Error(t, Replace("", writing("")))
}

func TestSavesOfOnePathAtOnceAllSucceed(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "model")
	var savers sync.WaitGroup
	for _, letter := range []string{"a", "b", "c", "d"} {
		savers.Go(func() {
			for range 10 {
				assert.NoError(t, Replace(path, writing(strings.Repeat(letter, 1000))))
				text, err := os.ReadFile(path)
				if assert.NoError(t, err) && assert.Len(t, text, 1000) {
					assert.Equal(t, 1000, bytes.Count(text, text[:1]))
				}
			}
		})
	}
	savers.Wait()
	assert.Equal(t, []string{"model"}, names(t, folder))
}
