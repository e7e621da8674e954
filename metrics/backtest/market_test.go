package backtest_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// A quote is a forecast made at a day's close, and the prices of the next bar.
type quote struct {
	asset             string
	day, nextDay      int
	close, fill, next float64
	outputs           []float64
}

// echo forecasts its own features, so that a test can choose the forecasts.
type echo struct{ split.Stamp }

func (e echo) Predict(_ context.Context, dst *split.Prediction, rows split.Rows) error {
	out, err := dst.Prepare(e.Stamp, rows)
	if err == nil {
		rows.Read(out, 0, rows.Len())
	}
	return err
}

// dataset has a row long before the quotes, to train on.
func dataset(quotes []quote, horizon int, classes []float64) *split.Dataset {
	var rows [][]float64
	table := split.Table{Targets: make([][]float64, 1), Classes: classes, Market: &split.Market{}}
	for _, q := range append([]quote{{"training", -100, -99, 1, 1, 1, quotes[0].outputs}}, quotes...) {
		rows, table.Targets[0], table.Assets = append(rows, q.outputs), append(table.Targets[0], 1), append(table.Assets, q.asset)
		table.At, table.Until = append(table.At, fixture.Day(q.day)), append(table.Until, fixture.Day(q.nextDay+horizon-1))
		m := table.Market
		m.Return, m.Close, m.Fill, m.Next = append(m.Return, 0), append(m.Close, q.close), append(m.Fill, q.fill), append(m.Next, q.next)
	}
	table.Features = split.FromRows(rows)
	return fixture.Must(split.New(table))
}

func evaluate(data *split.Dataset, splitter split.Splitter) split.Outcome {
	fold := fixture.Must(splitter.Split(data))[0]
	return fixture.Must(fold.Test.Evaluate(context.Background(), echo{fold.Train.Stamp("echo")}))
}

var fromDayZero = split.Holdout{TestFrom: fixture.Day(-1)}

func outcome(quotes []quote) split.Outcome { return evaluate(dataset(quotes, 1, nil), fromDayZero) }

// series quotes one asset from consecutive closes and opens. With no opens, fills are at the close.
func series(asset string, opens, closes, forecasts []float64) []quote {
	if opens == nil {
		opens = closes
	}
	opens, closes = append(slices.Clone(opens), math.NaN()), append(slices.Clone(closes), math.NaN())
	var quotes []quote
	for d, f := range forecasts {
		quotes = append(quotes, quote{asset, d, d + 1, closes[d], opens[d+1], closes[d+1], []float64{f}})
	}
	return quotes
}

// panel has assets that come late, leave early, take holidays and lack some rows.
// Its quotes are in an outcome's order, and have some skill.
func panel(seed uint64, assets, days int) []quote {
	random := rand.New(rand.NewPCG(seed, 0))
	var quotes []quote
	for a := range assets {
		price := 10 + 100*random.Float64()
		for day, end := random.IntN(days/4), days-random.IntN(days/4); day < end; {
			q := quote{asset: string(rune('A' + a)), day: day, nextDay: day + 1, close: price}
			if random.IntN(10) == 0 {
				q.nextDay += 1 + random.IntN(2)
			}
			q.fill = price * (1 + 0.01*random.NormFloat64())
			q.next = q.fill * (1 + 0.02*random.NormFloat64())
			q.outputs = []float64{q.next/q.fill - 1 + 0.05*random.NormFloat64()}
			if random.IntN(15) > 0 {
				quotes = append(quotes, q)
			}
			day, price = q.nextDay, q.next
		}
	}
	slices.SortStableFunc(quotes, func(a, b quote) int { return a.day - b.day })
	return quotes
}
