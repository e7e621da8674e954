package bars

import (
	"fmt"
	"math"
)

// audit looks for odd bars in a series that is being built.
type audit struct {
	*Series
	notes *findings
	line  func(bar int) int
}

func (a audit) checkBars() {
	const rounding = 1 + 1e-6 // vendors store prices as float32
	outside := 0
	for i, c := range a.close {
		if o := a.open[i]; o > a.high[i]*rounding || c > a.high[i]*rounding || o*rounding < a.low[i] || c*rounding < a.low[i] {
			a.notes.add(BadRange, a.line(i), "the open or close lies outside the bar's low and high")
			if outside++; outside == max(a.Len()/2+1, 3) {
				a.notes.add(MixedPrices, a.line(i), "most bars lie outside their own range, so the price columns do not belong together; "+
					"choose them with Reader.Columns")
			}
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

// checkJumps notes moves too large to trust, and undoes those that the reader
// asks for by rescaling all earlier bars, which leaves every other return as it was.
func (a audit) checkJumps(r Reader) error {
	const described = 20
	prices, volumes, jumps := 1.0, 1.0, 0
	// Going backwards, bar i is examined before either it or i-1 is rescaled.
	for i := a.Len() - 1; i >= 0; i-- {
		var kind FindingKind
		var factor float64
		if i > 0 {
			kind, factor = classifyJump(a.close[i-1], a.open[i], a.close[i], i == a.Len()-1)
		}
		undo := kind == UnitChange && !r.Raw || kind == Split && r.UndoSplits
		if kind != "" {
			message := "the close makes another very large move"
			if jumps++; jumps <= described {
				message = a.describeJump(i, kind, undo)
			}
			a.notes.add(kind, a.line(i), message)
		}
		if prices != 1 {
			bar := scaled(a.trading(i), a.close[i]*prices)
			if bar.Volume *= volumes; !hasPrices(bar) || math.IsInf(bar.Volume, 0) {
				return lineError(ErrData, a.line(i), "undoing the jumps after it overflows; set Reader.Raw")
			}
			a.set(i, a.end[i], bar)
		}
		if undo {
			if prices *= factor; kind == Split {
				volumes /= factor
			}
		}
	}
	return nil
}

// splitRatios leaves out 3:2 and smaller, which real moves match too often.
var splitRatios = []float64{2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50}

// classifyJump returns the kind of a move, or "" if it is ordinary, and the
// round factor that it is close to. A split or change of unit happens between
// bars, so the open has moved as well.
func classifyJump(previous, open, closing float64, isLast bool) (kind FindingKind, factor float64) {
	if closing < previous*1.8 && closing*1.8 > previous {
		return "", 0
	}
	near := func(ratios []float64, tolerance float64) bool {
		for _, ratio := range ratios {
			if factor = ratio; closing < previous {
				factor = 1 / ratio
			}
			if math.Abs(open/previous/factor-1) < tolerance && math.Abs(closing/previous/factor-1) < 3*tolerance {
				return true
			}
		}
		return false
	}
	switch {
	case near([]float64{100, 1000, 10000}, 0.05) && !(isLast && factor < 1): // a last fall may be a real collapse
		return UnitChange, factor
	case near(splitRatios, 0.05):
		return Split, factor
	case closing >= previous*2 || closing*2 <= previous:
		return Jump, 0
	}
	return "", 0
}

func (s *Series) describeJump(i int, kind FindingKind, undone bool) string {
	message := fmt.Sprintf("on %s the close goes from %.6g to %.6g", s.Format(s.End(i)), s.close[i-1], s.close[i])
	switch kind {
	case UnitChange:
		message += ", which looks like a change of unit"
	case Split:
		message += ", which looks like a split"
	}
	switch {
	case undone:
		return message + "; earlier prices were rescaled to match"
	case kind == Split:
		return message + "; it counts as a real return unless Reader.UndoSplits is set"
	}
	return message + "; it counts as a real return"
}
