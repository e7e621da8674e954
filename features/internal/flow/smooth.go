package flow

import (
	"math"

	"github.com/nopeek-go/nopeek/internal/num"
)

// Smoother is exponential smoothing, mean += Weight*(x - mean). It passes over a value
// that is not finite, and gives NaN there.
type Smoother struct {
	Weight float64
	Skip   int // leading values to ignore
	Seed   int // the first result is the plain mean of this many values
	// Short makes the first result one turn of the recursion, from the sum of
	// Seed-1 values over Seed. Wilder's directional movement starts so.
	Short bool
}

// The state of a smoother: the count of values until it has started, and the sum
// of the seed, which then becomes the mean.
const (
	seen = iota
	level
	smootherState
)

func (s *Smoother) started(state []float64) bool { return state[seen] >= float64(s.Skip+s.Seed) }

// advance is one turn of the recursion. The conversion forbids fusing.
func advance(mean, weight, x float64) float64 { return mean + float64(weight*(x-mean)) }

func (s *Smoother) next(state []float64, x float64) float64 {
	if !num.Finite(x) {
		return math.NaN()
	}
	if s.started(state) {
		state[level] = advance(state[level], s.Weight, x)
		return state[level]
	}
	state[seen]++
	switch {
	case state[seen] <= float64(s.Skip):
		return math.NaN()
	case !s.started(state):
		state[level] += x
		return math.NaN()
	case s.Short:
		state[level] = advance(state[level]/float64(s.Seed), s.Weight, x)
	default:
		state[level] = (state[level] + x) / float64(s.Seed)
	}
	return state[level]
}

// lane is one smoother's work on one block.
type lane struct {
	*Smoother
	dst, x, state []float64
}

// lanes is how many smoothers run together. One alone leaves the processor
// waiting for each result before it can begin the next.
const lanes = 4

func smooth(group []lane) {
	if smoothTogether(group) {
		return
	}
	for _, l := range group {
		for i, x := range l.x {
			l.dst[i] = l.next(l.state, x)
		}
	}
}

// smoothTogether handles the usual block, in which every smoother has started and
// every value is finite. Otherwise it leaves the states alone and reports false.
func smoothTogether(group []lane) bool {
	for _, l := range group {
		if !l.started(l.state) {
			return false
		}
	}
	last := len(group) - 1 // spare lanes repeat it
	a, b, c, d := &group[0], &group[min(1, last)], &group[min(2, last)], &group[last]
	ma, mb, mc, md := a.state[level], b.state[level], c.state[level], d.state[level]
	wa, wb, wc, wd := a.Weight, b.Weight, c.Weight, d.Weight
	n := len(a.x)
	xa, xb, xc, xd := a.x, b.x[:n], c.x[:n], d.x[:n]
	da, db, dc, dd := a.dst[:n], b.dst[:n], c.dst[:n], d.dst[:n]
	for i := range xa {
		ma, mb, mc, md = advance(ma, wa, xa[i]), advance(mb, wb, xb[i]), advance(mc, wc, xc[i]), advance(md, wd, xd[i])
		da[i], db[i], dc[i], dd[i] = ma, mb, mc, md
	}
	if !num.Finite(ma + mb + mc + md) {
		return false
	}
	a.state[level], b.state[level], c.state[level], d.state[level] = ma, mb, mc, md
	return true
}
