package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nopeek-go/nopeek"
	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/forest"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/metrics/backtest"
	"github.com/nopeek-go/nopeek/metrics/report"
	"github.com/nopeek-go/nopeek/montecarlo"
	"github.com/nopeek-go/nopeek/split"
)

// mostDays is the longest walk that has daily bars. A longer one has a bar a minute.
const mostDays = 20_000

// walk returns one asset's bars from a random walk, as survey.py does.
func walk(asset, count int) []bars.Bar {
	step := 24 * time.Hour
	if count > mostDays {
		step = time.Minute
	}
	list, level := make([]bars.Bar, count), 1.0
	for i := range list {
		first, open := 4*(asset*count+i), 100*level
		level *= 1 + 0.001*splitMix(first)
		list[i] = bars.Bar{
			End: fixture.Day(0).Add(time.Duration(i) * step), Open: open, Close: 100 * level,
			High:   max(open, 100*level) * (1.0005 + 0.0004*splitMix(first+1)),
			Low:    min(open, 100*level) / (1.0005 + 0.0004*splitMix(first+2)),
			Volume: math.Floor(10_000 + 9000*splitMix(first+3)),
		}
	}
	return list
}

// indicatorsTask's quality is the sum of the last bar's values.
func indicatorsTask(s spec) task {
	series, price := fixture.Must(bars.New("X", walk(0, s.rows))), features.Close()
	set := map[string]features.Set{
		"trend":   {features.ADX(17), features.CCI(23), features.WMA(price, 45), features.ROC(price, 9)},
		"range":   {features.WilliamsR(19), features.MFI(11), features.Highest(price, 250), features.Lowest(price, 250)},
		"moments": {features.StdDev(price, 63), features.Correlation(price, features.Volume(), 63), features.Sum(price, 7)},
	}[s.settings["do"]]
	return scoring(func(ctx context.Context) (features.Columns, error) { return set.Compute(ctx, series) },
		func(columns features.Columns) (sum float64) {
			for _, values := range columns.Values {
				sum += values[len(values)-1]
			}
			return sum
		})
}

// readTask's quality is the mean close.
func readTask(s spec) task {
	file, layout := []byte("Date,Open,High,Low,Close,Volume\n"), time.DateOnly
	if s.rows > mostDays {
		layout = time.DateTime
	}
	for _, b := range walk(0, s.rows) {
		file = fmt.Appendf(b.End.AppendFormat(file, layout), ",%.4f,%.4f,%.4f,%.4f,%.0f\n", b.Open, b.High, b.Low, b.Close, b.Volume)
	}
	return scoring(func(ctx context.Context) ([]*bars.Series, error) {
		return bars.Reader{}.Read(ctx, bytes.NewReader(file), "X.csv")
	}, func(read []*bars.Series) float64 { return stat.Mean(read[0].Closes(), nil) })
}

// panelTask is a step of a study on the standard features, of as many assets as the rows fill.
func panelTask(s spec) task {
	panel := make([]*bars.Series, max(1, s.rows/s.int("bars")))
	for a := range panel {
		panel[a] = fixture.Must(bars.NewDaily(fmt.Sprint("A", a), walk(a, s.int("bars"))))
	}
	build := func(ctx context.Context) (*split.Dataset, error) {
		data, _, err := features.Inputs{}.Dataset(ctx, features.Standard(), label.Return{}, panel...)
		return data, err
	}
	if s.settings["do"] == "dataset" {
		return scoring(build, func(data *split.Dataset) float64 {
			values := make([]float64, data.Len()*data.Layout().Width())
			data.Read(values, 0, data.Len())
			return floats.Norm(values, 1) / float64(len(values))
		})
	}
	ctx := context.Background()
	data := fixture.Must(build(ctx))
	compare := func(ctx context.Context) (*nopeek.Result, error) {
		return nopeek.Compare(ctx, data, split.WalkForward{}, nopeek.Use("boosted", forest.Boosted{}))
	}
	switch s.settings["do"] {
	case "backtest":
		fold := fixture.Must(split.Holdout{Test: 0.95}.Split(data))[0]
		outcome := fixture.Must(fold.Test.Evaluate(ctx, fixture.Must(forest.Tree{Depth: 6}.Fit(ctx, fold.Train))))
		return scoring(func(ctx context.Context) (*backtest.Result, error) { return backtest.Strategy{}.Run(ctx, outcome) }, nil)
	case "report":
		result := fixture.Must(compare(ctx))
		return task{call: func(context.Context) error { return report.Comparison("Panel", result).Write(io.Discard) }}
	case "streams":
		return scoring(func(ctx context.Context) ([]*features.Stream, error) {
			return features.Inputs{}.Streams(ctx, features.Standard(), 1, panel...)
		}, nil)
	}
	return scoring(compare, nil)
}

// liveTask takes the rows one bar at a time through the standard features and 200 boosted trees.
func liveTask(s spec) task {
	const history = mostDays + 1
	ctx, list := context.Background(), walk(0, history+s.rows)
	past := fixture.Must(bars.New("X", list[:history]))
	train := fixture.Must(features.Dataset(features.Standard(), label.Return{}, past)).TrainAll()
	bundle := fixture.Must(features.NewBundle(features.Standard(), fixture.Must(peerBoosted.Fit(ctx, train))))
	stream := fixture.Must(bundle.Stream(ctx, past))
	var prediction split.Prediction
	return task{call: func(ctx context.Context) error {
		for _, bar := range list[history:] {
			bar.End = stream.Last().Add(time.Minute)
			check(stream.Push(bar))
			check(bundle.Predict(ctx, &prediction, stream))
		}
		return nil
	}}
}

// pathsTask draws the rows as paths. Its quality is their mean maximum drawdown.
func pathsTask(s spec) task {
	process := montecarlo.Process{
		Mean: 0.0003, Volatility: 0.011, Freedom: s.float("freedom"), Block: s.float("block"), Alpha: s.float("alpha"), Beta: s.float("beta"),
	}
	for i := 0; process.Block > 0 && i < 1000; i++ {
		process.Shocks = append(process.Shocks, math.Sqrt(3)*splitMix(i), -math.Sqrt(3)*splitMix(i))
	}
	simulation := montecarlo.Simulation{Returns: process, Paths: s.rows, Steps: 777, Seed: 1}
	var past *bars.Series
	if s.settings["do"] == "tilt" {
		past = fixture.Must(bars.New("X", walk(0, 1000)))
		data := fixture.Must(features.Dataset(features.Set{features.Returns(features.Close(), 1)}, label.Return{}, past))
		model := fixture.Must(panelNetwork.Fit(context.Background(), data.TrainAll()))
		simulation.Tilt.Model = fixture.Must(montecarlo.FromModel(model))
	}
	return scoring(func(ctx context.Context) (*montecarlo.Result, error) { return simulation.Run(ctx, past) },
		func(result *montecarlo.Result) float64 { return result.MaxDrawdown.Mean().Value })
}
