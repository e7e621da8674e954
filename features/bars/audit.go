package bars

import (
	"slices"
	"sync"
)

// audit looks for odd bars in a series that is being built, and mends them unless it is raw.
type audit struct {
	*Series
	notes         *findings
	line          func(bar int) int
	undoSplits    bool
	sessionStarts func() []int
}

// auditAsset checks and adjusts the bars of one asset of a file.
func (f *file) auditAsset(s *Series, a *asset, interval int64) error {
	check := audit{Series: s, notes: &a.notes, undoSplits: f.UndoSplits, line: func(i int) int { return f.lineOf(a.slots[i]) }}
	check.sessionStarts = sync.OnceValue(s.findSessionStarts)
	check.checkGaps(interval)
	check.checkMixedPrices(f.onlyCloseIsAdjusted(a.group))
	if err := check.rescale(f.statedSteps(a, check)); err != nil {
		return err
	}
	if lost := check.checkOutliers(); lost != nil {
		var kept, slots []int32
		for i, slot := range a.slots {
			if _, isLost := slices.BinarySearch(lost, i); !isLost {
				kept = append(kept, int32(i))
				slots = append(slots, slot)
			}
		}
		s.columns = s.gather(kept)
		a.slots = slots
		check.sessionStarts = sync.OnceValue(s.findSessionStarts)
	}
	if err := check.rescale(check.checkJumps()); err != nil {
		return err
	}
	check.checkLateRanges()
	check.checkBars()
	s.noteContents()
	return nil
}

// note adds a finding at a bar. Past a few dozen, their messages are no longer told apart.
func (a audit) note(kind FindingKind, bar int, message string) {
	const described = 40
	if len(*a.notes) > described {
		message = "there are more findings of the kind " + string(kind)
	}
	a.notes.add(kind, a.line(bar), message)
}

func (a audit) unlessRaw(text string) string {
	if a.raw {
		return ""
	}
	return text
}

func (a audit) checkBars() {
	const rounding = 1 + 1e-6 // vendors store prices as float32
	for i, c := range a.close {
		if o := a.open[i]; o > a.high[i]*rounding || c > a.high[i]*rounding || o*rounding < a.low[i] || c*rounding < a.low[i] {
			a.notes.add(BadRange, a.line(i), "the open or close lies outside the bar's low and high")
		}
		switch v := a.volume[i]; {
		case !a.hasVolume || v > 0:
		case v == 0:
			a.notes.add(ZeroVolume, a.line(i), "the volume is zero")
		default:
			a.notes.add(Incomplete, a.line(i), "the volume is missing")
		}
	}
}

// checkGaps notes any missing bar in a market that never closes, and otherwise
// only breaks that are longer than holidays.
func (a audit) checkGaps(interval int64) {
	longerThan := func(i int, limit int64) bool { return uint64(a.end[i]-a.end[i-1]) > uint64(limit) }
	limit, breaks := interval+interval/2, 0
	for i := 1; i < a.Len(); i++ {
		if longerThan(i, limit) {
			breaks++
		}
	}
	if weeks := (a.end[a.Len()-1]/day - a.end[0]/day) / 7; int64(breaks)*2 > weeks {
		limit = max(limit, 14*day)
	}
	for i := 1; i < a.Len() && breaks > 0; i++ {
		if longerThan(i, limit) {
			a.notes.add(Gap, a.line(i), "bars are missing before this one")
		}
	}
}
