package backtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/split"
)

// A Forecast is what was known of one row when it was time to trade.
type Forecast struct {
	Row   int // in the outcome
	Asset string
	At    time.Time
	// Signal is the forecast return, or the probability of the highest class less that of the lowest.
	Signal float64
	// Side is the sign of a forecast return. For classes it is 1 when the highest
	// is the most likely, -1 when the lowest is, and otherwise 0.
	Side float64
}

// A Rule is called once for each date, in time order, with that date's forecasts
// and nothing of what came after. It sets weights[i], which starts at zero, to the
// share of the account to hold in the asset of forecasts[i], negative for short.
// When some assets have no forecast, as on a holiday, their part of the account is
// kept back: the weights are multiplied by the share of the assets that have one.
type Rule func(weights []float64, forecasts []Forecast) error

// Direction gives each asset an equal part of the account: long, short or in
// cash, by its forecast's Side.
func Direction(weights []float64, forecasts []Forecast) error {
	for i, f := range forecasts {
		weights[i] = f.Side / float64(len(forecasts))
	}
	return nil
}

// LongOnly is [Direction] with cash in place of short positions.
func LongOnly(weights []float64, forecasts []Forecast) error {
	for i, f := range forecasts {
		weights[i] = max(f.Side, 0) / float64(len(forecasts))
	}
	return nil
}

// Select divides the whole account equally among the assets that pass, and holds
// cash when none does.
func Select(pass func(Forecast) bool) Rule {
	return func(weights []float64, forecasts []Forecast) error {
		if pass == nil {
			return fmt.Errorf("%w: Select needs a function", split.ErrSetting)
		}
		var chosen float64
		for i, f := range forecasts {
			if pass(f) {
				weights[i] = 1
				chosen++
			}
		}
		for i := range weights {
			weights[i] /= max(chosen, 1)
		}
		return nil
	}
}

// Quantiles buys the given share of the assets with the highest signals, at least
// one, and sells short as many with the lowest: 0.2 is quintiles. Each side gets
// half of the account. Assets with equal signals get equal weights, so a forecast
// that is the same for all holds nothing.
func Quantiles(share float64) Rule {
	return func(weights []float64, forecasts []Forecast) error {
		if !(share > 0 && share <= 0.5) {
			return fmt.Errorf("%w: the share of Quantiles is %v; give more than 0 and at most 0.5", split.ErrSetting, share)
		}
		type entry struct {
			signal float64
			index  int
		}
		n := len(forecasts)
		ranked := make([]entry, n)
		for i, f := range forecasts {
			ranked[i] = entry{f.Signal, i}
		}
		slices.SortFunc(ranked, func(a, b entry) int { return cmp.Compare(a.signal, b.signal) })
		side := max(int(share*float64(n)+1e-9), 1)
		for end := 0; end < n; {
			start := end
			end++
			for end < n && ranked[end].signal == ranked[start].signal {
				end++
			}
			long, short := max(end-max(start, n-side), 0), max(min(end, side)-start, 0)
			for _, e := range ranked[start:end] {
				weights[e.index] = float64(long-short) / float64(end-start) / float64(2*side)
			}
		}
		return nil
	}
}

// decide returns the rule's weight for each bar, and 0 for those with no forecast.
func (t *priceTable) decide(ctx context.Context, outcome split.Outcome, rule Rule) ([]float64, error) {
	signals, sides := outcome.Signal(), sides(outcome)
	weights := make([]float64, len(t.bars))
	var forecasts []Forecast
	var indices []int
	var today []float64
	first := 0
	for d, date := range t.dates {
		forecasts, indices = forecasts[:0], indices[:0]
		for i := first; i < first+date.bars; i++ {
			if b := &t.bars[i]; b.hasForecast() {
				forecasts = append(forecasts, Forecast{int(b.row), t.assets[b.asset], t.times[d], signals[b.row], sides[b.row]})
				indices = append(indices, i)
			}
		}
		first += date.bars
		if len(forecasts) == 0 {
			continue
		}
		today = append(today[:0], make([]float64, len(forecasts))...)
		if err := cmp.Or(ctx.Err(), rule(today, forecasts)); err != nil {
			return nil, err
		}
		for k, i := range indices {
			weights[i] = today[k] * (float64(len(forecasts)) / float64(date.listed))
		}
	}
	return weights, nil
}

func sides(outcome split.Outcome) []float64 {
	k := len(outcome.Task().Classes)
	sides := outcome.Signal()
	for i, signal := range sides {
		sides[i] = float64(cmp.Compare(signal, 0))
	}
	if k > 2 {
		outputs := outcome.Outputs()
		for i := range sides {
			if p := outputs[i*k : (i+1)*k]; max(p[0], p[k-1]) <= slices.Max(p[1:k-1]) {
				sides[i] = 0
			}
		}
	}
	return sides
}

// poll looks at ctx on every 64th step.
func poll(ctx context.Context, step int) error {
	if step%64 != 0 {
		return nil
	}
	return ctx.Err()
}
