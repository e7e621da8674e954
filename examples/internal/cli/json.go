package cli

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"unicode"
	"unicode/utf16"
)

// JSON writes value as indented JSON, as encoding/json would, except that NaN and
// the infinities become null. The value must hold no cycle.
func JSON(w io.Writer, value any) error {
	markUndefined(reflect.ValueOf(&value).Elem())
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	text = marked.ReplaceAll(text, []byte("${1}null${2}"))
	var out bytes.Buffer
	for _, r := range string(text) {
		if r == '\n' || unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) { // encoding/json lets some controls through
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err = fmt.Fprintf(w, "%s\n", out.Bytes())
	return err
}

// Undefined numbers pass through encoding/json as the lowest float of their
// size. Indented, such a number ends its line, which no text in a string can.
var marked = regexp.MustCompile(`(?m)(^| )-(?:1\.7976931348623157e\+308|3\.4028235e\+38)(,?)$`)

// markUndefined replaces undefined numbers under v, copying whatever v shares
// with the caller first.
func markUndefined(v reflect.Value) {
	if t := v.Type(); t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return
	}
	if !v.CanSet() && v.Kind() != reflect.Struct { // an embedded struct may have exported fields
		return
	}
	markedCopy := func(original reflect.Value) reflect.Value {
		copied := reflect.New(original.Type()).Elem()
		copied.Set(original)
		markUndefined(copied)
		return copied
	}
	switch kind := v.Kind(); {
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		if v.SetFloat(-math.MaxFloat64); kind == reflect.Float32 {
			v.SetFloat(-math.MaxFloat32)
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			markUndefined(v.Field(i))
		}
	case kind == reflect.Array || kind == reflect.Slice && !v.IsNil():
		if kind == reflect.Slice {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		for i := range v.Len() {
			markUndefined(v.Index(i))
		}
	case kind == reflect.Pointer && !v.IsNil():
		v.Set(markedCopy(v.Elem()).Addr())
	case kind == reflect.Interface && !v.IsNil():
		v.Set(markedCopy(v.Elem()))
	case kind == reflect.Map && !v.IsNil():
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, element := range v.Seq2() {
			copied.SetMapIndex(key, markedCopy(element))
		}
		v.Set(copied)
	}
}
