package split

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unsafe"
)

// A Codec writes a value's fields when saving and reads them when loading, so one
// function, given to [Register], describes both. After the first fault it reads
// only zeros, and [Save] or [Load] returns that fault.
//
// When saving, it never writes through the pointers that it is given, so a model
// can be saved while it is in use. The registered function must likewise change
// its value only when [Codec.Loading]. Saving calls it twice: first to measure.
type Codec struct {
	w     *bufio.Writer // nil when loading
	data  []byte        // what is left to read
	depth int
	err   error
}

// Loading reports whether the codec is reading.
func (c *Codec) Loading() bool { return c.w == nil }

// Err returns the first fault.
func (c *Codec) Err() error { return c.err }

// Require records an [ErrFormat] unless ok. It reports whether there has been no
// fault so far, so that what follows can rely on every earlier requirement.
func (c *Codec) Require(ok bool, format string, values ...any) bool {
	if !ok && c.err == nil {
		c.err = fmt.Errorf("%w: %s", ErrFormat, fmt.Sprintf(format, values...))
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
	if c.Uint64(&word); c.Loading() {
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
	if c.Uint64(&word); c.Loading() {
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

// Strings codes a list of strings.
func (c *Codec) Strings(list *[]string) { CodeList(c, list, (*Codec).String) }

// CodeList codes a length and then each item. An empty list loads as nil.
func CodeList[T any](c *Codec, list *[]T, item func(*Codec, *T)) {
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

// A Number has a fixed size, which [CodeNumbers] saves it in.
type Number interface {
	uint8 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// CodeNumbers codes a length and then each number. An empty list loads as nil.
func CodeNumbers[T Number](c *Codec, list *[]T) {
	size := int(unsafe.Sizeof(T(0)))
	n := c.length(len(*list), size)
	if !c.Loading() {
		_, _ = c.w.Write(littleEndian(bytesOf(*list), size)) // Flush reports errors
	} else if *list = nil; n > 0 {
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

// Layout codes a layout.
func (c *Codec) Layout(l *Layout) {
	fields := *l.get()
	c.Strings(&fields.columns)
	c.Strings(&fields.through)
	c.Uint64(&fields.id)
	if c.Loading() {
		l.l = &fields
	}
}

// maxWindow bounds what a loaded stamp can make a caller allocate.
const maxWindow = 1 << 16

// Stamp codes a stamp. After a fault in loading, s is the zero Stamp.
func (c *Codec) Stamp(s *Stamp) {
	var fields stamp
	if !c.Loading() {
		if !c.Require(s.s != nil, "a value with no stamp cannot be saved") {
			return
		}
		fields = *s.s
	}
	c.String(&fields.name)
	c.Uint64(&fields.id)
	c.Layout(&fields.inputs)
	codeTask(c, &fields.task)
	c.Int(&fields.window)
	c.Int64((*int64)(&fields.spacing))
	CodeList(c, &fields.steps, func(c *Codec, s *step) {
		c.String(&s.name)
		codeSpans(c, &s.fitted)
		codeSpans(c, &s.consulted)
	})
	c.Strings(&fields.cheats)
	c.Require(fields.window >= 1 && fields.window <= maxWindow, "a window of %d rows is outside 1 to %d", fields.window, maxWindow)
	c.Require(fields.inputs.Width() > 0 && len(fields.steps) > 0 && len(fields.task.Targets) > 0, "a stamp lacks columns, steps or targets")
	c.Require(fields.task.Classes == nil || validClasses(fields.task.Classes) && len(fields.task.Targets) == 1, "a stamp has bad classes")
	if c.Loading() && c.err == nil {
		s.s = &fields
	}
}

func codeTask(c *Codec, t *Task) {
	c.Strings(&t.Targets)
	CodeNumbers(c, &t.Classes)
	c.Bool(&t.Priced)
}

func codeSpans(c *Codec, list *spans) {
	last := int64(dawn)
	CodeList(c, (*[]span)(list), func(c *Codec, s *span) {
		c.Int64(&s.from)
		c.Int64(&s.to)
		c.Require(last < s.from && s.from <= s.to, "a stamp's times are out of order")
		last = s.to
	})
}
