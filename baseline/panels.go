package baseline

import (
	"context"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/tabular"
)

// panelSize is the number of points in a full panel.
const panelSize = tabular.MaxBlock

// panels holds points in groups, each transposed, so that a vector instruction works
// on several points. After its coordinates a point has a 1 and -|x|²/2. Its product
// with (w, b) is then a linear score, and with (q, -|q|²/2, 1) it is -|q - x|²/2.
type panels struct {
	count, width int
	groups       []linear.Matrix
}

// newPanels holds the points that read writes to a block, starting with point from.
func newPanels(ctx context.Context, workers, count, width int, read func(block linear.Matrix, from int)) (panels, error) {
	p := panels{count, width, make([]linear.Matrix, (count+panelSize-1)/panelSize)}
	batch := max(1, 1<<17/(panelSize*(width+2)))
	return p, parallel.Blocks(ctx, workers, len(p.groups), batch, func(_, first, end int) error {
		size := min(count, panelSize)
		values, buffer := tabular.Borrow(size * width)
		defer buffer.Release()
		memory := make([]float64, (min(count, end*panelSize)-first*panelSize)*(width+2))
		for g := first; g < end; g++ {
			block := linear.View(values, min(panelSize, count-g*panelSize), width)
			read(block, g*panelSize)
			p.groups[g] = linear.View(memory[(g-first)*panelSize*(width+2):], width+2, block.Rows)
			linear.Transpose(p.groups[g], block)
			linear.Fill(p.groups[g].Row(width), 1)
		}
		return nil
	})
}

// scaledPanels holds the rows of a table that is known to be finite.
func scaledPanels(ctx context.Context, t tabular.Table, s scaling) (panels, error) {
	return newPanels(ctx, t.Workers, t.Len, t.Width, func(block linear.Matrix, from int) {
		_ = t.Read(block.Data, from, from+block.Rows, tabular.Nothing) // without a check it cannot fail
		linear.Affine(block, block, s.centre, s.factor)
	})
}
