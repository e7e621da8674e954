package features

import (
	"fmt"
	"slices"
	"time"

	"github.com/nopeek-go/nopeek/features/bars"
	"github.com/nopeek-go/nopeek/features/internal/asof"
	"github.com/nopeek-go/nopeek/features/internal/ohlcv"
	"github.com/nopeek-go/nopeek/split"
)

// A moment is when a bar ended.
type moment struct {
	end      time.Time
	dateOnly bool
}

const day = 24 * time.Hour

// A source is one series of bars or timed values.
type source interface {
	asof.Series
	Len() int
	moment(i int) moment
	// values returns a column node's values, for reading only.
	values(n *node) ([]float64, error)
}

func checkSources(sources []source) error {
	if len(sources) == 0 {
		return fmt.Errorf("%w: no series was given", split.ErrTooFew)
	}
	seen := map[string]bool{}
	for _, s := range sources {
		if seen[s.Symbol()] {
			return fmt.Errorf("%w: two series are named %q", split.ErrData, s.Symbol())
		}
		seen[s.Symbol()] = true
	}
	return nil
}

// barColumns are the names of a bar's fields, in the order of barValues.
var barColumns = []string{"open", "high", "low", "close", "volume"}

func barValues(b bars.Bar) [5]float64 { return [...]float64{b.Open, b.High, b.Low, b.Close, b.Volume} }

type barSource struct{ *bars.Series }

func barSources(series []*bars.Series) ([]source, error) {
	sources := make([]source, len(series))
	for i, s := range series {
		if s == nil {
			return nil, fmt.Errorf("%w: series %d is nil", split.ErrSetting, i)
		}
		sources[i] = barSource{s}
	}
	return sources, nil
}

func (s barSource) data() *ohlcv.Data { return (*ohlcv.Series)(s.Series).Data() }

func (s barSource) moment(i int) moment { return moment{s.End(i), s.DateOnly()} }

func (s barSource) values(n *node) ([]float64, error) {
	field := slices.Index(barColumns, n.text)
	if field < 0 || n.bars > 0 {
		return nil, fmt.Errorf("%w: the bars of %q have no column %q; they have %q", split.ErrMismatch, s.Symbol(), n.columnName(), barColumns)
	}
	d := s.data()
	return [...][]float64{d.Opens, d.Highs, d.Lows, d.Closes, d.Volumes}[field], nil
}

func (n *node) isVolume() bool { return n.op == opColumn && n.text == "volume" }

// checkVolume refuses bars without volume if the roots read it. Where they only read it
// as [reportedVolume], one series that has some is enough.
func checkVolume(roots []*node, sources []source) error {
	needed := slices.ContainsFunc(roots, (*node).isVolume)
	read := false
	walk(roots, func(n *node) {
		read = read || n.isVolume()
		needed = needed || !n.supplied() && n.op != "else" && slices.ContainsFunc(n.args, (*node).isVolume)
	})
	var without []string
	for _, s := range sources {
		if prices, ok := s.(barSource); ok && s.Len() > 0 && !prices.HasVolume() {
			without = append(without, s.Symbol())
		}
	}
	if without != nil && (needed || read && len(without) == len(sources)) {
		return fmt.Errorf("%w: the features read the volume, and %q has none", split.ErrMismatch, without[0])
	}
	return nil
}

// columnName tells a column that is read ahead from the column itself.
func (n *node) columnName() string {
	if n.bars > 0 {
		return fmt.Sprintf("ahead(%s,%d)", n.text, n.bars)
	}
	return n.text
}
