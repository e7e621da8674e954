package features

import "github.com/nopeek-go/nopeek/internal/nulljson"

// MarshalJSON writes undefined figures as null.
func (c Columns) MarshalJSON() ([]byte, error) { return nulljson.Marshal(c) }

// UnmarshalJSON reads null as NaN.
func (c *Columns) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, c) }
