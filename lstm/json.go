package lstm

import "github.com/nopeek-go/nopeek/internal/nulljson"

// MarshalJSON writes undefined figures as null.
func (e Epoch) MarshalJSON() ([]byte, error) { return nulljson.Marshal(e) }

// UnmarshalJSON reads null as NaN.
func (e *Epoch) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, e) }
