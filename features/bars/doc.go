// Package bars holds price series, reads them from files and simulates them.
//
// A [Series] is an immutable run of one asset's bars, each stamped with the
// time at which it ended, since that is when its prices became known.
// [ReadFile] reads one from a price file as vendors and spreadsheets write
// them, and a [Reader] reads many tickers, folders and streams. [New] makes one
// from bars in memory, and [Market] simulates one whose edge is known.
//
// The reader refuses what it cannot use or cannot decide, naming the line and
// the option that settles it. What is merely odd becomes a [Finding].
package bars

import (
	"github.com/nopeek-go/nopeek/features/bars/internal/pricefile"
	"github.com/nopeek-go/nopeek/internal/fault"
)

// The errors of this package wrap one of these. The first two are also package split's.
var (
	// ErrData marks prices or times that cannot be used.
	ErrData = fault.ErrData
	// ErrSetting marks a setting that is out of range.
	ErrSetting = fault.ErrSetting
	// ErrAmbiguous marks a file that can be read in two ways. The message
	// names the field of [Reader] that decides.
	ErrAmbiguous = pricefile.ErrAmbiguous
	// ErrTooLarge marks a file beyond the limits given under [Reader].
	ErrTooLarge = pricefile.ErrTooLarge
)
