// Package fault holds the errors that several packages export, so that
// [errors.Is] gives one answer whichever package's name is used.
package fault

import "errors"

// These are documented where they are exported.
var (
	ErrData    = errors.New("bad data")
	ErrFormat  = errors.New("bad saved value")
	ErrLeak    = errors.New("leak")
	ErrSetting = errors.New("bad setting")
)
