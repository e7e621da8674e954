package metrics

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/order"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/setting"
)

const maxResamples = 10_000_000

// Bootstrap gives percentile intervals by the circular block bootstrap, which
// keeps neighbours in time together. The zero value is ready for one series in
// time order. The same seed gives the same bits with any number of workers.
type Bootstrap struct {
	// Dates has the instant of each row of a panel, in any order. Whole dates are then drawn.
	Dates []time.Time
	// Horizon is how many dates a label spans. The default block is at least four times as long.
	Horizon int
	// Block is the number of consecutive dates drawn together. The default is
	// the cube root of their number, or what Horizon asks, up to a quarter of them.
	Block     int
	Resamples int     // default 1,000
	Level     float64 // default 0.95
	Seed      uint64
	Workers   int // default all cores
}

// Interval is an estimate and its confidence interval. The bounds are undefined
// when the score is undefined on more than half of the resamples.
type Interval struct {
	Estimate Value `json:"estimate"`
	Low      Value `json:"low"`
	High     Value `json:"high"`
}

// Score gives the interval of a score such as [MCC] or [RMSE]. The function is
// called from several goroutines, and must not keep or change its arguments.
func (b Bootstrap) Score(ctx context.Context, score func(actual, predicted []float64) float64, actual, predicted []float64) (Interval, error) {
	return b.resample(ctx, func(c [][]float64) float64 { return score(c[0], c[1]) }, actual, predicted)
}

// Statistic is like [Bootstrap.Score] for a function of one series, such as [MaxDrawdown].
func (b Bootstrap) Statistic(ctx context.Context, statistic func([]float64) float64, x []float64) (Interval, error) {
	return b.resample(ctx, func(c [][]float64) float64 { return statistic(c[0]) }, x)
}

// Mean gives the interval of the mean of the rows. It adds up whole blocks, so a
// resample costs one step for each block and none for each row.
func (b Bootstrap) Mean(ctx context.Context, x []float64) (Interval, error) {
	p, err := b.plan(x)
	if err != nil {
		return Interval{}, err
	}
	centre := mean(x)
	running := p.gather(make([]float64, 1, len(x)+1), x, 0, p.len())
	floats.AddConst(-centre, running[1:])
	floats.CumSum(running, running)
	block := func(first, length int) (sum float64, rows int) {
		from, to, wrapped := p.rows(first, length)
		return running[to] - running[from] + running[wrapped], to - from + wrapped
	}
	sums, even := make([]float64, p.len()), true
	for first := range sums {
		sums[first], _ = block(first, p.Block)
		even = even && p.starts[first+1]-p.starts[first] == p.starts[1]
	}
	return p.run(ctx, centre, func() func(int) float64 {
		return func(resample int) float64 {
			sum, rows := 0.0, 0
			p.draw(resample, func(firsts []int, length int) {
				if even && length == p.Block {
					sum += sumAt(sums, firsts)
					rows += len(firsts) * length * p.starts[1]
					return
				}
				for _, first := range firsts {
					s, n := block(first, length)
					sum += s
					rows += n
				}
			})
			return centre + sum/float64(rows)
		}
	})
}

func sumAt(values []float64, places []int) (sum float64) {
	for _, i := range places {
		sum += values[i]
	}
	return sum
}

func (b Bootstrap) resample(ctx context.Context, score func([][]float64) float64, columns ...[]float64) (Interval, error) {
	p, err := b.plan(columns...)
	if err != nil {
		return Interval{}, err
	}
	ordered := make([][]float64, len(columns))
	for c, column := range columns {
		ordered[c] = p.gather(nil, column, 0, p.len())
	}
	return p.run(ctx, score(ordered), func() func(int) float64 {
		drawn := make([][]float64, len(columns))
		return func(resample int) float64 {
			for c := range drawn {
				drawn[c] = slices.Grow(drawn[c][:0], len(ordered[c]))
			}
			p.draw(resample, func(firsts []int, length int) {
				for c, column := range ordered {
					drawn[c] = p.appendBlocks(drawn[c], column, firsts, length)
				}
			})
			return score(drawn)
		}
	})
}

// resampling is a Bootstrap with its defaults filled in and its rows grouped.
type resampling struct {
	Bootstrap
	groups
}

func (b Bootstrap) plan(columns ...[]float64) (resampling, error) {
	b.Resamples, b.Level = cmp.Or(b.Resamples, 1000), cmp.Or(b.Level, 0.95)
	err := cmp.Or(
		setting.Between("Bootstrap.Resamples", b.Resamples, 2, maxResamples),
		setting.Require(b.Level > 0 && b.Level < 1, "Bootstrap.Level", b.Level, "lie above 0 and below 1"),
		setting.NotNegative("Bootstrap.Block", b.Block), setting.NotNegative("Bootstrap.Horizon", b.Horizon),
		setting.NotNegative("Bootstrap.Workers", b.Workers), checkColumns(columns...))
	if err != nil {
		return resampling{}, err
	}
	p := resampling{Bootstrap: b}
	if rows := len(columns[0]); b.Dates == nil {
		p.starts = make([]int, rows+1)
		for i := range p.starts {
			p.starts[i] = i
		}
	} else if p.groups, err = groupDates(b.Dates, rows); err != nil {
		return resampling{}, err
	}
	dates := p.len()
	wanted := max(int(math.Ceil(math.Cbrt(float64(dates)))), 4*min(b.Horizon, dates))
	p.Block = cmp.Or(b.Block, max(min(wanted, dates/4), b.Horizon, 1))
	if p.Block > dates/2 {
		return resampling{}, fmt.Errorf("%w: %d dates do not make two blocks of %d", ErrUndefined, dates, p.Block)
	}
	return p, nil
}

// draw calls take with the first dates of one resample's blocks. They come many at
// a time, so that the reads that follow can wait for memory together.
func (p *resampling) draw(resample int, take func(firsts []int, length int)) {
	random, dates := rand.NewPCG(p.Seed, uint64(resample)), p.len()
	batch := make([]int, min(dates/p.Block, 512))
	for left := dates; left > 0; {
		length := min(p.Block, left)
		firsts := batch[:min(len(batch), left/length)]
		for i := range firsts {
			first, _ := bits.Mul64(random.Uint64(), uint64(dates))
			firsts[i] = int(first)
		}
		take(firsts, length)
		left -= len(firsts) * length
	}
}

// rows returns a block's rows: those in [from, to), and then the first wrapped.
func (p *resampling) rows(first, length int) (from, to, wrapped int) {
	dates := p.len()
	end, over := min(first+length, dates), max(first+length-dates, 0)
	if p.Dates == nil {
		return first, end, over
	}
	return p.starts[first], p.starts[end], p.starts[over]
}

func (p *resampling) appendBlocks(dst, column []float64, firsts []int, length int) []float64 {
	for _, first := range firsts {
		from, to, wrapped := p.rows(first, length)
		dst = append(dst, column[from:to]...)
		if wrapped > 0 {
			dst = append(dst, column[:wrapped]...)
		}
	}
	return dst
}

// run scores every resample. Each worker gets its own scorer from newScorer.
func (p *resampling) run(ctx context.Context, estimate float64, newScorer func() func(resample int) float64) (Interval, error) {
	scores := make([]float64, p.Resamples)
	workers := min(parallel.Workers(p.Workers), p.Resamples)
	scorers := make([]func(int) float64, workers)
	err := parallel.For(ctx, workers, len(scores), func(worker, i int) error {
		if scorers[worker] == nil {
			scorers[worker] = newScorer()
		}
		scores[i] = scorers[worker](i)
		return nil
	})
	if err != nil {
		return Interval{}, err
	}
	scores = slices.DeleteFunc(scores, func(s float64) bool { return !num.Finite(s) })
	if 2*len(scores) < p.Resamples {
		return Interval{Value(estimate), Value(nan), Value(nan)}, nil
	}
	tail := (1 - p.Level) / 2
	bounds := order.Quantiles(scores, tail, 1-tail)
	return Interval{Value(estimate), Value(bounds[0]), Value(bounds[1])}, nil
}
