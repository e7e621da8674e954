package metrics

import "github.com/nopeek-go/nopeek/internal/nulljson"

// MarshalJSON writes undefined figures as null.
func (t Test) MarshalJSON() ([]byte, error) { return nulljson.Marshal(t) }

// UnmarshalJSON reads null as NaN.
func (t *Test) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, t) }

// MarshalJSON writes undefined figures as null.
func (d Deflated) MarshalJSON() ([]byte, error) { return nulljson.Marshal(d) }

// UnmarshalJSON reads null as NaN.
func (d *Deflated) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, d) }

// MarshalJSON writes undefined figures as null.
func (s Series) MarshalJSON() ([]byte, error) { return nulljson.Marshal(s) }

// UnmarshalJSON reads null as NaN.
func (s *Series) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, s) }
