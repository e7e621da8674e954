package pricefile

import (
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
)

const (
	// outlierFactor is how far off a bad price is: a slipped decimal point, less a large real move.
	outlierFactor = 7
	// longestRun is the most bad closes in a row, and longestEdgeRun the most at either end.
	longestRun, longestEdgeRun = 10, 5
)

func isOutlier(price, reference float64) bool { return !ohlcv.Within(price, reference, outlierFactor) }

// checkOutliers mends the prices that are far off those around them. It returns the bars
// whose close is beyond mending.
func (a audit) checkOutliers() map[int]bool {
	lost := map[int]bool{}
	checked := 0
	for i := 1; i < a.Len(); i++ {
		if i <= checked || !isOutlier(a.Closes[i], a.Closes[i-1]) {
			continue
		}
		run, reference := a.badRun(i)
		for k := run.From; k < run.To; k++ {
			price, ok := shiftDecimal(a.Closes[k], a.Closes[reference], a.tolerance(i, 1+k-run.From))
			switch {
			case a.Raw:
				a.note(ohlcv.BadPrice, k, "a close is far off those around it")
			case ok:
				a.note(ohlcv.BadPrice, k, "a close is off by a power of ten, and was mended")
				a.Closes[k] = price
				a.mendRange(k)
			default:
				a.note(ohlcv.BadPrice, k, "a close is far off those around it, so its bar was left out")
				a.Closes[k] = a.Closes[reference]
				a.KeepCloses(ohlcv.Stretch{From: k, To: k + 1})
				lost[k] = true
			}
		}
		checked = run.To
	}
	for i, c := range a.Closes {
		isOff := isOutlier(a.Opens[i], c) || isOutlier(a.Highs[i], c) || isOutlier(a.Lows[i], c)
		// Where the close itself moves that far, any range may be real.
		switch {
		case !isOff || !ohlcv.Within(c, a.Closes[max(i-1, 0)], 2):
		case a.Raw:
			a.note(ohlcv.BadPrice, i, "an open, high or low is far off its close")
		default:
			a.note(ohlcv.BadPrice, i, "an open, high or low is far off its close, and was mended")
			a.mendRange(i)
		}
	}
	return lost
}

// badRun returns the bad closes on one side of a jump at bar i, if any, and the good bar
// beside them. Closes are bad if the price soon comes back. At either end of the series
// nothing can come back, so they must lie outside their ranges or be off by a power of ten.
func (a audit) badRun(i int) (run ohlcv.Stretch, reference int) {
	const medianMoves = 15 // a series as wild as a variance has no bad values
	if math.Abs(math.Log(a.Closes[i]/a.Closes[i-1])) < medianMoves*a.usualMove(i) {
		return ohlcv.Stretch{}, 0
	}
	n, end := a.Len(), i
	for end < min(n, i+longestRun) && isOutlier(a.Closes[end], a.Closes[i-1]) {
		end++
	}
	switch {
	case end < n && ohlcv.Within(a.Closes[end], a.Closes[i-1], 2):
		return ohlcv.Stretch{From: i, To: end}, i - 1
	case i <= longestEdgeRun && n-i > i:
		run = ohlcv.Stretch{From: 0, To: i}
		reference = i
	case end == n && n-i <= longestEdgeRun && i > n-i:
		run = ohlcv.Stretch{From: i, To: n}
		reference = i - 1
	default:
		return ohlcv.Stretch{}, 0
	}
	for k := run.From; k < run.To; k++ {
		_, isShifted := shiftDecimal(a.Closes[k], a.Closes[reference], a.tolerance(i, run.To-run.From))
		isOutsideRange := isOutlier(a.Closes[k], max(min(a.Closes[k], a.Highs[k]), a.Lows[k]))
		mayBeReal := !isShifted || a.mayBeCollapse(i, run.To == n)
		if mayBeReal && !isOutsideRange || !isOutlier(a.Closes[k], a.Closes[reference]) {
			return ohlcv.Stretch{}, 0
		}
	}
	return run, reference
}

// mayBeCollapse reports whether the move at bar i may be a real fall, as one on a surge of
// volume is. On the last bars, only a fall to a hundredth with an ordinary range is surely a slip.
func (a audit) mayBeCollapse(i int, isLast bool) bool {
	const surge, slip = 5, 50
	fall := a.Closes[i-1] / a.Closes[i]
	before, _ := a.sessionsAround(i)
	hasSurge := a.volume(i) > surge*medianOf(before, a.volume)
	isSlip := fall > slip && ohlcv.Within(a.width(i), medianOf(before, a.width), surge)
	return fall > 1 && (hasSurge || isLast && !isSlip)
}

// tolerance is the largest factor by which the price near bar i ordinarily moves in some bars.
func (a audit) tolerance(i, bars int) float64 {
	const medianMoves, least, most = 8, 0.05, 0.25
	return 1 + min(max(medianMoves*a.usualMove(i)*math.Sqrt(float64(bars)), least), most)
}

// mendRange brings the open, high and low of bar i back to its close.
func (a audit) mendRange(i int) {
	const widestRange = 1.25
	bar := a.Bar(i)
	for _, price := range []*float64{&bar.Open, &bar.High, &bar.Low} {
		switch shifted, ok := shiftDecimal(*price, bar.Close, widestRange); {
		case !isOutlier(*price, bar.Close):
		case ok:
			*price = shifted
		default:
			*price = bar.Close
		}
	}
	bar.High = max(bar.High, bar.Open, bar.Close)
	bar.Low = min(bar.Low, bar.Open, bar.Close)
	a.Set(i, a.Ends[i], bar)
}

// shiftDecimal moves a price's decimal point to where it is nearest to the reference, and
// reports whether it then lies within the tolerance.
func shiftDecimal(price, reference, tolerance float64) (float64, bool) {
	places := int(math.Round(math.Log10(price) - math.Log10(reference)))
	shifted := price / math.Pow10(max(places, 0)) * math.Pow10(max(-places, 0))
	return shifted, ohlcv.Within(shifted, reference, tolerance)
}

// median returns the median of the values above zero, or NaN. It reorders them.
func median(values []float64) float64 {
	values = slices.DeleteFunc(values, func(v float64) bool { return !(v > 0) })
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// usualMove is the median size of the log returns around bar i, or 0.
func (a audit) usualMove(i int) float64 {
	var moves []float64
	for k := max(i-usualBars/2, 1); k < min(i+usualBars/2, len(a.Closes)); k++ {
		if ohlcv.Within(a.Closes[k], a.Closes[k-1], 2) {
			moves = append(moves, math.Abs(math.Log(a.Closes[k]/a.Closes[k-1])))
		}
	}
	return orElse(median(moves), 0)
}
