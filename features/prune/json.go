package prune

import (
	"encoding/json"

	"github.com/nopeek-go/nopeek/internal/nulljson"
)

// MarshalJSON writes undefined figures as null.
func (r Report) MarshalJSON() ([]byte, error) { return nulljson.Marshal(r) }

// UnmarshalJSON reads null as NaN.
func (r *Report) UnmarshalJSON(text []byte) error { return nulljson.Unmarshal(text, r) }

// MarshalJSON writes the [Redundancy.Table].
func (r Redundancy) MarshalJSON() ([]byte, error) { return json.Marshal(r.Table()) }
