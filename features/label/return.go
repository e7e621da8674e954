package label

import (
	"fmt"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/features/bars"
)

// Return labels bar t with the simple return close[t+Delay+h]/close[t+Delay] - 1
// for each horizon h. A bar has a label once its longest horizon has passed.
type Return struct {
	// Horizons are in bars, one for each target. The default is the next bar.
	Horizons []int
	// Delay enters at the close that many bars later.
	Delay int
	// Benchmark, if set, makes the targets excess returns: its own return over
	// the same span is subtracted. Where it has no bar at the asset's time, its
	// next bar stands in.
	Benchmark *bars.Series
	// SameMarket declares that the benchmark's bars close with the asset's. Without it
	// the ends of both must be exact: a benchmark that closes earlier has yet to follow
	// a move that the asset already shows, and that move would be in the label.
	SameMarket bool
}

// Label implements [Labeler]. Targets are named like "return_5".
func (r Return) Label(s *bars.Series) (*Labels, error) {
	horizons := r.Horizons
	if len(horizons) == 0 {
		horizons = []int{1}
	}
	names := make([]string, len(horizons))
	for k, horizon := range horizons {
		if err := checkBars("horizon", horizon, 1); err != nil {
			return nil, err
		}
		if slices.Contains(horizons[:k], horizon) {
			return nil, fmt.Errorf("%w: label horizon %d is given twice", bars.ErrSetting, horizon)
		}
		names[k] = fmt.Sprint("return_", horizon)
	}
	p, err := newPath(s, r.Delay, 0, r.Benchmark, r.SameMarket)
	if err != nil {
		return nil, err
	}
	labels, longest := p.undefined(names...), slices.Max(horizons)
	for i := range s.Len() {
		last, until := p.forward(i, longest)
		if math.IsNaN(last) {
			continue
		}
		targets := labels.Targets[i*len(horizons):]
		for k, horizon := range horizons {
			targets[k], _ = p.forward(i, horizon)
		}
		labels.Until[i], labels.Return[i] = until, targets[0]
	}
	return labels, nil
}
