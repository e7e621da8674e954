package baseline

import (
	"context"
	"fmt"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/parallel"
	"github.com/nopeek-go/nopeek/internal/scratch"
	"github.com/nopeek-go/nopeek/internal/tabular"
	"github.com/nopeek-go/nopeek/split"
)

// A blockModel forecasts from features, a block of rows at a time.
type blockModel interface {
	split.Stamped
	// forecast fills out, which is zero, and may change x.
	forecast(ctx context.Context, out, x linear.Matrix) error
}

// predictBlocks is Predict for a blockModel. Each task is about batch rows.
func predictBlocks(ctx context.Context, m blockModel, dst *split.Prediction, rows split.Rows, batch int) error {
	out, err := dst.Prepare(m.Seen(), rows)
	if err != nil || rows.Len() == 0 {
		return err
	}
	all := linear.View(out, rows.Len(), len(out)/rows.Len())
	if all.Rows <= batch { // without a closure, a live prediction allocates nothing
		return predictRange(ctx, m, all, rows, 0, all.Rows)
	}
	return parallel.Blocks(ctx, rows.Workers(), all.Rows, batch, func(_, from, to int) error {
		return predictRange(ctx, m, all, rows, from, to)
	})
}

func predictRange(ctx context.Context, m blockModel, all linear.Matrix, rows split.Rows, from, end int) error {
	table := tabular.Of(rows, nil)
	size := min(end-from, tabular.BlockRows(table.Width))
	values, buffer := scratch.Borrow(size * table.Width)
	defer buffer.Release()
	for ; from < end; from += size {
		count := min(size, end-from)
		out := linear.View(all.Data[from*all.Cols:], count, all.Cols)
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := table.Read(values, from, from+count, tabular.NotFinite); err != nil {
			return err
		}
		if err := m.forecast(ctx, out, linear.View(values, count, table.Width)); err != nil {
			return err
		}
		if num.AllFinite(out.Data) {
			continue
		}
		for i := range count {
			if !num.AllFinite(out.Row(i)) {
				return fmt.Errorf("%w: row %d lies so far from the training rows that its forecast overflows", split.ErrData, from+i)
			}
		}
	}
	return nil
}
