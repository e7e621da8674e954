package lstm

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/sample"
	"github.com/nopeek-go/nopeek/split"
)

// maxInput leaves room in float32 for the products and squares of inputs.
const maxInput = 1e15

// A reader fetches windows in the network's precision.
type reader struct {
	steps  int
	wide   []float64
	narrow []float32
}

func (s *shape) newReader() reader {
	return reader{s.window, make([]float64, s.window*s.inputs()), make([]float32, s.window*s.inputs())}
}

// read returns the steps that row i has, until the next call.
func (r *reader) read(rows split.Rows, i int) ([]float32, error) {
	steps, err := split.WindowFinite(r.wide, rows, i, r.steps)
	if err != nil {
		return nil, err
	}
	width := len(r.wide) / r.steps
	wide := r.wide[(r.steps-steps)*width:]
	narrow := r.narrow[:len(wide)]
	for k, x := range wide {
		if math.Abs(x) > maxInput {
			return nil, fmt.Errorf("%w: the window of row %d has %g in column %q, and an LSTM's limit is %g; scale the features",
				split.ErrData, i, x, rows.Layout().Column(k%width), maxInput)
		}
		narrow[k] = float32(x)
	}
	return narrow, nil
}

// samples are the rows of positive weight, read once for all epochs.
type samples struct {
	windows [][]float32 // those that overlap share memory
	weights []float64   // their mean is 1
	targets []float64   // one row after another; for classes, the index
}

func (s *samples) target(i int) []float64 {
	n := len(s.targets) / len(s.weights)
	return s.targets[i*n : (i+1)*n]
}

// newSamples names the rows by their role in an error.
func newSamples(ctx context.Context, s *shape, rows split.Labelled, role string) (*samples, error) {
	task, kept := rows.Task(), sample.Positive(rows.Len(), rows.Weights())
	if kept.Len == 0 {
		return nil, fmt.Errorf("%w: none of the %d %s rows has a positive weight, and at least 1 must", split.ErrTooFew, rows.Len(), role)
	}
	set := &samples{weights: sample.OrOnes(kept.Weights, kept.Len), targets: kept.Keep(rows.Targets(), len(task.Targets))}
	heaviest := slices.Max(set.weights)
	for i := range set.weights {
		set.weights[i] /= heaviest
	}
	floats.Scale(float64(kept.Len)/num.Sum(set.weights), set.weights)
	if task.Classes != nil {
		for i, label := range set.targets {
			set.targets[i] = float64(task.Class(label))
		}
	}
	var err error
	set.windows, err = readWindows(ctx, s, rows, kept)
	return set, err
}

// readWindows reads the windows of the picked rows. It lays those of each asset
// over one another where they agree, so they take about the room of the table.
func readWindows(ctx context.Context, s *shape, rows split.Rows, picked sample.Rows) ([][]float32, error) {
	var byAsset [][]int
	numbers := map[string]int{}
	for k := range picked.Len {
		asset := rows.Asset(picked.Source(k))
		number, known := numbers[asset]
		if !known {
			number = len(byAsset)
			numbers[asset] = number
			byAsset = append(byAsset, nil)
		}
		byAsset[number] = append(byAsset[number], k)
	}
	order, windows := slices.Concat(byAsset...), make([][]float32, picked.Len)
	width := s.inputs()
	return windows, parallel.Blocks(ctx, rows.Workers(), len(order), 8*s.window+128, func(_, from, to int) error {
		reader, values := s.newReader(), make([]float32, 0, (to-from+s.window)*width)
		spans := make([][2]int, to-from)
		for j, k := range order[from:to] {
			window, err := reader.read(rows, picked.Source(k))
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				return err
			}
			shared := min(len(values), len(window)-width)
			for !slices.Equal(values[len(values)-shared:], window[:shared]) {
				shared -= width
			}
			values = append(values, window[shared:]...)
			spans[j] = [2]int{len(values) - len(window), len(values)}
		}
		for j, k := range order[from:to] {
			windows[k] = values[spans[j][0]:spans[j][1]]
		}
		return nil
	})
}
