// Package wire is the format of saved files: their frame, the encoding of fields, and
// the registry of kinds with their versions. Package split is its public front, and
// docs/formats.md describes the bytes.
package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/nopeek-go/nopeek/internal/fault"
)

// A file is the magic, the format's version, the length of the body, the body, and a
// checksum of all before it.
const (
	magic        = "\x89nopeek\n"
	newestFormat = 2
	headerSize   = len(magic) + 4 + 8
	maxBody      = 1<<31 - 1<<10
)

var checksum = crc32.MakeTable(crc32.Castagnoli)

// Save writes a file that holds one value.
func Save[T any](w io.Writer, value T) error {
	// Measuring first spares a copy of the file, and writes nothing if the value is refused.
	size, err := encode(io.Discard, value)
	if err != nil {
		return err
	}
	if size > maxBody {
		return fmt.Errorf("%w: it takes %d bytes, and the limit is %d", fault.ErrFormat, size, maxBody)
	}
	if buffer, ok := w.(*bytes.Buffer); ok {
		buffer.Grow(headerSize + int(size) + crc32.Size)
	}
	sum := crc32.New(checksum)
	summed := io.MultiWriter(w, sum)
	header := binary.LittleEndian.AppendUint32([]byte(magic), newestFormat)
	if _, err := summed.Write(binary.LittleEndian.AppendUint64(header, uint64(size))); err != nil {
		return err
	}
	written, err := encode(summed, value)
	if err != nil {
		return err
	}
	if written != size {
		return fmt.Errorf("%w: the value changed from %d to %d bytes while it was being saved", fault.ErrFormat, size, written)
	}
	return binary.Write(w, binary.LittleEndian, sum.Sum32())
}

// encode writes a file's body, and returns its size.
func encode[T any](w io.Writer, value T) (int64, error) {
	var size counter
	err := Write(io.MultiWriter(w, &size), func(c *Codec) { Value(c, &value) })
	return int64(size), err
}

type counter int64

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}

// Load reads one file, and no byte beyond it.
func Load[T any](r io.Reader) (value T, err error) {
	c, err := open(r)
	if err != nil {
		return value, err
	}
	var loaded T
	Value(c, &loaded)
	if !c.Require(len(c.data) == 0, "%d bytes follow the value", len(c.data)) {
		return value, c.err
	}
	return loaded, nil
}

// open checks a file's frame, and returns a codec that reads its body.
func open(r io.Reader) (*Codec, error) {
	header, err := io.ReadAll(io.LimitReader(r, int64(headerSize)))
	if err != nil {
		return nil, err
	}
	if len(header) < headerSize || string(header[:len(magic)]) != magic {
		return nil, fmt.Errorf("%w: it does not start as a saved nopeek value does", fault.ErrFormat)
	}
	version := binary.LittleEndian.Uint32(header[len(magic):])
	size := binary.LittleEndian.Uint64(header[len(magic)+4:])
	if version < 1 || version > newestFormat {
		return nil, fmt.Errorf("%w: it has format version %d, and this release reads up to %d; upgrade nopeek", fault.ErrFormat, version, newestFormat)
	}
	if size > maxBody {
		return nil, fmt.Errorf("%w: it claims %d bytes, and the limit is %d", fault.ErrFormat, size, maxBody)
	}
	rest, err := readUpTo(r, int(size)+crc32.Size)
	if err != nil {
		return nil, err
	}
	if uint64(len(rest)) < size+4 {
		return nil, fmt.Errorf("%w: it is cut short: %d of %d bytes", fault.ErrFormat, headerSize+len(rest), uint64(headerSize)+size+4)
	}
	if crc32.Update(crc32.Checksum(header, checksum), checksum, rest[:size]) != binary.LittleEndian.Uint32(rest[size:]) {
		return nil, fmt.Errorf("%w: its checksum is wrong, so it has been altered or damaged", fault.ErrFormat)
	}
	return &Codec{data: rest[:size], format: int(version)}, nil
}

// readUpTo reads n bytes, or all that there are. It makes room for n only once an
// eighth of them have arrived, so that a false size costs little.
func readUpTo(r io.Reader, n int) (data []byte, err error) {
	const small, trust = 1 << 20, 8
	if n > small {
		data, err = readUpTo(r, n/trust)
		if err != nil || len(data) < n/trust {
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
