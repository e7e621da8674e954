package bars

import (
	"fmt"
	"math"
	"slices"
)

// A step rescales the prices and volumes of all bars before one, which leaves every other
// return as it was.
type step struct {
	bar             int
	prices, volumes float64
}

// rescale applies steps that are in the order of their bars.
func (a audit) rescale(steps []step) error {
	prices, volumes := 1.0, 1.0
	for k, s := range slices.Backward(steps) {
		prices *= s.prices
		volumes *= s.volumes
		from := 0
		if k > 0 {
			from = steps[k-1].bar
		}
		for i := from; i < s.bar; i++ {
			bar := scaled(a.trading(i), a.close[i]*prices)
			bar.Volume *= volumes
			if !hasPrices(bar) || math.IsInf(bar.Volume, 0) {
				return lineError(ErrData, a.line(i), "undoing the jumps after it overflows; set Reader.Raw")
			}
			a.set(i, a.end[i], bar)
		}
	}
	return nil
}

var (
	unitRatios  = []float64{100, 1000, 10000}
	splitRatios = []float64{2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50}
	// Real moves match these so often that the ratio alone is no sign of a split.
	smallSplitRatios = []float64{5.0 / 4, 4.0 / 3, 3.0 / 2, 5.0 / 2}
)

const (
	// usualBars is how many bars show what is usual near one.
	usualBars = 60
	// gapTolerance is how far the open may lie from where a round ratio puts it.
	gapTolerance, smallGapTolerance = 0.05, 0.025
	smallestSplit                   = 1.2
)

// checkJumps notes moves too large to trust, and returns the steps that undo those that are not real.
func (a audit) checkJumps() []step {
	var steps []step
	for i := 1; i < a.Len(); i++ {
		if within(a.close[i], a.close[i-1], smallestSplit*0.95) {
			continue
		}
		kind, ratio, isSure := a.classifyJump(i)
		if kind == "" {
			continue
		}
		undo := !a.raw && (isSure || kind == Split && a.undoSplits)
		a.note(kind, i, a.describeJump(i, kind, undo))
		if !undo {
			continue
		}
		s := step{bar: i, prices: 1 / ratio, volumes: ratio}
		if kind == UnitChange && !a.volumeSteps(i, ratio, 0) {
			s.volumes = 1
		}
		steps = append(steps, s)
	}
	return steps
}

// classifyJump returns the kind of the move at bar i, or "" if it is ordinary, and the
// number of new units or shares for each old one.
func (a audit) classifyJump(i int) (kind FindingKind, ratio float64, isSure bool) {
	if ratio := a.roundGap(i, unitRatios, gapTolerance); ratio > 0 && i < a.Len()-1 {
		return UnitChange, ratio, true
	}
	if ratio := a.roundGap(i, splitRatios, gapTolerance); ratio > 0 {
		return Split, ratio, a.isOrdinaryBar(i, ratio) && (!a.hasVolume || a.volumeSteps(i, ratio, 0))
	}
	// Takeovers are rises of this size, and splits seldom are.
	if ratio := a.roundGap(i, smallSplitRatios, smallGapTolerance); ratio > 1 && a.isOrdinaryBar(i, ratio) {
		return Split, ratio, a.volumeSteps(i, ratio, 0)
	}
	if !within(a.close[i], a.close[i-1], 2) {
		return Jump, 0, false
	}
	return "", 0, false
}

// roundGap returns the ratio, or its inverse, by which the price falls before bar i, or 0.
// A split or change of unit happens between bars, so the open has moved as well.
func (c *columns) roundGap(i int, ratios []float64, tolerance float64) float64 {
	previous := c.close[i-1]
	for _, ratio := range ratios {
		if c.close[i] > previous {
			ratio = 1 / ratio
		}
		if math.Abs(c.open[i]/previous*ratio-1) < tolerance && math.Abs(c.close[i]/previous*ratio-1) < 3*tolerance {
			return ratio
		}
	}
	return 0
}

// isOrdinaryBar reports whether bar i, but for a split by the ratio, is an ordinary bar. News
// that moves a price as far brings a wide range and many times the usual volume.
func (a audit) isOrdinaryBar(i int, ratio float64) bool {
	const fewestBars, medianMoves, ordinary = 10, 10, 3
	before, _ := a.sessionsAround(i)
	if len(before) < fewestBars || math.Abs(math.Log(ratio)) < medianMoves*a.usualMove(i) {
		return false
	}
	width := func(k int) float64 { return a.high[k]/a.low[k] - 1 }
	volume := func(k int) float64 { return a.volume[k] }
	return within(width(i), medianOf(before, width), ordinary) &&
		(!a.hasVolume || within(volume(i), ratio*medianOf(before, volume), ordinary))
}

// volumeSteps reports whether the usual volume changes at bar i by nearer to the ratio
// than to 1, by more than a margin in logarithms. Where nothing shows, it is margin < 0.
func (a audit) volumeSteps(i int, ratio, margin float64) bool {
	before, after := a.sessionsAround(i)
	volume := func(k int) float64 { return a.volume[k] }
	change := math.Log(medianOf(after, volume) / medianOf(before, volume))
	return orElse(math.Abs(change)-math.Abs(change-math.Log(ratio)), 0) > margin
}

// sessionsAround returns the nearest bars that start a session, before bar i and from it on.
// The other bars of a day are quieter than its first.
func (a audit) sessionsAround(i int) (before, after []int) {
	starts := a.sessionStarts()
	k, _ := slices.BinarySearch(starts, i)
	return starts[max(k-usualBars, 0):k], starts[k:min(k+usualBars, len(starts))]
}

func (c *columns) findSessionStarts() []int {
	const shortestNight = 4 * hour
	var starts []int
	for i, end := range c.end {
		if i == 0 || end-c.end[i-1] >= shortestNight {
			starts = append(starts, i)
		}
	}
	return starts
}

func medianOf(bars []int, value func(bar int) float64) float64 {
	values := make([]float64, len(bars))
	for k, i := range bars {
		values[k] = value(i)
	}
	return median(values)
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
