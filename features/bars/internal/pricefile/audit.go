package pricefile

import (
	"sync"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
	"github.com/nopeek-go/nopeek/internal/num"
)

// audit looks for odd bars in a series that is being built, and mends them unless it is raw.
type audit struct {
	*ohlcv.Data
	notes         *ohlcv.Findings
	line          func(bar int) int
	undoSplits    bool
	sessionStarts func() []int
}

// auditAsset checks and adjusts the bars of one asset of a file.
func (f *file) auditAsset(s *ohlcv.Data, a *asset, interval int64) error {
	check := audit{Data: s, notes: &a.notes, undoSplits: f.UndoSplits, line: func(i int) int { return f.lineOf(a.slots[i]) }}
	check.sessionStarts = sync.OnceValue(check.findSessionStarts)
	check.checkGaps(interval)
	check.checkMixedPrices(f.onlyCloseIsAdjusted(a.group))
	if err := check.rescale(f.statedSteps(a, check)); err != nil {
		return err
	}
	if lost := check.checkOutliers(); len(lost) > 0 {
		var kept, slots []int32
		for i, slot := range a.slots {
			if !lost[i] {
				kept = append(kept, int32(i))
				slots = append(slots, slot)
			}
		}
		s.Columns = s.Gather(kept)
		a.slots = slots
		check.sessionStarts = sync.OnceValue(check.findSessionStarts)
	}
	if err := check.rescale(check.checkJumps()); err != nil {
		return err
	}
	s.DropLateRanges(check.note)
	check.checkBars()
	s.NoteContents()
	return nil
}

// note adds a finding at a bar. Past a few dozen, their messages are no longer told apart.
func (a audit) note(kind ohlcv.FindingKind, bar int, message string) {
	const described = 40
	if len(*a.notes) > described {
		message = "there are more findings of the kind " + string(kind)
	}
	a.notes.Add(kind, a.line(bar), message)
}

func (a audit) checkBars() {
	const rounding = 1 + 1e-6 // vendors store prices as float32
	for i, c := range a.Closes {
		if o := a.Opens[i]; o > a.Highs[i]*rounding || c > a.Highs[i]*rounding || o*rounding < a.Lows[i] || c*rounding < a.Lows[i] {
			a.notes.Add(ohlcv.BadRange, a.line(i), "the open or close lies outside the bar's low and high")
		}
		switch v := a.Volumes[i]; {
		case !a.HasVolume || v > 0:
		case v == 0:
			a.notes.Add(ohlcv.ZeroVolume, a.line(i), "the volume is zero")
		default:
			a.notes.Add(ohlcv.Incomplete, a.line(i), "the volume is missing")
		}
	}
}

// checkGaps notes any missing bar in a market that never closes, and otherwise
// only breaks that are longer than holidays.
func (a audit) checkGaps(interval int64) {
	longerThan := func(i int, limit int64) bool { return uint64(a.Ends[i]-a.Ends[i-1]) > uint64(limit) }
	limit, breaks := interval+interval/2, 0
	for i := 1; i < a.Len(); i++ {
		if longerThan(i, limit) {
			breaks++
		}
	}
	if weeks := (a.Ends[a.Len()-1]/ohlcv.Day - a.Ends[0]/ohlcv.Day) / 7; int64(breaks)*2 > weeks {
		limit = max(limit, 14*ohlcv.Day)
	}
	for i := 1; i < a.Len() && breaks > 0; i++ {
		if longerThan(i, limit) {
			a.notes.Add(ohlcv.Gap, a.line(i), "bars are missing before this one")
		}
	}
}

// checkMixedPrices finds closes that do not belong with their opens, highs and lows.
func (a audit) checkMixedPrices(onlyCloseIsAdjusted bool) {
	const rounding, fewest = 1.001, 3
	isOutside := func(i int) bool { return a.Closes[i] > a.Highs[i]*rounding || a.Closes[i]*rounding < a.Lows[i] }
	outside := 0
	for i := range a.Closes {
		outside += num.Bit(isOutside(i))
	}
	if outside < fewest {
		return
	}
	stretches := ohlcv.FindStretches(a.Len(), func(i int) float64 {
		if isOutside(i) {
			return 4 // so a stretch lasts while one bar in seven is outside
		}
		return 0.8
	})
	// An adjustment that is too small to show still holds later dividends.
	if onlyCloseIsAdjusted || 2*outside > a.Len() {
		stretches = []ohlcv.Stretch{{To: a.Len()}}
	}
	for _, s := range stretches {
		a.DropRanges(a.note, s, ohlcv.MixedPrices, "closes lie outside their bars' ranges, so the price columns do not belong together")
	}
}
