// Package bars holds price series, reads them from files and simulates them.
//
// A [Series] is an immutable run of one asset's bars, each stamped with the
// time at which it ended, since that is when its prices became known. [New]
// makes one from bars in memory, and [Market] simulates one whose edge is known.
package bars

import "errors"

var (
	// ErrData marks prices or times that cannot be used.
	ErrData = errors.New("bad price data")
	// ErrSetting marks a setting that is out of range.
	ErrSetting = errors.New("bad setting")
)
