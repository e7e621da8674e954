// Package asof is the one rule for what one series may see of another: a bar is seen
// only once the latest time at which it could have ended is no later than the earliest
// at which the viewer's could. Contexts, facts, benchmarks and ranks all go by it.
package asof

import (
	"fmt"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
	"github.com/nopeek-go/nopeek/internal/fault"
)

const (
	day = 24 * time.Hour
	// Local times run from 14 hours ahead of UTC to 12 behind.
	farthestEast, farthestWest = 14 * time.Hour, 12 * time.Hour
	// A date-only bar ends a second before midnight, and may have closed at any time on its date.
	afterEnd  = time.Second - time.Nanosecond
	beforeEnd = day - afterEnd
)

// A Rule says which bars of a source a viewer's bar may see.
type Rule struct {
	// Delay is how long the source is held back because times were guessed.
	Delay time.Duration
	// dates is what date-only bars add to that.
	dates time.Duration
	// nextDate is set if the viewer's own date must be later than the source's.
	nextDate bool
}

// Between returns the rule for two series. oneMarket is the user's word that their bars
// close together where their times are written alike.
func Between(viewer, source bars.Uncertainty, oneMarket bool) Rule {
	if oneMarket && alike(viewer, source) {
		return Rule{}
	}
	r := Rule{Delay: viewer.Early + source.Late}
	if !oneMarket {
		r.Delay += viewer.Idle
	}
	// One market's dates and times without a zone are all local.
	sameZone := oneMarket && (viewer.DateOnly || viewer.NoZone) && (source.DateOnly || source.NoZone)
	if viewer.NoZone && !sameZone {
		r.Delay += farthestEast
	}
	if source.NoZone && !sameZone {
		r.Delay += farthestWest
	}
	if oneMarket && viewer.DateOnly && source.DateOnly {
		return r
	}
	if viewer.DateOnly {
		r.dates += beforeEnd
	}
	if source.DateOnly {
		r.dates += afterEnd
		r.nextDate = true
	}
	return r
}

// alike reports whether any wrong guess would move both series' ends by the same time.
func alike(a, b bars.Uncertainty) bool {
	a.Idle = b.Idle
	return a == b
}

// Sees reports whether the viewer's bar that ends at at may use the source's that ends at end.
func (r Rule) Sees(at, end time.Time) bool {
	at = at.Add(-r.Delay)
	return at.Sub(end) >= r.dates && (!r.nextDate || end.Before(ohlcv.EndOfDate(at)))
}

// Age is how long a bar has been in sight, not counting the delay.
func (r Rule) Age(at, end time.Time) time.Duration { return at.Add(-r.Delay).Sub(end) }

// A Series is what the rule needs to know of one.
type Series interface {
	Symbol() string
	Uncertainty() bars.Uncertainty
}

// Together returns ErrLeak unless bars of a and b that have equal ends surely closed
// together. option names the setting behind oneMarket.
func Together(a, b Series, oneMarket bool, option string) error {
	if Between(a.Uncertainty(), b.Uncertainty(), oneMarket) == (Rule{}) && Between(b.Uncertainty(), a.Uncertainty(), oneMarket) == (Rule{}) {
		return nil
	}
	if oneMarket {
		return fmt.Errorf("%w: the times of %q and %q are not written alike, so %s cannot line them up; %s",
			fault.ErrLeak, a.Symbol(), b.Symbol(), option, Remedy(a, b))
	}
	return fmt.Errorf("%w: a bar of %q could have closed before or after the bar of %q that has the same end; "+
		"if they close together set %s, or else %s", fault.ErrLeak, a.Symbol(), b.Symbol(), option, Remedy(a, b))
}

// Remedy says how to settle the greatest doubt about two series' times.
func Remedy(a, b Series) string {
	for _, doubt := range []struct {
		has    func(bars.Uncertainty) bool
		remedy string
	}{
		{func(u bars.Uncertainty) bool { return u.NoZone }, "give the zone of %q with Reader.Zone"},
		{func(u bars.Uncertainty) bool { return u.Early+u.Late > 0 }, "say with Reader.Times which end of a bar the times of %q mark"},
		{func(u bars.Uncertainty) bool { return u.Idle > 0 }, "read %q by the times at which its bars close"},
		{func(u bars.Uncertainty) bool { return u.DateOnly }, "give %q its closing time with ClosingAt"},
	} {
		for _, s := range []Series{a, b} {
			if doubt.has(s.Uncertainty()) {
				return fmt.Sprintf(doubt.remedy, s.Symbol())
			}
		}
	}
	return ""
}
