package montecarlo

import (
	"context"
	"fmt"

	"github.com/nopeek-go/nopeek/split"
)

// A Forecaster forecasts a return from the returns before it. [FromModel] and
// [FromLags] make one of a fitted model.
type Forecaster interface {
	// Window is how many returns it reads.
	Window() int
	// Forecast sets dst[i] from the window of row i. The rows have one column, the
	// simple return of a bar, and carry the asset and time of the paths' start.
	Forecast(ctx context.Context, dst []float64, rows split.Rows) error
	// Seen returns the stamp of what it was fitted on. Only a rule that was fitted
	// on nothing may return the zero Stamp.
	Seen() split.Stamp
}

// FromModel adapts a regression model, or a pipeline that ends in one, whose only
// feature is the simple return of the latest bar. Its window is the one that it was
// fitted with, and its first target is the forecast.
func FromModel(model split.Model) (Forecaster, error) {
	a, err := adapt(model)
	if err != nil {
		return nil, err
	}
	if a.layout.Width() != 1 {
		return nil, fmt.Errorf("montecarlo: paths have one column, their return, and the model takes %q: %w", a.layout.Columns(), split.ErrMismatch)
	}
	return a, nil
}

// FromLags is like [FromModel] for a model that reads no window, such as a forest,
// and whose columns are the latest simple returns, oldest first.
func FromLags(model split.Model) (Forecaster, error) {
	a, err := adapt(model)
	if err != nil {
		return nil, err
	}
	if a.window != 1 {
		return nil, fmt.Errorf("montecarlo: a model of lags reads one row, and this one reads %d: %w", a.window, split.ErrMismatch)
	}
	a.window = a.layout.Width()
	return a, nil
}

type adapter struct {
	split.Model
	layout split.Layout
	window int
}

func adapt(model split.Model) (adapter, error) {
	record := split.Inspect(model)
	if len(record.Steps) == 0 {
		return adapter{}, badSetting("the model is not fitted")
	}
	if record.Task.Classes != nil {
		return adapter{}, fmt.Errorf("montecarlo: the model forecasts classes, not returns: %w", split.ErrMismatch)
	}
	return adapter{Model: model, layout: record.Inputs, window: max(record.Window, 1)}, nil
}

func (a adapter) Window() int { return a.window }

func (a adapter) Forecast(ctx context.Context, dst []float64, rows split.Rows) error {
	var shaped split.Rows = renamed{rows, a.layout}
	if a.layout.Width() > 1 {
		shaped = lagged{renamed{rows, a.layout}}
	}
	var prediction split.Prediction
	if err := a.Predict(ctx, &prediction, shaped); err != nil {
		return err
	}
	for i := range dst {
		dst[i] = prediction.Value(i, 0)
	}
	return nil
}

// renamed gives rows the column names that a model knows.
type renamed struct {
	split.Rows
	layout split.Layout
}

func (r renamed) Layout() split.Layout { return r.layout }

// lagged shows each window as one row with no history.
type lagged struct{ renamed }

func (l lagged) Read(dst []float64, from, to int) {
	width := l.layout.Width()
	for i := from; i < to; i++ {
		l.Rows.Window(dst[(i-from)*width:], i, width)
	}
}

func (l lagged) Window(dst []float64, i, n int) int {
	newest := (n - 1) * l.layout.Width()
	clear(dst[:newest])
	l.Read(dst[newest:], i, i+1)
	return 1
}
