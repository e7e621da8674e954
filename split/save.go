package split

import (
	"fmt"
	"io"
	"os"

	"github.com/nopeek-go/nopeek/internal/wire"
)

// Register lets values of type *T be saved and loaded, under a kind that must never
// change, such as "mypackage.Model". Call it from init. When loading, code is given
// a zero T, and must check what it reads with [Codec.Require].
//
// It panics if the kind or the type is already registered.
func Register[T any](kind string, code func(c *Codec, value *T)) { RegisterVersion(kind, 1, code) }

// RegisterVersion is [Register] for a kind that has gained fields since version 1. Code
// reads a field that came with version n only if [Codec.Version] is at least n. A
// file of a later version is refused.
func RegisterVersion[T any](kind string, version int, code func(c *Codec, value *T)) {
	wire.Register(kind, version, func(c *wire.Codec, value *T) { code((*Codec)(c), value) })
}

// Save writes a value of a registered type, with its stamp. Every fitted scaler,
// selector, model and pipeline of this library is one. The same value always gives
// the same bytes.
func Save[T any](w io.Writer, value T) error { return wire.Save(w, value) }

// Load reads one value that Save wrote, and no byte beyond it. T is its pointer
// type, or an interface such as [Model]. The packages of the saved types must be
// imported. A damaged, oversized or newer file gives [ErrFormat].
func Load[T any](r io.Reader) (T, error) { return wire.Load[T](r) }

// SaveFile is Save to a path. After a failure, the path holds its old content. On Unix
// the file is replaced atomically, so after a crash too it holds the old content or
// the new, whole. A file that is replaced keeps its permissions.
func SaveFile[T any](path string, value T) error {
	return wire.Replace(path, func(w io.Writer) error { return Save(w, value) })
}

// LoadFile is Load from a path.
func LoadFile[T any](path string) (value T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	if value, err = Load[T](file); err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}
