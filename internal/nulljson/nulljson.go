// Package nulljson lets results that hold NaN or an infinity be written as JSON, where
// those become null.
package nulljson

import (
	"encoding/json"
	"math"
	"reflect"

	"github.com/nopeek-go/nopeek/internal/num"
)

// A Float is null in JSON unless it is finite.
type Float float64

// MarshalJSON implements [json.Marshaler].
func (f Float) MarshalJSON() ([]byte, error) {
	if !num.Finite(f) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

// UnmarshalJSON reads null as NaN.
func (f *Float) UnmarshalJSON(text []byte) error {
	*f = Float(math.NaN()) // null leaves it as it is
	return json.Unmarshal(text, (*float64)(f))
}

// Marshal is the MarshalJSON of a struct whose fields are exported and not embedded.
// It takes each float64 field, and each list of them, for a [Float].
func Marshal[T any](value T) ([]byte, error) {
	return json.Marshal(mirror(reflect.ValueOf(value)).Interface())
}

// Unmarshal is the UnmarshalJSON that goes with Marshal.
func Unmarshal[T any](text []byte, value *T) error {
	v := reflect.ValueOf(value).Elem()
	twin := mirror(v)
	err := json.Unmarshal(text, twin.Addr().Interface())
	for i := range v.NumField() {
		assign(v.Field(i), twin.Field(i))
	}
	return err
}

// mirror copies a struct into one that has Float for float64, and no methods.
func mirror(v reflect.Value) reflect.Value {
	var fields []reflect.StructField
	for field := range v.Type().Fields() {
		field.Type = nullable(field.Type)
		fields = append(fields, field)
	}
	twin := reflect.New(reflect.StructOf(fields)).Elem()
	for i := range fields {
		assign(twin.Field(i), v.Field(i))
	}
	return twin
}

func nullable(t reflect.Type) reflect.Type {
	switch {
	case t == reflect.TypeFor[float64]():
		return reflect.TypeFor[Float]()
	case t.Kind() == reflect.Slice && t.Name() == "":
		return reflect.SliceOf(nullable(t.Elem()))
	}
	return t
}

func assign(dst, src reflect.Value) {
	switch {
	case src.CanConvert(dst.Type()):
		dst.Set(src.Convert(dst.Type()))
	case src.IsNil():
		dst.SetZero()
	default:
		dst.Set(reflect.MakeSlice(dst.Type(), src.Len(), src.Len()))
		for i := range src.Len() {
			assign(dst.Index(i), src.Index(i))
		}
	}
}

// Floats converts a list.
func Floats(values []float64) []Float {
	var floats []Float
	assign(reflect.ValueOf(&floats).Elem(), reflect.ValueOf(values))
	return floats
}
