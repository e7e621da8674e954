package nopeek_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/split"
	"github.com/nopeek-go/nopeek/split/splittest"
)

// streak counts how many of the last three returns were gains, less the losses.
var streak = features.Custom{Name: "streak", Window: 3, Next: func(past [][]float64, _ []float64) (count float64) {
	for _, r := range past[0] {
		if r > 0 {
			count++
		} else if r < 0 {
			count--
		}
	}
	return count
}}

// Slope fits a line through the origin on the first column.
type Slope struct{}

type SlopeModel struct {
	split.Stamp
	slope float64
}

func (Slope) Fit(_ context.Context, train split.Train) (*SlopeModel, error) {
	if err := train.Check(2); err != nil {
		return nil, err
	}
	if train.Task().Outputs() != 1 {
		return nil, fmt.Errorf("%w: Slope forecasts one number", split.ErrSetting)
	}
	var xy, xx float64
	row, weights := make([]float64, train.Layout().Width()), train.Weights()
	for i, y := range train.Targets() {
		if err := split.ReadFinite(row, train, i, i+1); err != nil {
			return nil, err
		}
		w := 1.0
		if weights != nil {
			w = weights[i]
		}
		xy, xx = xy+w*row[0]*y, xx+w*row[0]*row[0]
	}
	return &SlopeModel{train.Stamp("mystudy.Slope"), xy / xx}, nil
}

func (m *SlopeModel) Predict(_ context.Context, dst *split.Prediction, rows split.Rows) error {
	forecasts, err := dst.Prepare(m.Stamp, rows)
	if err != nil {
		return err
	}
	row := make([]float64, rows.Layout().Width())
	for i := range forecasts {
		if err := split.ReadFinite(row, rows, i, i+1); err != nil {
			return err
		}
		forecasts[i] = m.slope * row[0]
	}
	return nil
}

// Times multiplies every column.
type Times struct{ Factor float64 }

type Multiplied struct {
	split.Stamp
	columns []string
	factor  float64
}

func (t Times) Fit(_ context.Context, train split.Train) (*Multiplied, error) {
	stamp := train.Stamp("mystudy.Times", []float64{t.Factor})
	return &Multiplied{stamp, train.Layout().Columns(), t.Factor}, train.Check(1)
}

func (m *Multiplied) Columns() []string { return m.columns }

func (m *Multiplied) Map(dst, row []float64) { floats.ScaleTo(dst, m.factor, row) }

// LastQuarters tests on each of the last two quarters of the time span.
type LastQuarters struct{}

func (LastQuarters) Split(data *split.Dataset) (folds []split.Fold, err error) {
	end := data.At(data.Len() - 1)
	quarter := end.Sub(data.At(0)) / 4
	for _, to := range []time.Time{end.Add(-quarter), end} {
		fold, err := data.Fold(split.Plan{Test: []split.Span{{From: to.Add(1 - quarter), To: to}}})
		if err != nil {
			return nil, err
		}
		folds = append(folds, fold)
	}
	return folds, nil
}

// A study with a feature, a learner, a scaler and a splitter of one's own.
func Example_ownStudy() {
	ctx := context.Background()
	fmt.Println(splittest.Learner(ctx, Slope{}, splittest.Sample()), splittest.Splitter(LastQuarters{}, splittest.Sample()))
	fmt.Println(splittest.Scaler(ctx, Times{Factor: 100}, splittest.Sample()))

	prices, err := bars.Market{Seed: 1, Autocorrelation: 0.3}.Series()
	if err != nil {
		log.Fatal(err)
	}
	data, err := features.Dataset(features.Set{streak.Of(features.Returns(features.Close(), 1))}, label.Return{}, prices)
	if err != nil {
		log.Fatal(err)
	}
	result, err := nopeek.Compare(ctx, data, LastQuarters{}, nopeek.Use("slope", Slope{}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.Model("slope").OverFloor.Passed)
	// Output:
	// <nil> <nil>
	// <nil>
	// edge false
}
