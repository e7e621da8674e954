package montecarlo

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/kernel/paths"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/setting"
	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/split"
)

// A Tilt lets a model shift the drift of the paths, within bounds. At the start of each month
// the model forecasts a return y for every path at once, from that path's own
// latest returns. With s the Volatility of the Process, the path's drift for the
// month is raised by
//
//	Strength * s * tanh(min(max(y, -Clip), Clip) / s)
type Tilt struct {
	// Model is nil for no tilt.
	Model Forecaster
	// Strength is at most 1. The default is that of a [Stock], 0.12.
	Strength float64
	// Clip bounds the forecast. The default is 0.03.
	Clip float64
	// Every is the number of steps in a month. The default is 21.
	Every int
}

// Drift is what a forecast adds to one bar's drift, at one bar's volatility.
func (t Tilt) Drift(forecast, volatility float64) float64 {
	if volatility == 0 {
		return 0
	}
	t = t.withDefaults()
	return t.Strength * volatility * math.Tanh(min(max(forecast, -t.Clip), t.Clip)/volatility)
}

func (t Tilt) withDefaults() Tilt {
	t.Strength = cmp.Or(t.Strength, Stock.Strength())
	t.Clip = cmp.Or(t.Clip, 0.03)
	t.Every = cmp.Or(t.Every, 21)
	return t
}

func (t Tilt) check(paths int) error {
	err := invalid(
		setting.Between("Tilt.Strength", t.Strength, 0, 1),
		setting.Require(t.Clip > 0, "Tilt.Clip", t.Clip, "be positive"),
		setting.Require(t.Every > 0, "Tilt.Every", t.Every, "be positive"),
	)
	if err != nil || t.Model == nil {
		return err
	}
	if window := t.Model.Window(); window < 1 || window > maxCells/paths {
		return badSetting("the model's window is %d, and with %d paths must be from 1 to %d", window, paths, maxCells/paths)
	}
	return nil
}

// checkUnseen checks that the model could have been run at the end of past.
func (t Tilt) checkUnseen(past *bars.Series) (leaky bool, err error) {
	if t.Model == nil {
		return false, nil
	}
	if past == nil {
		return false, badSetting("a tilt needs a past")
	}
	if err := needReturns(past.Len()-1, t.Model.Window(), "the model's window"); err != nil {
		return false, err
	}
	record := split.Inspect(t.Model)
	if len(record.Steps) == 0 {
		return false, nil
	}
	if err := split.Before(t.Model, past.End(past.Len()-1)); err != nil {
		return false, fmt.Errorf("montecarlo: %w", err)
	}
	return len(record.Cheats) > 0, nil
}

// blocksPerTask makes a month's task worth more than waking a goroutine for it.
const blocksPerTask = 64

// simulateTilted takes all the blocks a month at a time, so that the model gets one batch a month.
func (r *run) simulateTilted(ctx context.Context, past *bars.Series) error {
	process, window := &r.result.Process, r.Tilt.Model.Window()
	recent := metrics.Returns(past.Slice(past.Len()-window-1, past.Len()).Closes())
	newFrame := func(rows int) *split.Frame {
		frame := split.NewFrame(split.NewLayout("return"), rows, window)
		frame.SetWorkers(r.Workers)
		return frame
	}
	setFirstWindow := func(frame *split.Frame, i int) {
		frame.Set(i, recent)
		frame.Place(i, past.Symbol(), past.End(past.Len()-1))
	}
	// The paths share their first window, so one forecast serves them all.
	windows := newFrame(1)
	setFirstWindow(windows, 0)
	r.windows = newFrame(r.Paths)

	blocks := make([]block, r.blocks)
	forecasts := make([]float64, r.Paths)
	buffers := make([]chunkBuffer, min(parallel.Workers(r.Workers), r.blocks/blocksPerTask+1))
	every := min(r.Tilt.Every, r.Steps)
	for step := 0; step < r.Steps; step += every {
		month := forecasts[:windows.Len()]
		if err := r.Tilt.Model.Forecast(ctx, month, windows); err != nil {
			return fmt.Errorf("montecarlo: forecasting at step %d: %w", step, err)
		}
		if err := checkFinite("the forecast for path", month); err != nil {
			return err
		}
		err := parallel.Blocks(ctx, r.Workers, r.blocks, blocksPerTask, func(worker, from, to int) error {
			for i := from; i < to; i++ {
				b := &blocks[i]
				if step == 0 {
					b.start(process, r.Seed, i, r.Paths, &buffers[worker])
					for lane := range b.count {
						setFirstWindow(r.windows, b.first+lane)
					}
				}
				for lane := range b.count {
					b.drift[lane] = b.mean[lane] + r.Tilt.Drift(month[min(b.first+lane, len(month)-1)], process.Volatility)
				}
				if err := r.advance(ctx, b, min(step+every, r.Steps), &buffers[worker]); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		windows = r.windows
		r.reportProgress((r.Steps + every - 1) / every)
	}
	return nil
}

// pushWindows feeds a block's returns back into its paths' windows.
func (r *run) pushWindows(b *block, rows []paths.Row) {
	var returns [chunkSteps]float64
	for lane := range b.count {
		for i := range rows {
			returns[i] = max(rows[i][lane], -1)
		}
		r.windows.Push(b.first+lane, returns[:len(rows)])
	}
}
