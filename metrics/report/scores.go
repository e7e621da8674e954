package report

import (
	"fmt"

	"github.com/nopeek-go/nopeek/metrics"
	"github.com/nopeek-go/nopeek/split"
)

// A Score is one row of a [Scores] chart. Bounds that are both 0, or undefined, draw no interval.
type Score struct {
	Name string
	metrics.Interval
	Baseline bool // a yardstick, to be drawn in grey
}

// Scores charts estimates with their intervals, in the order given.
type Scores struct {
	Title, Note string
	Scores      []Score
	// NoSkill is where a line is drawn: 0 for MCC, 0.5 for a coin's hit rate. NaN draws none.
	NoSkill float64
	Percent bool
}

func (s Score) bounded(x axis) bool {
	return x.shows(float64(s.Low)) && x.shows(float64(s.High)) && (s.Low != 0 || s.High != 0)
}

func (s Scores) view() (view, error) {
	c := chart{title: s.Title, note: s.Note, x: axis{percent: s.Percent}}
	var names []string
	for _, score := range s.Scores {
		names = append(names, score.Name)
		c.x.include(float64(score.Estimate))
		if score.bounded(c.x) {
			c.x.include(float64(score.Low), float64(score.High))
		}
		if score.Baseline {
			c.legend = []key{{"baseline", grey}, {"model", blue}}
		}
	}
	c.y = rowAxis(names, 30)
	c.x.include(s.NoSkill)
	c.x.pad(0.06, 0.06)
	c.paint = func(b brush) {
		if c.x.shows(s.NoSkill) {
			b.verticalLine(s.NoSkill, soft)
		}
		for i, score := range s.Scores {
			colour, y := blue, b.row(i)
			if score.Baseline {
				colour = grey
			}
			if score.bounded(c.x) {
				b.stroke(segment(point(b.x(float64(score.Low)), y), point(b.x(float64(score.High)), y)), mix(white, colour, 0.4), 5)
			}
			if estimate := float64(score.Estimate); c.x.shows(estimate) {
				b.stroke(dot(point(b.x(estimate), y)), colour, 12)
			} else {
				b.write(undefined, b.Min.X, y)
			}
		}
	}
	return c.view()
}

const maxBars = 20

// Bars charts the 20 values of largest size, such as the mean absolute SHAP value of each feature.
type Bars struct {
	Title, Note string
	Names       []string
	Values      []float64
	Percent     bool
}

func (s Bars) view() (view, error) {
	if len(s.Names) != len(s.Values) {
		return view{}, fmt.Errorf("%w: %d names for %d values", split.ErrData, len(s.Names), len(s.Values))
	}
	order := largest(s.Values, maxBars)
	c := chart{title: s.Title, note: topNote(s.Note, len(order), len(s.Names)), x: axis{percent: s.Percent}, y: rowAxis(pick(s.Names, order), 24)}
	values := pick(s.Values, order)
	c.x.include(append(values, 0)...)
	mixed := c.x.low < 0
	c.x.pad(0, 0.3) // room for the numbers
	c.paint = func(b brush) {
		for i, v := range values {
			colour := blue
			end := b.x(0)
			y := b.row(i)
			if v > 0 && mixed { // the colours of a heat map
				colour = red
			}
			if c.x.shows(v) {
				end = b.x(v)
			}
			b.fill(box(b.x(0), y-7, end, y+7), colour)
			b.write(brief(v, s.Percent), max(end, b.x(0))+5, y)
		}
	}
	return c.view()
}

func pick[T any](values []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

// topNote says so when a chart leaves rows out.
func topNote(note string, shown, all int) string {
	if shown == all {
		return note
	}
	return fmt.Sprintf("The largest %d of %s. %s", shown, thousands(all), note)
}
