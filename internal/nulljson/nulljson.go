// Package nulljson lets results that hold NaN or an infinity be written as JSON, where
// those become null.
package nulljson

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/nopeek-go/nopeek/internal/num"
)

var options = json.JoinOptions(
	jsonv1.DefaultOptionsV1(),
	json.WithMarshalers(json.JoinMarshalers(json.MarshalToFunc(writeNull[float64]), json.MarshalToFunc(writeNull[float32]))),
	json.WithUnmarshalers(json.UnmarshalFromFunc(readNull)),
)

// writeNull leaves a finite number to the default encoding.
func writeNull[F float32 | float64](encoder *jsontext.Encoder, x F) error {
	if num.Finite(x) {
		return errors.ErrUnsupported
	}
	return encoder.WriteToken(jsontext.Null)
}

func readNull(decoder *jsontext.Decoder, x *float64) error {
	if decoder.PeekKind() != jsontext.KindNull {
		return errors.ErrUnsupported
	}
	*x = math.NaN()
	return decoder.SkipValue()
}

// Encode is encoding/json's Marshal, with null for each float that is not finite.
func Encode[T any](value T) ([]byte, error) { return json.Marshal(value, options) }

// Decode is encoding/json's Unmarshal, with NaN for each float64 that is null.
func Decode[T any](text []byte, value *T) error { return json.Unmarshal(text, value, options) }

// Marshal is Encode for the MarshalJSON of a struct whose fields are exported and not embedded.
func Marshal[T any](value T) ([]byte, error) { return Encode(withoutMethods(&value)) }

// Unmarshal is the UnmarshalJSON that goes with Marshal.
func Unmarshal[T any](text []byte, value *T) error {
	return json.Unmarshal(text, withoutMethods(value), options)
}

// withoutMethods converts to a pointer to an unnamed struct, so that a method which calls
// this package is not called again.
func withoutMethods[T any](value *T) any {
	unnamed := reflect.StructOf(slices.Collect(reflect.TypeFor[T]().Fields()))
	return reflect.ValueOf(value).Convert(reflect.PointerTo(unnamed)).Interface()
}
