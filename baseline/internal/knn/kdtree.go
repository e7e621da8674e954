package knn

import (
	"context"
	"math"
	"slices"

	"github.com/nopeek-go/nopeek/baseline/internal/points"

	"github.com/nopeek-go/nopeek/internal/kernel/linear"
	"github.com/nopeek-go/nopeek/internal/num"
	"github.com/nopeek-go/nopeek/internal/order"
	"github.com/nopeek-go/nopeek/internal/parallel"
)

// A kdNode is a node of a k-d tree, with its bounding box. A leaf is one group of points.
type kdNode struct {
	low, high []float64
	halves    *[2]kdNode // nil in a leaf
	group     int        // of a leaf
}

// A kdBuilder sorts the ids of the rows of x into the order of the leaves.
type kdBuilder struct {
	x           linear.Matrix
	rows        []int32
	keys, spare []float64
	workers     int
}

func newTree(ctx context.Context, workers int, x linear.Matrix) (root *kdNode, rows []int32, err error) {
	b := kdBuilder{x, make([]int32, x.Rows), make([]float64, x.Rows), make([]float64, x.Rows), workers}
	for i := range b.rows {
		b.rows[i] = int32(i)
	}
	root = new(kdNode)
	return root, b.rows, b.build(ctx, root, 0, x.Rows, 0)
}

// build halves rows from to to-1 at a group's edge, taking the columns in turn.
func (b *kdBuilder) build(ctx context.Context, node *kdNode, from, to, column int) error {
	ids := b.rows[from:to]
	if len(ids) <= points.BlockSize {
		first := b.x.Row(int(ids[0]))
		*node = kdNode{low: slices.Clone(first), high: slices.Clone(first), group: from / points.BlockSize}
		for _, id := range ids {
			node.include(b.x.Row(int(id)))
		}
		return nil
	}
	keys, spare := b.keys[from:to], b.spare[from:to]
	for i, id := range ids {
		keys[i] = b.x.Data[int(id)*b.x.Stride+column]
	}
	half := (len(ids) + points.BlockSize - 1) / points.BlockSize / 2 * points.BlockSize
	copy(spare, keys)
	if err := ctx.Err(); err != nil { // near the root, each of these passes is long
		return err
	}
	order.Select(spare, half)
	if err := ctx.Err(); err != nil {
		return err
	}
	below := partition(keys, ids, spare[half])
	partition(keys[below:], ids[below:], math.Nextafter(spare[half], math.Inf(1)))

	node.halves = new([2]kdNode)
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

// partition brings the keys below limit to the front with their ids, and counts them.
func partition(keys []float64, ids []int32, limit float64) (count int) {
	for i, key := range keys {
		keys[i], keys[count] = keys[count], key
		ids[i], ids[count] = ids[count], ids[i]
		count += num.Bit(key < limit)
	}
	return count
}

func (b *kdNode) include(point []float64) {
	for j, x := range point {
		b.low[j], b.high[j] = min(b.low[j], x), max(b.high[j], x)
	}
}

// closest bounds from above the closeness of query to any point in the box, with room
// for the rounding of the product that gives it.
func (b *kdNode) closest(query []float64) float64 {
	const slack = 1e-12
	squares := 0.0
	for j, low := range b.low {
		gap := max(low-query[j], query[j]-b.high[j], 0)
		squares += gap * gap
	}
	return -squares/2*(1-slack) - slack*query[len(b.low)]
}

// descend offers best every point under node that could be among the nearest.
func (x *Index) descend(node *kdNode, query linear.Matrix, best *points.TopK, space []float64) {
	if node.halves == nil {
		group := x.Groups[node.group]
		closeness := linear.View(space, 1, group.Cols)
		clear(closeness.Data)
		linear.AddProduct(closeness, query, group)
		best.Offer(closeness.Data, node.group*points.BlockSize, x.rows)
		return
	}
	bounds := [2]float64{node.halves[0].closest(query.Data), node.halves[1].closest(query.Data)}
	nearer := num.Bit(bounds[1] > bounds[0])
	for _, side := range [2]int{nearer, 1 - nearer} {
		if bounds[side] >= best.Floor {
			x.descend(&node.halves[side], query, best, space)
		}
	}
}
