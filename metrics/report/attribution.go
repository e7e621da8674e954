package report

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/nopeek-go/nopeek/split"
)

const (
	maxSwarms  = 12
	maxDots    = 250
	maxColumns = 120
	shades     = 9 // odd, so that one is neutral
)

// topColumns checks a table with a column for each name, and returns up to most
// columns, by falling mean absolute value.
func topColumns(names []string, values []float64, most int) (order []int, rows int, err error) {
	k := len(names)
	if k == 0 || len(values)%k != 0 {
		return nil, 0, fmt.Errorf("%w: %d values do not make rows of %d names", split.ErrData, len(values), k)
	}
	sizes := make([]float64, k)
	for row := range slices.Chunk(values, k) {
		for j, v := range row {
			if !(math.Abs(v) < 1e100) {
				return nil, 0, fmt.Errorf("%w: a value of %q is %v", split.ErrData, names[j], v)
			}
			sizes[j] += math.Abs(v)
		}
	}
	return largest(sizes, most), len(values) / k, nil
}

// A Beeswarm charts SHAP values: a dot for each row, placed by what a feature
// added to the forecast and coloured by the feature's value. It shows the 12
// strongest features, and 250 rows of each at even steps of rank, both ends included.
type Beeswarm struct {
	Title, Note string
	Names       []string
	Values      []float64 // one for each name, row after row
	Features    []float64 // the inputs, laid out the same way; nil for no colours
}

func (s Beeswarm) view() (view, error) {
	order, rows, err := topColumns(s.Names, s.Values, maxSwarms)
	if err != nil {
		return view{}, err
	}
	if s.Features != nil && len(s.Features) != len(s.Values) {
		return view{}, fmt.Errorf("%w: %d features for %d values", split.ErrData, len(s.Features), len(s.Values))
	}
	c := chart{
		title: s.Title, note: topNote(s.Note, len(order), len(s.Names)),
		x: axis{label: "effect on the forecast"}, y: rowAxis(pick(s.Names, order), 32),
	}
	if s.Features != nil {
		c.legend = []key{{"feature is low", blue}, {"feature is high", red}}
	}
	swarms := make([][]swarmPoint, len(order))
	for i, column := range order {
		swarms[i] = s.swarm(column, rows)
		for _, b := range swarms[i] {
			c.x.include(b.value, 0)
		}
	}
	c.x.pad(0.03, 0.03)
	c.paint = func(b brush) {
		b.verticalLine(0, grey)
		var paths [shades]vg.Path
		for i, swarm := range swarms {
			for j, offset := range b.spread(swarm) {
				paths[swarm[j].shade] = append(paths[swarm[j].shade], dot(point(b.x(swarm[j].value), b.row(i)+offset))...)
			}
		}
		// From the middle outwards, so that neither extreme buries the other.
		for step := range shades {
			shade := shades/2 + (step+1)/2*(step%2*2-1)
			colour := diverging(shade, shades, mix(violet, white, 0.35))
			colour.A = 0xd0
			b.stroke(paths[shade], colour, 4)
		}
	}
	return c.view()
}

type swarmPoint struct {
	value float64
	shade int
}

// swarm returns a column's dots in rising order, shaded by the rank of the feature among them.
func (s Beeswarm) swarm(column, rows int) []swarmPoint {
	k := len(s.Names)
	// Ranking every row of a huge table would not move the picture.
	stride := max(rows/(40*maxDots), 1)
	var cells []int
	lowest, highest := column, column
	for row := range rows {
		cell := row*k + column
		if s.Values[cell] < s.Values[lowest] {
			lowest = cell
		} else if s.Values[cell] > s.Values[highest] {
			highest = cell
		}
		if row%stride == 0 {
			cells = append(cells, cell)
		}
	}
	slices.SortStableFunc(cells, func(a, b int) int { return cmp.Compare(s.Values[a], s.Values[b]) })
	if len(cells) > maxDots {
		for i := range maxDots {
			cells[i] = cells[i*(len(cells)-1)/(maxDots-1)]
		}
		cells = cells[:maxDots]
		cells[0], cells[maxDots-1] = lowest, highest
	}
	points := make([]swarmPoint, len(cells))
	for i, cell := range cells {
		points[i] = swarmPoint{s.Values[cell], shades / 2}
		if s.Features != nil && !math.IsNaN(s.Features[cell]) {
			balance := len(cells)
			for _, other := range cells {
				balance += cmp.Compare(s.Features[cell], s.Features[other])
			}
			points[i].shade = balance * shades / (2 * len(cells))
		}
	}
	return points
}

// spread stacks dots that share a place, alternately above and below their row.
func (b brush) spread(swarm []swarmPoint) []vg.Length {
	offsets := make([]vg.Length, len(swarm))
	var tallest vg.Length
	for start, i := 0, 0; i < len(swarm); i++ {
		if b.x(swarm[i].value)-b.x(swarm[start].value) > 4 {
			start = i
		}
		offsets[i] = vg.Length((i - start + 1) / 2 * ((i-start)%2*2 - 1))
		tallest = max(tallest, offsets[i])
	}
	for i := range offsets {
		offsets[i] *= min(3, 12/max(tallest, 1))
	}
	return offsets
}

// diverging goes from blue at shade 0, through middle, to red at the last.
func diverging(shade, all int, middle color.NRGBA) color.NRGBA {
	share := float64(shade-all/2) / float64(all/2)
	if share < 0 {
		return mix(middle, blue, -share)
	}
	return mix(middle, red, share)
}

// A HeatMap charts the attributions of one forecast by time step and feature, as
// from Integrated Gradients. It shows the 20 strongest features. Beyond 120
// steps, neighbours are added together.
type HeatMap struct {
	Title, Note string
	Names       []string
	Values      []float64 // one for each name, step after step, oldest first
}

func (h HeatMap) view() (view, error) {
	order, steps, err := topColumns(h.Names, h.Values, maxBars)
	if err != nil {
		return view{}, err
	}
	joined := max((steps+maxColumns-1)/maxColumns, 1)
	columns := (steps + joined - 1) / joined
	cells, limit := make([]float64, len(order)*columns), 0.0
	for i, feature := range order {
		for age := range steps {
			cells[i*columns+age/joined] += h.Values[(steps-1-age)*len(h.Names)+feature]
		}
	}
	for _, v := range cells {
		limit = max(limit, math.Abs(v))
	}
	c := chart{
		title: h.Title, note: topNote(h.Note, len(order), len(h.Names)),
		legend: []key{{"lowers the forecast (" + signed(-limit, false) + ")", blue}, {"raises it (" + signed(limit, false) + ")", red}},
		x:      axis{low: 0.5 - float64(steps), high: 0.5, filled: steps > 0, whole: true, label: "bars from the forecast"},
		y:      rowAxis(pick(h.Names, order), vg.Length(max(22, 60/len(order)))),
	}
	c.paint = func(b brush) {
		var paths [2*shades + 1]vg.Path
		for cell, v := range cells {
			row, age := -float64(cell/columns), float64(cell%columns*joined)
			shade := shades + int(math.Round(shades*v/cmp.Or(limit, 1)))
			left, right := b.x(max(0.5-age-float64(joined), c.x.low)), b.x(0.5-age)
			paths[shade] = append(paths[shade], box(left, b.y(row-0.5)+0.5, right-min((right-left)/8, 1), b.y(row+0.5)-0.5)...)
		}
		for shade, path := range paths {
			b.fill(path, diverging(shade, len(paths), mix(white, faint, 0.6)))
		}
	}
	return c.view()
}
