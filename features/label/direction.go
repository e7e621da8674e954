package label

import (
	"cmp"
	"fmt"
	"math"

	"github.com/nopeek-go/nopeek/features/bars"
)

// Direction labels a bar +1 if its forward return is above
// Threshold * volatility * sqrt(Horizon), -1 if it is below minus that, and
// otherwise 0. The first Window bars have no label.
type Direction struct {
	// Horizon is in bars. The default is 1.
	Horizon int
	// Threshold is in standard deviations of the forward return. The default,
	// 0.25, puts about a fifth of bars in class 0. For no threshold, use [Sign].
	Threshold float64
	// Window is the number of past returns in the volatility. The default is 20.
	Window int
	// Delay, Benchmark and SameMarket are as in [Return].
	Delay      int
	Benchmark  *bars.Series
	SameMarket bool
}

// Label implements [Labeler]. The target is named like "direction_2".
func (d Direction) Label(s *bars.Series) (*Labels, error) {
	d.Threshold = cmp.Or(d.Threshold, 0.25)
	if err := checkWidth("Threshold", d.Threshold); err != nil {
		return nil, err
	}
	return d.classify("direction_", s)
}

// Sign labels a bar +1 if its forward return is positive, -1 if it is negative,
// and 0 if the price is unchanged.
type Sign struct {
	// Horizon is in bars. The default is 1.
	Horizon int
	// Delay, Benchmark and SameMarket are as in [Return].
	Delay      int
	Benchmark  *bars.Series
	SameMarket bool
}

// Label implements [Labeler]. The target is named like "sign_2".
func (g Sign) Label(s *bars.Series) (*Labels, error) {
	return Direction{Horizon: g.Horizon, Delay: g.Delay, Benchmark: g.Benchmark, SameMarket: g.SameMarket}.classify("sign_", s)
}

// classify takes a zero Threshold literally.
func (d Direction) classify(prefix string, s *bars.Series) (*Labels, error) {
	horizon := cmp.Or(d.Horizon, 1)
	p, err := newPath(s, d.Delay, d.Window, d.Benchmark, d.SameMarket)
	if err = cmp.Or(err, checkBars("Horizon", horizon, 1)); err != nil {
		return nil, err
	}
	labels := p.undefined(fmt.Sprint(prefix, horizon))
	labels.Classes = directions()
	if d.Threshold > 0 {
		labels.LookBack = p.window
	}
	for i := range s.Len() {
		r, until := p.forward(i, horizon)
		band := 0.0
		if d.Threshold > 0 {
			band = d.Threshold * labels.Volatility[i] * math.Sqrt(float64(horizon))
		}
		if math.IsNaN(r) || math.IsNaN(band) {
			continue
		}
		class := 0.0
		if math.Abs(r) > band {
			class = math.Copysign(1, r)
		}
		labels.setClass(i, class, until, r)
	}
	return labels, nil
}
