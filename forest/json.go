package forest

import "github.com/nopeek-go/nopeek/internal/nulljson"

// MarshalJSON writes undefined figures as null.
func (o OutOfBag) MarshalJSON() ([]byte, error) { return nulljson.Marshal(o) }

// UnmarshalJSON reads null as NaN.
func (o *OutOfBag) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, o) }
