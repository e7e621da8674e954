package main

import (
	"context"
	"time"

	"github.com/nopeek-go/nopeek/features"
	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/internal/fixture"
)

func init() {
	workloads["indicators"] = func(in inputs) job {
		var list []bars.Bar
		for i, row := range in.read("bars") {
			list = append(list, bars.Bar{End: time.Unix(60*int64(i), 0), Open: row[0], High: row[1], Low: row[2], Close: row[3], Volume: row[4]})
		}
		series := fixture.Must(bars.New("X", list))
		return job{run: func() {
			price := features.Close()
			line, signal, histogram := features.MACD(price, 12, 26, 9)
			upper, middle, lower := features.Bollinger(price, 20, 2)
			k, d := features.Stochastic(14, 3, 3)
			fixture.Must(features.Set{
				features.SMA(price, 20), features.EMA(price, 20), features.RSI(price, 14), line, signal, histogram,
				upper, middle, lower, features.ATR(14), k, d, features.OBV(),
			}.Compute(context.Background(), series))
		}}
	}
}
