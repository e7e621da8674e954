package shap

import (
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/split"
)

// path gives the points of the straight lines from the baseline to some rows, row by
// row, starting with the point numbered first. Each line has a point at each share.
func (e *gradientExplainer) path(rows split.Rows, shares []float64, first, count int) split.Rows {
	width := rows.Layout().Width()
	origin := func(i int) int { return (first + i) / len(shares) }
	return &variants{
		source: rows, count: count, workers: rows.Workers(), origin: origin,
		window: func(dst []float64, i, n int) int {
			t := shares[(first+i)%len(shares)]
			steps := rows.Window(dst, origin(i), n)
			size := min(steps*width, len(e.baseline))
			window := dst[n*width-size : n*width]
			for j, b := range e.baseline[len(e.baseline)-size:] {
				window[j] = b + t*(window[j]-b)
			}
			return steps
		},
	}
}

// batchValues bounds the gradients that are held at once.
var batchValues = 1 << 18

func (e *gradientExplainer) integrate(ctx context.Context, a Attribution, rows split.Rows) error {
	inner := e.steps * split.Inspect(e.core).Inputs.Width()
	points, total := len(e.t), rows.Len()*len(e.t)
	batch := max(1, batchValues/max(inner, len(e.baseline)))
	gradients := make([]float64, min(batch, total)*inner)
	chain := newChain(e.layout.Width(), e.transforms[e.skipped:])
	x := make([]float64, len(e.baseline))
	for first := 0; first < total; first += batch {
		count := min(batch, total-first)
		inputs, err := apply(e.path(rows, e.t, first, count), chain.transforms)
		if err != nil {
			return err
		}
		for k, output := range e.picked {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := e.network.InputGradients(ctx, gradients[:count*inner], inputs, output); err != nil {
				return err
			}
			history := 0
			for i := range count {
				row, point := (first+i)/points, (first+i)%points
				if i == 0 || point == 0 {
					history = rows.Window(x, row, e.steps)
				}
				e.addPoint(a.window(row, k), x, gradients[i*inner:][:inner], history, e.t[point], e.w[point]*e.scale[output], chain)
			}
		}
	}
	return nil
}

// addPoint adds to dst what the network's gradient at one point of the path
// gives the window x, of which the last history steps are real.
func (e *gradientExplainer) addPoint(dst, x, gradient []float64, history int, t, weight float64, c chain) {
	width := e.layout.Width()
	inner := len(gradient) / e.steps
	players := len(e.players.names)
	for step := e.steps - history; step < e.steps; step++ {
		row := x[step*width:][:width]
		baseline := e.baseline[step*width:][:width]
		slope := gradient[step*inner:][:inner]
		if len(c.transforms) > 0 {
			for j, b := range baseline {
				c.rows[0][j] = b + t*(row[j]-b)
			}
			slope = c.backward(slope)
		}
		for j, b := range baseline {
			if !math.IsNaN(row[j]) {
				dst[step*players+int(e.players.of[j])] += weight * slope[j] * (row[j] - b)
			}
		}
	}
}

// chain carries a gradient back through transforms.
type chain struct {
	transforms   []split.Transform
	rows, slopes [][]float64 // at the input of each transform
}

func newChain(width int, transforms []split.Transform) chain {
	c := chain{transforms: transforms}
	for _, transform := range transforms {
		c.rows = append(c.rows, make([]float64, width))
		c.slopes = append(c.slopes, make([]float64, width))
		width = len(transform.Columns())
	}
	return c
}

// backward returns the gradient at rows[0], given that at the last transform's output.
func (c chain) backward(slope []float64) []float64 {
	for i := 1; i < len(c.transforms); i++ {
		c.transforms[i-1].Map(c.rows[i], c.rows[i-1])
	}
	for i, transform := range slices.Backward(c.transforms) {
		transform.(split.Differentiable).Backward(c.slopes[i], c.rows[i], slope)
		slope = c.slopes[i]
	}
	return slope
}
