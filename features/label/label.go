// Package label says what happened after each bar, and when that became known.
//
// [Return] gives forward returns, [Direction] and [Sign] give up or down, and
// [Barrier] gives the first of a target, a stop and a time limit. Each label
// carries its true end, from which a splitter works out what to purge.
//
// A label is undefined until its whole horizon has passed, even if a barrier
// was hit sooner. Appending bars therefore never changes a defined label, and
// the last labels are not just the ones that finished early. The exception is a
// series marked as delisted, whose labels end at its last price.
//
// Errors wrap [bars.ErrSetting], or package split's ErrLeak for a benchmark that
// may have closed before the asset.
package label

import (
	"math"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/setting"
)

// Labeler labels every bar of a series. Implement it for a label of your own.
type Labeler interface {
	Label(*bars.Series) (*Labels, error)
}

// Labels holds one entry for each bar of a series.
type Labels struct {
	// Names has one name for each target.
	Names []string
	// Classes lists the values that a target can take, in rising order. It is
	// nil for regression.
	Classes []float64
	// Targets holds target k of bar i at i*len(Names)+k, and NaN where the bar
	// has no label.
	Targets []float64
	// Until is when the last of a bar's targets became known. It is the zero
	// time where the bar has no label.
	Until []time.Time
	// TargetUntil, if set, is laid out as Targets, and says when each became
	// known. A bar with no label may then have some targets, as history.
	TargetUntil []time.Time
	// Return is the simple return over the span of the first target, less the
	// benchmark's if there is one. It is NaN where the bar has no label.
	Return []float64
	// Volatility is the standard deviation of one bar's return, as known at
	// the bar's end. It is NaN during its warm-up and 0 after flat prices.
	Volatility []float64
	// LookBack is how many earlier bars a target depends on, as it does through
	// a volatility threshold. The embargo covers them.
	LookBack int
	// Findings are the serious ones of any other series that the labels read.
	Findings []bars.Finding
}

// Undefined returns labels for n bars with every entry undefined, for a
// [Labeler] to fill in.
func Undefined(n int, names ...string) *Labels {
	return &Labels{Names: names, Targets: nans(n * len(names)), Until: make([]time.Time, n), Return: nans(n), Volatility: nans(n)}
}

// Defined reports whether bar i has a label.
func (l *Labels) Defined(i int) bool { return !l.Until[i].IsZero() }

func (l *Labels) setClass(bar int, class float64, until time.Time, realised float64) {
	l.Targets[bar] = class
	l.Until[bar] = until
	l.Return[bar] = realised
}

func nans(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

func directions() []float64 { return []float64{-1, 0, 1} }

// maxBars bounds horizons, delays and windows, so that their sum fits any int.
const maxBars = 10_000_000

func checkBars(name string, value, least int) error {
	return setting.Between("label "+name, value, least, maxBars)
}

func checkWidth(name string, value float64) error {
	return setting.Require(value > 0, "label "+name, value, "be above 0")
}
