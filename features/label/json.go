package label

import "github.com/nopeek-go/nopeek/internal/nulljson"

// MarshalJSON writes undefined figures as null.
func (l Labels) MarshalJSON() ([]byte, error) { return nulljson.Marshal(l) }

// UnmarshalJSON reads null as NaN.
func (l *Labels) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, l) }
