package label

import (
	"cmp"
	"fmt"
	"math"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/num"
)

// Barrier is the triple-barrier label. A trade enters at a close, and the label
// is +1 if the highs reach the upper barrier first, -1 if the lows reach the
// lower one first, and 0 if Horizon bars pass. It ends with the bar that decides.
//
// A bar that opens beyond a barrier exits at its open. Otherwise a bar that
// reaches both barriers has the class of the stop, but its [Labels.Return] runs
// only to that bar's open: booking a loss on every wide bar would let a forecast
// of volatility pass for skill at direction.
//
// Unless the barriers are Fixed, the first Window bars have no label, and nor has
// a bar whose volatility is 0.
type Barrier struct {
	// Horizon is the time limit in bars. The default is 10.
	Horizon int
	// Target and Stop are the barriers' distances from the entry, in units of
	// volatility * sqrt(Horizon). Each defaults to 1; +Inf removes a barrier.
	Target, Stop float64
	// Fixed makes Target and Stop plain shares of the entry price, such as
	// 0.05. Both must then be given.
	Fixed bool
	// Short puts the stop above the entry and the target below. Classes and
	// returns still follow the price, so a short trade wins on -1.
	Short bool
	// Window is the number of past returns in the volatility. The default is 20.
	Window int
	// Delay enters at the close that many bars later.
	Delay int
}

// Label implements [Labeler]. The target is named like "barrier_10".
func (b Barrier) Label(s *bars.Series) (*Labels, error) {
	horizon := cmp.Or(b.Horizon, 10)
	if !b.Fixed {
		b.Target, b.Stop = cmp.Or(b.Target, 1), cmp.Or(b.Stop, 1)
	}
	p, err := newPath(s, b.Delay, b.Window, nil, false)
	if err = cmp.Or(err, checkBars("Horizon", horizon, 1), checkWidth("Target", b.Target), checkWidth("Stop", b.Stop)); err != nil {
		return nil, err
	}
	labels := p.undefined(fmt.Sprint("barrier_", horizon))
	labels.Classes = directions()
	if !b.Fixed {
		labels.LookBack = p.window
	}
	rise, fall := b.Target, b.Stop
	if b.Short {
		rise, fall = fall, rise
	}
	walk := trade{s.Opens(), s.Highs(), s.Lows(), p.closes, b.Short}
	for i := range s.Len() {
		entry, limit, finished := p.span(i, horizon)
		unit := 1.0
		if !b.Fixed {
			unit = labels.Volatility[i] * math.Sqrt(float64(horizon))
		}
		if !finished || !(unit > 0) {
			continue
		}
		price := p.closes[entry]
		class, exit, fill := walk.run(entry, limit, price+float64(price*rise*unit), price-float64(price*fall*unit))
		labels.setClass(i, class, s.End(exit), fill/price-1)
	}
	return labels, nil
}

type trade struct {
	opens, highs, lows, closes []float64
	short                      bool
}

// run follows the bars after entry, up to limit, until one meets a barrier.
func (t *trade) run(entry, limit int, upper, lower float64) (class float64, exit int, fill float64) {
	// A price of exactly 5% more meets a barrier at 5%, however either was rounded.
	above, below := upper*(1-num.Tie), lower*(1+num.Tie)
	for j := entry + 1; j <= limit; j++ {
		// Old files have closes outside the range, and the close surely traded.
		up := t.highs[j] >= above || t.closes[j] >= above
		down := t.lows[j] <= below || t.closes[j] <= below
		switch open := t.opens[j]; {
		case open >= above:
			return 1, j, open
		case open <= below:
			return -1, j, open
		case up && down && t.short:
			return 1, j, open
		case up && down:
			return -1, j, open
		case up:
			return 1, j, upper
		case down:
			return -1, j, lower
		}
	}
	return 0, limit, t.closes[limit]
}
