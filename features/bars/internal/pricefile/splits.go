package pricefile

import (
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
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
			bar := a.Bar(i).ScaledTo(a.Closes[i] * prices)
			bar.Volume *= volumes
			if !ohlcv.HasPrices(bar) || math.IsInf(bar.Volume, 0) {
				return lineError(ErrData, a.line(i), "undoing the jumps after it overflows; set Reader.Raw")
			}
			a.Set(i, a.Ends[i], bar)
		}
	}
	return nil
}

var (
	unitRatios = []float64{100, 1000, 10000}
	// Real moves match these so often that the ratio alone is no sign of a split.
	smallSplitRatios = []float64{5.0 / 4, 4.0 / 3, 3.0 / 2, 5.0 / 2}
)

const (
	// usualBars is how many bars show what is usual near one.
	usualBars         = 60
	smallGapTolerance = ohlcv.GapTolerance / 2
	smallestSplit     = 1.2
)

// checkJumps notes moves too large to trust, and returns the steps that undo those that are not real.
func (a audit) checkJumps() []step {
	var steps []step
	for i := 1; i < a.Len(); i++ {
		if ohlcv.Within(a.Closes[i], a.Closes[i-1], smallestSplit*0.95) {
			continue
		}
		kind, ratio, isSure := a.classifyJump(i)
		if kind == "" {
			continue
		}
		undo := !a.Raw && (isSure || kind == ohlcv.Split && a.undoSplits)
		a.note(kind, i, a.DescribeJump(i, kind, undo))
		if !undo {
			continue
		}
		s := step{bar: i, prices: 1 / ratio, volumes: ratio}
		if kind == ohlcv.UnitChange && !a.volumeSteps(i, ratio, 0) {
			s.volumes = 1
		}
		steps = append(steps, s)
	}
	return steps
}

// classifyJump returns the kind of the move at bar i, or "" if it is ordinary, and the
// number of new units or shares for each old one.
func (a audit) classifyJump(i int) (kind ohlcv.FindingKind, ratio float64, isSure bool) {
	if ratio := a.RoundGap(i, unitRatios, ohlcv.GapTolerance); ratio > 0 && i < a.Len()-1 {
		// Bad prices have been mended by now, so a fall on the last bars that have ranges is real.
		if ratio > 1 && a.Len()-i <= longestEdgeRun && i > longestEdgeRun && !a.CloseOnly {
			return ohlcv.Jump, 0, false
		}
		return ohlcv.UnitChange, ratio, true
	}
	if ratio := a.RoundGap(i, ohlcv.SplitRatios, ohlcv.GapTolerance); ratio > 0 {
		return ohlcv.Split, ratio, a.isOrdinaryBar(i, ratio) && (!a.HasVolume || a.volumeSteps(i, ratio, 0))
	}
	// Takeovers are rises of this size, and splits seldom are.
	if ratio := a.RoundGap(i, smallSplitRatios, smallGapTolerance); ratio > 1 && a.isOrdinaryBar(i, ratio) {
		return ohlcv.Split, ratio, a.volumeSteps(i, ratio, 0)
	}
	if !ohlcv.Within(a.Closes[i], a.Closes[i-1], 2) {
		return ohlcv.Jump, 0, false
	}
	return "", 0, false
}

// isOrdinaryBar reports whether bar i, but for a split by the ratio, is an ordinary bar. News
// that moves a price as far brings a wide range and many times the usual volume.
func (a audit) isOrdinaryBar(i int, ratio float64) bool {
	const fewestBars, medianMoves, ordinary = 10, 10, 3
	before, after := a.sessionsAround(i)
	if min(len(before), len(after)) < fewestBars || math.Abs(math.Log(ratio)) < medianMoves*a.usualMove(i) {
		return false
	}
	return ohlcv.Within(a.width(i), medianOf(before, a.width), ordinary) &&
		(!a.HasVolume || ohlcv.Within(a.volume(i), ratio*medianOf(before, a.volume), ordinary))
}

func (a audit) width(i int) float64 { return a.Highs[i]/a.Lows[i] - 1 }

func (a audit) volume(i int) float64 { return a.Volumes[i] }

// volumeSteps reports whether the usual volume changes at bar i by nearer to the ratio
// than to 1, by more than a margin in logarithms. Where nothing shows, it is margin < 0.
func (a audit) volumeSteps(i int, ratio, margin float64) bool {
	before, after := a.sessionsAround(i)
	change := math.Log(medianOf(after, a.volume) / medianOf(before, a.volume))
	return orElse(math.Abs(change)-math.Abs(change-math.Log(ratio)), 0) > margin
}

// sessionsAround returns the nearest bars that start a session, before bar i and from it on.
// The other bars of a day are quieter than its first.
func (a audit) sessionsAround(i int) (before, after []int) {
	starts := a.sessionStarts()
	k, _ := slices.BinarySearch(starts, i)
	return starts[max(k-usualBars, 0):k], starts[k:min(k+usualBars, len(starts))]
}

func medianOf(bars []int, value func(bar int) float64) float64 {
	values := make([]float64, len(bars))
	for k, i := range bars {
		values[k] = value(i)
	}
	return median(values)
}

func (a audit) findSessionStarts() []int {
	const shortestNight = 4 * hour
	var starts []int
	for i, end := range a.Ends {
		if i == 0 || end-a.Ends[i-1] >= shortestNight {
			starts = append(starts, i)
		}
	}
	return starts
}
