package backtest

import (
	"cmp"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/split"
)

// firstHorizon is the number of bars that the first target, which is the one traded,
// looks ahead. An outcome knows only the longest of its targets' horizons, so this finds
// the span over which the closes give the first's return.
func (t *priceTable) firstHorizon(outcome split.Outcome) int {
	const samples = 256
	longest, returns := outcome.Horizon(), outcome.Market().Return
	lead := make([]int, longest+1) // for each span, its matches less its misses
	for end := 0; end < len(t.bars); end += len(t.bars)/samples + 1 {
		i := int32(end)
		for span := 1; span <= longest && i >= 0; span++ {
			switch first := t.bars[i]; {
			case !first.hasForecast():
			case samePrice(t.bars[end].close, first.before*(1+returns[first.row])):
				lead[span]++
			default:
				lead[span]--
			}
			i = t.bars[i].previous
		}
	}
	return cmp.Or(slices.Index(lead, slices.Max(lead)), longest)
}

// spacing is the median number of an asset's bars from one forecast to its next.
func (t *priceTable) spacing() int {
	gaps, total := make([]int, len(t.dates)), 0 // how many there are of each length
	since := make([]int, len(t.assets))         // bars since each one's forecast; 0 if it has had none
	for _, b := range t.bars {
		if b.previous < 0 {
			since[b.asset] = 0
		}
		switch {
		case b.hasForecast() && since[b.asset] > 0:
			gaps[since[b.asset]]++
			total++
			since[b.asset] = 1
		case b.hasForecast() || since[b.asset] > 0:
			since[b.asset]++
		}
	}
	shorter := 0
	for length, count := range gaps {
		shorter += count
		if shorter > total/2 {
			return length
		}
	}
	return math.MaxInt
}

// decisions are a tally of those that stand in one asset.
type decisions struct {
	count  int
	weight float64
	listed int // summed over the dates on which they were made
}

// hold turns the weights of bars with a forecast into a target for every bar: the mean of
// the asset's decisions that still stand, as if so many accounts took turns. Until the usual
// number stand, the rest are in cash. None stands across a gap.
//
// A decision stands for hold bars or, if untilLabelEnds, for as many as its own label lasts.
func (t *priceTable) hold(weights []float64, hold int, untilLabelEnds bool) []float64 {
	type book struct {
		standing decisions
		expiring []decisions // a ring, by their last bar
		now      int         // the place of this bar in the ring
	}
	accounts := max(1, hold/t.spacing())
	longest := min(hold, len(t.dates))
	if untilLabelEnds {
		longest = int(slices.MaxFunc(t.bars, func(a, b bar) int { return cmp.Compare(a.span, b.span) }).span)
	}
	books, targets := make([]book, len(t.assets)), make([]float64, len(t.bars))
	for i, b := range t.bars {
		k, listed := &books[b.asset], t.dates[b.date].listed
		if b.previous < 0 {
			*k = book{expiring: append(k.expiring[:0], make([]decisions, longest)...)}
		}
		if b.hasForecast() {
			lasts := longest
			if untilLabelEnds {
				lasts = int(b.span)
			}
			k.standing.add(decisions{1, weights[i], listed}, 1)
			k.expiring[(k.now+lasts-1)%longest].add(decisions{1, weights[i], listed}, 1)
		}
		if k.standing.count == 0 {
			continue
		}
		// Decisions made among fewer assets shrink, so that newcomers are not bought on credit.
		shrink := min(1, float64(k.standing.listed)/float64(k.standing.count*listed))
		targets[i] = shrink * k.standing.weight / float64(max(accounts, k.standing.count))
		k.standing.add(k.expiring[k.now], -1)
		k.expiring[k.now] = decisions{}
		k.now = (k.now + 1) % longest
	}
	return targets
}

func (d *decisions) add(other decisions, sign int) {
	d.count += sign * other.count
	d.listed += sign * other.listed
	d.weight += float64(sign) * other.weight
	// What rounding leaves of weights that cancel must not count as a trade.
	if math.Abs(d.weight) < 1e-11 {
		d.weight = 0
	}
}

// untilReplaced gives each bar without a forecast the asset's latest weight, while that
// one's label lasts.
func (t *priceTable) untilReplaced(weights []float64) []float64 {
	targets, left := slices.Clone(weights), make([]int32, len(t.assets))
	for i, b := range t.bars {
		left[b.asset]--
		switch {
		case b.hasForecast():
			left[b.asset] = b.span
		case b.previous >= 0 && left[b.asset] > 0:
			targets[i] = targets[b.previous]
		}
	}
	return targets
}

// buyAndHold gives targets that share the account equally when the set of assets
// changes, and are NaN, which keeps the shares, at all other times.
func (t *priceTable) buyAndHold() []float64 {
	targets := make([]float64, len(t.bars))
	var lastChange int32
	for i, b := range t.bars {
		if t.dates[b.date].changed {
			lastChange = b.date
		}
		targets[i] = math.NaN()
		if b.previous < 0 || t.bars[b.previous].date < lastChange {
			targets[i] = 1 / float64(t.dates[b.date].listed)
		}
	}
	return targets
}
