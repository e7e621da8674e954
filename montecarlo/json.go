package montecarlo

import "github.com/nopeek-go/nopeek/internal/nulljson"

// MarshalJSON writes undefined figures as null.
func (e Estimate) MarshalJSON() ([]byte, error) { return nulljson.Marshal(e) }

// UnmarshalJSON reads null as NaN.
func (e *Estimate) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, e) }

// MarshalJSON writes undefined figures as null.
func (f Fan) MarshalJSON() ([]byte, error) { return nulljson.Marshal(f) }

// UnmarshalJSON reads null as NaN.
func (f *Fan) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, f) }

// MarshalJSON writes undefined figures as null.
func (c Coverage) MarshalJSON() ([]byte, error) { return nulljson.Marshal(c) }

// UnmarshalJSON reads null as NaN.
func (c *Coverage) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, c) }

// MarshalJSON writes each path's figure, or null where it is undefined.
func (d Distribution) MarshalJSON() ([]byte, error) { return nulljson.Encode(d.values) }
