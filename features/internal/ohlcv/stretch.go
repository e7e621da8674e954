package ohlcv

import (
	"math"
)

// A Stretch is bars From to To-1.
type Stretch struct{ From, To int }

// FindStretches is Page's CUSUM test on n bars, in products instead of sums of logarithms.
// Each bar multiplies the odds that a fault has begun by its likelihood ratio. A stretch
// runs from where the odds leave 1 to where they last stand at a million.
func FindStretches(n int, likelihoodRatio func(bar int) float64) []Stretch {
	const threshold = 1e6
	var found []Stretch
	odds, from := 1.0, 0
	for i := range n {
		odds *= likelihoodRatio(i)
		switch {
		case !(odds > 1):
			odds = 1
			from = i + 1
		case odds >= threshold:
			odds = threshold
			if len(found) == 0 || found[len(found)-1].From != from {
				found = append(found, Stretch{From: from})
			}
			found[len(found)-1].To = i + 1
		}
	}
	return found
}

// KeepCloses replaces the opens, highs and lows of a stretch by its closes.
func (c *Columns) KeepCloses(s Stretch) {
	for _, column := range [][]float64{c.Opens, c.Highs, c.Lows} {
		copy(column[s.From:s.To], c.Closes[s.From:s.To])
	}
}

// DropLateRanges finds bars whose close is a price from their start, so that the rest
// of the bar comes after it.
func (d *Data) DropLateRanges(note Noter) {
	repeatsOpen := func(i int) bool {
		return 4*math.Abs(d.Closes[i]-d.Opens[i]) < d.Highs[i]-d.Lows[i]
	}
	for _, s := range FindStretches(d.Len()-1, d.lateRangeRatio) {
		for s.From > 0 && repeatsOpen(s.From-1) {
			s.From--
		}
		for s.To < d.Len() && repeatsOpen(s.To) {
			s.To++
		}
		d.DropRanges(note, s, LateRange, "each close is a price from its bar's start, so the high and low hold later prices")
		if !d.Raw {
			// What was traded after a close belongs to the next bar.
			copy(d.Volumes[s.From+1:s.To], d.Volumes[s.From:])
			d.Volumes[s.From] = d.Volumes[max(s.From-1, 0)]
		}
	}
}

// lateRangeRatio bets that the next close lies on the longer side of bar i's range. If
// closes are as likely to rise as to fall, no such bet has a mean above 1. Bid-ask bounce
// would win it, so it is lost unless the open is nearer to this close than to the next.
func (c *Columns) lateRangeRatio(i int) float64 {
	const unmoved, lost, largestStake = 0.4, 0.7, 0.8
	width := c.Highs[i] - c.Lows[i]
	if !(width > 0) || c.Closes[i+1] == c.Closes[i] {
		return unmoved
	}
	next := c.Closes[i+1]
	move := next - c.Closes[i]
	location := c.closeLocation(i)
	ratio := 1 - float64(min(max(1.4*location, -largestStake), largestStake)*math.Copysign(1, move))
	switch {
	case math.Abs(c.Closes[i]-c.Opens[i]) >= math.Abs(next-c.Opens[i]):
		return min(ratio, lost)
	case Within(math.Abs(move), width, 1.001), i > 0 && math.Abs(location-c.closeLocation(i-1)) < 1e-6:
		return 1 // a range of one tick, or of a fixed shape, tells nothing
	}
	return ratio
}

// closeLocation is the close location value: -1 for a close at the low, and 1 for one at the high.
func (c *Columns) closeLocation(i int) float64 {
	return ((c.Closes[i] - c.Lows[i]) - (c.Highs[i] - c.Closes[i])) / (c.Highs[i] - c.Lows[i])
}

// DropRanges notes a stretch's fault, and keeps only its closes unless the series is raw.
func (d *Data) DropRanges(note Noter, s Stretch, kind FindingKind, cause string) {
	message := "from " + d.Format(d.End(s.From)) + " to " + d.Format(d.End(s.To-1)) + ", " + cause
	if !d.Raw {
		d.KeepCloses(s)
		message += "; only the closes were kept"
	}
	note(kind, s.From, message)
}
