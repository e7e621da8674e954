package metrics

import (
	"fmt"

	"github.com/nopeek-go/nopeek/internal/nulljson"
	"github.com/nopeek-go/nopeek/internal/num"
)

// Value is a score that may be undefined. NaN and the infinities are null in
// JSON, and "n/a" under every verb of package fmt.
type Value float64

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return nulljson.Encode(float64(v)) }

// UnmarshalJSON implements json.Unmarshaler. It reads null as NaN.
func (v *Value) UnmarshalJSON(text []byte) error { return nulljson.Decode(text, (*float64)(v)) }

// Format implements [fmt.Formatter].
func (v Value) Format(f fmt.State, verb rune) {
	if num.Finite(float64(v)) {
		fmt.Fprintf(f, fmt.FormatString(f, verb), float64(v))
		return
	}
	width, _ := f.Width()
	if f.Flag('-') {
		width = -width
	}
	fmt.Fprintf(f, "%*s", width, "n/a")
}
