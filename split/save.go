package split

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"reflect"
	"slices"
	"sync"
)

// A file is the magic, a version, the length of the body, the body, and a checksum
// of all before it.
const (
	magic         = "\x89nopeek\n"
	formatVersion = 1
	headerSize    = len(magic) + 4 + 8
	maxBody       = 1<<31 - 1<<10
	maxDepth      = 64
)

var checksum = crc32.MakeTable(crc32.Castagnoli)

// A form holds the way to code one registered type, whose pointer is in the any.
type form struct {
	kind  string
	empty func() any
	code  func(*Codec, any)
}

var forms sync.Map // *form by kind and by reflect.Type

// Register lets values of type *T be saved and loaded, under a kind that must never
// change, such as "mypackage.Model". Call it from init. When loading, code is given
// a zero T, and must check what it reads with [Codec.Require].
//
// It panics if the kind or the type is already registered.
func Register[T any](kind string, code func(c *Codec, value *T)) {
	f := &form{kind, func() any { return new(T) }, func(c *Codec, value any) { code(c, value.(*T)) }}
	for _, key := range []any{kind, reflect.TypeFor[*T]()} {
		if _, taken := forms.LoadOrStore(key, f); taken {
			panic(fmt.Sprintf("split: %v is registered twice", key))
		}
	}
}

// CodeValue codes a value of any registered type, such as the [Model] inside
// another. T is that pointer type, or an interface that it has.
func CodeValue[T any](c *Codec, value *T) {
	c.depth++
	defer func() { c.depth-- }()
	if !c.Require(c.depth <= maxDepth, "values are nested deeper than %d", maxDepth) {
		return
	}
	if !c.Loading() {
		f, ok := forms.Load(reflect.TypeOf(*value))
		if c.Require(ok, "%T cannot be saved until it is given to split.Register", *value) &&
			c.Require(!reflect.ValueOf(*value).IsNil(), "a nil %T cannot be saved", *value) {
			c.String(&f.(*form).kind)
			f.(*form).code(c, *value)
		}
		return
	}
	var kind string
	c.String(&kind)
	f, ok := forms.Load(kind)
	if !c.Require(ok, "the kind %.80q is unknown; import the package that registers it", kind) {
		return
	}
	loaded, ok := f.(*form).empty().(T)
	if !c.Require(ok, "it holds a %s, which is not a %v", kind, reflect.TypeFor[T]()) {
		return
	}
	if f.(*form).code(c, loaded); c.err == nil {
		*value = loaded
	}
}

// Save writes a value of a registered type, with its stamp. Every fitted scaler,
// selector, model and pipeline of this library is one. The same value always gives
// the same bytes.
func Save[T any](w io.Writer, value T) error {
	// Measuring first spares a copy of the file, and writes nothing if the value is refused.
	size, err := encode(io.Discard, value)
	if err != nil {
		return err
	}
	if size > maxBody {
		return fmt.Errorf("%w: it takes %d bytes, and the limit is %d", ErrFormat, size, maxBody)
	}
	if buffer, ok := w.(*bytes.Buffer); ok {
		buffer.Grow(headerSize + int(size) + crc32.Size)
	}
	sum := crc32.New(checksum)
	summed := io.MultiWriter(w, sum)
	header := binary.LittleEndian.AppendUint32([]byte(magic), formatVersion)
	if _, err := summed.Write(binary.LittleEndian.AppendUint64(header, uint64(size))); err != nil {
		return err
	}
	written, err := encode(summed, value)
	if err != nil {
		return err
	}
	if written != size {
		return fmt.Errorf("%w: the value changed from %d to %d bytes while it was being saved", ErrFormat, size, written)
	}
	return binary.Write(w, binary.LittleEndian, sum.Sum32())
}

// encode writes a file's body, and returns its size.
func encode[T any](w io.Writer, value T) (int64, error) {
	var size counter
	c := &Codec{w: bufio.NewWriterSize(io.MultiWriter(w, &size), 32<<10)}
	CodeValue(c, &value)
	err := cmp.Or(c.err, c.w.Flush())
	return int64(size), err
}

type counter int64

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}

// Load reads one value that Save wrote, and no byte beyond it. T is its pointer
// type, or an interface such as [Model]. The packages of the saved types must be
// imported. A damaged, oversized or newer file gives [ErrFormat].
func Load[T any](r io.Reader) (value T, err error) {
	body, err := readBody(r)
	if err != nil {
		return value, err
	}
	var loaded T
	c := &Codec{data: body}
	if CodeValue(c, &loaded); !c.Require(len(c.data) == 0, "%d bytes follow the value", len(c.data)) {
		return value, c.err
	}
	return loaded, nil
}

func readBody(r io.Reader) ([]byte, error) {
	header, err := io.ReadAll(io.LimitReader(r, int64(headerSize)))
	if err != nil {
		return nil, err
	}
	if len(header) < headerSize || string(header[:len(magic)]) != magic {
		return nil, fmt.Errorf("%w: it does not start as a saved nopeek value does", ErrFormat)
	}
	version, size := binary.LittleEndian.Uint32(header[len(magic):]), binary.LittleEndian.Uint64(header[len(magic)+4:])
	if version != formatVersion {
		return nil, fmt.Errorf("%w: it has format version %d, and this release reads up to %d; upgrade nopeek", ErrFormat, version, formatVersion)
	}
	if size > maxBody {
		return nil, fmt.Errorf("%w: it claims %d bytes, and the limit is %d", ErrFormat, size, maxBody)
	}
	rest, err := readUpTo(r, int(size)+crc32.Size)
	if err != nil {
		return nil, err
	}
	if uint64(len(rest)) < size+4 {
		return nil, fmt.Errorf("%w: it is cut short: %d of %d bytes", ErrFormat, headerSize+len(rest), uint64(headerSize)+size+4)
	}
	if crc32.Update(crc32.Checksum(header, checksum), checksum, rest[:size]) != binary.LittleEndian.Uint32(rest[size:]) {
		return nil, fmt.Errorf("%w: its checksum is wrong, so it has been altered or damaged", ErrFormat)
	}
	return rest[:size], nil
}

// readUpTo reads n bytes, or all that there are. It makes room for n only once an
// eighth of them have arrived, so that a false size costs little.
func readUpTo(r io.Reader, n int) (data []byte, err error) {
	const small, trust = 1 << 20, 8
	if n > small {
		if data, err = readUpTo(r, n/trust); err != nil || len(data) < n/trust {
			return data, err
		}
	}
	data = slices.Grow(data, n-len(data))
	got, err := io.ReadFull(r, data[len(data):n])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return data[:len(data)+got], err
}

// SaveFile is Save to a path. The file is replaced atomically: after a failure or a
// crash, the path holds the old content or the new, whole. A file that is replaced
// keeps its permissions.
func SaveFile[T any](path string, value T) (err error) {
	file, err := os.OpenFile(path+"."+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = os.Remove(file.Name())
		}
	}()
	if old, missing := os.Stat(path); missing == nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err = errors.Join(err, Save(file, value), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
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
