package bars

import (
	"math"
	"slices"
)

// A stretch is bars from to to-1.
type stretch struct{ from, to int }

// findStretches is Page's CUSUM test on n bars, in products instead of sums of logarithms.
// Each bar multiplies the odds that a fault has begun by its likelihood ratio. A stretch
// runs from where the odds leave 1 to where they last stand at a million.
func findStretches(n int, likelihoodRatio func(bar int) float64) []stretch {
	const threshold = 1e6
	var found []stretch
	odds, from := 1.0, 0
	for i := range n {
		odds *= likelihoodRatio(i)
		switch {
		case !(odds > 1):
			odds = 1
			from = i + 1
		case odds >= threshold:
			odds = threshold
			if len(found) == 0 || found[len(found)-1].from != from {
				found = append(found, stretch{from: from})
			}
			found[len(found)-1].to = i + 1
		}
	}
	return found
}

// keepCloses replaces the opens, highs and lows of a stretch by its closes.
func (c *columns) keepCloses(s stretch) {
	for _, column := range [][]float64{c.open, c.high, c.low} {
		copy(column[s.from:s.to], c.close[s.from:s.to])
	}
}

// checkMixedPrices finds closes that do not belong with their opens, highs and lows.
func (a audit) checkMixedPrices(onlyCloseIsAdjusted bool) {
	const rounding, fewest = 1.001, 3
	outside := 0
	stretches := findStretches(a.Len(), func(i int) float64 {
		if a.close[i] > a.high[i]*rounding || a.close[i]*rounding < a.low[i] {
			outside++
			return 4 // so a stretch lasts while one bar in seven is outside
		}
		return 0.8
	})
	// An adjustment that is too small to show still holds later dividends.
	if outside >= fewest && (onlyCloseIsAdjusted || 2*outside > a.Len()) {
		stretches = []stretch{{0, a.Len()}}
	}
	for _, s := range stretches {
		a.dropRanges(s, MixedPrices, "closes lie outside their bars' ranges, so the price columns do not belong together")
	}
}

// checkLateRanges finds bars whose close is a price from their start, so that the rest
// of the bar comes after it.
func (a audit) checkLateRanges() {
	repeatsOpen := func(i int) bool {
		return 4*math.Abs(a.close[i]-a.open[i]) < a.high[i]-a.low[i]
	}
	for _, s := range findStretches(a.Len()-1, a.lateRangeRatio) {
		for s.from > 0 && repeatsOpen(s.from-1) {
			s.from--
		}
		for s.to < a.Len() && repeatsOpen(s.to) {
			s.to++
		}
		a.dropRanges(s, LateRange, "each close is a price from its bar's start, so the high and low hold later prices")
		if !a.raw {
			// What was traded after a close belongs to the next bar.
			copy(a.volume[s.from+1:s.to], a.volume[s.from:])
			a.volume[s.from] = a.volume[max(s.from-1, 0)]
		}
	}
}

// lateRangeRatio bets that the next close lies on the longer side of bar i's range. If
// closes are as likely to rise as to fall, no such bet has a mean above 1. Bid-ask bounce
// would win it, so it is lost unless the open is nearer to this close than to the next.
func (c *columns) lateRangeRatio(i int) float64 {
	const unmoved, lost, largestStake = 0.4, 0.7, 0.8
	width := c.high[i] - c.low[i]
	if !(width > 0) || c.close[i+1] == c.close[i] {
		return unmoved
	}
	next := c.close[i+1]
	move := next - c.close[i]
	location := c.closeLocation(i)
	ratio := 1 - clamp(1.4*location, largestStake)*math.Copysign(1, move)
	switch {
	case math.Abs(c.close[i]-c.open[i]) >= math.Abs(next-c.open[i]):
		return min(ratio, lost)
	case within(math.Abs(move), width, 1.001), i > 0 && math.Abs(location-c.closeLocation(i-1)) < 1e-6:
		return 1 // a range of one tick, or of a fixed shape, tells nothing
	}
	return ratio
}

// closeLocation is the close location value: -1 for a close at the low, and 1 for one at the high.
func (c *columns) closeLocation(i int) float64 {
	return ((c.close[i] - c.low[i]) - (c.high[i] - c.close[i])) / (c.high[i] - c.low[i])
}

func (a audit) dropRanges(s stretch, kind FindingKind, cause string) {
	message := "from " + a.Format(a.End(s.from)) + " to " + a.Format(a.End(s.to-1)) + ", " + cause
	if !a.raw {
		a.keepCloses(s)
	}
	a.note(kind, s.from, message+a.unlessRaw("; only the closes were kept"))
}

// dropLateRanges checks a series that does not come from one file.
func (s *Series) dropLateRanges() {
	var found findings
	audit{Series: s, notes: &found, line: func(int) int { return 0 }}.checkLateRanges()
	for _, f := range found {
		f.File = s.origin()
		if !slices.ContainsFunc(s.findings, func(known Finding) bool { return known.Message == f.Message }) {
			s.findings = append(s.findings, f)
		}
	}
}
