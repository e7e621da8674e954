package baseline

import (
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/order"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// A box is a node of a k-d tree whose leaves are panels.
type box struct {
	low, high []float64
	halves    *[2]box // nil in a leaf
	group     int     // a leaf's panel
}

// worthBoxing reports whether a tree would rule out most points. With more columns it
// cannot, and comparing blocks of queries with every point is faster.
func worthBoxing(count, width int) bool { return width <= 12 && count >= 2*panelSize<<width }

// A boxer sorts the ids of the rows of x into the order of the leaves.
type boxer struct {
	x           linear.Matrix
	order       []int32
	keys, spare []float64
	workers     int
}

func newBoxes(ctx context.Context, workers int, x linear.Matrix) (root *box, order []int32, err error) {
	b := boxer{x, make([]int32, x.Rows), make([]float64, x.Rows), make([]float64, x.Rows), workers}
	for i := range b.order {
		b.order[i] = int32(i)
	}
	root = new(box)
	return root, b.order, b.build(ctx, root, 0, x.Rows, 0)
}

// build halves rows from to to-1 at a panel's edge, taking the columns in turn.
func (b *boxer) build(ctx context.Context, node *box, from, to, column int) error {
	ids := b.order[from:to]
	if len(ids) <= panelSize {
		first := b.x.Row(int(ids[0]))
		*node = box{low: slices.Clone(first), high: slices.Clone(first), group: from / panelSize}
		for _, id := range ids {
			node.include(b.x.Row(int(id)))
		}
		return nil
	}
	keys, spare := b.keys[from:to], b.spare[from:to]
	for i, id := range ids {
		keys[i] = b.x.Data[int(id)*b.x.Stride+column]
	}
	half := (len(ids) + panelSize - 1) / panelSize / 2 * panelSize
	copy(spare, keys)
	if err := ctx.Err(); err != nil { // near the root, each of these passes is long
		return err
	}
	order.Select(spare, half)
	if err := ctx.Err(); err != nil {
		return err
	}
	below := moveForward(keys, ids, spare[half])
	moveForward(keys[below:], ids[below:], math.Nextafter(spare[half], math.Inf(1)))

	node.halves = new([2]box)
	edges := [...]int{from, from + half, to}
	err := parallel.For(ctx, b.workers, 2, func(_, side int) error {
		return b.build(ctx, &node.halves[side], edges[side], edges[side+1], (column+1)%b.x.Cols)
	})
	if err != nil {
		return err
	}
	node.low, node.high = slices.Clone(node.halves[0].low), slices.Clone(node.halves[0].high)
	node.include(node.halves[1].low)
	node.include(node.halves[1].high)
	return nil
}

// moveForward brings the keys below limit to the front with their ids, and counts them.
func moveForward(keys []float64, ids []int32, limit float64) (count int) {
	for i, key := range keys {
		keys[i], keys[count], ids[i], ids[count] = keys[count], key, ids[count], ids[i]
		step := 0
		if key < limit {
			step = 1
		}
		count += step
	}
	return count
}

func (b *box) include(point []float64) {
	for j, x := range point {
		b.low[j], b.high[j] = min(b.low[j], x), max(b.high[j], x)
	}
}

// closest bounds from above the closeness of query to any point in the box, with room
// for the rounding of the product that gives it.
func (b *box) closest(query []float64) float64 {
	const slack = 1e-12
	squares := 0.0
	for j, low := range b.low {
		gap := max(low-query[j], query[j]-b.high[j], 0)
		squares += gap * gap
	}
	return -squares/2*(1-slack) - slack*query[len(b.low)]
}

// search offers best every point that could be among the nearest.
func (b *box) search(query linear.Matrix, points *panels, order []int32, best *leaders, space []float64) {
	if b.halves == nil {
		group := points.groups[b.group]
		closeness := linear.View(space, 1, group.Cols)
		clear(closeness.Data)
		linear.AddProduct(closeness, query, group)
		best.offer(closeness.Data, b.group*panelSize, order)
		return
	}
	bounds, nearer := [2]float64{b.halves[0].closest(query.Data), b.halves[1].closest(query.Data)}, 0
	if bounds[1] > bounds[0] {
		nearer = 1
	}
	for _, side := range [2]int{nearer, 1 - nearer} {
		if bounds[side] >= best.floor {
			b.halves[side].search(query, points, order, best, space)
		}
	}
}
