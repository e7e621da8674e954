package nopeek_test

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/label"
	"github.com/nopeek-go/nopeek/internal/fixture"
	"github.com/nopeek-go/nopeek/split"
)

// signalTable has one feature, which signal makes from the closes up to a bar and that
// bar's trailing volatility.
func signalTable(series *bars.Series, horizon int, signal func(closes []float64, volatility float64) float64) split.Table {
	labels := fixture.Must(label.Return{Horizons: []int{horizon}}.Label(series))
	table := split.Table{Targets: [][]float64{labels.Targets}, Until: labels.Until, Market: &split.Market{Return: labels.Return, Volatility: labels.Volatility}}
	var closes, column []float64
	for i := range series.Len() {
		closes, table.At = append(closes, series.Bar(i).Close), append(table.At, series.Bar(i).End)
		if column = append(column, signal(closes, labels.Volatility[i])); math.IsNaN(column[i]) {
			column[i] = 0
		}
	}
	table.Features = split.FromColumns(column)
	return table
}

// panelOf joins tables of one asset each, and puts each one's times later than the
// last one's by stagger.
func panelOf(stagger time.Duration, tables ...split.Table) *split.Dataset {
	panel := split.Table{Targets: make([][]float64, 1), Market: new(split.Market)}
	var column []float64
	for a, table := range tables {
		late := stagger * time.Duration(a)
		for i, at := range table.At {
			column, panel.Assets = append(column, table.Features.At(i, 0)), append(panel.Assets, fmt.Sprint(a))
			panel.At, panel.Until = append(panel.At, at.Add(late)), append(panel.Until, table.Until[i].Add(late))
		}
		panel.Targets[0] = append(panel.Targets[0], table.Targets[0]...)
		panel.Market.Return = append(panel.Market.Return, table.Market.Return...)
		panel.Market.Volatility = append(panel.Market.Volatility, table.Market.Volatility...)
	}
	panel.Features = split.FromColumns(column)
	return fixture.Must(split.New(panel))
}

func pastReturn(closes []float64, bars int) float64 {
	return math.Log(closes[len(closes)-1] / closes[max(0, len(closes)-1-bars)])
}

// echo forecasts a multiple of its first feature.
type echo struct{ Gain float64 }

type echoModel struct {
	split.Stamp
	gain float64
}

func (e echo) Fit(_ context.Context, train split.Train) (*echoModel, error) {
	return &echoModel{train.Stamp("echo"), e.Gain}, train.Check(1)
}

func (m *echoModel) Predict(_ context.Context, dst *split.Prediction, rows split.Rows) error {
	values, err := dst.Prepare(m.Stamp, rows)
	row := make([]float64, rows.Layout().Width())
	for i := range values {
		rows.Read(row, i, i+1)
		values[i] = m.gain * row[0]
	}
	return err
}
