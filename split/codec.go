package split

import "github.com/nopeek-go/nopeek/internal/wire"

// A Codec writes a value's fields when saving and reads them when loading, so one
// function, given to [Register], describes both. After the first fault it reads
// only zeros, and [Save] or [Load] returns that fault.
//
// When saving, it never writes through the pointers that it is given, so a model
// can be saved while it is in use. The registered function must likewise change
// its value only when [Codec.Loading]. Saving calls it twice: first to measure.
type Codec wire.Codec

func (c *Codec) wire() *wire.Codec { return (*wire.Codec)(c) }

// Loading reports whether the codec is reading.
func (c *Codec) Loading() bool { return c.wire().Loading() }

// Version is that of the kind being coded: the file's when loading, and the newest
// when saving. See [RegisterVersion].
func (c *Codec) Version() int { return c.wire().Version() }

// Err returns the first fault.
func (c *Codec) Err() error { return c.wire().Err() }

// Require records an [ErrFormat] unless ok. It reports whether there has been no
// fault so far, so that what follows can rely on every earlier requirement.
func (c *Codec) Require(ok bool, format string, values ...any) bool {
	return c.wire().Require(ok, format, values...)
}

// Uint64 codes x in eight bytes.
func (c *Codec) Uint64(x *uint64) { c.wire().Uint64(x) }

// Int64 codes x in eight bytes.
func (c *Codec) Int64(x *int64) { c.wire().Int64(x) }

// Int codes x in eight bytes. It must fit in 32 bits, so that every platform can load it.
func (c *Codec) Int(x *int) { c.wire().Int(x) }

// Float codes x in eight bytes.
func (c *Codec) Float(x *float64) { c.wire().Float(x) }

// Bool codes x in eight bytes.
func (c *Codec) Bool(x *bool) { c.wire().Bool(x) }

// String codes a length and the bytes of s.
func (c *Codec) String(s *string) { c.wire().String(s) }

// Strings codes a list of strings.
func (c *Codec) Strings(list *[]string) { wire.List(c.wire(), list, (*wire.Codec).String) }

// CodeList codes a length and then each item. An empty list loads as nil.
func CodeList[T any](c *Codec, list *[]T, item func(*Codec, *T)) {
	wire.List(c.wire(), list, func(_ *wire.Codec, value *T) { item(c, value) })
}

// A Number has a fixed size, which [CodeNumbers] saves it in: uint8, uint16, int32,
// uint32, int64, uint64, float32 or float64.
type Number = wire.Number

// CodeNumbers codes a length and then each number. An empty list loads as nil.
func CodeNumbers[T Number](c *Codec, list *[]T) { wire.Numbers(c.wire(), list) }

// CodeValue codes a value of any registered type, such as the [Model] inside
// another. T is that pointer type, or an interface that it has.
func CodeValue[T any](c *Codec, value *T) { wire.Value(c.wire(), value) }

// Layout codes a layout.
func (c *Codec) Layout(l *Layout) {
	fields := *l.get()
	c.Strings(&fields.columns)
	c.Strings(&fields.through)
	c.Uint64(&fields.id)
	if c.wire().Format() >= 2 {
		CodeNumbers(c, &fields.definitions)
		c.Require(fields.definitions == nil || len(fields.definitions) == len(fields.columns), "a layout needs one definition for each column")
		CodeList(c, &fields.probes, CodeNumbers)
	}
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
	if c.Loading() && c.Err() == nil {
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
