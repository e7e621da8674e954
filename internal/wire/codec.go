package wire

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"unsafe"

	"github.com/nopeek-go/nopeek/internal/fault"
)

// A Codec writes fields when saving and reads them when loading. After the first
// fault it reads only zeros.
type Codec struct {
	w       *bufio.Writer // nil when loading
	data    []byte        // what is left to read
	format  int
	version int
	depth   int
	err     error
}

// Write writes the fields that code gives, with no frame around them.
func Write(w io.Writer, code func(*Codec)) error {
	c := &Codec{w: bufio.NewWriterSize(w, 32<<10), format: newestFormat}
	code(c)
	return cmp.Or(c.err, c.w.Flush())
}

// Format is the version of the file, which covers the fields that all kinds share.
func (c *Codec) Format() int { return c.format }

// Version is that of the kind whose fields are being coded.
func (c *Codec) Version() int { return c.version }

// Loading reports whether the codec is reading.
func (c *Codec) Loading() bool { return c.w == nil }

// Err returns the first fault.
func (c *Codec) Err() error { return c.err }

// Require records a fault unless ok. It reports whether there has been no
// fault so far, so that what follows can rely on every earlier requirement.
func (c *Codec) Require(ok bool, format string, values ...any) bool {
	if !ok && c.err == nil {
		c.err = fmt.Errorf("%w: %s", fault.ErrFormat, fmt.Sprintf(format, values...))
	}
	return c.err == nil
}

// take returns the next n bytes, or nil after a fault.
func (c *Codec) take(n int) []byte {
	if !c.Require(n <= len(c.data), "it ends in the middle of a field") {
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

// Uint64 codes x in eight bytes.
func (c *Codec) Uint64(x *uint64) {
	if !c.Loading() {
		_, _ = c.w.Write(binary.LittleEndian.AppendUint64(c.w.AvailableBuffer(), *x)) // Flush reports errors
	} else if data := c.take(8); data != nil {
		*x = binary.LittleEndian.Uint64(data)
	}
}

// Int64 codes x in eight bytes.
func (c *Codec) Int64(x *int64) {
	word := uint64(*x)
	c.Uint64(&word)
	if c.Loading() {
		*x = int64(word)
	}
}

// Int codes x in eight bytes. It must fit in 32 bits, so that every platform can
// load it.
func (c *Codec) Int(x *int) {
	wide := int64(*x)
	c.Int64(&wide)
	if c.Require(wide == int64(int32(wide)), "the number %d is out of range", wide) && c.Loading() {
		*x = int(wide)
	}
}

// Float codes x in eight bytes.
func (c *Codec) Float(x *float64) {
	word := math.Float64bits(*x)
	c.Uint64(&word)
	if c.Loading() {
		*x = math.Float64frombits(word)
	}
}

// Bool codes x in eight bytes.
func (c *Codec) Bool(x *bool) {
	var word uint64
	if *x {
		word = 1
	}
	c.Uint64(&word)
	if c.Require(word <= 1, "%d is not true or false", word) && c.Loading() {
		*x = word == 1
	}
}

// length codes the number of items that follow, each of at least size bytes.
func (c *Codec) length(n, size int) int {
	c.Int(&n)
	if c.Loading() && !c.Require(n >= 0 && n <= len(c.data)/size, "a list of %d items is longer than the file", n) {
		return 0
	}
	return n
}

// String codes a length and the bytes of s.
func (c *Codec) String(s *string) {
	if n := c.length(len(*s), 1); c.Loading() {
		*s = string(c.take(n))
	} else {
		_, _ = c.w.WriteString(*s) // Flush reports errors
	}
}

// List codes a length and then each item. An empty list loads as nil.
func List[T any](c *Codec, list *[]T, item func(*Codec, *T)) {
	n := c.length(len(*list), 8)
	if c.Loading() {
		*list = nil
	}
	for i := 0; i < n && c.err == nil; i++ {
		if c.Loading() { // grown as items arrive, so that a false length costs nothing
			*list = append(*list, *new(T))
		}
		item(c, &(*list)[i])
	}
}

// A Number has a fixed size, which [Numbers] saves it in.
type Number interface {
	uint8 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// Numbers codes a length and then each number. An empty list loads as nil.
func Numbers[T Number](c *Codec, list *[]T) {
	size := int(unsafe.Sizeof(T(0)))
	n := c.length(len(*list), size)
	if !c.Loading() {
		_, _ = c.w.Write(littleEndian(bytesOf(*list), size)) // Flush reports errors
		return
	}
	*list = nil
	if n > 0 {
		*list = make([]T, n)
		copy(bytesOf(*list), littleEndian(c.take(n*size), size))
	}
}

func bytesOf[T Number](list []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(list))), len(list)*int(unsafe.Sizeof(T(0))))
}

// littleEndian converts numbers of size bytes between the processor's order and the file's.
func littleEndian(data []byte, size int) []byte {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		data = slices.Clone(data)
		for number := range slices.Chunk(data, size) {
			slices.Reverse(number)
		}
	}
	return data
}
