package ohlcv

import (
	"fmt"
	"math"
)

// RoundGap returns the ratio, or its inverse, by which the price falls before bar i, or 0.
// A split or change of unit happens between bars, so the open has moved as well.
func (c *Columns) RoundGap(i int, ratios []float64, tolerance float64) float64 {
	previous := c.Closes[i-1]
	for _, ratio := range ratios {
		if c.Closes[i] > previous {
			ratio = 1 / ratio
		}
		if math.Abs(float64(c.Opens[i]/previous*ratio)-1) < tolerance && math.Abs(float64(c.Closes[i]/previous*ratio)-1) < 3*tolerance {
			return ratio
		}
	}
	return 0
}

// SplitRatios are the usual splits of 2:1 and more.
var SplitRatios = []float64{2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50}

// GapTolerance is how far the open may lie from where a round ratio puts it.
const GapTolerance = 0.05

// DescribeJump words the finding for the move at bar i.
func (d *Data) DescribeJump(i int, kind FindingKind, undone bool) string {
	message := fmt.Sprintf("on %s the close goes from %.6g to %.6g", d.Format(d.End(i)), d.Closes[i-1], d.Closes[i])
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
