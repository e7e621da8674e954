package montecarlo

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/nopeek-go/nopeek/internal/kernel/paths"
	"github.com/nopeek-go/nopeek/internal/order"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/split"
)

// A run fills a Result. Each block writes only its own paths' places.
type run struct {
	Simulation
	result *Result
	price  float64
	blocks int
	// levels holds each path's price over the starting one, a fan point at a time.
	levels []float64
	// windows holds each path's latest returns, if there is a tilt.
	windows *split.Frame

	reporting sync.Mutex
	done      int
}

func newRun(s Simulation, process Process, price float64) *run {
	result := &Result{Process: process, Paths: s.Paths, Steps: s.Steps, PeriodsPerYear: s.PeriodsPerYear}
	for _, d := range []*Distribution{&result.Return, &result.CAGR, &result.Volatility, &result.Sharpe, &result.Sortino, &result.MaxDrawdown} {
		d.values = make([]float64, s.Paths)
	}
	result.Fan = Fan{Steps: make([]int, s.Points+1), Quantiles: slices.Clone(s.Quantiles)}
	for j := range result.Fan.Steps {
		result.Fan.Steps[j] = int(int64(j) * int64(s.Steps) / int64(s.Points))
	}
	if s.Keep {
		result.kept = make([]float64, s.Paths*(s.Steps+1))
	}
	return &run{
		Simulation: s, result: result, price: price,
		blocks: (s.Paths + paths.Lanes - 1) / paths.Lanes,
		levels: make([]float64, s.Points*s.Paths),
	}
}

// simulateUntilted takes each block from start to end, so only one for each worker exists at a time.
func (r *run) simulateUntilted(ctx context.Context) error {
	type workspace struct {
		rows chunkBuffer
		block
	}
	spaces := make([]*workspace, min(parallel.Workers(r.Workers), r.blocks))
	return parallel.For(ctx, r.Workers, r.blocks, func(worker, i int) error {
		if spaces[worker] == nil {
			spaces[worker] = new(workspace)
		}
		own := spaces[worker]
		own.start(&r.result.Process, r.Seed, i, r.Paths, &own.rows)
		if err := r.advance(ctx, &own.block, r.Steps, &own.rows); err != nil {
			return err
		}
		r.reportProgress(r.blocks)
		return nil
	})
}

func (r *run) reportProgress(total int) {
	if r.Progress == nil {
		return
	}
	r.reporting.Lock()
	defer r.reporting.Unlock()
	r.done++
	r.Progress(split.Progress{Step: "montecarlo", Done: r.done, Total: total})
}

// advance takes a block on to step until, and records its risk figures if that is the last.
func (r *run) advance(ctx context.Context, b *block, until int, buffer *chunkBuffer) error {
	for b.step < until {
		if err := ctx.Err(); err != nil {
			return err
		}
		nextPoint := r.result.Fan.Steps[b.point+1]
		rows := b.draw(&r.result.Process, min(until, nextPoint, b.step+chunkSteps)-b.step, buffer)
		if b.step == 0 {
			b.tally.Start(&rows[0])
		}
		if r.windows != nil {
			r.pushWindows(b, rows)
		}
		r.accumulate(b, rows)
		b.step += len(rows)
		if b.step == nextPoint {
			if err := r.recordFanPoint(b); err != nil {
				return err
			}
		}
	}
	if b.step == r.Steps {
		r.recordRisk(b)
	}
	return nil
}

// accumulate compounds the returns into the block's tally. It may overwrite rows.
func (r *run) accumulate(b *block, rows []paths.Row) {
	target := r.RiskFree / r.PeriodsPerYear
	if !r.Keep {
		b.tally.Walk(rows, target)
		return
	}
	for i := range rows {
		b.tally.Walk(rows[i:i+1], target)
		rows[i] = b.tally.Level
	}
	for lane := range b.count {
		path := r.result.kept[(b.first+lane)*(r.Steps+1):]
		path[0] = r.price
		for i := range rows {
			path[b.step+1+i] = r.price * rows[i][lane]
		}
	}
}

func (r *run) recordFanPoint(b *block) error {
	levels, lowest := b.tally.Level[:b.count], 1e-290
	if r.result.Process.Simple {
		lowest = 0
	}
	for lane, level := range levels {
		if !within(level, lowest, 1e290) {
			return badSetting("the price of path %d leaves the range of a float64 by step %d, so the drift or volatility is too large for %d steps",
				b.first+lane, b.step, r.Steps)
		}
	}
	copy(r.levels[b.point*r.Paths+b.first:], levels)
	b.point++
	return nil
}

func (r *run) recordRisk(b *block) {
	t, out := &b.tally, r.result
	n := float64(r.Steps)
	for lane := range b.count {
		offset := t.Sum[lane] / n
		risk := metrics.Totals{
			Periods:     r.Steps,
			Mean:        t.Centre[lane] + offset,
			Variance:    max(t.Squares[lane]/n-offset*offset, 0),
			Shortfall:   t.Downside[lane] / n,
			LogGrowth:   math.Log(t.Level[lane]),
			MaxDrawdown: 1 - t.Worst[lane],
		}.Risk(r.RiskFree, r.PeriodsPerYear)
		i := b.first + lane
		out.Return.values[i] = t.Level[lane] - 1
		out.CAGR.values[i] = risk.CAGR
		out.Volatility.values[i] = risk.Volatility
		out.Sharpe.values[i] = risk.Sharpe
		out.Sortino.values[i] = risk.Sortino
		out.MaxDrawdown.values[i] = risk.MaxDrawdown
	}
}

// fanQuantiles reduces the recorded levels to their quantiles.
func (r *run) fanQuantiles(ctx context.Context) error {
	prices := make([][]float64, len(r.Quantiles))
	for i := range prices {
		prices[i] = make([]float64, r.Points+1)
		prices[i][0] = r.price
	}
	r.result.Fan.Prices = prices
	return parallel.For(ctx, r.Workers, r.Points, func(_, point int) error {
		for i, level := range order.Quantiles(r.levels[point*r.Paths:][:r.Paths], r.Quantiles...) {
			prices[i][point+1] = r.price * level
		}
		return nil
	})
}
